// How many lines each todo of a report added and removed. The figures are the sums of `loopx diff ID --stat`.
import type { Todo, Turn } from "../../kernel/model.js";
import type { Board } from "../../kernel/todo/board.js";
import { lineCounts } from "../../system/checkpoints/patch.js";
import { replay } from "../../system/checkpoints/replay.js";
import type { Delta } from "../../system/checkpoints/trees.js";
import { asLoopxError } from "../../system/errors.js";
import { whyHidden } from "../checkpoints/diff.js";
import { checkpointsOf } from "../checkpoints/snapshot.js";
import { pastOf, stepsOf } from "../checkpoints/steps.js";
import type { Session } from "../core/session.js";
import type { Lines } from "./data.js";

/** A report is still worth having when checkpoints are gone or cannot be read. */
async function ifReadable<T>(read: () => T | Promise<T>): Promise<T | undefined> {
  try {
    return await read();
  } catch (error) {
    if (!asLoopxError(error)) throw error;
    return undefined;
  }
}

async function netDeltas(session: Session, board: Board, turns: Turn[]): Promise<Delta[] | undefined> {
  const { steps, unkept } = await stepsOf(session, board, turns);
  if (unkept.length > 0) return undefined;
  const deltas = steps.flatMap((step) => step.deltas);
  return steps.length > 1 ? replay(checkpointsOf(session), deltas).deltas : deltas;
}

export async function linesOf(session: Session, board: Board, todos: Todo[]): Promise<(id: string) => Lines> {
  const { turns } = pastOf(board.state);
  const hidden = whyHidden(board.state);
  // Each todo's files go into a folder of their own, so that git is asked once for all the todos.
  const changes = new Map<string, Delta[]>();
  for (const { id } of todos) {
    const deltas = await ifReadable(() => netDeltas(session, board, turns.get(id) ?? []));
    const filed = (delta: Delta): Delta => ({ ...delta, name: `${changes.size}/${delta.name}` });
    if (deltas) changes.set(id, deltas.filter((delta) => !hidden(delta)).map(filed));
  }
  const all = [...changes.values()].flat();
  const counts = all.length > 0 ? await ifReadable(() => lineCounts(checkpointsOf(session), all)) : undefined;
  return (id) => {
    const deltas = changes.get(id);
    const sum = (key: "added" | "removed"): number | null =>
      deltas && (counts || deltas.length === 0)
        ? deltas.reduce((total, { name }) => total + (counts?.get(name)?.[key] ?? 0), 0)
        : null;
    return { lines_added: sum("added"), lines_removed: sum("removed") };
  };
}
