// Slow work that a commit leaves to its writer, since the kernel can neither run a check nor look at a file.

import { needsBaseline } from "./goal/goal.js";
import { isEnded } from "./lookup.js";
import type { Goal } from "./model.js";
import type { View } from "./transition.js";

export interface Owed {
  /** "baseline": keep the files as they are. "closing": run the closing checks. */
  work: "baseline" | "closing";
  goal: Goal;
}

/** What the writer of the commit made at `now` has to do next, in order. */
export function owedAfter({ state, now }: View): Owed[] {
  const owed: Owed[] = [];
  for (const goal of state.goals.values()) {
    if (isEnded(goal)) continue;
    if (Object.values(needsBaseline(goal)).includes(true)) owed.push({ work: "baseline", goal });
    // Closing checks that began with an earlier commit are being run by that commit's writer.
    if (goal.closing?.status === "running" && goal.closing.since === now) owed.push({ work: "closing", goal });
  }
  return owed;
}
