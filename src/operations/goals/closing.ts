import type { Step } from "../../kernel/decide.js";
import { type ClosingResult, closingChecks } from "../../kernel/goal/closure.js";
import type { Check, Goal } from "../../kernel/model.js";
import { straysInCheckouts } from "../../kernel/scope/strays.js";
import { FLAKY } from "../../kernel/turn/flaky.js";
import { brief } from "../../kernel/words.js";
import { type Session, warn } from "../core/session.js";
import { observeWorkspace } from "../core/transact.js";
import { putBackAnywhere } from "../turns/work.js";

/** A check that has just passed, and need not run again while the revision stands. */
export interface PassedCheck {
  command: string;
  revision: string;
}

/** Runs checks until one fails. */
async function runChecks(session: Session, checks: Check[], known?: PassedCheck): Promise<ClosingResult> {
  const [{ runCheck }, { revision }] = await Promise.all([import("../turns/run-check.js"), observeWorkspace(session)]);
  const passed: string[] = [];
  for (const check of checks) {
    const result =
      known?.command === check.command && known.revision === revision ? undefined : await runCheck(session, check);
    if (result && result.outcome !== "passed") return { revision, passed, failed: { check, result } };
    passed.push(check.command);
  }
  return { revision, passed };
}

/** Runs checks on a goal's result, which a team keeps on a branch. */
export async function checkResult(
  session: Session,
  goal: Goal,
  checks: Check[],
  known?: PassedCheck,
): Promise<ClosingResult> {
  const there = goal.branch ? await (await import("../checkouts/worktrees.js")).whereResultIs(session, goal) : session;
  const protectedChanged =
    goal.protect && (await (await import("./protected.js")).protectedChanges(there, goal, there !== session));
  const putBack = await putBackAnywhere(session, straysInCheckouts(goal));
  const result = { ...(await runChecks(there, checks, known)), protectedChanged, putBack };
  // A writeback has said so already of the check that it ran.
  for (const command of goal.flakyChecks ?? [])
    if (command !== known?.command && result.passed.includes(command))
      warn(session, `the check "${brief(command)}" ${FLAKY}.`);
  return result;
}

/** Runs a goal's closing checks, and gives the step that records the result. */
export async function observeClosing(session: Session, goal: Goal, known?: PassedCheck): Promise<Step> {
  return { type: "recordClosing", goal: goal.id, result: await checkResult(session, goal, closingChecks(goal), known) };
}
