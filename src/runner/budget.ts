// An agent host spends money, so it never runs without a limit, and is told what is left.

import { windowUse } from "../kernel/goal/quota.js";
import { findGoal } from "../kernel/lookup.js";
import type { Goal } from "../kernel/model.js";
import { Refusal } from "../kernel/refusal.js";
import type { Board } from "../kernel/todo/board.js";
import { duration } from "../kernel/words.js";
import { commit } from "../operations/core/commit.js";
import type { Session } from "../operations/core/session.js";
import { lookAt } from "../operations/core/transact.js";

const DEFAULT_WINDOW = { windowTokens: 50_000_000, windowCostUsd: 25 };
/** The smallest budget that a host is given, because hosts take zero to mean no limit, or refuse it. */
export const LEAST_USD = 0.0001;

export function remainingUsd({ state, now }: Board, goal: Goal): number | undefined {
  const { maxCostUsd = Infinity, windowCostUsd = Infinity } = goal.quota;
  const left = Math.min(
    maxCostUsd - (goal.spent.costUsd ?? 0),
    windowCostUsd - (windowUse(state, goal, now).costUsd ?? 0),
  );
  return left === Infinity ? undefined : Math.max(LEAST_USD, Number(left.toFixed(4)));
}

/** Gives each goal that the run may work on a limit, unless it has one. A cost limit cannot stop a host that reports no cost. */
export async function limitSpending(session: Session, reportsCost: boolean): Promise<void> {
  const { state } = await lookAt(session);
  const goals = session.goalId === undefined ? [...state.goals.values()] : [findGoal(state, session.goalId)];
  for (const goal of goals) {
    if (goal instanceof Refusal || goal.status !== "active") continue;
    const { windowTokens, maxTokens, windowCostUsd, maxCostUsd, windowMs } = goal.quota;
    const hasCostLimit = (windowCostUsd ?? maxCostUsd) !== undefined;
    if ((windowTokens ?? maxTokens) !== undefined || (hasCostLimit && reportsCost)) continue;
    // Both defaults are set at once, since a later run may have a host that reports its cost.
    const quota = hasCostLimit ? { windowTokens: DEFAULT_WINDOW.windowTokens } : DEFAULT_WINDOW;
    await commit(session, { type: "setQuota", goal: goal.id, quota });
    const cost = ` or $${DEFAULT_WINDOW.windowCostUsd}${reportsCost ? "" : " (from the hosts that report a cost)"}`;
    const amount = `${DEFAULT_WINDOW.windowTokens / 1e6}M tokens${hasCostLimit ? "" : cost}`;
    const why = hasCostLimit ? "has only a cost limit, and a host reports no cost" : "has no token or cost limit";
    session.log(
      `${goal.id} ${why}, so it gets one: ${amount} per ${duration(windowMs)}. Change it with "loopx quota set --window-tokens N --window-cost-usd X".\n`,
    );
  }
}
