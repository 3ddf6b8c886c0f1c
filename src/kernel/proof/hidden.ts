// A goal's hidden check. Agents read gates and todos, so nothing here holds its command or its output.

import { openGate, pendingGates, withdraw } from "../gate/gate.js";
import { SAY } from "../messages.js";
import type { Doubt, Gate, Goal } from "../model.js";
import type { Transition } from "../transition.js";

export const HIDDEN_CHECK_FAILED: Doubt = { code: "hidden_check_failed", message: SAY.hiddenCheckFails };

const isAbout =
  (goal: Goal) =>
  (gate: Gate): boolean =>
    gate.goal === goal.id && gate.kind === "hidden_check";

export function askAboutHiddenCheck(tx: Transition, goal: Goal): void {
  if (pendingGates(tx, isAbout(goal)).length > 0) return;
  const question = `${SAY.hiddenCheckFails} Answer with what is wrong, and that becomes a todo. Rejecting pauses the goal.`;
  openGate(tx, { goal: goal.id, kind: "hidden_check", question, blocks: [], blocksGoal: true });
}

export function withdrawHiddenQuestion(tx: Transition, goal: Goal, why: string): void {
  for (const gate of pendingGates(tx, isAbout(goal))) withdraw(tx, gate, why);
}
