// Finishing, cancelling and reopening a todo.
import { canLapse, lapse } from "../gate/gate.js";
import { addNoteTo, remember } from "../gate/remarks.js";
import { KEPT } from "../limits.js";
import { findTodo, isLastLook, liveTurnOn, refuseIfEnded } from "../lookup.js";
import { COMMAND } from "../messages.js";
import type { GoalWas, Todo, Turn } from "../model.js";
import { trackAcceptance, trackDoubts } from "../proof/standing.js";
import { personOnly, Refusal } from "../refusal.js";
import { isFinished, restsOn, turnsOf } from "../retention.js";
import { keepStrays } from "../scope/strays.js";
import type { Transition } from "../transition.js";
import { refuseCycle } from "./cycles.js";

/** Adds a finished todo to its goal's totals, or with -1 takes it out again. */
export function countFinished(tx: Transition, todo: Todo, step: 1 | -1): void {
  const { done, verified, cancelled } = tx.goal(todo.goal).finished;
  const finished =
    todo.status === "done"
      ? { done: done + step, verified: verified + (todo.verified ? step : 0), cancelled }
      : { done, verified, cancelled: cancelled + step };
  tx.patch("goals", todo.goal, { finished });
  const isDone = todo.status === "done" && step === 1;
  trackDoubts(tx, todo, isDone);
  trackAcceptance(tx, todo, isDone);
}

export function finish(tx: Transition, id: string, status: "done" | "cancelled", verified = false): void {
  tx.patch("todos", id, {
    status,
    verified: verified || null,
    finishedAt: tx.now,
    seen: null,
    keptFor: null,
    stalledTurns: null,
    stallCause: null,
  });
  const todo = tx.todo(id);
  if (status === "done" && isLastLook(tx.goal(todo.goal), todo)) tx.patch("goals", todo.goal, { lastLook: id });
  countFinished(tx, todo, 1);
  if (status === "done") tx.append("goals", todo.goal, "doneTodos", [id], KEPT.recalledTodos);
  if (verified) tx.patch("goals", todo.goal, { offshoots: null });
  if (verified && todo.check) tx.include("goals", todo.goal, "provedBy", [todo.check.command], KEPT.provingChecks);
  if (tx.goal(todo.goal).starter === id) tx.patch("goals", todo.goal, { starter: null });
}

/** Tells a runner to stop a turn's worker. A worker that replaces or releases its own todo is left to finish. */
export function callOff(tx: Transition, turn: Turn | undefined): void {
  if (turn?.launched && tx.actor.turn !== turn.id) tx.patch("turns", turn.id, { calledOff: true });
}

export function cancel(tx: Transition, todo: Todo, why?: string): void {
  tx.emit({ type: "todo_cancelled", goal: todo.goal, todo: todo.id, text: why });
  finish(tx, todo.id, "cancelled");
  callOff(tx, liveTurnOn(tx.state, todo));
  if (!todo.check || todo.unaccepted) return;
  const others = (tx.goal(todo.goal).shedChecks ?? []).filter((check) => check.command !== todo.check?.command);
  const shedChecks = tx.actor.person ? others : [...others, todo.check];
  tx.patch("goals", todo.goal, { shedChecks: shedChecks.length > 0 ? shedChecks : null });
}

/** Writes the finished records that a todo rests on into the event, so that they are live again. */
export function recallDependencies(tx: Transition, todo: Todo): void {
  for (const id of restsOn(tx.state, todo)) if (tx.state.todos.has(id)) tx.recall("todos", id);
  for (const id of turnsOf(tx.state, todo)) if (tx.state.turns.has(id)) tx.recall("turns", id);
}

/** The starter todo repeats the goal, so each of its fields that equals what the goal had takes the goal's new value. */
export function followGoal(tx: Transition, starter: Todo, was: GoalWas, hasNewCheck: boolean): void {
  const { objective, check = null, checkByAgent = null } = tx.goal(starter.goal);
  if (starter.text === was.objective) tx.patch("todos", starter.id, { text: objective });
  if (hasNewCheck && starter.check?.command === was.check)
    tx.patch("todos", starter.id, { check, checkByAgent, passedAtFirst: null, lastCheck: null, failures: null });
}

