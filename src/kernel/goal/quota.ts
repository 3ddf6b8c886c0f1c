import { CLOCK_SLACK_MS, SECOND_MS } from "../limits.js";
import { callersGoal } from "../lookup.js";
import { CAP_FLAGS, COMMAND } from "../messages.js";
import type { Goal, Quota, Spend, Turn, Usage } from "../model.js";
import { personOnly, Refusal, unknownId } from "../refusal.js";
import { mayCount } from "../retention.js";
import { type Patch, patched, type State } from "../state.js";
import type { Transition } from "../transition.js";
import { count, windowLength } from "../words.js";

/** A window is kept in this many slices, so its record stays small however many turns it holds. */
const WINDOW_SLICES = 500;

export interface WindowUse extends Usage {
  slots: number;
  reserved: number;
}

function plus(a: number | undefined, b: number | undefined): number | undefined {
  // Rounding keeps sums of dollars from drifting.
  return b === undefined ? a : Number(((a ?? 0) + b).toFixed(6));
}

function sum(usage: Usage | undefined, added: Usage): Usage {
  return { tokens: plus(usage?.tokens, added.tokens), costUsd: plus(usage?.costUsd, added.costUsd) };
}

function spendsInWindow(state: State, goal: Goal, now: number): Spend[] {
  return [...state.spends.values()].filter((spend) => spend.goal === goal.id && spend.at > now - goal.quota.windowMs);
}

function reservations(state: State, goal: Goal): Turn[] {
  return [...state.turns.values()].filter((turn) => turn.goal === goal.id && turn.status === "open" && !turn.slots);
}

export function windowUse(state: State, goal: Goal, now: number): WindowUse {
  const use: WindowUse = { slots: 0, reserved: reservations(state, goal).length };
  for (const spend of spendsInWindow(state, goal, now)) {
    use.slots += spend.slots;
    use.tokens = plus(use.tokens, spend.tokens);
    use.costUsd = plus(use.costUsd, spend.costUsd);
  }
  return use;
}

function reached(used: number | undefined, limit: number | undefined): boolean {
  return limit !== undefined && (used ?? 0) >= limit;
}

/** The lifetime limit that a goal has reached, and the flag that raises it. */
export function capReached(
  state: State,
  goal: Goal,
  now: number,
): { what: string; flag: string; until?: number } | undefined {
  const { quota, spent } = goal;
  const leaseEnds = reservations(state, goal)
    .map((turn) => turn.leaseExpiresAt)
    .sort((a, b) => a - b);
  if (reached(spent.turns + leaseEnds.length, quota.maxTurns)) {
    // An open turn only reserves its slot, so the slot is free again if the turn's lease runs out.
    const until = leaseEnds[spent.turns + leaseEnds.length - (quota.maxTurns ?? 0)];
    return { what: `its limit of ${count(quota.maxTurns ?? 0, "turn")}`, flag: CAP_FLAGS.turns, until };
  }
  if (reached(spent.tokens, quota.maxTokens))
    return { what: `its limit of ${quota.maxTokens} tokens`, flag: CAP_FLAGS.tokens };
  if (reached(spent.costUsd, quota.maxCostUsd))
    return { what: `its limit of $${quota.maxCostUsd}`, flag: CAP_FLAGS.cost };
  return reached(now, quota.deadline) ? { what: "its deadline", flag: CAP_FLAGS.deadline } : undefined;
}

function fullPart(quota: Quota, use: WindowUse): string | undefined {
  if (reached(use.slots + use.reserved, quota.slots)) return count(quota.slots ?? 0, "turn");
  if (reached(use.tokens, quota.windowTokens)) return `${quota.windowTokens} tokens`;
  return reached(use.costUsd, quota.windowCostUsd) ? `$${quota.windowCostUsd}` : undefined;
}

/** The window limit that is used up, and when time alone makes room again. */
export function windowFull(state: State, goal: Goal, now: number): { what: string; until?: number } | undefined {
  const use = windowUse(state, goal, now);
  const part = fullPart(goal.quota, use);
  if (!part) return undefined;
  const what = `${part} per ${windowLength(goal.quota.windowMs)}`;
  const returns = [
    ...spendsInWindow(state, goal, now).map((spend) => ({ ...spend, at: spend.at + goal.quota.windowMs, reserved: 0 })),
    ...reservations(state, goal).map((turn) => ({
      at: turn.leaseExpiresAt,
      slots: 0,
      tokens: 0,
      costUsd: 0,
      reserved: 1,
    })),
  ].sort((a, b) => a.at - b.at);
  for (const freed of returns) {
    use.slots -= freed.slots;
    use.reserved -= freed.reserved;
    use.tokens = plus(use.tokens, -(freed.tokens ?? 0));
    use.costUsd = plus(use.costUsd, -(freed.costUsd ?? 0));
    if (!fullPart(goal.quota, use)) return { what, until: freed.at };
  }
  return { what };
}

const isUnpriced = ({ tokens, costUsd }: Usage): boolean => Boolean(tokens) && costUsd === undefined;

export type Charge = Usage & { slots?: number };

