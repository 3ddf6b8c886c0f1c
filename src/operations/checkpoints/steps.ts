// What each turn changed and has not had taken back. `diff`, `undo` and `deliver` all start from this.

import { sameClone } from "../../kernel/checkouts/clone.js";
import { CHECKPOINT_DAYS } from "../../kernel/limits.js";
import { mayWrite } from "../../kernel/lookup.js";
import type { Todo, Turn } from "../../kernel/model.js";
import type { Need } from "../../kernel/retention.js";
import type { State } from "../../kernel/state.js";
import type { Board } from "../../kernel/todo/board.js";
import type { RecordUndo } from "../../kernel/turn/undo.js";
import { UNDO_FACT } from "../../kernel/turn/undo.js";
import { pathOf, presentAmong } from "../../system/checkpoints/objects.js";
import type { RestorePlan } from "../../system/checkpoints/restore.js";
import type { Delta } from "../../system/checkpoints/trees.js";
import { deltasBetween, FINGERPRINT_ONLY } from "../../system/checkpoints/trees.js";
import { LoopxError, refused } from "../../system/errors.js";
import { hasGit } from "../../system/git.js";
import { groupBy } from "../../system/groups.js";
import type { Session } from "../core/session.js";
import { workOf } from "../turns/work.js";
import { checkpointsOf, isVisible, snapshotOf, workspaceOf } from "./snapshot.js";

/** What an undo's fact holds. */
export interface UndoRecord {
  todo: string;
  /** Names the folder of its plan, by which a later command knows that the journal has this undo. */
  plan: string;
  machine: string;
  clone?: string;
  /** The turns that it took back: whole, or only these paths. */
  turns: { turn: string; paths?: string[] }[];
  /** The earlier undo that it took back. */
  undid?: string;
  /** Each workspace's checkpoint before it, and the same with its changes. */
  workspaces: { workspace: string; from: string; to: string }[];
  /** The refs that it moved. */
  refs?: RestorePlan["refs"];
  /** Set when the todo was done before it. */
  ended?: RecordUndo["ended"];
  /** The changes out of scope that it took back. The kernel adds them. */
  strays?: RecordUndo["strays"];
}

export interface Undo extends UndoRecord {
  id: string;
  /** No later undo has taken it back. */
  stands: boolean;
}

/** The records that `stepsOf` needs. */
export const WHOLE_PAST: Need = { turns: "all", todos: "all", facts: "all" };

const numberOf = (id: string): number => Number(id.slice(id.indexOf("-") + 1));

/** The project's undos, newest first. */
export function undosIn({ facts }: State): Undo[] {
  const cancelled = new Set<string | undefined>();
  return [...facts.values()]
    .filter(({ kind }) => kind === UNDO_FACT)
    .sort((a, b) => numberOf(b.id) - numberOf(a.id))
    .map(({ id, data }) => {
      const undo = { ...(data as UndoRecord), id, stands: !cancelled.has(id) };
      if (undo.stands) cancelled.add(undo.undid);
      return undo;
    });
}

/** Some of the project's turns, in the order in which their work was done. */
export function turnsWhere(state: State, matches: (turn: Turn) => boolean): Turn[] {
  return [...state.turns.values()].filter(matches).sort((a, b) => numberOf(a.id) - numberOf(b.id));
}

interface Past {
  /** By todo, its turns in the order in which their work was done. */
  turns: Map<string, Turn[]>;
  /** By turn, the standing undos that took it back, newest first. One without `paths` took back all of it. */
  undone: Map<string, { undo: string; paths?: string[] }[]>;
}

const pasts = new WeakMap<State, Past>();

/** Worked out once for a state, which never changes, because a delivery or a report asks about every todo. */
export function pastOf(state: State): Past {
  const known = pasts.get(state);
  if (known) return known;
  const parts = undosIn(state).flatMap(({ id, stands, turns }) =>
    stands ? turns.map((part) => ({ ...part, undo: id })) : [],
  );
  const past = {
    turns: groupBy(
      turnsWhere(state, () => true),
      ({ todo }) => todo,
    ),
    undone: groupBy(parts, ({ turn }) => turn),
  };
  pasts.set(state, past);
  return past;
}

/** Whether no standing undo has taken back a turn's change to this path. */
export function stillStands(state: State, turn: Turn, path: string): boolean {
  return !pastOf(state)
    .undone.get(turn.id)
    ?.some(({ paths }) => paths?.includes(path) ?? true);
}

/** Whether nothing of a turn's changes is left: an undo took all of them back, or a team threw its reviewer's away. */
export function wasDiscarded(state: State, turn: Turn): boolean {
  const parts = pastOf(state).undone.get(turn.id) ?? [];
  return parts.some(({ paths }) => !paths) || Boolean(turn.team && state.todos.get(turn.todo)?.reviews);
}

