// Whichever command makes a commit, the work that follows from it is done.
import { expect, test } from "vitest";
import { Sandbox } from "../support/sandbox.js";

test.each([
  ["true", "ask/confirm_closure"],
  ["false", "repair/replan"],
])("importing a finished list runs the closing check %s", (check, decision) => {
  const box = new Sandbox();
  const goal = box.goal("--check", check);
  box.write("../done.md", "- [x] One\n- [x] Two\n");
  box.ok(["import", "../done.md", "--goal-id", goal]);
  expect(box.decision()).toBe(decision);
});

test("research start --protect records its baseline", () => {
  const box = new Sandbox();
  box.write("bench/run.sh", `echo '{"cost": 1}'`);
  box.commit();
  const study = ["--evaluator", "sh bench/run.sh", "--holdout", "sh bench/run.sh all", "--metric", "cost:min"];
  box.ok(["research", "start", "--goal-text", "Cheaper", ...study, "--protect", "bench"]);
  box.write("bench/run.sh", `echo '{"cost": 0}'`);
  for (const { id } of box.ok(["todo", "list"]).todos) box.ok(["todo", "cancel", id]);
  expect(box.ok(["goal", "close"]).goal.protected_changed).toEqual(["bench/run.sh"]);
});
