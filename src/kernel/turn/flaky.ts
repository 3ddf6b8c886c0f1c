// A check that both passes and fails on the same files proves less than a pass seems to.
import type { CheckResult } from "../model.js";
import type { Transition } from "../transition.js";

const KEPT_RUNS = 12;
const KEPT_CHECKS = 20;

export const FLAKY =
  "has both passed and failed on the same files, so it is flaky or depends on something outside them";

/** Notes a run of a check at the revisions before and after it. True if the goal knows that check as flaky. */
export function recordCheckRun(
  tx: Transition,
  goalId: string,
  { command, outcome }: Pick<CheckResult, "command" | "outcome">,
  [before, after = before]: readonly string[] = [],
): boolean {
  // A check that could not start has said nothing about the files.
  if (outcome !== "cannot_start" && before !== undefined) {
    const passed = outcome === "passed";
    // A check may write files, such as a log or a formatter's corrections, and then the next run starts from other files.
    // If that next run writes files too, they are taken for a log, and the two runs count as being on the same files.
    const runs = (pass: boolean, left: string | undefined): string[] =>
      [before, ...(after === before ? [] : [`left:${left}`])].map(
        (at) => `${pass ? "passed" : "failed"} ${at} ${command}`,
      );
    if (runs(!passed, before).some((run) => tx.goal(goalId).checkRuns?.includes(run)))
      tx.include("goals", goalId, "flakyChecks", [command], KEPT_CHECKS);
    tx.include("goals", goalId, "checkRuns", runs(passed, after), KEPT_RUNS);
  }
  return tx.goal(goalId).flakyChecks?.includes(command) ?? false;
}
