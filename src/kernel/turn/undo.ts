// Taking work back: who may, and what becomes of the todo. Which files that changes is the operation's to work out.

import { pendingGates, withdraw } from "../gate/gate.js";
import { remember } from "../gate/remarks.js";
import { KEPT } from "../limits.js";
import { callersTurn, findTodo, isEnded, liveTurnOn } from "../lookup.js";
import { COMMAND } from "../messages.js";
import type { ProofFiles, Stray, Todo, Turn } from "../model.js";
import { personOnly, Refusal } from "../refusal.js";
import { isFinished } from "../retention.js";
import type { PutBack } from "../scope/strays.js";
import { among, dropStrays, straysOf } from "../scope/strays.js";
import { restartStall } from "../todo/add.js";
import { refuseCycle } from "../todo/cycles.js";
import { cancel, countFinished, finish, reopen } from "../todo/lifecycle.js";
import type { Transition, View } from "../transition.js";
import { count } from "../words.js";

export interface RecordUndo {
  todo: string;
  /**
   * What is taken back: ended turns ("work"), only their changes out of scope ("strays"), the caller's own open turn
   * ("own"), or an earlier undo ("undo").
   */
  kind: "work" | "strays" | "own" | "undo";
  note?: string;
  cancel?: boolean;
  /** For the kind "undo": how the todo had ended before the earlier undo, and its latest turn then. */
  ended?: Pick<Todo, "verified" | "turn" | "unmerged" | "doubts" | "acceptedDoubts" | "testReason">;
  putBack?: PutBack[];
  /** For the kind "undo": the changes out of scope that the earlier undo took back, and that now return. */
  strays?: Stray[];
  /** By open turn, the files that this undo writes and that the turn had not changed. They are not its work. */
  beside?: [turn: string, wrote: NonNullable<Turn["checkWrote"]>][];
  /** The notes of the turns whose work goes or comes back. */
  notes?: { texts: string[]; areUndone: boolean };
  /** By todo or goal, the tests and files of checks whose last standing change goes, or whose first comes back. */
  proofFiles?: { of: "todos" | "goals"; field: keyof ProofFiles; gone: string[]; back: string[] }[];
  /** How many files change, for the history. */
  files: number;
  /** The operation's own record, which it reads back from the fact, with the `strays` that were taken back. */
  data: object;
}

export const UNDO_FACT = "undo";

function refuseUndo(view: View, todo: Todo, { kind, cancel }: RecordUndo): Refusal | undefined {
  if (kind === "own") {
    const own = callersTurn(view, todo.id);
    if (own instanceof Refusal) return own;
    return cancel ? personOnly(view.actor, "cancel a todo with an undo") : undefined;
  }
  const holder = liveTurnOn(view.state, todo);
  const message = `${holder?.agent} is working on ${todo.id}. Wait for that turn, or end it with "${COMMAND.releaseTodo(todo.id)}".`;
  return (
    personOnly(view.actor, "undo a turn that has ended") ??
    (holder && new Refusal("turn_open", message, COMMAND.showTodo(todo.id)))
  );
}

function undoneBecause(note: string | undefined): string {
  return `A person undid earlier work on this todo${note === undefined ? "." : `: ${note}`}`;
}

/** The todo's result is no longer in the files. In a goal that has ended it cannot be worked on again. */
function takeBackResult(tx: Transition, todo: Todo, { note, cancel: cancels }: RecordUndo): void {
  const goal = tx.goal(todo.goal);
  if (todo.status === "done") {
    if (goal.ending?.verified) tx.patch("goals", goal.id, { ending: { ...goal.ending, verified: false } });
    reopen(tx, todo);
  }
  const reasons = goal.testReasons?.filter((reason) => reason.todo !== todo.id);
  tx.patch("goals", goal.id, { testReasons: reasons?.length ? reasons : null });
  if (isFinished(tx.todo(todo.id))) return;
  if (cancels || isEnded(goal)) cancel(tx, tx.todo(todo.id), note);
  else {
    // The next turn starts from older files, so what later turns saw is news again.
    tx.patch("todos", todo.id, {
      answer: undoneBecause(note),
      doubts: null,
      testReason: null,
      seen: null,
      lastCheck: null,
      passedAtFirst: null,
      failures: null,
    });
    restartStall(tx, todo.id);
  }
}

