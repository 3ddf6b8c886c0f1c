import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { expect, test } from "vitest";
import { REPO } from "../support/sandbox.js";
import { anchorsOf, linksOf, PAGES } from "./pages.js";

function resolves(page: string, link: string): boolean {
  const [path, anchor] = decodeURI(link).split("#");
  const target = path ? posix.join(posix.dirname(page), path) : page;
  return existsSync(join(REPO, target)) && (anchor === undefined || anchorsOf(target).includes(anchor));
}

test("every relative link and anchor resolves", () => {
  const broken = PAGES.flatMap((page) =>
    linksOf(page).flatMap((link) => (resolves(page, link) ? [] : [`${page}: ${link}`])),
  );
  expect(broken).toEqual([]);
});

test.each(["absent.md", "scope.md#absent", "#absent"])("%s counts as broken", (link) => {
  expect(resolves("docs/README.md", link)).toBe(false);
});

test("the index lists every page", () => {
  const listed = [
    "docs/README.md",
    ...linksOf("docs/README.md").map((link) => posix.join("docs", link.replace(/#.*/, ""))),
  ];
  expect(PAGES.filter((page) => !listed.includes(page))).toEqual([]);
});
