// The library's examples run in plain Node. Vitest would supply CommonJS globals that a user's module lacks.
import { mkdirSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { REPO, Sandbox } from "../support/sandbox.js";
import { example } from "./pages.js";

test.each([
  ["startGoal", "1 ask\n"],
  ["worker:", "1\n"],
])("the library's example with %s takes a turn", (words, printed) => {
  const box = new Sandbox();
  box.write("../bin/npm", "#!/bin/sh\ntest -f greeting.txt\n", 0o755);
  box.write("my-agent.sh", "#!/bin/sh\necho hello > greeting.txt\n", 0o755);
  box.write("../example.mjs", example("docs/library.md", words, "js"));
  mkdirSync(box.path("../node_modules"));
  symlinkSync(REPO, box.path("../node_modules/loopx"));
  if (words === "worker:") box.goal();
  const { status, stdout, stderr } = box.sh("node ../example.mjs");
  expect({ status, stdout }, stderr).toEqual({ status: 0, stdout: printed });
  expect(box.read("greeting.txt")).toBe("hello\n");
});
