// What follows from time, and from other changes, without anyone asking for it.

import { watchesPin } from "./checkouts/clone.js";
import { reopenUnrepaired } from "./checkouts/merge.js";
import { askAboutEffects, isOverdue, timeOutEffect } from "./effect.js";
import { askAboutCommands } from "./gate/allowance.js";
import { canLapse, expiryOf, lapse, lapseIfMoved, openGate, unfinishedOf, withdraw } from "./gate/gate.js";
import { trackClosing } from "./goal/closure.js";
import { isEnded, mayWrite } from "./lookup.js";
import type { Lingering, Todo } from "./model.js";
import { askAboutDeadline } from "./monitor.js";
import { isFinished } from "./retention.js";
import { moveStraysToGoal } from "./scope/strays.js";
import { followClock } from "./time/clock.js";
import { approvalQuestion } from "./todo/add.js";
import { approvalOf, boardOf, dependencyBlockers, dueAtOf } from "./todo/board.js";
import type { Transition } from "./transition.js";
import { expire } from "./turn/release.js";

/** A lease that has run out covers its own late writeback, but no new claim, even if the clock goes back. */
function isUnderWay({ state, now }: Transition, todo: Todo, finishing: string | undefined): boolean {
  const turn = state.turns.get(todo.turn ?? "");
  if (!turn || !mayWrite(state, turn)) return false;
  return turn.id === finishing || (turn.status === "open" && turn.leaseExpiresAt > now);
}

function awaitsApproval(tx: Transition, candidates: Todo[]): Todo[] {
  if (candidates.length === 0) return [];
  const board = boardOf(tx);
  return candidates.filter(
    (todo) =>
      dueAtOf(todo) <= tx.now &&
      !approvalOf(board, todo, todo.needsApproval as string) &&
      !board.gatesOn.get(todo.id)?.some((gate) => gate.status === "pending") &&
      dependencyBlockers(board, todo).length === 0,
  );
}

function askForApproval(tx: Transition, todo: Todo): void {
  const { goal, needsApproval: grants, pinRevision } = todo;
  openGate(tx, { goal, kind: "approval", question: approvalQuestion(todo), blocks: [todo.id], grants, pinRevision });
}

/**
 * Brings the state up to `now`. A reader does this in memory and a writer commits it, so what time
 * alone changes shows at once. The steps run in the order that they fell due, so a gate that a
 * reader was shown has the same id and time when a later writer records it.
 * `finishing` is the turn that the command belongs to, if there is one. Time alone ends no effect, except
 * for a caller that gives no `lingering` because it has no processes to look at, such as a view of the past.
 */
export function catchUp(tx: Transition, lingering: Lingering | undefined, finishing?: string): void {
  tx.automatic = true;
  followClock(tx);
  const { state, now } = tx;
  const steps: [at: number, run: () => void][] = [];
  for (const turn of state.turns.values()) {
    if (turn.status === "open" && turn.leaseExpiresAt <= now) steps.push([turn.leaseExpiresAt, () => expire(tx, turn)]);
  }
  for (const effect of state.effects.values()) {
    const attempt = lingering ? (lingering.get(effect.id) ?? "alive") : "ended";
    if (!isOverdue(effect, now) || attempt === "alive") continue;
    const timeOut = (): void => {
      timeOutEffect(tx, effect, attempt === "unseen");
      askAboutEffects(tx);
    };
    steps.push([Math.min(effect.endedAt ?? effect.timeoutAt, now), timeOut]);
  }
  const overdue = new Set<string>();
  for (const gate of state.gates.values()) {
    if (gate.status === "pending" && gate.kind === "deadline") overdue.add(gate.blocks[0] as string);
    if (!canLapse(gate)) continue;
    const todos = unfinishedOf(tx, gate);
    const expiresAt = expiryOf(gate) ?? Infinity;
    if (todos.length > 0 && expiresAt <= now) steps.push([expiresAt, () => lapse(tx, gate, "the approval expired")]);
    // A todo that is being worked on is expected to change files, so its pin is not checked here. An effect checks the
    // pin itself.
    else if (todos.some((todo) => !isUnderWay(tx, todo, finishing) && watchesPin(tx, gate, todo))) {
      steps.push([now, () => lapseIfMoved(tx, gate)]);
    }
  }
  const timed: Todo[] = [];
  state.todos.forEach((todo) => {
    if (!(todo.monitor || todo.needsApproval) || isFinished(todo)) return;
    const deadline = todo.monitor?.deadline ?? Infinity;
    if (deadline <= now && !overdue.has(todo.id)) steps.push([deadline, () => askAboutDeadline(tx, todo)]);
    if (todo.needsApproval && dueAtOf(todo) > 0) timed.push(todo);
  });
  for (const todo of awaitsApproval(tx, timed)) steps.push([dueAtOf(todo), () => askForApproval(tx, todo)]);
  for (const [at, run] of steps.sort((a, b) => a[0] - b[0])) {
    tx.fellDueAt = at;
    run();
  }
  tx.fellDueAt = undefined;
  tx.automatic = false;
}

/** Runs after every command that changed something. */
export function followUp(tx: Transition): void {
  tx.automatic = true;
  reopenUnrepaired(tx);
  const busyGoals = new Set<string>();
  const candidates: Todo[] = [];
  const unaccepted: Todo[] = [];
  for (const todo of tx.state.todos.values()) {
    if (todo.strays) moveStraysToGoal(tx, todo);
    if (todo.unmerged) busyGoals.add(todo.goal);
    if (isFinished(todo)) continue;
    busyGoals.add(todo.goal);
    if (todo.unaccepted) unaccepted.push(todo);
    if (todo.needsApproval && !isEnded(tx.goal(todo.goal))) candidates.push(todo);
  }
  trackClosing(tx, busyGoals);
  for (const gate of [...tx.state.gates.values()]) {
    const isAboutTodos = !gate.blocksGoal && gate.kind !== "worker";
    const isOpen = gate.status === "pending" ? isAboutTodos : gate.status === "approved" && !gate.used;
    if (!isOpen || unfinishedOf(tx, gate).length > 0) continue;
    if (gate.status === "pending") withdraw(tx, gate, "its todos have ended");
    else tx.patch("gates", gate.id, { used: true });
  }
  askAboutCommands(tx, unaccepted);
  for (const todo of awaitsApproval(tx, candidates)) askForApproval(tx, todo);
  askAboutEffects(tx);
  tx.automatic = false;
}
