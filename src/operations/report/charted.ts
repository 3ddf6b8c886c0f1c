// A report with what its charts need, from one reading of the state.

import type { Session } from "../core/session.js";
import { DRAWABLE_NODES, graphOf, type WorkGraph } from "../status/graph.js";
import { type ChartTurn, chartTurn } from "../views/chart-turn.js";
import { turnView } from "../views/turn.js";
import { gatherReport, type Report, type ReportInput } from "./report.js";

export interface ChartedReport {
  report: Report;
  graph: WorkGraph;
  turns: ChartTurn[];
}

export async function chartedReport(session: Session, input: ReportInput): Promise<ChartedReport> {
  const { data, board, goals, turns } = await gatherReport(session, input);
  return {
    report: data,
    graph: graphOf(board, new Set(goals.map(({ id }) => id)), DRAWABLE_NODES),
    turns: turns.map((turn) => chartTurn(turnView(turn))),
  };
}
