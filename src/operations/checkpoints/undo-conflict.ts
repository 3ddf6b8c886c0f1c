// The refusal of an undo, which says whose later work is in the way.

import { COMMAND } from "../../kernel/messages.js";
import type { Board } from "../../kernel/todo/board.js";
import { listed, shellWord } from "../../kernel/words.js";
import { pathOf } from "../../system/checkpoints/objects.js";
import type { Entry } from "../../system/checkpoints/trees.js";
import { sameEntry } from "../../system/checkpoints/trees.js";
import { EXIT, LoopxError } from "../../system/errors.js";
import { isRepository } from "../checkouts/branch.js";
import type { Session } from "../core/session.js";
import { named, stepsOf, turnsWhere } from "./steps.js";

/** Thrown where a conflict is found. `undo` turns it into a refusal with `conflictError`. */
export class InTheWay extends Error {
  constructor(
    readonly files: string[],
    /** The branch on which they conflict, or the workspace's files as they are now. */
    readonly place: string | ReadonlyMap<string, Entry>,
  ) {
    super("Later work is in the way of an undo.");
  }
}

const overlap = (a: string, b: string): boolean => a === b || a.startsWith(`${b}/`) || b.startsWith(`${a}/`);

/** The todos or turns that changed these files later, newest first, and whether some change is no turn's. */
async function whoseWork(
  session: Session,
  board: Board,
  id: string,
  { files, place }: InTheWay,
): Promise<{ ids: string[]; byHand: boolean }> {
  const { state } = board;
  const { todo, turn, undo } = named(state, id);
  const all = turnsWhere(state, () => true);
  const undoneAt = undo && state.facts.get(undo.id)?.at;
  const first = all.findIndex((each) => (turn ? each === turn : each.todo === todo.id));
  const later = all.filter((each, index) =>
    undoneAt === undefined ? index > first && (turn || each.todo !== todo.id) : (each.endedAt ?? Infinity) > undoneAt,
  );
  const changes = (await stepsOf(session, board, later)).steps
    .toReversed()
    .flatMap((step) => step.deltas.map((delta) => ({ ...delta, by: step.turn })))
    .filter(({ name }) => files.some((file) => overlap(file, pathOf(name))));
  const isByHand = (file: string): boolean => {
    const last = changes.find(({ name }) => overlap(file, pathOf(name)));
    return !last || (typeof place !== "string" && !last.by.team && !sameEntry(place.get(last.name), last.to));
  };
  return {
    ids: [...new Set(changes.map(({ by }) => (by.todo === todo.id ? by.id : by.todo)))],
    byHand: files.some(isByHand),
  };
}

export async function conflictError(
  session: Session,
  board: Board,
  id: string,
  conflict: InTheWay,
): Promise<LoopxError> {
  const { files, place } = conflict;
  const { ids, byHand } = await whoseWork(session, board, id, conflict);
  const branch = typeof place === "string" ? place : undefined;
  const whose = [ids.length > 0 && `later work of ${listed(ids)}`, byHand && `your own ${branch ? "commit" : "edit"}`];
  const way = ids[0] ? `Undo ${ids[0]} first, or change these files by hand.` : "Change these files by hand.";
  const message = `${id} cannot be undone${branch ? ` on ${branch}` : ""}, since ${whose.filter(Boolean).join(" and ")} ${ids[0] && byHand ? "are" : "is"} in the way: ${listed(files, 20)}. Nothing was changed. ${way}`;
  const paths = files.slice(0, 5).map(shellWord).join(" ");
  const ownDiff = branch ? `git log --patch ${shellWord(branch)} -- ${paths}` : `git diff HEAD -- ${paths}`;
  return new LoopxError("undo_conflict", message, {
    hint: ids[0] || !isRepository(session) ? COMMAND.diff(ids[0] ?? id) : ownDiff,
    exitCode: EXIT.refused,
    details: { files, later_work: ids },
  });
}
