// Users' patterns run in bounded time.
import fc from "fast-check";
import picomatch from "picomatch/posix.js";
import { expect, test } from "vitest";
import { matcher } from "../../src/kernel/scope/scope.js";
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
  "runs/*-*-*-*-*.json",
  "src/**/!(*.spec|*.test|*.d|*.stories|*.mock).ts",
  `{${[..."abcdefghijklmnop"].map((name) => `**/*.${name}`)}}`,
])("an everyday glob is taken: %s", (value) => expect(read(value)).toBe(value));

test.each([`${"*?".repeat(12)}x`, "**/*/".repeat(8), "(a+)+b", "(a|a)+b", "{a,a}".repeat(30), "{b,*?*?*?*?*?*b}"])(
  "a glob that could take for ever is refused: %s",
  (value) => expect(() => read(value)).toThrow("too slow to match"),
);

test("a glob with many stars between words ends on the longest name", () => {
  for (const folder of ["", "runs/"]) {
    const matches = matcher([read(`${folder}${"*-".repeat(20)}*.json`)]);
    const name = folder + "-".repeat(250);
    expect([matches(name), matches(`${name}.json`)]).toEqual([false, true]);
  }
});

test("every glob gives the answer that picomatch gives", () => {
  const joined = (...parts: string[]) =>
    fc.array(fc.constantFrom(...parts), { minLength: 1, maxLength: 7, size: "max" }).map((list) => list.join(""));
  const globs = joined("*", "*", "*a", "*-", "*ab", "*.a", "a", ".", "/", "**", "?", "{a,*b*}", "!(*a*)", "[ab]");
  const paths = fc.array(joined("a", "a", "b", "ab", "-", ".", "/"), { minLength: 20 });
  const agree = fc.property(globs, paths, (value, names) => {
    const expected = picomatch([value, `${value}/**`], { dot: true });
    expect(names.filter(matcher([value]))).toEqual(names.filter((name) => expected(name)));
  });
  fc.assert(agree, { seed: 1, numRuns: 300 });
});
