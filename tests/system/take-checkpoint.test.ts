import { mkdirSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { openCheckpoints } from "../../src/system/checkpoints/objects.js";
import { takeCheckpoint } from "../../src/system/checkpoints/take.js";
import { entriesOf } from "../../src/system/checkpoints/trees.js";
import { Sandbox } from "../support/sandbox.js";

test("a checkpoint that builds on the last one follows files that come, go, and become tracked or ignored", () => {
  const box = new Sandbox();
  mkdirSync(box.path("../state"));
  const checkpoints = openCheckpoints(box.path("../state"), box.env());
  const after = (change: () => unknown) => {
    change();
    return [...entriesOf(checkpoints, takeCheckpoint(checkpoints, { root: box.dir, env: box.env() })).keys()].join(" ");
  };
  expect(after(() => box.write("a", "1"))).toBe("README.md a");
  expect(after(() => box.write("b", "1"))).toBe("README.md a b");
  expect(after(() => rmSync(box.path("a")))).toBe("README.md b");
  expect(after(() => box.write(".git/info/exclude", "a\nb\n"))).toBe("README.md");
  expect(after(() => box.write("a", "2"))).toBe("README.md");
  expect(after(() => box.git("add", "--force", "b"))).toBe("README.md b");
  expect(after(() => rmSync(box.path("b")))).toBe("README.md");
  expect(after(() => box.write("c", "1"))).toBe("README.md c");
  expect(after(() => box.write("b", "2"))).toBe("README.md b c");
  expect(after(() => box.sh("rm c && mkdir c && echo 1 > c/d"))).toBe("README.md b c/d");
  expect(after(() => box.sh("rm -r c && echo 1 > c"))).toBe("README.md b c");
  expect(after(() => box.sh("git init -q inner && echo 1 > inner/e"))).toBe("README.md b c inner/e");
  expect(after(() => box.sh("mv inner/e inner/f"))).toBe("README.md b c inner/f");
});