/**
 * Raises a turn's totals to these figures and bills the goal for the difference. Figures are
 * totals, so repeating a charge costs nothing. Gives the slots that it added.
 */
export function charge(tx: Transition, turnId: string, totals: Charge, at = tx.now): number {
  const turn = tx.state.turns.get(turnId) as Turn;
  const rise = (field: keyof Charge): number | undefined => {
    const [before, after] = [turn[field], totals[field]];
    return after === undefined || (before !== undefined && after <= before) ? undefined : after - (before ?? 0);
  };
  const added = { slots: rise("slots") ?? 0, tokens: rise("tokens"), costUsd: rise("costUsd") };
  if (added.slots === 0 && added.tokens === undefined && added.costUsd === undefined) return 0;
  tx.patch("turns", turn.id, { slots: plus(turn.slots, added.slots), ...sum(turn, added) });

  const goal = tx.goal(turn.goal);
  const turns = goal.spent.turns + Number(!turn.slots && added.slots > 0);
  const unpriced = (goal.spent.unpriced ?? 0) + Number(isUnpriced(sum(turn, added))) - Number(isUnpriced(turn));
  const spent = { ...sum(goal.spent, added), unpriced: unpriced > 0 ? unpriced : undefined };
  tx.patch("goals", goal.id, { spent: patched({ turns } as Goal["spent"], spent) });
  addSpend(tx, goal, added, at);
  return added.slots;
}

/** Counts a charge in the goal's window. */
export function addSpend(tx: Transition, goal: Goal, added: Usage & { slots: number }, at: number): void {
  const sliceMs = Math.max(SECOND_MS, goal.quota.windowMs / WINDOW_SLICES);
  const slice = [...tx.state.spends.values()].find(
    (spend) =>
      spend.goal === goal.id &&
      Math.floor(spend.at / sliceMs) === Math.floor(at / sliceMs) &&
      spend.at > tx.now - goal.quota.windowMs,
  );
  tx.put("spends", {
    id: slice?.id ?? `s${tx.next("spend")}`,
    goal: goal.id,
    at: Math.max(at, slice?.at ?? 0),
    slots: (slice?.slots ?? 0) + added.slots,
    ...sum(slice, added),
  });
}

export function spendSlot(tx: Transition, totals: Charge): { spent: number; goal: string; turn: string } | Refusal {
  const { state, actor } = tx;
  if (actor.turn !== undefined && !state.turns.has(actor.turn)) return unknownId("turn", actor.turn);
  const agent = state.agents.get(actor.id);
  const turn = state.turns.get(actor.turn ?? agent?.writtenTurn ?? "");
  const inNewTurn = actor.turn === undefined && agent?.turn !== turn?.id;
  // A worker costs tokens whatever becomes of its turn.
  const ended = turn?.status === "written_back" || (turn?.launched && turn.status !== "open");
  if (!turn || !ended || (turn.settled && inNewTurn)) {
    return new Refusal(
      "no_writeback",
      "There is no written-back turn to settle. A turn is written back first, then paid for.",
      COMMAND.update,
    );
  }
  const raises = (["slots", "tokens", "costUsd"] as const).some((field) => (totals[field] ?? -1) > (turn[field] ?? -1));
  if (turn.settled && !raises) return { spent: 0, goal: turn.goal, turn: turn.id };
  tx.emit({ type: "turn_settled", goal: turn.goal, todo: turn.todo, turn: turn.id });
  tx.patch("turns", turn.id, { settled: true });
  const added = charge(tx, turn.id, totals);
  return { spent: added + (turn.settled ? 0 : (turn.slots ?? 0)), goal: turn.goal, turn: turn.id };
}

export function loosensQuota(before: Quota, after: Quota): boolean {
  return Object.entries(before).some(([field, limit]) => {
    const next = after[field as keyof Quota];
    return field === "windowMs" ? after.windowMs < limit : next === undefined || next > limit;
  });
}

export function setQuota(tx: Transition, command: { goal?: string; quota: Patch<Quota> }): { goal: string } | Refusal {
  const goal = callersGoal(tx, command.goal);
  if (goal instanceof Refusal) return goal;
  const quota = patched(goal.quota, command.quota);
  const changed = (Object.keys(command.quota) as (keyof Quota)[]).filter((field) => quota[field] !== goal.quota[field]);
  if (changed.length === 0) return { goal: goal.id };
  const refusal = loosensQuota(goal.quota, quota) && personOnly(tx.actor, "loosen a quota");
  if (refusal) return refusal;
  tx.emit({
    type: "quota_set",
    goal: goal.id,
    text: changed.map((field) => `${field}=${quota[field] ?? "none"}`).join(" "),
  });
  tx.patch("goals", goal.id, { quota });
  if (quota.windowMs > goal.quota.windowMs) {
    // The noted time may lag this far behind.
    const noted = tx.now - CLOCK_SLACK_MS;
    for (const spend of [...tx.state.spends.values()])
      if (spend.goal === goal.id && mayCount(tx.state, spend, noted)) tx.recall("spends", spend.id);
  }
  return { goal: goal.id };
}
