import { count, windowLength } from "../../kernel/words.js";
import type { QuotaView } from "../../operations/views/goal.js";
import { fields, localTime } from "../../terminal/layout.js";

function tokens(n: number): string {
  return n >= 1e6 ? `${+(n / 1e6).toFixed(2)}M` : n >= 1e4 ? `${Math.round(n / 1e3)}k` : String(n);
}

function dollars(n: number): string {
  return `$${n.toFixed(n > 0 && n < 0.01 ? 4 : 2)}`;
}

function against(spent: number | null, limit: number | null, show: (n: number) => string): string | null {
  if (spent === null) return limit === null ? null : `none reported of ${show(limit)}`;
  return limit === null ? show(spent) : `${show(spent)} of ${show(limit)}`;
}

/** A goal's whole cost, which is only a floor if some of its turns reported none. */
export function costInAll(
  quota: Pick<QuotaView, "spent_cost_usd" | "unpriced_turns">,
  limit: number | null,
): string | null {
  const cost = against(quota.spent_cost_usd, limit, dollars);
  return quota.spent_cost_usd !== null && quota.unpriced_turns > 0 ? `at least ${cost}` : cost;
}

function turnsInWindow(quota: QuotaView): string {
  const used =
    quota.allowed_slots === null
      ? count(quota.spent_slots, "turn")
      : `${quota.spent_slots} of ${count(quota.allowed_slots, "turn")}`;
  return `${used} used in the last ${windowLength(quota.window_seconds * 1000)}${quota.reserved_slots ? `, ${quota.reserved_slots} under way` : ""}`;
}

export function quotaLine(quota: QuotaView): string {
  const used = against(quota.spent_tokens, quota.max_tokens, tokens);
  const inAll = [
    quota.spent_turns > quota.spent_slots && count(quota.spent_turns, "turn"),
    used && `${used} tokens`,
    costInAll(quota, quota.max_cost_usd),
  ].filter(Boolean);
  return `${turnsInWindow(quota)}${inAll.length > 0 ? `; in all: ${inAll.join(", ")}` : ""}`;
}

export function renderQuota(quota: QuotaView): string {
  return fields({
    goal: quota.goal_id,
    window: turnsInWindow(quota),
    "window tokens": quota.window_tokens !== null && against(quota.window_spent_tokens, quota.window_tokens, tokens),
    "window cost":
      quota.window_cost_usd !== null && against(quota.window_spent_cost_usd, quota.window_cost_usd, dollars),
    "turns in all": against(quota.spent_turns, quota.max_turns, String),
    "tokens in all": against(quota.spent_tokens, quota.max_tokens, tokens) ?? "not reported",
    "cost in all": costInAll(quota, quota.max_cost_usd) ?? "not reported",
    deadline: quota.deadline && localTime(quota.deadline),
    share: quota.share !== 1 && String(quota.share),
    "stall limit": quota.stall_limit === null ? "none" : count(quota.stall_limit, "turn"),
    "turns a todo": String(quota.todo_turns ?? "no limit"),
  });
}
