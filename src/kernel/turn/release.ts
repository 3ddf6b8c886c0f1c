import { addNoteTo } from "../gate/remarks.js";
import { charge } from "../goal/quota.js";
import { callersTurn, findTodo, liveTurnOn, mayWrite } from "../lookup.js";
import { COMMAND } from "../messages.js";
import type { Turn, Usage } from "../model.js";
import { Refusal, unknownId } from "../refusal.js";
import { recordWork, type Work } from "../scope/work.js";
import { callOff } from "../todo/lifecycle.js";
import type { Transition, View } from "../transition.js";
import type { Trouble } from "./holds.js";
import { hold } from "./holds.js";
import { countTurn } from "./progress.js";

/** The caller's own turn or, for a person who names a todo, whichever turn holds it. */
export function turnToRelease(view: View, todoId: string | undefined): Turn | Refusal {
  const todo = todoId === undefined ? undefined : findTodo(view.state, todoId);
  if (todo instanceof Refusal) return todo;
  const held = todo && liveTurnOn(view.state, todo);
  if (held && held.agent !== view.actor.id && view.actor.turn === undefined) {
    const message = `${held.agent} holds ${held.todo}, and only a person may release another agent's turn.`;
    return view.actor.person ? held : new Refusal("human_only", message, COMMAND.status);
  }
  return callersTurn(view, todoId);
}

export interface Release {
  todo?: string;
  /** The turn that the caller saw. No other is ended. */
  turn?: string;
  note?: string;
  /** Absent when the turn's workspace could not be seen from here. */
  work?: Work;
}

export function release(tx: Transition, command: Release): { turn: string; todo: string; charged: boolean } | Refusal {
  const turn = turnToRelease(tx, command.todo);
  if (turn instanceof Refusal) return turn;
  if (command.turn !== undefined && command.turn !== turn.id) {
    const message = `${turn.agent} holds ${turn.todo} in ${turn.id}, not in ${command.turn}, so nothing was released.`;
    return new Refusal("lease_lost", message);
  }
  tx.emit({ type: "turn_released", goal: turn.goal, todo: turn.todo, turn: turn.id, text: command.note });
  tx.patch("turns", turn.id, { status: "released", endedAt: tx.now, note: command.note });
  callOff(tx, turn);
  addNoteTo(tx, turn.todo, command.note);
  const untouched = command.work !== undefined && recordWork(tx, turn, command.work).length === 0;
  const charged = Boolean(turn.launched) || !untouched;
  if (charged) charge(tx, turn.id, { slots: 1 });
  countTurn(tx, turn, "released");
  return { turn: turn.id, todo: turn.todo, charged };
}

export function expire(tx: Transition, turn: Turn): void {
  tx.emit({ type: "lease_expired", goal: turn.goal, todo: turn.todo, turn: turn.id, observed: true });
  tx.patch("turns", turn.id, { status: "expired", endedAt: turn.leaseExpiresAt, counted: true });
  if (turn.launched) charge(tx, turn.id, { slots: 1 }, turn.leaseExpiresAt);
  countTurn(tx, turn, "lease_expired");
}

export interface Interrupt extends Usage {
  work?: Work;
  trouble: Trouble;
}

const EVENTS = { limit: "rate_limited", outage: "provider_down", unavailable: "worker_unavailable" } as const;

/** The worker could not work at all. That is no stall, and costs no slot. */
export function interrupt(tx: Transition, command: Interrupt): { turn: string } | Refusal {
  const turn = tx.state.turns.get(tx.actor.turn ?? "");
  if (!turn?.launched) return unknownId("turn", tx.actor.turn ?? "");
  const { cause, message } = command.trouble;
  tx.emit({ type: EVENTS[cause], goal: turn.goal, todo: turn.todo, turn: turn.id, text: message });
  if (mayWrite(tx.state, turn)) {
    tx.patch("turns", turn.id, { status: "released", endedAt: tx.now, settled: true });
    if (tx.todo(turn.todo).everyMs) tx.patch("todos", turn.todo, { dueAt: null });
    if (command.work) recordWork(tx, turn, command.work);
  }
  charge(tx, turn.id, { tokens: command.tokens, costUsd: command.costUsd });
  hold(tx, turn, command.trouble);
  return { turn: turn.id };
}
