// What the spend chart draws: one series for each budget, and a running total for a measure that has none.
// Every turn is summed before a line is thinned for drawing, so no figure depends on how many turns there are.
import type { Turn } from "../../kernel/model.js";
import { windowLength } from "../../kernel/words.js";
import { costOf, isCharged, timeOf } from "../../operations/report/cost.js";
import type { QuotaView } from "../../operations/views/goal.js";

/** A line has at most this many steps. */
const STEPS = 300;

type Point = [at: number, amount: number];
type Budget = [limit: number | null, used: number | null];

export interface Series {
  title: string;
  unit: "dollars" | "count";
  points: Point[];
  peak: number;
  used: number;
  limit: number | null;
  /** Turns that did not report this measure. */
  unknown: number;
}

/** One goal's spend. The times are those of its first and last charge. */
export interface Spending {
  goal_id: string;
  turns: number;
  cost_usd: number | null;
  turns_without_cost: number;
  first: number;
  last: number;
  series: Series[];
}

/** The running total. Of the changes that fall in one step, only the last can be seen. */
function lineOf(changes: Point[], stepMs: number, start = 0): Pick<Series, "points" | "peak"> {
  const steps = new Map<number, Point>();
  let [total, peak] = [start, start];
  for (const [at, change] of changes.toSorted((a, b) => a[0] - b[0] || a[1] - b[1])) {
    total += change;
    peak = Math.max(peak, total);
    steps.set(Math.floor(at / stepMs), [at, total]);
  }
  return { points: [...steps.values()], peak };
}

/** What these turns of the quota's goal spent. Null when none of them was charged. */
export function spendingOf(all: Turn[], quota: QuotaView): Spending | null {
  const turns = all.filter((turn) => turn.goal === quota.goal_id && isCharged(turn));
  if (turns.length === 0) return null;
  const first = turns.reduce((at, turn) => Math.min(at, timeOf(turn)), Infinity);
  const last = turns.reduce((at, turn) => Math.max(at, timeOf(turn)), 0);
  const stepMs = (last - first) / (STEPS - 1) || 1;
  const windowMs = quota.window_seconds * 1000;
  const measure = (name: string, read: (turn: Turn) => number | undefined, window?: Budget, life?: Budget) => {
    const known = turns.filter((turn) => read(turn) !== undefined);
    const spends = known.map((turn): Point => [timeOf(turn), read(turn) ?? 0]);
    if (spends.length === 0) return [];
    const total = spends.reduce((sum, [, amount]) => sum + amount, 0);
    const common = { unknown: turns.length - spends.length, unit: name === "Cost" ? "dollars" : "count" } as const;
    const found: Series[] = [];
    if (typeof window?.[0] === "number") {
      const lapses = spends.map(([at, amount]): Point => [at + windowMs, -amount]).filter(([at]) => at <= last);
      const title = `${name} in the last ${windowLength(windowMs)}`;
      const line = lineOf([...spends, ...lapses], stepMs);
      found.push({ ...common, ...line, title, limit: window[0], used: window[1] ?? 0 });
    }
    if (typeof life?.[0] === "number") {
      // The budget also counts turns from before the ones that were given.
      const used = Math.max(life[1] ?? 0, total);
      found.push({ ...common, ...lineOf(spends, stepMs, used - total), title: `${name} in all`, limit: life[0], used });
    }
    return found.length > 0 ? found : [{ ...common, ...lineOf(spends, stepMs), title: name, limit: null, used: total }];
  };
  const series = [
    ...(quota.allowed_slots !== null || !quota.max_turns
      ? measure("Turns", (turn) => turn.slots ?? 0, [quota.allowed_slots, quota.spent_slots])
      : []),
    ...(quota.max_turns
      ? measure("Turns", (turn) => Number(Boolean(turn.slots)), undefined, [quota.max_turns, quota.spent_turns])
      : []),
    ...measure(
      "Tokens",
      (turn) => turn.tokens,
      [quota.window_tokens, quota.window_spent_tokens],
      [quota.max_tokens, quota.spent_tokens],
    ),
    ...measure(
      "Cost",
      (turn) => turn.costUsd,
      [quota.window_cost_usd, quota.window_spent_cost_usd],
      [quota.max_cost_usd, quota.spent_cost_usd],
    ),
  ];
  const { cost_usd, turns_without_cost } = costOf(turns);
  return { goal_id: quota.goal_id, turns: turns.length, cost_usd, turns_without_cost, first, last, series };
}