export function reopen(tx: Transition, todo: Todo, note?: string): void {
  tx.emit({ type: "todo_reopened", goal: todo.goal, todo: todo.id, text: note });
  countFinished(tx, todo, -1);
  tx.patch("todos", todo.id, {
    status: "open",
    verified: null,
    doubts: null,
    acceptedDoubts: null,
    finishedAt: null,
    unmerged: null,
    passedAtFirst: null,
    failures: null,
    turnCount: null,
    dueAt: null,
  });
  const { lastLook, lookedAt, check } = tx.goal(todo.goal);
  if (lastLook === todo.id) {
    tx.patch("goals", todo.goal, { starter: todo.id, lastLook: null, lookedAt: null });
    if (lookedAt) followGoal(tx, todo, lookedAt, lookedAt.check !== check?.command);
  }
  addNoteTo(tx, todo.id, note);
  recallDependencies(tx, todo);
  // An approval covers doing the todo once, so a reopened todo needs a new one.
  for (const gate of [...tx.state.gates.values()]) {
    if (canLapse(gate) && gate.blocks.includes(todo.id)) lapse(tx, gate, `${todo.id} was reopened`);
  }
}

/**
 * The last look has not seen a todo that was done again after it, or that a person added since, so it comes back.
 * What agents add after it does not bring it back, or looking and adding could go on for ever.
 */
export function lookAgainAfter(tx: Transition, todo: Todo): void {
  const look = tx.state.todos.get(tx.goal(todo.goal).lastLook ?? "");
  if (!look || look.id === todo.id || todo.reviews) return;
  if (todo.origin !== "person" && todo.createdAt >= (look.finishedAt ?? 0)) return;
  reopen(tx, look);
  // The runner may finish this look for its worker whenever it could finish the first.
  tx.patch("todos", look.id, { passedAtFirst: look.passedAtFirst });
}

/** Whether the todo stands for a person's decision, so that an agent may not cancel, reopen or skip it. */
export function isGuarded(todo: Todo): boolean {
  return Boolean(todo.hadGate || todo.needsApproval || todo.reviews);
}

export function cancelTodo(tx: Transition, command: { todo: string; note?: string }): { todo: string } | Refusal {
  const todo = findTodo(tx.state, command.todo);
  if (todo instanceof Refusal) return todo;
  if (todo.status === "cancelled") return { todo: todo.id };
  if (todo.status === "done")
    return new Refusal("todo_finished", `${todo.id} is already done.`, COMMAND.showTodo(todo.id));
  const refusal =
    todo.origin === "undo"
      ? personOnly(tx.actor, "accept changes that are out of scope")
      : isGuarded(todo) && personOnly(tx.actor, "cancel a todo that has a gate or is a review");
  if (refusal) return refusal;
  cancel(tx, todo, command.note);
  remember(tx, "todos", todo.id, { text: command.note });
  if (todo.origin === "undo") keepStrays(tx, todo.goal, (stray) => stray.todo === todo.id);
  return { todo: todo.id };
}

export function reopenTodo(tx: Transition, command: { todo: string; note?: string }): { todo: string } | Refusal {
  const todo = findTodo(tx.state, command.todo);
  if (todo instanceof Refusal) return todo;
  if (todo.status === "open") return { todo: todo.id };
  const refusal =
    (isGuarded(todo) && personOnly(tx.actor, "reopen a todo that has a gate or is a review")) ||
    refuseIfEnded(tx.goal(todo.goal));
  if (refusal) return refusal;
  if (!isFinished(todo))
    return new Refusal("gate_pending", `${todo.id} is blocked by a gate; answering that opens it.`, COMMAND.listGates);
  reopen(tx, todo, command.note);
  return refuseCycle(tx.state, [todo.id]) ?? { todo: todo.id };
}
