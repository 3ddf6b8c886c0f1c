// A closing check counts only for the files that it saw.
import { expect, test } from "vitest";
import { Sandbox } from "../support/sandbox.js";

/** A goal that only has to be closed. `../meanwhile` stands for whoever changes files while its check runs. */
function finished(meanwhile: string) {
  const box = new Sandbox();
  for (const file of ["answer", "f1", "f2"]) box.write(file, "");
  box.write("../meanwhile", "");
  box.commit();
  box.goal("--check", 'grep -q right answer && test ! -e broken && sh "$SCRATCH/meanwhile"');
  box.ok(["todo", "claim"]);
  box.write("answer", "right");
  box.ok(["todo", "complete"]);
  box.write("../meanwhile", `echo x >> "$SCRATCH/runs"; n=$(($(wc -l < "$SCRATCH/runs"))); ${meanwhile}`);
  return box;
}

test.each([
  ["a change that breaks the check", "echo wrong > answer", "failed"],
  ["a new file that breaks it", "touch broken", "failed"],
  ["files that go on changing", "echo x > f$n", "keep changing"],
])("%s while it runs: the goal stays open", (_, meanwhile, said) => {
  const box = finished(meanwhile);
  expect(box.fails(3, "check_failed", ["goal", "close"]).message).toContain(said);
  expect(box.decision()).not.toMatch(/^stop/);
});

test.each([
  ["writes nothing", "true", 1],
  ["rewrites one file and adds a report each time", "echo $n > f1; touch report$n", 2],
])("a check that %s closes the goal as verified", (_, meanwhile, runs) => {
  const box = finished(meanwhile);
  expect(box.ok(["goal", "close"]).goal.verified).toBe(true);
  expect(box.tally("runs")).toBe(runs);
});
