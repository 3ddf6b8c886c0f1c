// A goal's first worktree starts from HEAD, so it would lack what earlier turns finished in place and nobody committed.
import type { Goal } from "../../kernel/model.js";
import { listed } from "../../kernel/words.js";
import { branchOf } from "../../operations/checkouts/branch.js";
import { refOf } from "../../operations/checkouts/worktrees.js";
import { stillStands, turnsWhere, WHOLE_PAST } from "../../operations/checkpoints/steps.js";
import { placeOf, type Session } from "../../operations/core/session.js";
import { lookAt, observeWorkspace } from "../../operations/core/transact.js";
import { usageError } from "../../system/errors.js";
import { commitOf } from "../../system/worktree.js";

export async function refuseIfWorkStaysBehind(session: Session, goal: Goal): Promise<void> {
  if (goal.finished.done === 0 || commitOf(placeOf(session), refOf(branchOf(goal.id)))) return;
  const dirty = new Set((await observeWorkspace(session)).manifest.dirty.map(([path]) => path));
  if (dirty.size === 0) return;
  const { state } = await lookAt(session, { need: WHOLE_PAST });
  const left = turnsWhere(
    state,
    (turn) => turn.goal === goal.id && !turn.team && state.todos.get(turn.todo)?.status === "done",
  ).flatMap((turn) => turn.evidence?.changed.filter((path) => dirty.has(path) && stillStands(state, turn, path)) ?? []);
  if (left.length > 0)
    throw usageError(
      `Done todos of ${goal.id} changed files that are not committed, so a new branch would lack their work: ${listed([...new Set(left)])}. Commit those files, or go on in this folder with --here.`,
      "loopx go --here",
    );
}
