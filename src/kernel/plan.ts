// Adding todos, and changing what they ask for.
import { commandsOf, needsAcceptance } from "./allowance.js";
import { canLapse, lapse, pendingGates, withdraw } from "./gate.js";
import { refuseCycle } from "./graph.js";
import { isGuarded, recallDependencies, tally } from "./lifecycle.js";
import { DEFAULTS, LIMITS } from "./limits.js";
import { callersGoal, findTodo, openTurnOf, refuseIfEnded } from "./lookup.js";
import type { Goal, Todo, TodoPlan } from "./model.js";
import { stallOf } from "./progress.js";
import { personOnly, Refusal, unknownId } from "./refusal.js";
import { dependenciesOf, isFinished } from "./retention.js";
import { widensScope } from "./scope.js";
import { type Patch, patched } from "./state.js";
import type { Transition } from "./transition.js";

export interface NewTodo extends Omit<TodoPlan, "priority"> {
  id?: string;
  priority?: number;
  notes?: string[];
  /** For work that was finished elsewhere. It is never verified. */
  status?: "done" | "cancelled";
  /** Its check or probe came from a file that no person has vouched for. */
  unaccepted?: boolean;
}

/** Writes a new todo. The caller has checked its id and its references. */
export function insertTodo(tx: Transition, goal: string, item: NewTodo, origin: Todo["origin"]): string {
  tx.emit({ type: item.monitor ? "monitor_added" : "todo_added", goal, text: item.text });
  // A picked id that looks like ours moves the series on, so that no id is ever given twice.
  const picked = Number(/^t(\d{1,9})$/.exec(item.id ?? "")?.[1] ?? 0);
  const id = item.id ?? `t${tx.next("todo")}`;
  if (picked > (tx.state.counters.get("todo")?.value ?? 0)) tx.next("todo", picked);
  Object.assign(tx.events.at(-1) as object, { todo: id });
  const { status = "open", priority = DEFAULTS.priority } = item;
  tx.put("todos", {
    ...item,
    id,
    goal,
    order: tx.next("order"),
    status,
    priority,
    origin,
    unaccepted:
      (commandsOf(item).length > 0 && item.unaccepted) ||
      (origin === "agent" && needsAcceptance(tx, goal, item)) ||
      undefined,
    createdAt: tx.now,
    finishedAt: item.status && tx.now,
  });
  if (item.status) tally(tx, tx.todo(id), 1);
  return id;
}

/** Times are left out: "in an hour" is another instant each time that the add is repeated. */
function planOf(item: NewTodo | Todo): string {
  const { text, check, reviews, needsApproval, pinRevision, requires, workspace, scope, everyMs, monitor } = item;
  const probe = monitor && [monitor.probe, monitor.until, monitor.failOn];
  return JSON.stringify([
    text,
    item.priority ?? DEFAULTS.priority,
    check?.command,
    reviews,
    needsApproval,
    pinRevision,
    requires,
    workspace,
    scope,
    everyMs,
    probe,
  ]);
}

function repeats(item: NewTodo, todo: Todo, tx: Transition): boolean {
  // Splits and failed probes add links of their own, to todos that are younger.
  const isLater = (id: string): boolean => (tx.state.todos.get(id)?.order ?? Infinity) > todo.order;
  const [given, held] = [new Set(item.after), new Set(todo.after)];
  return (
    planOf(item) === planOf(todo) &&
    [...given].every((id) => held.has(id)) &&
    [...held].every((id) => given.has(id) || isLater(id))
  );
}

/** Checks a todo's references, and keeps in view the finished todos that it points to. */
function link(tx: Transition, todo: Todo): Refusal | undefined {
  for (const id of dependenciesOf(todo)) {
    const dependency = tx.state.todos.get(id);
    if (!dependency) return unknownId("todo", id);
    // A starter that others wait for can no longer wait for them.
    if (tx.goal(dependency.goal).starter === id) tx.patch("goals", dependency.goal, { starter: null });
  }
  if (!isFinished(todo)) recallDependencies(tx, todo);
  return undefined;
}

function dropUnusedStarter(tx: Transition, goal: Goal): void {
  const starter = goal.starter === undefined ? undefined : tx.todo(goal.starter);
  if (!starter || starter.turn || starter.hadGate || starter.after) return;
  tx.emit({ type: "starter_removed", goal: goal.id, todo: starter.id, automatic: true });
  tx.drop("todos", starter.id);
  tx.patch("goals", goal.id, { starter: null });
}

function restartStall(tx: Transition, id: string): void {
  tx.patch("todos", id, { stalledTurns: null, stallCause: null });
}

/** New todos from the turn that was asked to replan are the change of plan that it was asked for. */
export function notePlanChange(tx: Transition, heldId: string): void {
  const held = tx.todo(heldId);
  if (stallOf(tx.goal(held.goal), held)?.class === "replan") restartStall(tx, held.id);
}

export interface AddTodos {
  goal?: string;
  todos: NewTodo[];
}

export function addTodos(tx: Transition, command: AddTodos): { todos: string[]; added: number } | Refusal {
  const first = command.todos[0];
  const followed = tx.state.todos.get(first?.id ?? "") ?? tx.state.todos.get(first?.reviews ?? first?.after?.[0] ?? "");
  const goal = callersGoal(
    tx,
    command.goal ?? (followed && tx.goal(followed.goal).status === "active" ? followed.goal : undefined),
  );
  if (goal instanceof Refusal) return goal;
  const ids: string[] = [];
  const added: string[] = [];
  for (const item of command.todos) {
    const existing = tx.state.todos.get(item.id ?? "");
    if (existing && existing.goal === goal.id && repeats(item, existing, tx)) {
      ids.push(existing.id);
      continue;
    }
    if (existing) {
      return new Refusal(
        "id_conflict",
        `The id "${item.id}" already names a todo with other values.`,
        `loopx todo show ${item.id}`,
      );
    }
    if (item.id !== undefined && (tx.state.gates.has(item.id) || /^g\d+$/.test(item.id))) {
      return new Refusal("id_conflict", `The id "${item.id}" belongs to the gates.`);
    }
    const ended = refuseIfEnded(goal);
    if (ended) return ended;
    added.push(insertTodo(tx, goal.id, item, tx.actor.person ? "person" : "agent"));
    ids.push(added.at(-1) as string);
  }
  if (added.length === 0) return { todos: ids, added: 0 };
  for (const id of added) {
    const refusal = link(tx, tx.todo(id));
    if (refusal) return refusal;
  }
  const linked = added.filter((id) => dependenciesOf(tx.todo(id)).length > 0);
  const cycle = linked.length > 0 && refuseCycle(tx.state, linked);
  if (cycle) return cycle;
  if (
    tx.state.todos.size > LIMITS.openTodos &&
    [...tx.state.todos.values()].filter((todo) => !isFinished(todo)).length > LIMITS.openTodos
  ) {
    return new Refusal("limit_exceeded", `A project holds at most ${LIMITS.openTodos} unfinished todos.`);
  }
  const held = openTurnOf(tx);
  if (held) notePlanChange(tx, held.todo);
  if (added.some((id) => !tx.todo(id).monitor)) dropUnusedStarter(tx, tx.goal(goal.id));
  return { todos: ids, added: added.length };
}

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

export function approvalQuestion(todo: Todo): string {
  return `Grant "${todo.needsApproval}" to ${todo.id}${todo.pinRevision ? ", for the files as they are now" : ""}? ${todo.text}`;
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
  const edited = editTodo(tx, { todo: whole.id, addAfter: parts });
  return edited instanceof Refusal ? edited : { todo: whole.id, parts };
}
