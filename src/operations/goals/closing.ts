import { type ClosingResult, closingChecks } from "../../kernel/goal/closure.js";
import type { Check, Goal } from "../../kernel/model.js";
import type { Board } from "../../kernel/todo/board.js";
import { FLAKY } from "../../kernel/turn/flaky.js";
import { brief } from "../../kernel/words.js";
import { type Session, warn } from "../core/session.js";
import { commit, observeWorkspace } from "../core/transact.js";

/** A check that has just passed, and need not run again while the revision stands. */
export interface Proof {
  command: string;
  revision: string;
}

/** Runs checks until one fails. */
async function runChecks(session: Session, checks: Check[], proof?: Proof): Promise<ClosingResult> {
  const [{ runCheck }, { revision }] = await Promise.all([import("../turns/run-check.js"), observeWorkspace(session)]);
  const passed: string[] = [];
  for (const check of checks) {
    const result =
      proof?.command === check.command && proof.revision === revision ? undefined : await runCheck(session, check);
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
  proof?: Proof,
): Promise<ClosingResult> {
  const there = goal.branch ? await (await import("../checkouts/worktrees.js")).whereResultIs(session, goal) : session;
  const protectedChanged =
    goal.protect && (await (await import("./protected.js")).protectedChanges(there, goal, there !== session));
  const result = { ...(await runChecks(there, checks, proof)), protectedChanged };
  // A writeback that brings a proof has said so already.
  for (const command of goal.flakyChecks ?? [])
    if (command !== proof?.command && result.passed.includes(command))
      warn(session, `the check "${brief(command)}" ${FLAKY}.`);
  return result;
}

export async function runClosingOf(session: Session, goal: Goal, proof?: Proof): Promise<Board> {
  const result = await checkResult(session, goal, closingChecks(goal), proof);
  return (await commit(session, { type: "recordClosing", goal: goal.id, result })).board;
}

/** Whoever ends a goal's last todo runs its closing checks. Call it after any command that could have. */
export async function runClosingChecks(session: Session, after: Board, proof?: Proof): Promise<Board> {
  let board = after;
  for (const goal of after.state.goals.values()) {
    if (session.dryRun || goal.closing?.status !== "running" || goal.closing.since !== after.now) continue;
    board = await runClosingOf(session, goal, proof);
  }
  return board;
}
