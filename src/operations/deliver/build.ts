// Working out the commits that bring a goal's branch up to date with the todos that were done in place.
import type { Goal, Todo, Turn } from "../../kernel/model.js";
import type { Board } from "../../kernel/todo/board.js";
import { listed } from "../../kernel/words.js";
import {
  append,
  Clash,
  caughtUp,
  dropped,
  filesAt,
  pathsOf,
  signedAt,
  without,
} from "../../system/checkpoints/commits.js";
import type { Objects } from "../../system/checkpoints/objects.js";
import { EXIT, LoopxError } from "../../system/errors.js";
import { groupBy } from "../../system/groups.js";
import { commitOf } from "../../system/worktree.js";
import { checkpointGone, pastOf, stepsOf, type TurnWork, turnsWhere } from "../checkpoints/steps.js";
import { type Session, warn } from "../core/session.js";
import { arranged } from "./arrange.js";
import { commitMessage, revertMessage, stampsOf, type TodoCommit, todoCommits } from "./message.js";
import { committable } from "./work.js";

export interface Delivery {
  session: Session;
  board: Board;
  goal: Goal;
  repository: Objects;
  ref: string;
}

type Tip = string | undefined;

function conflict(clash: Clash, what: string, advice: string): LoopxError {
  const files = pathsOf(clash);
  return new LoopxError("deliver_conflict", `${what}: ${listed(files, 20)}. Nothing was changed. ${advice}`, {
    hint: "git status",
    exitCode: EXIT.refused,
    details: { files },
  });
}

/**
 * Takes outdated commits off the branch, and gives the turns that it then lacks. With `merging`, the commit of a todo
 * that has gained turns goes too where it can, so that the todo ends with one commit.
 */
function pending(
  { board: { state }, goal, repository, ref }: Delivery,
  start: Tip,
  merging: boolean,
): { tip: Tip; turns: Turn[] } {
  const inPlace = turnsWhere(state, (turn) => turn.goal === goal.id && !turn.team);
  const commitsAt = (at: Tip): Map<string, TodoCommit[]> =>
    groupBy(todoCommits(repository, state, goal, at), ({ todo }) => todo);
  let [tip, commits] = [start, commitsAt(start)];
  const delivered = new Set([...commits.values()].flat().flatMap(({ stamps }) => stamps));
  const deliveredUntil = inPlace.reduce(
    (at, turn) => (delivered.has(turn.id) ? Math.max(at, turn.endedAt ?? 0) : at),
    0,
  );
  const lacking = new Set<string>();
  for (const id of new Set(inPlace.map(({ todo }) => todo))) {
    const todo = state.todos.get(id) as Todo;
    const own = commits.get(id) ?? [];
    // An earlier delivery saw this todo, and found nothing in it to commit.
    const isPassed = own.length === 0 && (todo.finishedAt ?? 0) < deliveredUntil;
    if (isPassed || (todo.status !== "done" && todo.status !== "cancelled")) continue;
    const wanted = todo.status === "done" ? stampsOf(state, todo) : new Map<string, string>();
    const held = own.flatMap(({ stamps }) => stamps);
    const gained = [...wanted].filter(([, stamp]) => !held.includes(stamp));
    const isTeams = pastOf(state)
      .turns.get(id)
      ?.some(({ team }) => team);
    const before = tip;
    if (tip && !isTeams && held.some((stamp) => ![...wanted.values()].includes(stamp))) {
      const next = without(repository, ref, tip, own, { message: revertMessage(todo, "all") });
      if (next instanceof Clash)
        throw conflict(
          next,
          `Later commits build on work of ${id} that was cancelled or undone`,
          "Undo that later work first.",
        );
      tip = next;
    } else if (tip && !isTeams && merging && gained.length > 0) tip = dropped(repository, ref, tip, own) ?? tip;
    if (tip !== before) commits = commitsAt(tip);
    for (const [turn] of tip === before ? gained : wanted) lacking.add(turn);
  }
  return { tip, turns: inPlace.filter(({ id }) => lacking.has(id)) };
}

/** Whether the branch has the work of every done todo, and none that was taken back. It lays out no turn's files. */
export function isUpToDate(delivery: Delivery, start: string): boolean {
  const { tip, turns } = pending(delivery, start, false);
  return tip === start && turns.length === 0;
}

/** The commits that the goal's work saw, from its start to the present HEAD. */
function* headsOf({ board, goal, repository }: Delivery): Generator<string> {
  const turns = turnsWhere(board.state, (turn) => turn.goal === goal.id && !turn.team);
  const head = commitOf(repository, "HEAD");
  for (const name of new Set([turns[0]?.head, goal.start?.head, ...turns.map((turn) => turn.head), head])) {
    const commit = name && commitOf(repository, name);
    if (commit) yield commit;
  }
}

/** Where the new commits may go, best first. */
function* basesFor(delivery: Delivery, tip: Tip): Generator<Tip> {
  const { repository, ref } = delivery;
  if (tip || !commitOf(repository, "HEAD")) yield tip;
  for (const head of headsOf(delivery)) {
    const base = tip ? caughtUp(repository, ref, tip, head) : head;
    if (!(base instanceof Clash) && base !== tip) yield base;
  }
}

async function committed(
  { session, board: { state }, repository }: Delivery,
  base: Tip,
  groups: TurnWork[][],
): Promise<Tip | Clash> {
  let tip = base;
  for (const group of groups) {
    const { turn: last } = group.at(-1) as TurnWork;
    const todo = state.todos.get(last.todo) as Todo;
    const stamps = stampsOf(state, todo);
    const message = await commitMessage(
      session,
      state,
      todo,
      group.flatMap(({ turn }) => stamps.get(turn.id) ?? []),
    );
    // With the turn's time and not the clock's, the same work always gives the same commit.
    const signature = signedAt(last.endedAt ?? last.claimedAt);
    const next = append(
      repository,
      tip,
      group.flatMap(({ deltas }) => deltas),
      { message, signature },
    );
    if (next instanceof Clash) return next;
    tip = next;
  }
  return tip;
}

async function extended(delivery: Delivery, tip: Tip, turns: Turn[]): Promise<Tip | Clash> {
  const { session, board, repository } = delivery;
  const { steps, unkept, missing } = await stepsOf(session, board, turns);
  if (missing[0]) throw checkpointGone(session, missing[0].id, missing[0]);
  if (unkept.length > 0)
    warn(
      session,
      `the branch lacks the work of ${listed(unkept.map(({ id }) => id))}, which loopx has no checkpoints of. Commit those files yourself.`,
    );
  const work = committable(session, board.state, repository, steps);
  let clash: Clash | undefined;
  for (const base of basesFor(delivery, tip)) {
    const groups = arranged(repository, filesAt(repository, base), work);
    const next = groups instanceof Clash ? groups : await committed(delivery, base, groups);
    if (!(next instanceof Clash)) return next;
    clash = next;
  }
  return clash;
}

/** The branch's new tip. No ref moves here. */
export async function upToDate(delivery: Delivery, start: Tip): Promise<Tip> {
  const merged = pending(delivery, start, true);
  let tip = await extended(delivery, merged.tip, merged.turns);
  if (tip instanceof Clash && merged.tip !== start) {
    const kept = pending(delivery, start, false);
    tip = await extended(delivery, kept.tip, kept.turns);
  }
  if (!(tip instanceof Clash)) return tip;
  throw conflict(
    tip,
    "A done todo's work builds on changes that are uncommitted, or belong to a todo that is not done",
    "Commit those changes or finish that todo, then deliver again.",
  );
}
