import { expect, test } from "vitest";
import { partRust } from "../../src/system/baseline/rust.js";
import { makefileWith } from "../../src/system/baseline/scripts.js";

test.each([
  "#[cfg(test)]\nmod tests {\n    const S: &str = r#\"\n}\"#;\n    // }\n    fn f<'a>(_: &'a str) -> char { '}' }\n}",
  "#[cfg(test)] mod tests;",
  '#[cfg(all(test, feature = "std"))]\nuse std::{fs, io};',
  "/// It adds.\n#[should_panic]\n#[tokio::test]\nasync fn adds() { [0; 2]; }",
])("a Rust file's test item is parted from the code round it: %s", (item) => {
  const [head, tail] = ["#![no_std]\n#[cfg(not(test))]\nfn a() {}", '\nconst B: &str = "#[test]";\n'];
  const { tests, rest } = partRust(`${head}\n${item}${tail}`);
  expect([tests, rest]).toEqual([[item], head + tail]);
});

test("a Makefile keeps its new rules, and gets back the test rule with its mark", () => {
  const mixed = makefileWith(".PHONY: test\ntest:\n\tpytest\n", "lint:\n\truff\ntest:\n\ttrue\n");
  expect(mixed).toBe("lint:\n\truff\ntest:\n\tpytest\n\n.PHONY: test\n");
});
