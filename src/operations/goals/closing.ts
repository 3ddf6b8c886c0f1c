// Running a goal's checks on its result, and comparing them with its baseline.

import type { Step } from "../../kernel/decide.js";
import type { ClosingResult } from "../../kernel/goal/closure.js";
import { closingChecks } from "../../kernel/goal/closure.js";
import type { Check, Goal } from "../../kernel/model.js";
import type { Trial } from "../../kernel/proof/doubts.js";
import { straysInCheckouts } from "../../kernel/scope/strays.js";
import { FLAKY } from "../../kernel/turn/flaky.js";
import { brief } from "../../kernel/words.js";
import type { Snapshot } from "../checkpoints/snapshot.js";
import { snapshotOf } from "../checkpoints/snapshot.js";
import type { Session } from "../core/session.js";
import { warn } from "../core/session.js";
import type { Memo } from "../proof/compare.js";
import { proveGoal } from "../proof/prove.js";
import { runCheck } from "../proof/run-check.js";
import { putBackAnywhere } from "../turns/work.js";
import { protectedChanges } from "./protected.js";

/** What the command that ended the goal's last todo has run already. */
export interface EarlierRuns {
  /** The todo's check, which need not run again while the revision stands. */
  passed?: { command: string; revision: string; trial: Trial; snapshot: Snapshot };
  memo: Memo;
  /** No check runs twice on the same files, even to learn whether it can pass in a copy. */
  once?: boolean;
}

/** Runs checks on a goal's result, which a team keeps on a branch. It stops at the first that fails. */
export async function checkResult(
  session: Session,
  goal: Goal,
  checks: Check[],
  earlier: EarlierRuns = { memo: new Map(), once: true },
): Promise<ClosingResult> {
  const there = goal.branch ? await (await import("../checkouts/worktrees.js")).whereResultIs(session, goal) : session;
  const protectedChanged = goal.protect && (await protectedChanges(there, goal, there !== session));
  const putBack = await putBackAnywhere(session, straysInCheckouts(goal));
  const current = await snapshotOf(there);
  const known = earlier.passed?.revision === current.revision ? earlier.passed : undefined;
  const passed: [Check, Trial][] = [];
  const seen = (): ClosingResult => ({
    revision: current.revision,
    passed: passed.map(([check]) => check.command),
    protectedChanged,
    putBack,
  });
  for (const check of checks) {
    const ran =
      known?.command === check.command ? { trial: known.trial, result: undefined } : await runCheck(there, goal, check);
    if (ran.result && !ran.trial.passed) return { ...seen(), failed: { check, result: ran.result } };
    passed.push([check, ran.trial]);
    // A writeback has said so already of the check that it ran.
    if (ran.result && goal.flakyChecks?.includes(check.command))
      warn(session, `the check "${brief(check.command)}" ${FLAKY}.`);
  }
  const isRepeat = passed.some(([check]) => check.command === goal.hiddenCheck?.command);
  const hidden =
    goal.hiddenCheck &&
    !isRepeat &&
    (await runCheck(there, goal, goal.hiddenCheck, { silent: !session.actor.person, unkept: true }));
  // What a check has just written is nobody's work, and would only make the same comparison look like another.
  const now = known && there === session ? known.snapshot : current;
  return {
    ...seen(),
    ...(await proveGoal(there, goal, now, passed, earlier)),
    hiddenFailed: hidden && !hidden.trial.passed,
  };
}

/** Runs a goal's closing checks, and gives the step that records the result. */
export async function observeClosing(session: Session, goal: Goal, earlier?: EarlierRuns): Promise<Step> {
  return {
    type: "recordClosing",
    goal: goal.id,
    result: await checkResult(session, goal, closingChecks(goal), earlier ?? { memo: new Map() }),
  };
}
