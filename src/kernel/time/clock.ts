// What a project remembers of its clock, so that a jump in either direction harms nothing for good.
// A jump forwards looks like a pause, so it is believed, but nothing is deleted on its word. A jump backwards shows, and
// whatever runs by the clock is then set to the new time.
import { canLapse, lapse, unfinishedOf } from "../gate/gate.js";
import { CHECKPOINT_DAYS, CLOCK_SLACK_MS, DAY_MS } from "../limits.js";
import { isFinished, mayCount } from "../retention.js";
import { CLOCK, type State } from "../state.js";
import type { Transition } from "../transition.js";
import { roughly } from "../words.js";

const DAYS = "days";
const KEPT_JUMPS = 8;

/** How far the clock is behind the time that the project last noted, or 0. */
export function setBackBy(state: State, now: number): number {
  const behindMs = (state.counters.get(CLOCK)?.value ?? now) - now;
  return behindMs > CLOCK_SLACK_MS ? behindMs : 0;
}

/**
 * What ended before this time is older than that many days on which the project was used. A jump counts as one such
 * day, however far it goes. Whatever deletes by age asks here. `days` is at most `CHECKPOINT_DAYS`.
 */
export function daysOfUseAgo(state: State, now: number, days: number): number {
  const used = state.counters.get(DAYS)?.earlier ?? [];
  if (used.length <= days) return -Infinity;
  return Math.min(now - days * DAY_MS, Math.min(...used.slice(-days - 1)) * DAY_MS);
}

/** Adds the time to the latest event of a commit. */
export function noteClock(tx: Transition): void {
  const clock = tx.state.counters.get(CLOCK);
  if (!clock || tx.now - clock.value >= CLOCK_SLACK_MS) tx.put("counters", { ...clock, id: CLOCK, value: tx.now });
  const today = Math.floor(tx.now / DAY_MS);
  const { value = 0, earlier = [] } = tx.state.counters.get(DAYS) ?? {};
  if (!earlier.includes(today))
    tx.put("counters", { id: DAYS, value: value + 1, earlier: [...earlier, today].slice(-CHECKPOINT_DAYS - 1) });
}

/** Whoever is at work keeps the time that they had left. */
function moveLeases(tx: Transition, byMs: number): void {
  for (const { id, status, leaseExpiresAt } of [...tx.state.turns.values()])
    if (status === "open") tx.patch("turns", id, { leaseExpiresAt: leaseExpiresAt + byMs });
  for (const { id, status, timeoutAt } of [...tx.state.effects.values()])
    if (status === "running") tx.patch("effects", id, { timeoutAt: timeoutAt + byMs });
  for (const { id, closing } of [...tx.state.goals.values()])
    if (closing?.status === "running") tx.patch("goals", id, { closing: { ...closing, until: closing.until + byMs } });
  for (const todo of [...tx.state.todos.values()])
    if (todo.probingUntil && !isFinished(todo)) tx.patch("todos", todo.id, { probingUntil: todo.probingUntil + byMs });
}

/** A wait ends if the jump would more than double what was left of it. Times that a person named stay. */
function endWaits(tx: Transition, backMs: number): void {
  const { now } = tx;
  const reset = (until: number): number => (until - now <= 2 * backMs ? Math.min(until, now) : until);
  const resetIn = <Wait extends { until: number }>(wait: Wait | undefined): Wait | undefined =>
    wait && reset(wait.until) !== wait.until ? { ...wait, until: now } : wait;
  for (const todo of [...tx.state.todos.values()])
    if (!isFinished(todo))
      tx.patch("todos", todo.id, { dueAt: todo.dueAt && reset(todo.dueAt), keptFor: resetIn(todo.keptFor) });
  for (const { id, rateLimit, holds } of [...tx.state.goals.values()])
    tx.patch("goals", id, { rateLimit: resetIn(rateLimit), holds: holds?.map((hold) => resetIn(hold) ?? hold) });
}

/** The state has to hold every spend, since a clock that was ahead has retired some that count again. */
function setBack(tx: Transition, backMs: number, earlier: number[]): void {
  const { now } = tx;
  tx.emit({ type: "clock_set_back", text: `by ${roughly(backMs)}` });
  tx.put("counters", { id: CLOCK, value: now, earlier: [...earlier, now + backMs].slice(-KEPT_JUMPS) });
  moveLeases(tx, -backMs);
  endWaits(tx, backMs);
  for (const spend of [...tx.state.spends.values()]) {
    const { windowMs } = tx.goal(spend.goal).quota;
    // One that is close to the new time may have been made by a right clock, so in doubt it counts.
    if (spend.at > now + windowMs) tx.put("spends", { ...spend, at: spend.at - backMs });
    else if (mayCount(tx.state, spend, now)) tx.put("spends", { ...spend, at: Math.min(spend.at, now) });
  }
  for (const gate of [...tx.state.gates.values()]) {
    if (canLapse(gate) && gate.expiresMs !== undefined && unfinishedOf(tx, gate).length > 0)
      lapse(tx, gate, "the clock was set back, so the approval's age is not known");
  }
}

/**
 * Runs before anything else is judged by the time. A clock that passes a time from which it was set back may have
 * been put right, so the stretch up to that time ages no lease and no spend.
 */
export function followClock(tx: Transition): void {
  const { value: last = tx.now, earlier = [] } = tx.state.counters.get(CLOCK) ?? {};
  const backMs = setBackBy(tx.state, tx.now);
  const regained = Math.max(...earlier.filter((time) => time <= tx.now + CLOCK_SLACK_MS));
  if (backMs > 0) setBack(tx, backMs, earlier);
  else if (regained > last) {
    const ahead = earlier.filter((time) => time > regained);
    tx.emit({ type: "clock_caught_up" });
    tx.put("counters", { id: CLOCK, value: tx.now, earlier: ahead.length > 0 ? ahead : undefined });
    moveLeases(tx, regained - last);
    for (const spend of [...tx.state.spends.values()]) {
      const at = Math.min(tx.now, spend.at + regained - last);
      if (at > tx.now - tx.goal(spend.goal).quota.windowMs) tx.put("spends", { ...spend, at });
    }
  }
}
