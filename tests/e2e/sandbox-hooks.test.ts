// A commit that is made inside the sandbox reaches the goal's branch.

import { expect, it } from "vitest";
import { Sandbox } from "../support/sandbox.js";
import { SLOW } from "../support/slow.js";

it("merges a todo through a hook that the set-up installed in the sandbox", SLOW, () => {
  const box = new Sandbox();
  box.write("hooks/pre-commit", "#!/bin/sh\necho ran > stamp && git add stamp\n", 0o755);
  box.commit();

  const flags = ["--check", "test -f made", "--setup", "git config core.hooksPath hooks", "--turns", "1"];
  const { stdout, stderr } = box.run(["go", "Make it", ...flags, "--", "touch", "made"]);

  expect(box.git("diff", "--name-only", "main", "loopx/make-it"), stdout + stderr).toBe("made\nstamp");
});
