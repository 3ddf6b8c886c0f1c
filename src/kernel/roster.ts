// Agents and notes: records that only inform.
import { callersGoal } from "./lookup.js";
import { Refusal } from "./refusal.js";
import type { Transition } from "./transition.js";

export function registerAgent(tx: Transition, command: { id: string; capabilities?: string[] }): { agent: string } {
  const { id } = command;
  const known = tx.state.agents.get(id);
  const capabilities = [...new Set([...(known?.capabilities ?? []), ...(command.capabilities ?? [])])];
  if (known && capabilities.length === (known.capabilities?.length ?? 0)) return { agent: id };
  tx.emit({ type: "agent_registered", text: [id, ...capabilities].join(" ") });
  tx.put("agents", { ...known, id, seenAt: tx.now, capabilities: capabilities.length > 0 ? capabilities : undefined });
  return { agent: id };
}

/** With no goal to go with, a note holds for the whole project. */
export function addNote(tx: Transition, command: { goal?: string; text: string }): { note: string } | Refusal {
  const found = callersGoal(tx, command.goal);
  if (found instanceof Refusal && command.goal !== undefined) return found;
  const goal = found instanceof Refusal ? undefined : found.id;
  tx.emit({ type: "note_added", goal, text: command.text });
  const id = `n${tx.next("note")}`;
  tx.put("notes", {
    id,
    goal,
    text: command.text,
    at: tx.now,
    by: tx.actor.id,
    byPerson: tx.actor.person || undefined,
  });
  return { note: id };
}
