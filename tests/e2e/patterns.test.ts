// Users' patterns run in bounded time.
import { expect, test } from "vitest";
import { glob, object, parse } from "../../src/operations/core/input.js";
import { matchesInTime } from "../../src/system/pattern.js";
import { Sandbox } from "../support/sandbox.js";

test("a leading wildcard costs nothing on one long line", () => {
  const line = '{"state":"running"},'.repeat(50_000);
  for (const source of [".*success", ".*?success.*", "(.*)success"])
    expect([matchesInTime(source, line), matchesInTime(source, `${line}success`)]).toEqual([false, true]);
});

test("every pattern gives the answer that JavaScript gives", () => {
  const sources = [
    ".*",
    ".*?",
    ".*a|^b",
    ".*(?<!a)b",
    "(.*)-\\1$",
    "(.*)?b",
    "(.*){2}b",
    "^(?!a).*b$",
    "(?<x>a)\\k<x>",
  ];
  for (const source of sources)
    for (const text of ["", "ab", "b", "aa", "a\nb", "a-a", "a-b"])
      expect(matchesInTime(source, text), `${source} on ${text}`).toBe(new RegExp(source, "m").test(text));
});

test("a pattern that would never finish is a probe error that names it", () => {
  const box = new Sandbox();
  box.goal();
  box.write("../log", `${"a".repeat(80)}!`);
  box.ok(["monitor", "add", "Wait", "--file", "../log", "--every", "1m", "--until", "^(a+)+$"]);
  expect(box.ok(["monitor", "poll"]).polled).toMatchObject([
    { error: true, terminal: false, output: expect.stringContaining('"^(a+)+$" took more than 2s') },
  ]);
});

const read = (value: string) => parse(object({ scope: glob() }), { scope: value }).scope;

test.each([
  "**/src/**/__tests__/**/*.test.*",
  "app/(shop)/[id]/**/*.@(ts|tsx)",
  "src/**/*.+(js|ts)",
  "c++/**",
  `{${[..."abcdefghijklmnop"].map((name) => `**/*.${name}`)}}`,
])("an everyday glob is taken: %s", (value) => expect(read(value)).toBe(value));

test.each([`${"*?".repeat(12)}x`, "**/*/".repeat(8), "(a+)+b", "(a|a)+b", "{a,a}".repeat(30), "{b,*a*a*a*a*a*b}"])(
  "a glob that could take for ever is refused: %s",
  (value) => expect(() => read(value)).toThrow("too slow to match"),
);
