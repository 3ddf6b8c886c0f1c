// Changing what a todo asks for, and which changes only a person may make.
import { commandsOf, needsAcceptance } from "../gate/allowance.js";
import { canLapse, lapse, pendingGates, withdraw } from "../gate/gate.js";
import { findTodo, openTurnOf } from "../lookup.js";
import type { Todo, TodoPlan } from "../model.js";
import { personOnly, Refusal } from "../refusal.js";
import { isFinished } from "../retention.js";
import { widensScope } from "../scope/scope.js";
import { type Patch, patched } from "../state.js";
import type { Transition } from "../transition.js";
import { approvalQuestion, insertTodo, link, type NewTodo, notePlanChange, restartStall } from "./add.js";
import { refuseCycle } from "./cycles.js";
import { isGuarded } from "./lifecycle.js";

export interface EditTodo {
  todo: string;
  set?: Patch<Omit<TodoPlan, "after">>;
  addAfter?: string[];
  removeAfter?: string[];
  note?: string;
}

/** What about an edit only a person may do, if anything. */
function reservedPart(tx: Transition, before: Todo, after: Todo): string | undefined {
  const differs = (field: keyof Todo): boolean =>
    before[field] !== undefined && JSON.stringify(before[field]) !== JSON.stringify(after[field]);
  if (
    before.check &&
    !(before.unaccepted && before.origin === "agent") &&
    before.check.command !== after.check?.command
  )
    return "change an existing check";
  if (widensScope(before.scope, after.scope)) return "loosen a scope";
  if (differs("needsApproval") || differs("pinRevision") || differs("reviews"))
    return "take away an approval or a review that a todo needs";
  if (differs("monitor")) return "change what a monitor waits for";
  const sooner = (after.notBefore ?? 0) < (before.notBefore ?? 0) || (after.everyMs ?? 0) < (before.everyMs ?? 0);
  if (sooner && before.origin !== "agent") return "bring forward a schedule that a person set";
  if (before.everyMs === undefined && after.everyMs !== undefined)
    return "make a todo recurring, which lifts its stall limit";
  const removed = (before.after ?? [])
    .filter((id) => !after.after?.includes(id))
    .flatMap((id) => tx.state.todos.get(id) ?? []);
  const reviewed = new Set(
    removed.length > 0
      ? [...tx.state.todos.values()].filter((todo) => !isFinished(todo)).map((todo) => todo.reviews)
      : [],
  );
  const guarded = removed.some((todo) => isGuarded(todo) || todo.monitor || reviewed.has(todo.id));
  return guarded ? "stop a todo from waiting for a gate, a review or a monitor" : undefined;
}

export function editTodo(tx: Transition, command: EditTodo): { todo: string } | Refusal {
  const before = findTodo(tx.state, command.todo);
  if (before instanceof Refusal) return before;
  const absent = command.removeAfter?.find((id) => !before.after?.includes(id));
  if (absent)
    return new Refusal("usage", `${before.id} does not wait for "${absent}".`, `loopx todo show ${before.id}`);
  const links = [...new Set([...(before.after ?? []), ...(command.addAfter ?? [])])].filter(
    (id) => !command.removeAfter?.includes(id),
  );
  const wanted: Patch<TodoPlan> = { ...command.set, after: links.length > 0 ? links : null };
  const after = patched<Todo>(before, wanted);
  const changed = (Object.keys(wanted) as (keyof TodoPlan)[]).filter(
    (field) => JSON.stringify(before[field]) !== JSON.stringify(after[field]),
  );
  if (changed.length === 0 && command.note === undefined) return { todo: before.id };
  if (changed.length > 0 && isFinished(before)) {
    return new Refusal(
      "todo_finished",
      `${before.id} is ${before.status}; reopen it to change it.`,
      `loopx todo show ${before.id}`,
    );
  }
  if (after.monitor && after.everyMs === undefined) return new Refusal("usage", "A monitor needs an interval.");
  const reserved = reservedPart(tx, before, after);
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
  if (command.note !== undefined) tx.append("todos", before.id, "notes", [command.note]);
  if (changed.length === 0) return { todo: before.id };
  tx.patch("todos", before.id, { unaccepted });
  if (changed.includes("check")) tx.patch("todos", before.id, { passedAtFirst: null, lastCheck: null, failures: null });
  if (changed.includes("monitor") || changed.includes("everyMs")) tx.patch("todos", before.id, { dueAt: null });
  if (changed.some((field) => field !== "priority")) restartStall(tx, before.id);
  const unlinked = link(tx, after) ?? refuseCycle(tx.state, [before.id]);
  if (unlinked) return unlinked;
  for (const gate of [...tx.state.gates.values()]) {
    if (canLapse(gate) && gate.blocks.includes(before.id))
      lapse(tx, gate, `${before.id} was edited after it was approved`);
  }
  for (const gate of pendingGates(
    tx,
    ({ kind, blocks }) => newCommands && kind === "commands" && blocks.includes(before.id),
  )) {
    withdraw(tx, gate, `the command of ${before.id} changed`);
  }
  // A person must not approve one thing while the todo has become another.
  for (const gate of pendingGates(tx, ({ blocks, lapsed }) => !lapsed && blocks.includes(before.id))) {
    if (tx.actor.person) break;
    tx.patch("gates", gate.id, {
      lapsed: `${tx.actor.id} edited ${before.id} after this was asked; see "loopx todo show ${before.id}"`,
    });
  }
  // The question quotes the todo, so it is asked afresh unless the words still fit.
  if (changed.some((field) => field === "text" || field === "needsApproval" || field === "pinRevision")) {
    for (const gate of pendingGates(tx, ({ kind, blocks }) => kind === "approval" && blocks.includes(before.id))) {
      if (after.needsApproval !== gate.grants) withdraw(tx, gate, `${before.id} no longer needs "${gate.grants}"`);
      else tx.patch("gates", gate.id, { question: approvalQuestion(after), pinRevision: after.pinRevision ?? null });
    }
  }
  return { todo: before.id };
}

export function splitTodo(
  tx: Transition,
  command: { todo: string; parts: NewTodo[] },
): { todo: string; parts: string[] } | Refusal {
  const whole = findTodo(tx.state, command.todo);
  if (whole instanceof Refusal) return whole;
  if (isFinished(whole))
    return new Refusal("todo_finished", `${whole.id} is ${whole.status}.`, `loopx todo show ${whole.id}`);
  if (whole.monitor) return new Refusal("usage", `${whole.id} is a monitor, which has no parts.`);
  // The parts are the same work, so the conditions on it hold for them too.
  const { priority, after, requires, workspace, scope, notBefore, needsApproval, pinRevision } = whole;
  const inherited = { priority, after, requires, workspace, scope, notBefore, needsApproval, pinRevision };
  const parts = command.parts.map((part) =>
    insertTodo(tx, whole.goal, { ...inherited, ...part }, tx.actor.person ? "person" : "agent"),
  );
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
