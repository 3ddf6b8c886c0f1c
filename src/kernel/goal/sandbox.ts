// A goal remembers its sandbox, so that its checks stay confined whoever runs them later.
import { findGoal, isEnded } from "../lookup.js";
import type { Sandbox } from "../model.js";
import { personOnly, Refusal } from "../refusal.js";
import type { Transition } from "../transition.js";

function keyOf(sandbox: Sandbox | null | undefined): string {
  return JSON.stringify(sandbox ? [sandbox.write ?? [], sandbox.read ?? [], sandbox.env ?? []] : null);
}

/** Replaces the goal's sandbox. Null lifts it. */
export function setSandbox(
  tx: Transition,
  command: { goal: string; sandbox: Sandbox | null },
): { goal: string } | Refusal {
  const { sandbox } = command;
  const goal = findGoal(tx.state, command.goal);
  if (goal instanceof Refusal) return goal;
  if (tx.actor.sandboxed) return personOnly({ ...tx.actor, person: false }, "change a sandbox") as Refusal;
  if (isEnded(goal) || keyOf(goal.sandbox) === keyOf(sandbox)) return { goal: goal.id };
  const refusal = sandbox === null && personOnly(tx.actor, "take a goal out of its sandbox");
  if (refusal) return refusal;
  tx.emit({ type: "goal_edited", goal: goal.id, text: "sandbox" });
  tx.patch("goals", goal.id, { sandbox });
  return { goal: goal.id };
}
