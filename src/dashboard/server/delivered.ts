// Whether a goal's work has been delivered. Only git knows, since a delivery records nothing.
import type { Goal } from "../../kernel/model.js";
import type { Board } from "../../kernel/todo/board.js";
import { branchOf, isRepository } from "../../operations/checkouts/branch.js";
import { refOf } from "../../operations/checkouts/worktrees.js";
import type { Session } from "../../operations/core/session.js";
import { isUpToDate } from "../../operations/deliver/build.js";
import { repositoryOf } from "../../operations/deliver/work.js";
import { guardedFor } from "../../operations/sandbox/guarded.js";
import { asLoopxError } from "../../system/errors.js";
import { commitOf } from "../../system/worktree.js";

/** The goal's branch, if it has all of the work. The board has to hold the whole past. */
export async function deliveredTo(caller: Session, board: Board, goal: Goal): Promise<string | null> {
  if (!isRepository(caller)) return null;
  try {
    const session = await guardedFor({ ...caller, dryRun: true }, goal);
    const [branch, repository] = [branchOf(goal.id), repositoryOf(session)];
    const ref = refOf(branch);
    const tip = commitOf(repository, ref);
    return tip && isUpToDate({ session, board, goal, repository, ref }, tip) ? branch.name : null;
  } catch (error) {
    // Deliver itself tells the reader what is in its way.
    if (asLoopxError(error)) return null;
    throw error;
  }
}