/** The work is back, so the todo is done as it was, unless a turn has worked on it since. */
function restoreResult(tx: Transition, todo: Todo, ended: NonNullable<RecordUndo["ended"]>): void {
  if (todo.status === "done" || todo.turn !== ended.turn) return;
  tx.emit({ type: "todo_done", goal: todo.goal, todo: todo.id, text: "its work was put back" });
  if (todo.status === "cancelled") countFinished(tx, todo, -1);
  const { unmerged, doubts, acceptedDoubts, testReason } = ended;
  tx.patch("todos", todo.id, { answer: null, unmerged, doubts, acceptedDoubts, testReason });
  if (testReason !== undefined)
    tx.append("goals", todo.goal, "testReasons", [{ todo: todo.id, why: testReason }], KEPT.notes);
  finish(tx, todo.id, "done", ended.verified);
}

/** An undo that was taken back no longer speaks to the workers. */
function forgetUndo(tx: Transition, { id, remarks = [] }: Todo): void {
  const latest = remarks.filter(({ undo }) => undo).at(-1);
  if (latest) tx.patch("todos", id, { remarks: remarks.filter((remark) => remark !== latest) });
}

const UNDONE_MARK = "(This work was undone.) ";

/** A note on undone work stays, since it tells what was tried. Its mark keeps a reader from looking for that work. */
function markNotes(tx: Transition, todo: Todo, { texts, areUndone }: NonNullable<RecordUndo["notes"]>): void {
  const notes = [...(todo.notes ?? [])];
  for (const text of texts) {
    const [from, to] = areUndone ? [text, UNDONE_MARK + text] : [UNDONE_MARK + text, text];
    const index = notes.lastIndexOf(from);
    if (index >= (todo.described ?? 0)) notes[index] = to;
  }
  if (todo.notes) tx.patch("todos", todo.id, { notes });
}

/** Nobody has to read a change that is no longer in the files. */
function relistProofFiles(tx: Transition, todo: Todo, { proofFiles = [] }: RecordUndo): void {
  for (const { of, field, gone, back } of proofFiles) {
    const record: ProofFiles & { id: string } = of === "goals" ? tx.goal(todo.goal) : tx.todo(todo.id);
    const paths = [...new Set([...(record[field] ?? []), ...back])].filter((path) => !gone.includes(path));
    tx.patch(of, record.id, { [field]: paths.length > 0 ? paths.slice(-KEPT.testPaths) : null });
  }
}

export function recordUndo(tx: Transition, command: RecordUndo): { undo: string } | Refusal {
  const todo = findTodo(tx.state, command.todo);
  if (todo instanceof Refusal) return todo;
  const refusal = refuseUndo(tx, todo, command);
  if (refusal) return refusal;
  const { kind, note, files } = command;
  const id = `undo-${(tx.state.counters.get(UNDO_FACT)?.value ?? 0) + 1}`;
  const text = `${id}, ${count(files, "file")}${note === undefined ? "" : `: ${note}`}`;
  tx.emit({ type: "work_undone", goal: todo.goal, todo: todo.id, text });
  tx.next(UNDO_FACT);
  const data = { ...command.data, strays: dropStrays(tx, todo.goal, among(command.putBack)) };
  if (command.strays?.length) tx.append("goals", todo.goal, "strays", command.strays);
  tx.put("facts", { id, goal: todo.goal, kind: UNDO_FACT, version: 1, at: tx.now, by: tx.actor.id, data });
  for (const [turn, wrote] of command.beside ?? [])
    if (tx.state.turns.has(turn)) tx.append("turns", turn, "checkWrote", wrote);
  // The closing checks saw other files, so they run again.
  tx.patch("goals", todo.goal, { closing: null, ...(!isEnded(tx.goal(todo.goal)) && { doubts: null }) });
  if (command.notes?.texts.length) markNotes(tx, todo, command.notes);
  relistProofFiles(tx, todo, command);
  if (kind === "undo") forgetUndo(tx, todo);
  remember(tx, "todos", todo.id, kind === "work" ? { text: undoneBecause(note), undo: true } : { text: note });
  if (command.ended) restoreResult(tx, todo, command.ended);
  else if (kind === "work" || command.cancel) takeBackResult(tx, todo, command);
  const left = straysOf(tx.state, todo.goal).some((stray) => stray.todo === todo.id);
  for (const gate of left
    ? []
    : pendingGates(tx, (pending) => pending.kind === "scope" && pending.blocks.includes(todo.id)))
    withdraw(tx, gate, `${id} took the changes back`);
  return refuseCycle(tx.state, [todo.id]) ?? { undo: id };
}
