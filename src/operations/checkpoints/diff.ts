// `loopx diff`: what a turn, a todo or a goal changed.

import { callersGoal } from "../../kernel/lookup.js";
import type { Turn } from "../../kernel/model.js";
import type { Board } from "../../kernel/todo/board.js";
import { listed } from "../../kernel/words.js";
import { pathOf } from "../../system/checkpoints/objects.js";
import { lineCounts, patchOf } from "../../system/checkpoints/patch.js";
import { replay } from "../../system/checkpoints/replay.js";
import type { Delta } from "../../system/checkpoints/trees.js";
import { changeOf, isKept } from "../../system/checkpoints/trees.js";
import type { InputOf } from "../core/input.js";
import { flag, object, optional, parse, text } from "../core/input.js";
import type { Session } from "../core/session.js";
import { storeOf, warn } from "../core/session.js";
import { accepted, lookAt } from "../core/transact.js";
import { privateMatcher } from "../publish-check/boundary.js";
import { checkpointsOf } from "./snapshot.js";
import {
  checkpointGone,
  deltasOf,
  deltasOfUndo,
  isInResult,
  named,
  stepsOf,
  turnsWhere,
  WHOLE_PAST,
  whyMissing,
} from "./steps.js";

export interface DiffFile {
  path: string;
  kind: "added" | "changed" | "removed";
  /** Counts of lines. Null where the content is not shown. */
  added: number | null;
  removed: number | null;
  /** Why the patch leaves the file out. */
  hidden: "private" | "too_large" | "no_checkpoint" | null;
}

export interface Diff {
  files: DiffFile[];
  /** Null under `stat`, and when a turn has no checkpoints. */
  patch: string | null;
}

/** A turn without checkpoints recorded only the names of its files. */
async function listedFiles(session: Session, { evidence }: Turn): Promise<DiffFile[]> {
  const whole = evidence?.changedBlob && (await (await storeOf(session)).getBlob(evidence.changedBlob));
  const paths: string[] = whole ? JSON.parse(whole) : (evidence?.changed ?? []);
  return paths.map((path) => ({ path, kind: "changed", added: null, removed: null, hidden: "no_checkpoint" }));
}

/** @internal */
export function whyHidden(state: Board["state"]): (delta: Delta) => DiffFile["hidden"] {
  const isPrivate = privateMatcher(state);
  return (delta) => (isPrivate(pathOf(delta.name)) ? "private" : isKept(delta) ? null : "too_large");
}

/**
 * The net effect of deltas that follow one another. What others changed in between stays out of it.
 * @internal
 */
export function diffOf(session: Session, { state }: Board, steps: Delta[], withPatch: boolean): Diff {
  if (steps.length === 0) return { files: [], patch: withPatch ? "" : null };
  const checkpoints = checkpointsOf(session);
  const { deltas } = replay(checkpoints, steps);
  const hidden = whyHidden(state);
  const shown = deltas.filter((delta) => !hidden(delta));
  const counts = lineCounts(checkpoints, shown);
  const files = deltas.map((delta): DiffFile => {
    const { path, kind } = changeOf(delta);
    return { path, kind, added: null, removed: null, ...counts.get(delta.name), hidden: hidden(delta) };
  });
  return { files, patch: withPatch ? patchOf(checkpoints, shown) : null };
}

async function changesNamed(
  session: Session,
  board: Board,
  id: string | undefined,
): Promise<{ deltas: Delta[]; unkept: Turn[]; missing?: Turn[] }> {
  const { state } = board;
  const { todo, turn, undo } =
    id === undefined || (state.goals.has(id) && !state.todos.has(id))
      ? ({} as Partial<ReturnType<typeof named>>)
      : named(state, id);
  if (undo) return { deltas: deltasOfUndo(session, undo).flatMap(({ deltas }) => deltas), unkept: [] };
  if (turn) {
    const deltas = await deltasOf(session, board, turn);
    return { deltas: deltas ?? [], unkept: deltas ? [] : [turn] };
  }
  const goal = todo?.goal ?? accepted(callersGoal(board, id ?? session.goalId)).id;
  const counts = (each: Turn): boolean =>
    todo ? each.todo === todo.id : each.goal === goal && isInResult(state, each);
  const { steps, unkept, missing } = await stepsOf(session, board, turnsWhere(state, counts));
  if (todo && missing[0] && steps.length === 0) throw checkpointGone(session, missing[0].id, missing[0]);
  return { deltas: steps.flatMap(({ deltas }) => deltas), unkept, missing };
}

const diffInput = () => object({ id: optional(text()), stat: flag() });
export type DiffInput = InputOf<typeof diffInput>;

export async function diff(session: Session, input: DiffInput = {}): Promise<Diff> {
  const { id, stat } = parse(diffInput(), input);
  return diffNamed(session, await lookAt(session, { need: WHOLE_PAST }), id, stat);
}

/**
 * As `diff`, on a board that holds the whole past.
 * @internal
 */
export async function diffNamed(session: Session, board: Board, id: string | undefined, stat = false): Promise<Diff> {
  const { deltas, unkept, missing = [] } = await changesNamed(session, board, id);
  // A goal that never ends outlives its oldest checkpoints, and still gets a patch of the rest.
  const kept = diffOf(session, board, deltas, !stat && unkept.length === missing.length);
  const causeOf = (turn: Turn): string =>
    missing.includes(turn) ? whyMissing(session, turn) : "loopx could not keep checkpoints of them.";
  for (const cause of new Set(unkept.map(causeOf))) {
    const ids = unkept.filter((turn) => causeOf(turn) === cause).map((turn) => turn.id);
    warn(session, `only the names of the files are known for ${listed(ids)}. ${cause}`);
  }
  const listedOnly = (await Promise.all(unkept.map((turn) => listedFiles(session, turn)))).flat();
  const others = new Map(listedOnly.map((file) => [file.path, file]));
  // Two names that are not UTF-8 may read as one path, so the kept files are not told apart by theirs.
  for (const { path } of kept.files) others.delete(path);
  return { files: [...others.values(), ...kept.files], patch: kept.patch };
}
