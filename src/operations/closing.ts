import type { Board } from "../kernel/board.js";
import { type ClosingResult, closingChecks } from "../kernel/closure.js";
import type { Check } from "../kernel/model.js";
import type { Session } from "./session.js";
import { commit, observeWorkspace } from "./transact.js";

/** A check that has just passed, and need not run again while the revision stands. */
export interface Proof {
  command: string;
  revision: string;
}

/** Runs checks until one fails. */
export async function runChecks(session: Session, checks: Check[], proof?: Proof): Promise<ClosingResult> {
  const [{ runCheck }, { revision }] = await Promise.all([import("./run-check.js"), observeWorkspace(session)]);
  const passed: string[] = [];
  for (const check of checks) {
    const result =
      proof?.command === check.command && proof.revision === revision ? undefined : await runCheck(session, check);
    if (result && result.outcome !== "passed") return { revision, passed, failed: { check, result } };
    passed.push(check.command);
  }
  return { revision, passed };
}

/** Whoever ends a goal's last todo runs its closing checks. Call it after any command that could have. */
export async function runClosingChecks(session: Session, after: Board, proof?: Proof): Promise<Board> {
  let board = after;
  for (const goal of after.state.goals.values()) {
    if (session.dryRun || goal.closing?.status !== "running" || goal.closing.since !== after.now) continue;
    const result = await runChecks(session, closingChecks(goal), proof);
    board = (await commit(session, { type: "recordClosing", goal: goal.id, result })).board;
  }
  return board;
}
