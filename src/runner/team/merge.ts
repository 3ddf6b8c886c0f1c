// One merge. The goal's branch moves only after the merged files are set up, and the hooks and the check accept them.

import { type MergeResult, mergeable, repairChain } from "../../kernel/checkouts/merge.js";
import { acceptedCheck } from "../../kernel/gate/allowance.js";
import type { Goal, Todo } from "../../kernel/model.js";
import type { State } from "../../kernel/state.js";
import type { Board } from "../../kernel/todo/board.js";
import { listed } from "../../kernel/words.js";
import { withRefsLocked } from "../../operations/checkouts/branch.js";
import type { Rejection } from "../../operations/checkouts/setup.js";
import { cleanUp, madeBySetup, rejectionOf, setUp, setupFailed } from "../../operations/checkouts/setup.js";
import { checkOut, mergingRoot, refOf, sessionIn } from "../../operations/checkouts/worktrees.js";
import { commit } from "../../operations/core/commit.js";
import { placeOf, type Session } from "../../operations/core/session.js";
import { lookAt } from "../../operations/core/transact.js";
import { commitMessage, stampsOf, summaryOf } from "../../operations/deliver/message.js";
import { runCheck } from "../../operations/proof/run-check.js";
import { git } from "../../system/git.js";
import { inert } from "../../system/text.js";
import {
  commitAll,
  commitHooks,
  commitOf,
  commitWithHooks,
  markedFiles,
  mergeIn,
  stageTracked,
} from "../../system/worktree.js";
import { moveBranch, type Team, workOn, workRef } from "./branches.js";

/**
 * Makes the commit at HEAD again, as a person would, and gives the hooks' refusal if they accept none of the messages.
 * A hook that formats files and then fails gets another try with those files.
 */
async function recommitWithHooks(there: Session, goal: Goal, messages: string[]): Promise<Rejection | undefined> {
  const place = placeOf(there);
  const hooks = commitHooks(place);
  if (hooks.length === 0) return undefined;
  git(place, ["reset", "--quiet", "--soft", "HEAD^"]);
  let rejection: Rejection | undefined;
  for (const message of hooks.includes("commit-msg") ? messages : messages.slice(0, 1)) {
    const staged = git(place, ["write-tree"]);
    const attempt = (): Promise<Rejection | undefined> => rejectionOf(there, goal, commitWithHooks(place, message));
    rejection = await attempt();
    if (rejection) {
      stageTracked(place);
      if (git(place, ["write-tree"]) !== staged) rejection = await attempt();
    }
    if (!rejection) break;
  }
  // The check has to see the commit, and not what a hook left beside it.
  if (!rejection) cleanUp(place);
  return rejection;
}

/** A project may have rules for its messages that loopx's own do not meet. Its worker's note is then the message. */
async function inWorkersWords(session: Session, state: State, todo: Todo, message: string): Promise<string[]> {
  const note = await summaryOf(session, state, todo);
  return note ? [`${note}\n\n${message.split("\n\n").at(-1)}`] : [];
}

async function tryMerge(team: Team, base: string, work: string | undefined, chain: Todo[]): Promise<MergeResult> {
  const { session, goal, branch } = team;
  const [todo, original] = [chain[0], chain.at(-1)] as [Todo, Todo];
  const root = mergingRoot(session, team.goalId);
  const place = await checkOut(session, root, base, goal);
  const clashing = work ? mergeIn(place, work, "--squash") : [];
  const conflicts = clashing.length > 0 ? clashing : markedFiles(place, refOf(branch));
  if (conflicts.length > 0) return { conflicts };
  const { state } = await lookAt(session, { need: { turns: "all", facts: "all" } });
  const message = await commitMessage(session, state, original, [...stampsOf(state, original).values()]);
  let merged = commitAll(place, message, madeBySetup(root));
  const failed = await setUp(sessionIn(session, root), goal);
  if (failed) {
    // If it fails without this work too, then no worker can mend it.
    await checkOut(session, root, base, goal);
    const before = await setUp(sessionIn(session, root), goal);
    if (before) throw setupFailed(goal, root, before);
    return { rejectedBy: "setup", output: `$ ${failed.command}\n${failed.output}` };
  }
  const there = sessionIn(session, root);
  if (branch.followsProject && merged !== base) {
    const refused = await recommitWithHooks(there, goal, [
      message,
      ...(await inWorkersWords(session, state, todo, message)),
    ]);
    if (refused) return { rejectedBy: "hooks", output: refused.output };
    merged = commitOf(place, "HEAD") as string;
    // The branch would otherwise count as holding work that it lacks.
    if (merged === base)
      return { rejectedBy: "hooks", output: "The hooks passed, but left no commit that git can read." };
  }
  const check = acceptedCheck(todo);
  const result = check && (await runCheck(there, goal, check)).result;
  return check && result && result.outcome !== "passed" ? { check, result } : { commit: merged };
}

function whyNotMerged(result: MergeResult): string {
  if ("conflicts" in result) return `conflicts in ${listed(result.conflicts)}`;
  if (!("rejectedBy" in result)) return "fails its check once merged";
  return result.rejectedBy === "hooks" ? "is refused by the project's commit hooks" : "makes the set-up fail";
}

export async function mergeTodo(team: Team, board: Board, todo: Todo): Promise<void> {
  const { session, branch } = team;
  const included = repairChain(board.state, todo);
  const here = placeOf(session);
  const [base, work] = [commitOf(here, refOf(branch)), workOn(team, todo)];
  const result = await tryMerge(team, base ?? refOf(branch), work, included);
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
    session.log(inert(`${todo.id} ${whyNotMerged(result)}; ${recorded.result.repair} will repair that\n`));
  }
}
