// What the timeline draws: the latest turns, beside counts of them all. It holds none of a turn's words or paths.
import type { Turn } from "../../kernel/model.js";
import { timeOf, turnsByAgent } from "../../operations/report/cost.js";

const DRAWN_TURNS = 500;

export type Outcome = "progress" | "stall" | "open" | "dropped";

export interface Span {
  id: string;
  todo_id: string;
  start: number;
  end: number;
  outcome: Outcome;
}

/** An agent's turns. The counts cover those that are too old to be drawn. */
export interface Lane {
  agent_id: string;
  turns: number;
  turns_with_progress: number;
  spans: Span[];
}

export interface Lanes {
  total: number;
  lanes: Lane[];
}

function outcomeOf({ status, progress }: Turn): Outcome {
  if (status === "open") return "open";
  if (progress) return "progress";
  return status === "written_back" ? "stall" : "dropped";
}

export function lanesOf(turns: Turn[]): Lanes {
  const latest = turns.reduce((at, turn) => Math.max(at, timeOf(turn)), 0);
  const drawn = turns.toSorted((a, b) => a.claimedAt - b.claimedAt).slice(-DRAWN_TURNS);
  const totals = new Map(turnsByAgent(turns).map((row) => [row.agent_id, row]));
  const spanOf = (turn: Turn): Span => ({
    id: turn.id,
    todo_id: turn.todo,
    start: turn.claimedAt,
    end: turn.endedAt ?? Math.min(latest, turn.leaseExpiresAt),
    outcome: outcomeOf(turn),
  });
  const lanes = [...new Set(drawn.map(({ agent }) => agent))].map((agent_id) => ({
    agent_id,
    turns: totals.get(agent_id)?.turns ?? 0,
    turns_with_progress: totals.get(agent_id)?.turns_with_progress ?? 0,
    spans: drawn.filter(({ agent }) => agent === agent_id).map(spanOf),
  }));
  return { total: turns.length, lanes };
}
