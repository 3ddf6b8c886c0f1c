// `loopx deliver`: a goal's work as a branch with a commit for each done todo.

import { callersGoal } from "../../kernel/lookup.js";
import { personOnly } from "../../kernel/refusal.js";
import { listed } from "../../kernel/words.js";
import { usageError } from "../../system/errors.js";
import { git } from "../../system/git.js";
import { commitOf } from "../../system/worktree.js";
import {
  branchOf,
  isRepository,
  refuseIfCheckedOut,
  warnIfWorkWentWithBranch,
  withRefsLocked,
} from "../checkouts/branch.js";
import { refOf } from "../checkouts/worktrees.js";
import { WHOLE_PAST } from "../checkpoints/steps.js";
import { flag, type InputOf, object, parse } from "../core/input.js";
import { type Session, warn } from "../core/session.js";
import { accepted, lookAt } from "../core/transact.js";
import { guardedFor } from "../sandbox/guarded.js";
import { type Delivery, upToDate } from "./build.js";
import { todoCommits } from "./message.js";
import { destinationOf, type PullRequest, privateFilesIn, publish } from "./pull-request.js";
import { repositoryOf } from "./work.js";

export interface DeliveryView {
  branch: string;
  /** The commits of todos that the branch has, oldest first. */
  commits: { sha: string; todo_id: string }[];
  /** Null without `pr`, and in a dry run. */
  pull_request: PullRequest | null;
}

const deliverInput = () => object({ pr: flag() });
export type DeliverInput = InputOf<typeof deliverInput>;

/** A team builds the branch as it works, so the branch may hold less or more than `deliver` would put there. */
function surprises(delivery: Delivery, commits: DeliveryView["commits"]): (string | false)[] {
  const { board, goal } = delivery;
  const unmerged = board.unmerged.filter((todo) => todo.goal === goal.id).map(({ id }) => id);
  const notDone = [...new Set(commits.map(({ todo_id }) => todo_id))].flatMap((id) => {
    const status = board.state.todos.get(id)?.status;
    return status === "done" ? [] : `${id} (${status})`;
  });
  const last = goal.branch && commits.at(-1);
  const secret = last ? privateFilesIn(delivery, [last.sha, "--not", "HEAD", "--remotes"]) : [];
  return [
    unmerged.length > 0 &&
      `the branch lacks ${listed(unmerged)}, which a team has yet to merge. "loopx go" or "loopx run --workers N" does that.`,
    notDone.length > 0 &&
      `the branch has work of todos that are not done: ${listed(notDone)}. "loopx undo ID" takes a todo's work off it.`,
    secret.length > 0 &&
      `the branch's commits hold private files, so loopx will not push it, and a merge would bring them along: ${listed(secret, 20)}.`,
  ];
}

export async function deliver(caller: Session, input: DeliverInput = {}): Promise<DeliveryView> {
  const { pr } = parse(deliverInput(), input);
  const goal = accepted(callersGoal(await lookAt(caller), caller.goalId));
  const session = await guardedFor(caller, goal);
  if (pr) accepted(personOnly(session.actor, "push a branch and open a pull request"));
  if (!isRepository(session))
    throw usageError("A branch needs a git repository, and this folder is not the root of one.", "loopx diff");
  const destination = pr ? destinationOf(session) : undefined;
  const [branch, repository] = [branchOf(goal.id), repositoryOf(session)];
  const ref = refOf(branch);
  const { delivery, tip } = await withRefsLocked(session, async () => {
    const delivery = { session, board: await lookAt(session, { need: WHOLE_PAST }), goal, repository, ref };
    const before = commitOf(repository, ref);
    if (!before) warnIfWorkWentWithBranch(session, goal);
    const start = before ?? (goal.branch && commitOf(repository, "HEAD"));
    const tip = await upToDate(delivery, start);
    if (tip && tip !== before) {
      refuseIfCheckedOut(repository, branch);
      if (!session.dryRun)
        git(repository, ["update-ref", "--create-reflog", "-m", "loopx deliver", ref, tip, before ?? ""]);
    }
    return { delivery, tip };
  });
  const { state } = delivery.board;
  const commits = todoCommits(repository, state, goal, tip).map(({ sha, todo }) => ({ sha, todo_id: todo }));
  for (const line of surprises(delivery, commits)) if (line) warn(session, line);
  if (destination && (!tip || tip === goal.start?.head))
    throw usageError(`${branch.name} has no work yet, so there is nothing to open a pull request for.`, "loopx status");
  const pull = destination && tip && (await publish(delivery, destination, tip));
  return { branch: branch.name, commits, pull_request: pull || null };
}
