// What a workflow remembers, such as a hypothesis or a draft. The kernel keeps it, and reads none of it.
import { findGoal } from "./lookup.js";
import type { Fact } from "./model.js";
import { Refusal } from "./refusal.js";
import type { Transition } from "./transition.js";

export interface RecordFact extends Pick<Fact, "id" | "goal" | "kind" | "version" | "data"> {
  /** What happened, for the history. */
  text: string;
}

/** `version` is one more than the version that the caller read, so two writers never overwrite each other. */
export function recordFact(tx: Transition, { text, ...fact }: RecordFact): { fact: string } | Refusal {
  const goal = findGoal(tx.state, fact.goal);
  if (goal instanceof Refusal) return goal;
  const before = tx.state.facts.get(fact.id);
  if (fact.version !== (before?.version ?? 0) + 1) {
    return new Refusal("id_conflict", `The ${fact.kind} "${fact.id}" changed meanwhile. Run the command again.`);
  }
  tx.emit({ type: `${fact.kind}_recorded`, goal: goal.id, text });
  tx.put("facts", { ...fact, at: tx.now, by: tx.actor.id });
  return { fact: fact.id };
}