/** Whether a turn's changes belong to its goal's result. They do not if its todo was cancelled before a team merged them. */
export function isInResult(state: State, turn: Turn): boolean {
  const todo = state.todos.get(turn.todo);
  return !turn.team || todo?.status !== "cancelled" || todo.reachedBranch === true;
}

export interface TurnWork {
  turn: Turn;
  deltas: Delta[];
}

/** Whether checkpoints that were taken at this site went into the caller's own store of them. */
export function wasKeptHere({ actor }: Session, site: Pick<Turn, "machine" | "clone">): boolean {
  return site.machine === actor.machine && sameClone(site, actor);
}

/** Why a checkpoint that the journal names cannot be read. */
export function whyMissing(session: Session, site: Pick<Turn, "machine" | "clone">): string {
  return wasKeptHere(session, site)
    ? `Their checkpoints were pruned or deleted. A checkpoint stays for ${CHECKPOINT_DAYS} days of use after its goal or its round has ended, and no backup holds it.`
    : `They were kept in another checkout, on ${site.machine}, and checkpoints stay where they were taken. Run the command there.`;
}

export function checkpointGone(session: Session, id: string, site: Pick<Turn, "machine" | "clone">): LoopxError {
  const message = `The files of ${id} are not here. ${whyMissing(session, site)} Nothing was changed.`;
  return new LoopxError("checkpoint_missing", message);
}

/** What differs between two checkpoints, or nothing unless both trees and the content of those files are still here. */
function keptDeltas(session: Session, from: string, to: string): Delta[] | undefined {
  const checkpoints = checkpointsOf(session);
  const deltas = deltasBetween(checkpoints, from, to);
  const entries = (deltas ?? []).flatMap((delta) => [delta.from, delta.to]);
  const ids = new Set(entries.flatMap((entry) => (entry && entry.mode !== FINGERPRINT_ONLY ? entry.id : [])));
  return presentAmong(checkpoints, [...ids]).size === ids.size ? deltas : undefined;
}

async function endOf(session: Session, board: Board, turn: Turn): Promise<string | undefined> {
  if (!mayWrite(board.state, turn) || !isVisible(session, turn)) return turn.endCheckpoint;
  return (await workOf(session, board, turn, await snapshotOf(session, workspaceOf(session, turn)))).checkpoint;
}

/** All that a turn changed, so far if it is still open. Nothing if it has no checkpoints. */
export async function deltasOf(session: Session, board: Board, turn: Turn): Promise<Delta[] | undefined> {
  if (turn.checkpoint === undefined || !hasGit(session.env)) return undefined;
  const end = await endOf(session, board, turn);
  if (end === undefined) return undefined;
  const deltas = keptDeltas(session, turn.checkpoint, end);
  if (!deltas) throw checkpointGone(session, turn.id, turn);
  return deltas;
}

/**
 * What still stands of these turns' work. `unkept` are the turns that may have changed files, but have no checkpoints
 * here. `missing` are those among them that had some, which were pruned or lie on another machine.
 */
export async function stepsOf(
  session: Session,
  board: Board,
  turns: Turn[],
): Promise<{ steps: TurnWork[]; unkept: Turn[]; missing: Turn[] }> {
  const { undone } = pastOf(board.state);
  const found: Awaited<ReturnType<typeof stepsOf>> = { steps: [], unkept: [], missing: [] };
  for (const turn of turns) {
    if (wasDiscarded(board.state, turn)) continue;
    const gone = new Set(undone.get(turn.id)?.flatMap(({ paths = [] }) => paths));
    const all = await deltasOf(session, board, turn).catch((error: unknown) => {
      if (!(error instanceof LoopxError) || error.code !== "checkpoint_missing") throw error;
      found.missing.push(turn);
      return undefined;
    });
    const deltas = all?.filter(({ name }) => !gone.has(pathOf(name)));
    if (deltas?.length) found.steps.push({ turn, deltas });
    else if (found.missing.at(-1) === turn) found.unkept.push(turn);
    else if (!deltas && (turn.evidence ? turn.evidence.changedCount > 0 : turn.slots)) found.unkept.push(turn);
  }
  return found;
}

/** What an id names. A todo may have been given an id that looks like a turn's, and then it wins. */
export function named(state: State, id: string): { todo: Todo; turn?: Turn; undo?: Undo } {
  const todo = state.todos.get(id);
  if (todo) return { todo };
  const [turn, undo] = [state.turns.get(id), undosIn(state).find((each) => each.id === id)];
  const owner = state.todos.get((turn ?? undo)?.todo ?? "");
  if (owner) return { todo: owner, turn, undo };
  throw refused("unknown_id", `There is no todo, turn or undo "${id}".`, "loopx history");
}

/** What an undo changed in each of its workspaces. */
export function deltasOfUndo(session: Session, undo: Undo): { workspace: string; deltas: Delta[] }[] {
  return undo.workspaces.map(({ workspace, from, to }) => {
    const deltas = keptDeltas(session, from, to);
    if (!deltas) throw checkpointGone(session, undo.id, undo);
    return { workspace, deltas };
  });
}
