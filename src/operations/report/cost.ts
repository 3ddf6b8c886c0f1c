import type { Turn } from "../../kernel/model.js";
import { iso } from "../views/time.js";
import type { Cost, ReportData } from "./data.js";

export function timeOf(turn: Turn): number {
  return turn.endedAt ?? turn.claimedAt;
}

export function costOf(turns: Turn[]): Cost {
  const reported = (field: "tokens" | "costUsd" | "slots"): number[] => turns.flatMap((turn) => turn[field] ?? []);
  const sum = (figures: number[]): number | null =>
    figures.length === 0 ? null : Number(figures.reduce((a, b) => a + b).toFixed(6));
  const [tokens, dollars] = [reported("tokens"), reported("costUsd")];
  return {
    turns: turns.length,
    turns_with_progress: turns.filter((turn) => turn.progress).length,
    slots: sum(reported("slots")) ?? 0,
    tokens: sum(tokens),
    cost_usd: sum(dollars),
    turns_without_tokens: turns.length - tokens.length,
    turns_without_cost: turns.length - dollars.length,
  };
}

function costsBy(turns: Turn[], keyOf: (turn: Turn) => string): [string, Cost][] {
  const groups = new Map<string, Turn[]>();
  for (const turn of turns) {
    const key = keyOf(turn);
    const group = groups.get(key) ?? [];
    group.push(turn);
    groups.set(key, group);
  }
  return [...groups].map(([key, group]) => [key, costOf(group)]);
}

export function spendByDay(turns: Turn[]): ReportData["spend_by_day"] {
  return costsBy(turns, (turn) => iso(timeOf(turn)).slice(0, 10))
    .map(([day, cost]) => ({ day, ...cost }))
    .sort((a, b) => (a.day < b.day ? -1 : 1));
}

export function turnsByAgent(turns: Turn[]): ReportData["turns_by_agent"]["items"] {
  return costsBy(turns, (turn) => turn.agent)
    .map(([agent_id, cost]) => ({ agent_id, ...cost }))
    .sort((a, b) => b.turns - a.turns);
}
