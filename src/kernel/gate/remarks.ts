// What people have said to the workers. A later remark never replaces an earlier one, since both may still hold.
import { KEPT } from "../limits.js";
import type { Goal, Remark, Todo } from "../model.js";
import type { Transition } from "../transition.js";

/** Oldest first. A record from the first release has only its latest answer. */
export function remarksOn({ remarks, answer }: Goal | Todo): Remark[] {
  return remarks ?? (answer === undefined ? [] : [{ text: answer, at: 0 }]);
}

/** Keeps the caller's words, if the caller is a person. It has to come before a change to the record's `answer`. */
export function remember(
  tx: Transition,
  table: "goals" | "todos",
  id: string,
  { text, ...about }: Partial<Omit<Remark, "at">>,
): void {
  if (!tx.actor.person || text === undefined) return;
  const record = table === "goals" ? tx.goal(id) : tx.todo(id);
  const earlier = record.remarks ? [] : remarksOn(record);
  tx.append(table, id, "remarks", [...earlier, { text, ...about, at: tx.now }], KEPT.remarks);
  if ("goal" in record) tx.include("goals", record.goal, "remarkedTodos", [id], KEPT.recalledTodos);
}

/** Adds to a todo's notes. A recurring todo keeps only its description and the latest of the others. */
export function addNoteTo(tx: Transition, id: string, note: string | undefined): void {
  if (note === undefined) return;
  const { notes = [], described = 0, everyMs } = tx.todo(id);
  remember(tx, "todos", id, { text: note });
  if (everyMs && described > 0 && notes.length >= described + KEPT.notes)
    tx.patch("todos", id, { notes: [...notes.slice(0, described), ...notes.slice(1 - KEPT.notes), note] });
  else tx.append("todos", id, "notes", [note], everyMs && described + KEPT.notes);
}
