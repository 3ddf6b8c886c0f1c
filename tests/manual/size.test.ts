import { expect, test } from "vitest";
import { PAGES, textOf } from "./pages.js";

/** Counts as `wc -w` does. */
const wordsOf = (page: string) => textOf(page).match(/\S+/g)?.length ?? 0;

test("the manual stays within 25,000 words beside the generated reference", () => {
  const written = PAGES.filter((page) => page !== "docs/commands.md");
  expect(written.reduce((sum, page) => sum + wordsOf(page), 0)).toBeLessThanOrEqual(25_000);
});
