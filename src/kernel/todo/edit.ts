// Editing a todo's plan, and splitting a todo into parts.
import { commandsOf, needsAcceptance } from "../gate/allowance.js";
import { canLapse, lapse, pendingGates, withdraw } from "../gate/gate.js";
import { addNoteTo } from "../gate/remarks.js";
import { findTodo, openTurnOf } from "../lookup.js";
import { COMMAND } from "../messages.js";
import type { Todo, TodoPlan } from "../model.js";
import { personOnly, Refusal } from "../refusal.js";
import { isFinished } from "../retention.js";
import { type Patch, patched } from "../state.js";
import type { Transition } from "../transition.js";
import { approvalQuestion, insertTodo, link, type NewTodo, notePlanChange, restartStall } from "./add.js";
import { refuseCycle } from "./cycles.js";
import { inheritedFrom, isPinned, personOnlyPart, refusePinWithoutApproval, sameValue } from "./fields.js";

export interface EditTodo {
  todo: string;
  set?: Patch<Omit<TodoPlan, "after">>;
  addAfter?: string[];
  removeAfter?: string[];
  note?: string;
}

/** Brings the gates on an edited todo up to date, so that no answer covers work that the person did not see. */
function updateGates(tx: Transition, todo: Todo, changed: (keyof TodoPlan)[], newCommands: boolean): void {
  for (const gate of [...tx.state.gates.values()]) {
    if (canLapse(gate) && gate.blocks.includes(todo.id)) lapse(tx, gate, `${todo.id} was edited after it was approved`);
  }
  for (const gate of pendingGates(
    tx,
    ({ kind, blocks }) => newCommands && kind === "commands" && blocks.includes(todo.id),
  )) {
    withdraw(tx, gate, `the command of ${todo.id} changed`);
  }
  // A person must not approve one thing while the todo has become another.
  for (const gate of pendingGates(tx, ({ blocks, lapsed }) => !lapsed && blocks.includes(todo.id))) {
    if (tx.actor.person) break;
    tx.patch("gates", gate.id, {
      lapsed: `${tx.actor.id} edited ${todo.id} after this was asked; see "${COMMAND.showTodo(todo.id)}"`,
    });
  }
  // An approval's question quotes the todo, so it is reworded. It is withdrawn if the todo no longer needs that approval.
  if (changed.some((field) => field === "text" || field === "needsApproval" || field === "pinRevision")) {
    for (const gate of pendingGates(tx, ({ kind, blocks }) => kind === "approval" && blocks.includes(todo.id))) {
      if (todo.needsApproval !== gate.grants) withdraw(tx, gate, `${todo.id} no longer needs "${gate.grants}"`);
      else tx.patch("gates", gate.id, { question: approvalQuestion(todo), pinRevision: todo.pinRevision ?? null });
    }
  }
}

export function editTodo(tx: Transition, command: EditTodo): { todo: string } | Refusal {
  const before = findTodo(tx.state, command.todo);
  if (before instanceof Refusal) return before;
  const absent = command.removeAfter?.find((id) => !before.after?.includes(id));
  if (absent) return new Refusal("usage", `${before.id} does not wait for "${absent}".`, COMMAND.showTodo(before.id));
  const links = [...new Set([...(before.after ?? []), ...(command.addAfter ?? [])])].filter(
    (id) => !command.removeAfter?.includes(id),
  );
  const wanted: Patch<TodoPlan> = { ...command.set, after: links.length > 0 ? links : null };
  const asked = patched<Todo>(before, wanted);
  const pinRefusal = wanted.pinRevision && refusePinWithoutApproval(asked);
  if (pinRefusal) return pinRefusal;
  // Taking the approval away takes its pin with it.
  if (isPinned(before) && !isPinned(asked)) wanted.pinRevision = null;
  const after = patched<Todo>(before, wanted);
  const changed = (Object.keys(wanted) as (keyof TodoPlan)[]).filter(
    (field) => !sameValue(before[field], after[field]),
  );
  if (changed.length === 0 && command.note === undefined) return { todo: before.id };
  if (changed.length > 0 && isFinished(before)) {
    return new Refusal(
      "todo_finished",
      `${before.id} is ${before.status}; reopen it to change it.`,
      COMMAND.showTodo(before.id),
    );
  }
  if (after.monitor && after.everyMs === undefined) return new Refusal("usage", "A monitor needs an interval.");
  const reserved = personOnlyPart(before, after, tx.state);
  const refusal = reserved && personOnly(tx.actor, reserved);
  if (refusal) return refusal;

  const newCommands = commandsOf(before).join("\n") !== commandsOf(after).join("\n");
  const unaccepted = newCommands ? needsAcceptance(tx, before.goal, after) || null : undefined;
  tx.emit({
    type: "todo_edited",
    goal: before.goal,
    todo: before.id,
    text: [changed.join(", "), command.note].filter(Boolean).join(": "),
  });
  tx.patch("todos", before.id, Object.fromEntries(changed.map((field) => [field, after[field] ?? null])));
  addNoteTo(tx, before.id, command.note);
  if (changed.length === 0) return { todo: before.id };
  tx.patch("todos", before.id, { unaccepted });
  if (changed.includes("check")) tx.patch("todos", before.id, { passedAtFirst: null, lastCheck: null, failures: null });
  if (newCommands) tx.patch("todos", before.id, { checkByAgent: !tx.actor.person, doubts: null });
  if (changed.includes("monitor") || changed.includes("everyMs")) tx.patch("todos", before.id, { dueAt: null });
  if (changed.some((field) => field !== "priority")) restartStall(tx, before.id);
  const unlinked = link(tx, after) ?? refuseCycle(tx.state, [before.id]);
  if (unlinked) return unlinked;
  updateGates(tx, after, changed, newCommands);
  return { todo: before.id };
}

export function splitTodo(
  tx: Transition,
  command: { todo: string; parts: NewTodo[] },
): { todo: string; parts: string[] } | Refusal {
  const whole = findTodo(tx.state, command.todo);
  if (whole instanceof Refusal) return whole;
  if (isFinished(whole))
    return new Refusal("todo_finished", `${whole.id} is ${whole.status}.`, COMMAND.showTodo(whole.id));
  if (whole.monitor) return new Refusal("usage", `${whole.id} is a monitor, which has no parts.`);
  const items = command.parts.map((part): NewTodo => ({ ...inheritedFrom(whole), ...part }));
  const pinRefusal = items.map(refusePinWithoutApproval).find(Boolean);
  if (pinRefusal) return pinRefusal;
  const parts = items.map((item) => insertTodo(tx, whole.goal, item, tx.actor.person ? "person" : "agent"));
  for (const gate of pendingGates(
    tx,
    ({ kind, blocks }) => kind !== "approval" && kind !== "commands" && blocks.includes(whole.id),
  )) {
    tx.append("gates", gate.id, "blocks", parts);
    for (const part of parts) tx.patch("todos", part, { hadGate: true });
  }
  const held = openTurnOf(tx);
  if (held) notePlanChange(tx, held.todo, parts.length);
  const edited = editTodo(tx, { todo: whole.id, addAfter: parts });
  return edited instanceof Refusal ? edited : { todo: whole.id, parts };
}
