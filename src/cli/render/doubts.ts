import { allDoubts, doubtLines } from "../../kernel/proof/standing.js";
import type { GoalView } from "../../operations/views/goal.js";

/** What stands against a goal's work, with the reasons that agents gave. Empty if nothing is in doubt. */
export function doubtsOf(goal: GoalView, most?: number): string[] {
  const doubts = allDoubts(goal);
  return doubts.length > 0 ? doubtLines(goal.id, doubts, goal.test_reasons, most) : [];
}
