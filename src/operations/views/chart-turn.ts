import type { TurnView } from "./turn.js";

/** What a chart needs of a turn: none of its words, paths or machine. Any TurnView is one. */
export type ChartTurn = Omit<TurnView, "machine" | "workspace" | "note" | "evidence">;

export function chartTurn({ machine: _m, workspace: _w, note: _n, evidence: _e, ...turn }: TurnView): ChartTurn {
  return turn;
}
