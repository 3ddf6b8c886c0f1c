// One worker's place in a team: which todo it takes, and a turn on that todo in its worktree.
import { join } from "node:path";
import { decision, mayRun } from "../../kernel/decision.js";
import type { Todo } from "../../kernel/model.js";
import { type Board, blockers, byPriority } from "../../kernel/todo/board.js";
import { listed } from "../../kernel/words.js";
import { madeBySetup, placeOf, prepareWorktree, refOf, sessionIn } from "../../operations/checkouts/worktrees.js";
import { actingAs, type Session } from "../../operations/core/session.js";
import { goalOf } from "../../operations/views/goal.js";
import { commitAll, markedFiles, mergeIn } from "../../system/worktree.js";
import { driveTurn, type TurnPlan, type TurnReport } from "../turn.js";
import { attach, saveWork, subjectOf, type Team, workOn, workRef } from "./branches.js";
import { hasRoom, shareUsd } from "./budget.js";

interface Seat {
  worker: Session;
  /** The same worktree under a name that never works on a todo, so that some seat can take every review. */
  reviewer: Session;
  busy: boolean;
  /** What its turn may cost. */
  budgetUsd?: number;
}

export interface Plans {
  plan: TurnPlan;
  reviewPlan?: TurnPlan;
}

export function seatAt(team: Team, number: number, { reviewPlan }: Plans): Seat {
  const session = sessionIn(team.session, join(team.folder, `worker-${number}`));
  const named = (role: string, after = session.actor.id): Session =>
    actingAs(session, { id: `${after.slice(0, 110)}-${role}` });
  const worker = named(`worker-${number}`);
  return { worker, reviewer: named(`reviewer-${number}`, reviewPlan?.agentId), busy: false };
}

/** Held under this name until a claim makes the todo for a failed closing check. */
export const CLOSURE = "";

/** A recurring todo never ends, so its work would never be merged. The other kind belongs in one checkout. */
export function isLeftAlone(todo: Todo): boolean {
  return !todo.monitor && Boolean(todo.everyMs || todo.workspace);
}

/** What a seat could claim now. */
export function nextFor(team: Team, seat: Seat, seats: Seat[], board: Board): Todo | typeof CLOSURE | undefined {
  const seenBy = ({ actor }: Session): Board => ({ ...board, actor });
  const goal = goalOf(board, team.goalId);
  const decided = [seat.worker, seat.reviewer].map((session) => decision(seenBy(session), goal)).find(mayRun);
  if (!decided || !hasRoom(board, goal, seats.filter(({ busy }) => busy).length)) return undefined;
  const others = seats.filter((other) => other !== seat).map((other) => other.worker.actor.workspace);
  const isFree = (todo: Todo): boolean =>
    !team.held.has(todo.id) &&
    !(todo.reviews && team.held.has(todo.reviews)) &&
    // Changes out of scope are tracked in the worktree where they were made.
    !todo.strays?.some(({ workspace }) => others.includes(workspace));
  if (!decided.todo && decided.reason === "replan") return team.held.size === 0 ? CLOSURE : undefined;
  return board.unfinished
    .filter((todo) => todo.goal === goal.id && !todo.everyMs && isFree(todo))
    .sort(byPriority)
    .find((todo) => blockers(seenBy(todo.reviews ? seat.reviewer : seat.worker), todo).length === 0);
}

/** The next turn's part of the cost limit, which idle seats share as far as there are todos and turns for them. */
export function budgetFor(team: Team, seats: Seat[], board: Board, turnsLeft: number): number | undefined {
  const busy = seats.filter((seat) => seat.busy);
  const promised = busy.reduce((sum, seat) => sum + (seat.budgetUsd ?? 0), 0);
  const todos = board.unfinished.filter(
    (todo) => todo.goal === team.goalId && !todo.monitor && !isLeftAlone(todo) && !team.held.has(todo.id),
  );
  const takers = Math.min(seats.length - busy.length, todos.length, turnsLeft);
  return shareUsd(board, goalOf(board, team.goalId), promised, takers);
}

/** Puts the right files in the worktree, and gives what the worker has to know about them. */
async function layOut(team: Team, session: Session, todo: Todo | undefined): Promise<string> {
  const place = placeOf(session);
  const goalRef = refOf(team.branch);
  const work = todo && workOn(team, todo);
  await prepareWorktree(session, place.root, work ?? goalRef, team.branch.setup);
  if (todo?.reviews) {
    const diff = work ? ` \`git diff ${team.branch.name}...HEAD\` shows it.` : "";
    return `The work under review is in this folder.${diff} Changes that you make here are thrown away.`;
  }
  const rule = "This folder is your own git worktree. loopx commits and merges your work, so stay on this branch.";
  if (!work) return rule;
  const clashing = mergeIn(place, goalRef, "--no-commit");
  commitAll(place, `Merge ${team.branch.name}`, madeBySetup(place.root));
  const conflicts = [...new Set([...clashing, ...markedFiles(place, goalRef)])];
  if (conflicts.length === 0) return rule;
  return `${rule}\nOther work conflicts with this todo's. Edit these files so that no conflict marker is left: ${listed(conflicts, 20)}.`;
}

export async function takeTurn(team: Team, seat: Seat, plans: Plans, todo: Todo | undefined): Promise<TurnReport> {
  const session = todo?.reviews ? seat.reviewer : seat.worker;
  const plan = (todo?.reviews && plans.reviewPlan) || plans.plan;
  const place = placeOf(session);
  const advice = await layOut(team, session, todo);
  let working: Todo | undefined;
  try {
    return await driveTurn(
      session,
      { ...plan, worker: (job) => plan.worker({ ...job, budgetUsd: seat.budgetUsd }) },
      {
        todoId: todo?.id,
        team: plans.reviewPlan ? "reviewed" : "merged",
        advice,
        onClaimed: (claimed) => {
          if (claimed.reviews) return;
          working = claimed;
          team.held.add(claimed.id);
          attach(place, workRef(team, claimed.id));
        },
      },
    );
  } finally {
    if (working) {
      saveWork(place, workRef(team, working.id), subjectOf(working));
      team.held.delete(working.id);
    }
  }
}
