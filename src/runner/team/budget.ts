// Tokens and cost are known only when a turn ends, so the kernel's limits cannot see the turns in flight.

import { windowUse } from "../../kernel/goal/quota.js";
import type { Goal } from "../../kernel/model.js";
import type { Board } from "../../kernel/todo/board.js";
import { LEAST_USD, remainingUsd } from "../budget.js";

/** Whether the limits would still let a turn start, once those in flight have used what an average turn does. */
export function hasRoom({ state, now }: Board, goal: Goal, inFlight: number): boolean {
  const { quota, spent } = goal;
  if (inFlight === 0 || spent.turns === 0) return true;
  const window = windowUse(state, goal, now);
  const fits = (field: "tokens" | "costUsd", lifeLimit = Infinity, windowLimit = Infinity): boolean => {
    const used = spent[field] ?? 0;
    return (inFlight * used) / spent.turns < Math.min(lifeLimit - used, windowLimit - (window[field] ?? 0));
  };
  return fits("tokens", quota.maxTokens, quota.windowTokens) && fits("costUsd", quota.maxCostUsd, quota.windowCostUsd);
}

/**
 * What one of `takers` new turns may cost, so that all turns together stay within the limit. Nothing
 * without a limit, and 0 if the turn has to wait for the money that is `promised` to those in flight.
 */
export function shareUsd(board: Board, goal: Goal, promised: number, takers: number): number | undefined {
  const left = remainingUsd(board, goal);
  if (left === undefined) return undefined;
  // A turn that is cut off early wastes what it spent.
  const least = Math.max(LEAST_USD, (goal.spent.costUsd ?? 0) / (goal.spent.turns || 1));
  const free = left - promised;
  if (free < least) return promised > 0 ? 0 : left;
  return Number(Math.max(least, free / Math.max(1, takers)).toFixed(4));
}
