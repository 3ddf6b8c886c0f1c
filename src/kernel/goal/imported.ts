// What a goal spent, and what was decided for it, before this project kept its record.
import { openGate } from "../gate/gate.js";
import { findGoal, findTodo } from "../lookup.js";
import { COMMAND } from "../messages.js";
import type { Gate } from "../model.js";
import { personOnly, Refusal } from "../refusal.js";
import type { Transition } from "../transition.js";
import { count } from "../words.js";
import { addSpend } from "./quota.js";

export interface PastSpend {
  at: number;
  slots: number;
}

/**
 * Imports spends, each as one turn. Totals only grow, and a repeated import adds only spends later than the last one
 * imported.
 */
export function importSpends(
  tx: Transition,
  command: { goal: string; spends: PastSpend[] },
): { imported: number } | Refusal {
  const goal = findGoal(tx.state, command.goal);
  if (goal instanceof Refusal) return goal;
  if (!command.spends.every(({ at, slots }) => Number.isFinite(at) && Number.isSafeInteger(slots) && slots > 0))
    return new Refusal("usage", "A past spend needs a time and a whole number of slots above 0.");
  const fresh = command.spends.filter(({ at }) => at > (goal.carriedUntil ?? 0)).sort((a, b) => a.at - b.at);
  if (fresh.length === 0 && goal.carriedUntil !== undefined) return { imported: 0 };
  tx.emit({ type: "spends_carried", goal: goal.id, text: count(fresh.length, "earlier turn") });
  tx.patch("goals", goal.id, {
    carriedUntil: fresh.at(-1)?.at ?? 0,
    spent: { ...goal.spent, turns: goal.spent.turns + fresh.length },
  });
  for (const { at, slots } of fresh) {
    // Another machine's clock must not hold a slot for longer than one window.
    if (at > tx.now - goal.quota.windowMs) addSpend(tx, goal, { slots }, Math.min(at, tx.now));
  }
  return { imported: fresh.length };
}

export interface ImportGate
  extends Pick<Gate, "id" | "goal" | "question" | "blocks" | "grants" | "note" | "decidedAt"> {
  status: Exclude<Gate["status"], "pending">;
}

/** Records a decision without acting on it again. An approval still grants, so only a person may vouch for one. */
export function importGate(tx: Transition, command: ImportGate): { gate: string } | Refusal {
  const { id, goal, question, blocks, grants, status, note, decidedAt = tx.now } = command;
  const refusal = [
    personOnly(tx.actor, "record a gate as decided"),
    findGoal(tx.state, goal),
    ...blocks.map((todo) => findTodo(tx.state, todo)),
  ].find((found) => found instanceof Refusal);
  if (refusal) return refusal;
  if (tx.state.gates.has(id) || tx.state.todos.has(id) || /^t\d+$/.test(id))
    return new Refusal("id_conflict", `The id "${id}" is taken by something else.`, COMMAND.listAllGates);
  openGate(tx, { goal, kind: "question", question, blocks, grants }, id);
  tx.emit({ type: `gate_${status}`, goal, gate: id, todo: blocks[0], text: note ?? "decided earlier" });
  const at = Math.min(decidedAt, tx.now);
  tx.patch("gates", id, { status, note, askedAt: at, decidedAt: at, decidedBy: tx.actor.id });
  return { gate: id };
}
