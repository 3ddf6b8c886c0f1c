import { join } from "node:path";
import { expect, test } from "vitest";
import { CANDIDATES } from "../../src/workflows/research/demo/project.js";
import { REPO, Sandbox } from "../support/sandbox.js";
import { SLOW } from "../support/slow.js";

test("the knn demo rejects the inexact candidate and promotes the exact one", SLOW, () => {
  const box = new Sandbox();
  const { status, body, stderr } = box.json(["demo", "knn", "--dir", "../knn"]);
  expect(status, stderr).toBe(0);
  expect(stderr).toContain("candidates that come with the demo");
  expect(body).toMatchObject({ rejected: 1, promoted: 1, turns: 5, host: null });
  const [inexact, exact] = body.study.hypotheses;
  expect(inexact.experiments).toMatchObject([{ reason: "guard_worse" }]);
  expect(exact.experiments).toMatchObject([{ by: "executor" }, { by: "evaluator", split: "holdout" }]);
  expect(body.speedup).toBe(exact.experiments[1].baseline / exact.experiments[1].candidate);
  expect(box.read("../knn/knn.js")).toBe(CANDIDATES["candidates/2-bounded.js"]);
  expect(box.decision({ cwd: "../knn" })).toBe("ask/confirm_closure");
});

test("with --host, the caller's agent proposes, and sees no prepared candidate", SLOW, () => {
  const box = new Sandbox();
  const script = `#!/bin/sh
cat > "$SCRATCH/prompt"; ls >> "$SCRATCH/seen"
if [ "$LOOPX_AGENT" = proposer ]; then loopx research propose "Idea $LOOPX_TURN"
else echo 'exports.nearest = () => { throw "'$LOOPX_TURN'" }' > knn.js; loopx research record; fi >&2
cat "${join(REPO, "fixtures/hosts/claude/tool-call.jsonl")}"`;
  box.write("../bin/claude", script, 0o755);
  const result = box.ok(["demo", "knn", "--host", "claude"]);
  expect(result).toMatchObject({ host: "claude", rejected: 3, promoted: 0, speedup: 1 });
  expect(box.read("../prompt")).toMatch(/h2 was rejected: Idea/);
  expect(box.read("../seen")).not.toContain("candidates");
  box.fails(2, "usage", ["demo", "knn", "--host", "nobody"]);
  box.fails(2, "usage", ["demo", "other"]);
});
