import type { Todo, Turn } from "../../kernel/model.js";
import { groupBy } from "../../system/groups.js";
import { iso } from "../views/time.js";
import { hostOf } from "../views/turn.js";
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

function groupsOf(turns: Turn[], keyOf: (turn: Turn) => string): [string, Turn[]][] {
  return [...groupBy(turns, keyOf)];
}

function costsBy(turns: Turn[], keyOf: (turn: Turn) => string): [string, Cost][] {
  return groupsOf(turns, keyOf).map(([key, group]) => [key, costOf(group)]);
}

export const isCharged = (turn: Turn): boolean =>
  Boolean(turn.status === "written_back" || turn.slots || turn.tokens || turn.costUsd);

export function turnsByHost(turns: Turn[], todos: ReadonlyMap<string, Todo>): ReportData["turns_by_host"]["items"] {
  const finished = ({ id, todo }: Turn): boolean => todos.get(todo)?.status === "done" && todos.get(todo)?.turn === id;
  return groupsOf(
    turns.filter(({ host }) => host),
    ({ host = "" }) => host,
  )
    .map(([host, group]) => ({
      ...hostOf({ host }),
      ...costOf(group.filter(isCharged)),
      todos_done: group.filter(finished).length,
      turns_held: group.filter(({ status, settled, slots }) => status === "released" && settled && !slots).length,
    }))
    .sort((a, b) => b.turns - a.turns || `${a.host}:${a.model}`.localeCompare(`${b.host}:${b.model}`, "en"));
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
