// A member is one of a team's parallel workers, with a worktree of its own. This file chooses a member's next todo,
// and runs its turn.
import { join } from "node:path";
import { mergeable } from "../../kernel/checkouts/merge.js";
import { decision, mayRun } from "../../kernel/decision.js";
import { isLastLook } from "../../kernel/lookup.js";
import type { GoalBranch, Todo } from "../../kernel/model.js";
import { type Board, blockers, byPriority } from "../../kernel/todo/board.js";
import { brief, listed } from "../../kernel/words.js";
import { lockRefs, saveWork } from "../../operations/checkouts/branch.js";
import { madeBySetup, setUp, setupCommand, setupFailed } from "../../operations/checkouts/setup.js";
import { checkOut, refOf, sessionIn } from "../../operations/checkouts/worktrees.js";
import { actingAs, placeOf, type Session } from "../../operations/core/session.js";
import { subjectOf, wasUndoneSince } from "../../operations/deliver/message.js";
import { goalOf } from "../../operations/views/goal.js";
import { hideStash } from "../../system/stash.js";
import { commitAll, commitHooks, commitOf, markedFiles, mergeIn } from "../../system/worktree.js";
import type { Crew } from "../crew.js";
import { takerOf } from "../crew.js";
import { driveTurn, type TurnPlan, type TurnReport } from "../turn.js";
import { attach, type Team, workOn, workRef } from "./branches.js";
import { hasRoom, shareUsd } from "./budget.js";

interface Member {
  worker: Session;
  /** The member's identity for reviews. It never works on a todo, so it is never barred from reviewing one. */
  reviewer: Session;
  busy: boolean;
  /** The most that the member's current turn may cost. */
  budgetUsd?: number;
}

/** A member is named after its agent. One that several hosts take turns to be is named after none of them. */
function nameFor({ actor }: Session, plans: TurnPlan[]): string {
  const [only = actor.id, ...more] = new Set(plans.map(({ agentId }) => agentId));
  return more.length > 0 ? `team@${actor.machine}` : only;
}

export function createMember(team: Team, number: number, { workers, planners = [], reviewers = [] }: Crew): Member {
  const session = sessionIn(team.session, join(team.folder, `worker-${number}`));
  const named = (role: string, plans: TurnPlan[]): Session =>
    actingAs(session, { id: `${nameFor(session, plans).slice(0, 110)}-${role}-${number}` });
  const worker = named("worker", [...workers, ...planners]);
  return { worker, reviewer: named("reviewer", reviewers.length > 0 ? reviewers : workers), busy: false };
}

/** Stands in for the id of the todo that repairs a failed closing check, which exists only once it is claimed. */
export const CLOSURE = "";

/** Whether a team skips this todo: a recurring one would never be merged, and one with a workspace must run there. */
export function isLeftAlone(todo: Todo): boolean {
  return !todo.monitor && Boolean(todo.everyMs || todo.workspace);
}

/** What a member could claim now. */
export function nextFor(
  team: Team,
  member: Member,
  members: Member[],
  board: Board,
): Todo | typeof CLOSURE | undefined {
  const seenBy = ({ actor }: Session): Board => ({ ...board, actor });
  const goal = goalOf(board, team.goalId);
  const decided = [member.worker, member.reviewer].map((session) => decision(seenBy(session), goal)).find(mayRun);
  if (!decided || !hasRoom(board, goal, members.filter(({ busy }) => busy).length)) return undefined;
  // A lone worker gains nothing by starting before the merge, and would conflict with its own last todo.
  if (members.length === 1 && mergeable(board, goal.id).length > 0) return undefined;
  const isFree = (todo: Todo): boolean => !team.held.has(todo.id) && !(todo.reviews && team.held.has(todo.reviews));
  if (!decided.todo && decided.reason === "replan")
    return team.held.size === 0 && takerOf(team.crew, board, goal, undefined) ? CLOSURE : undefined;
  return board.unfinished
    .filter((todo) => todo.goal === goal.id && !todo.everyMs && isFree(todo))
    .sort(byPriority)
    .find(
      (todo) =>
        blockers(seenBy(todo.reviews ? member.reviewer : member.worker), todo).length === 0 &&
        takerOf(team.crew, board, goal, todo),
    );
}

/** The next turn's part of the cost limit, which idle members share as far as there are todos and turns for them. */
export function budgetFor(team: Team, members: Member[], board: Board, turnsLeft: number): number | undefined {
  const busy = members.filter((member) => member.busy);
  const promised = busy.reduce((sum, member) => sum + (member.budgetUsd ?? 0), 0);
  const todos = board.unfinished.filter(
    (todo) => todo.goal === team.goalId && !todo.monitor && !isLeftAlone(todo) && !team.held.has(todo.id),
  );
  const takers = Math.min(members.length - busy.length, todos.length, turnsLeft);
  return shareUsd(board, goalOf(board, team.goalId), promised, takers);
}

