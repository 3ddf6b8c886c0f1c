// One merge. The goal's branch moves only after the check has passed on the merged files.

import { type MergeResult, mergeable, repairChain } from "../../kernel/checkouts/merge.js";
import { acceptedCheck } from "../../kernel/gate/allowance.js";
import type { Todo } from "../../kernel/model.js";
import type { Board } from "../../kernel/todo/board.js";
import { listed } from "../../kernel/words.js";
import { withRefsLocked } from "../../operations/checkouts/branch.js";
import { madeBySetup, onGoalBranch, placeOf, refOf } from "../../operations/checkouts/worktrees.js";
import { commit } from "../../operations/core/commit.js";
import { lookAt } from "../../operations/core/transact.js";
import { commitMessage, stampsOf } from "../../operations/deliver/message.js";
import { runCheck } from "../../operations/proof/run-check.js";
import { git } from "../../system/git.js";
import { inert } from "../../system/text.js";
import { commitAll, commitOf, markedFiles, mergeIn } from "../../system/worktree.js";
import { moveBranch, type Team, workOn, workRef } from "./branches.js";

async function tryMerge(team: Team, todo: Todo, original: Todo): Promise<MergeResult> {
  const session = await onGoalBranch(team.session, team.goalId, team.branch);
  const place = placeOf(session);
  const work = workOn(team, todo);
  const clashing = work ? mergeIn(place, work, "--squash") : [];
  const conflicts = clashing.length > 0 ? clashing : markedFiles(place, refOf(team.branch));
  if (conflicts.length > 0) return { conflicts };
  const { state } = await lookAt(team.session, { need: { turns: "all", facts: "all" } });
  const message = await commitMessage(session, state, original, [...stampsOf(state, original).values()]);
  const merged = commitAll(place, message, madeBySetup(place.root));
  const check = acceptedCheck(todo);
  const result = check && (await runCheck(session, check)).result;
  return check && result && result.outcome !== "passed" ? { check, result } : { commit: merged };
}

export async function mergeTodo(team: Team, board: Board, todo: Todo): Promise<void> {
  const { session, branch } = team;
  const included = repairChain(board.state, todo);
  const here = placeOf(session);
  const [base, work] = [commitOf(here, refOf(branch)), workOn(team, todo)];
  const result = await tryMerge(team, todo, included.at(-1) as Todo);
  const stands = await withRefsLocked(session, async () => {
    // It may have been reopened, or given a review, while the check ran.
    const now = mergeable(await lookAt(session), team.goalId).find(({ id }) => id === todo.id);
    if (now?.turn !== todo.turn || team.held.has(todo.id)) return false;
    // A commit or an undo that someone made meanwhile would be lost, so the merge starts again from it.
    if (commitOf(here, refOf(branch)) !== base || workOn(team, todo) !== work) return false;
    if ("commit" in result) moveBranch(here, branch, result.commit);
    return true;
  });
  if (!stands) return;
  const recorded = await commit(session, { type: "recordMerge", todo: todo.id, result });
  if ("commit" in result) {
    for (const { id } of included) git(here, ["update-ref", "-d", workRef(team, id)]);
    session.log(`merged ${included.map(({ id }) => id).join(", ")} into ${branch.name}\n`);
  } else {
    const why = "conflicts" in result ? `conflicts in ${listed(result.conflicts)}` : "fails its check once merged";
    session.log(inert(`${todo.id} ${why}; ${recorded.result.repair} will repair that\n`));
  }
}
