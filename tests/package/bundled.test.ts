// What the package says that it contains, against what the build left in dist/.
import { readdirSync, readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { join } from "node:path";
import { expect, test } from "vitest";
import { REPO } from "../support/sandbox.js";

const read = (path: string) => readFileSync(join(REPO, path), "utf8");
const sbom = JSON.parse(read("dist/sbom.cdx.json"));
const components: { name: string; version: string; purl: string }[] = sbom.components;
const names = components.map(({ name }) => name);
const bundles = readdirSync(join(REPO, "dist"), { recursive: true, encoding: "utf8" })
  .filter((name) => /\.c?js$/.test(name))
  // The build breaks long lines, also inside strings.
  .map((name) => read(`dist/${name}`).replaceAll("\\\n", ""));
const captured = (pattern: RegExp) =>
  new Set(bundles.flatMap((code) => [...code.matchAll(pattern)].map((match) => match[1] as string)));

test("no package is declared for run time, and the bundles load none", () => {
  expect(JSON.parse(read("package.json")).dependencies).toBeUndefined();
  const required = [...captured(/\brequire\("([^".][^"]*)"\)/g)];
  expect(required).toContain("node:fs");
  // ajv has these names only in the text of code that it can write for others.
  const packages = required.filter((id) => !isBuiltin(id) && !/^ajv(-formats)?\/dist\//.test(id));
  // Both are optional: pg's driver under NODE_PG_FORCE_NATIVE, and colours for the debug package.
  expect(packages.sort()).toEqual(["pg-native", "supports-color"]);
});

test("the list has each package at a version that the lock file pins", () => {
  expect(sbom).toMatchObject({ bomFormat: "CycloneDX", metadata: { component: { name: "loopx" } } });
  const locked = Object.entries<{ version: string }>(JSON.parse(read("package-lock.json")).packages).map(
    ([path, { version }]) => `pkg:npm/${path.split("node_modules/").at(-1)}@${version}`,
  );
  expect(locked).toEqual(expect.arrayContaining(components.map(({ purl }) => decodeURIComponent(purl))));
  expect(new Set(components.map(({ purl }) => purl)).size).toBe(components.length);
});

test("the list has the packages of every kind of bundle, and none that is left out or only for tests", () => {
  // A bundle that keeps its names also keeps the path of each CommonJS file in it.
  const seen = captured(/"(?:[^"\s]*\/)?node_modules\/((?:@[^/"]+\/)?[^/"]+)\/[^"\s]+"\(/g);
  expect(seen).toContain("pg-protocol");
  expect(names).toEqual(expect.arrayContaining([...seen, "commander", "zod", "yaml", "preact", "imapflow"]));
  for (const absent of ["graceful-fs", "vitest", "esbuild"]) expect(names).not.toContain(absent);
});

test("each listed package has its notice", () => {
  const notices = read("dist/NOTICES.txt");
  expect(components.filter(({ name, version }) => !notices.includes(`\n${name} ${version} (`))).toEqual([]);
});
