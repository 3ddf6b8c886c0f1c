// Adding todos.
import { commandsOf, needsAcceptance } from "../gate/allowance.js";
import { remember } from "../gate/remarks.js";
import { DEFAULTS, LIMITS } from "../limits.js";
import { callersGoal, openTurnOf, refuseIfEnded } from "../lookup.js";
import { COMMAND } from "../messages.js";
import type { Goal, Todo, TodoPlan } from "../model.js";
import { Refusal, unknownId } from "../refusal.js";
import { dependenciesOf, isFinished } from "../retention.js";
import type { Transition } from "../transition.js";
import { stallOf } from "../turn/progress.js";
import { refuseCycle } from "./cycles.js";
import { differingSettings, refusePinWithoutApproval } from "./fields.js";
import { countFinished, recallDependencies } from "./lifecycle.js";

export interface NewTodo extends Omit<TodoPlan, "priority"> {
  id?: string;
  priority?: number;
  notes?: string[];
  /** The status of work that was finished elsewhere. Such a todo is never verified. */
  status?: "done" | "cancelled";
  /** The todo's check or probe came from a file that no person has accepted. */
  unaccepted?: boolean;
  /** False for a check that a workflow hands on, whoever's command adds the todo. */
  checkByAgent?: false;
}

/** Writes a new todo. The caller has checked its id and its references. */
export function insertTodo(tx: Transition, goal: string, item: NewTodo, origin: Todo["origin"]): string {
  tx.emit({ type: item.monitor ? "monitor_added" : "todo_added", goal, text: item.text });
  // A chosen id such as "t7" moves the counter past it, so that no id is ever given twice.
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
    described: item.notes?.length || undefined,
    unaccepted:
      (commandsOf(item).length > 0 && item.unaccepted) ||
      (origin === "agent" && needsAcceptance(tx, goal, item)) ||
      undefined,
    createdAt: tx.now,
    finishedAt: item.status && tx.now,
  });
  if (item.status) countFinished(tx, tx.todo(id), 1);
  return id;
}

/** Checks that the todos that a todo depends on exist, and brings the finished ones back into the live state. */
export function link(tx: Transition, todo: Todo): Refusal | undefined {
  for (const id of dependenciesOf(todo)) {
    const dependency = tx.state.todos.get(id);
    if (!dependency) return unknownId("todo", id);
    // A starter todo waits for the goal's other todos. Once one of them depends on it, it becomes an ordinary todo.
    if (tx.goal(dependency.goal).starter === id) tx.patch("goals", dependency.goal, { starter: null });
    if (tx.goal(dependency.goal).lastLook === id) tx.patch("goals", dependency.goal, { lastLook: null });
  }
  if (!isFinished(todo)) recallDependencies(tx, todo);
  return undefined;
}

/** A goal begins with a starter todo that repeats its objective. The first real todo replaces it, unless it was used. */
function dropUnusedStarter(tx: Transition, goal: Goal): void {
  const starter = goal.starter === undefined ? undefined : tx.todo(goal.starter);
  if (!starter || starter.turn || starter.hadGate || starter.after) return;
  tx.emit({ type: "starter_removed", goal: goal.id, todo: starter.id, automatic: true });
  tx.drop("todos", starter.id);
  tx.patch("goals", goal.id, { starter: null });
}

export function restartStall(tx: Transition, id: string): void {
  tx.patch("todos", id, { stalledTurns: null, stallCause: null });
}

/** Records that the open turn on a todo has added other todos. */
export function notePlanChange(tx: Transition, heldId: string, added: number): void {
  const held = tx.todo(heldId);
  // Each new todo starts with fresh limits, so the goal counts the todos that are added from an agent's own todos.
  if (held.origin === "agent") tx.patch("goals", held.goal, { offshoots: (tx.goal(held.goal).offshoots ?? 0) + added });
  // A stalled todo that was asked for a new plan now has one, so its count of stalled turns starts again.
  if (stallOf(tx.goal(held.goal), held)?.class === "replan") restartStall(tx, held.id);
}

/** An add may be repeated under the same id, as long as it asks for the same todo in the same goal. */
function refuseIfDifferent(tx: Transition, goal: Goal, given: NewTodo, stored: Todo): Refusal | undefined {
  const differing = differingSettings({ given, stored, state: tx.state, now: tx.now });
  if (stored.goal !== goal.id) differing.unshift("goal");
  if (differing.length === 0) return undefined;
  return new Refusal(
    "id_conflict",
    `The id "${stored.id}" already names a todo with other values for: ${differing.join(", ")}. For a new todo, give another id or none.`,
    COMMAND.showTodo(stored.id),
  ).about([stored.id]);
}

export interface AddTodos {
  goal?: string;
  todos: NewTodo[];
  /** The notes are the caller's own words, and not from a file or from outside. */
  ownNotes?: boolean;
}

export function addTodos(tx: Transition, command: AddTodos): { todos: string[]; added: number } | Refusal {
  const first = command.todos[0];
  // With no goal named, the new todos join the goal of the todo that the first of them repeats, reviews or waits for.
  const related = tx.state.todos.get(first?.id ?? "") ?? tx.state.todos.get(first?.reviews ?? first?.after?.[0] ?? "");
  const goal = callersGoal(
    tx,
    command.goal ?? (related && tx.goal(related.goal).status === "active" ? related.goal : undefined),
  );
  if (goal instanceof Refusal) return goal;
  const ids: string[] = [];
  const added: string[] = [];
  for (const item of command.todos) {
    const pinRefusal = refusePinWithoutApproval(item);
    if (pinRefusal) return pinRefusal;
    const existing = tx.state.todos.get(item.id ?? "");
    if (existing) {
      const conflict = refuseIfDifferent(tx, goal, item, existing);
      if (conflict) return conflict;
      ids.push(existing.id);
      continue;
    }
    if (item.id !== undefined && (tx.state.gates.has(item.id) || /^g\d+$/.test(item.id))) {
      return new Refusal("id_conflict", `The id "${item.id}" belongs to the gates.`).about([item.id]);
    }
    const ended = refuseIfEnded(goal);
    if (ended) return ended;
    added.push(insertTodo(tx, goal.id, item, tx.actor.person ? "person" : "agent"));
    ids.push(added.at(-1) as string);
    for (const text of (command.ownNotes && item.notes) || []) remember(tx, "todos", added.at(-1) as string, { text });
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
  if (held) notePlanChange(tx, held.todo, added.length);
  if (added.some((id) => !tx.todo(id).monitor)) dropUnusedStarter(tx, tx.goal(goal.id));
  return { todos: ids, added: added.length };
}

export function approvalQuestion(todo: Todo): string {
  return `Grant "${todo.needsApproval}" to ${todo.id}${todo.pinRevision ? ", for the files as they are now" : ""}? ${todo.text}`;
}