/** What a worker cannot see from its files: how they were set up, and what will be asked of its commit. */
function habits(there: Session, branch: GoalBranch): string[] {
  const command = setupCommand(there, branch);
  const hooks = branch.followsProject ? commitHooks(placeOf(there)) : [];
  return [
    "This folder is your own git worktree. loopx commits and merges your work, so do not switch branches, and do not use git stash.",
    there.env.LOOPX_PORT && "Give any server that you start the port in $LOOPX_PORT.",
    command &&
      `It was set up with \`${brief(command, 200)}\`. Keep the lock file in step with any package that you add.`,
    hooks.length > 0 && "The project's commit hooks have to accept your work.",
    hooks.includes("commit-msg") && "Write your closing --note as a commit message in this project's style.",
  ].filter((line): line is string => Boolean(line));
}

/** Puts the right files in the worktree, and gives what the worker has to know about them. */
async function checkOutWork(team: Team, root: string, todo: Todo | undefined): Promise<string> {
  const { session, branch } = team;
  const goalRef = refOf(branch);
  const work = todo && workOn(team, todo);
  const place = await checkOut(session, root, work ?? goalRef, team.goal);
  const conflicts = new Set<string>();
  if (work && !todo.reviews) {
    const clashing = mergeIn(place, goalRef, "--no-commit");
    commitAll(place, `Merge ${branch.name}`, madeBySetup(root));
    for (const path of [...clashing, ...markedFiles(place, goalRef)]) conflicts.add(path);
  }
  hideStash(place);
  const there = sessionIn(session, root);
  const rejection = await setUp(there, team.goal);
  // Where the todo's own work may be the cause, as with a lock file in conflict, its worker can mend that.
  if (rejection && !work) throw setupFailed(team.goal, root, rejection);
  const diff = work ? ` \`git diff ${branch.name}...HEAD\` shows it.` : "";
  return [
    todo?.reviews
      ? `The work under review is in this folder.${diff} Changes that you make here are thrown away.`
      : habits(there, branch).join(" "),
    conflicts.size > 0 &&
      `Other work conflicts with this todo's. Edit these files so that no conflict marker is left: ${listed([...conflicts], 20)}.`,
    rejection && `The set-up fails on these files (${rejection.how}):\n${rejection.output}`,
  ]
    .filter(Boolean)
    .join("\n");
}

/** An undo may move the refs while a worktree is prepared, so this ends holding their lock, with files that match them. */
async function checkOutAndLock(
  team: Team,
  session: Session,
  todo: Todo | undefined,
): Promise<{ advice: string; release: () => void }> {
  const here = placeOf(team.session);
  const goalRef = refOf(team.branch);
  for (;;) {
    const [tip, work] = [commitOf(here, goalRef), todo && workOn(team, todo)];
    const advice = await checkOutWork(team, session.project.workspace, todo);
    const release = await lockRefs(team.session);
    // Other todos' merges do no harm, but work that was dropped or reverted must not come back with this turn.
    if (work === (todo && workOn(team, todo)) && !(tip && wasUndoneSince(here, tip, goalRef)))
      return { advice, release };
    release();
  }
}

export async function takeTurn(team: Team, member: Member, board: Board, todo: Todo | undefined): Promise<TurnReport> {
  const session = todo?.reviews ? member.reviewer : member.worker;
  const goal = goalOf(board, team.goalId);
  const isAudit = todo && isLastLook(goal, todo);
  const plan = takerOf(team.crew, board, goal, todo) as TurnPlan;
  const place = placeOf(session);
  const { advice, release } = await checkOutAndLock(team, session, todo);
  let working: Todo | undefined;
  try {
    return await driveTurn(
      { ...session, env: sessionIn(team.session, place.root).env },
      { ...plan, worker: (job) => plan.worker({ ...job, budgetUsd: member.budgetUsd }) },
      {
        todoId: todo?.id,
        team: team.crew.reviewsAll && !isAudit ? "reviewed" : "merged",
        advice,
        onClaimed: (claimed) => {
          if (!claimed.reviews) {
            working = claimed;
            team.held.add(claimed.id);
            attach(place, workRef(team, claimed.id));
          }
          release();
        },
      },
    );
  } finally {
    release();
    if (working) {
      saveWork(place, workRef(team, working.id), subjectOf(working));
      team.held.delete(working.id);
    }
  }
}
