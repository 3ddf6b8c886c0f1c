import { doubtLines } from "../../kernel/proof/standing.js";
import type { GoalView } from "../../operations/views/goal.js";

/** What stands against a goal's work, with the reasons that agents gave. Empty if nothing is in doubt. */
export function doubtsOf({ id, standing_doubts: doubts, test_reasons: reasons }: GoalView, most?: number): string[] {
  return doubts.length > 0 ? doubtLines(id, doubts, reasons, most) : [];
}
