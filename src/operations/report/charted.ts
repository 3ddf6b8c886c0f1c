// A report with what its charts need, from one reading of the state.

import type { Turn } from "../../kernel/model.js";
import type { Session } from "../core/session.js";
import { DRAWABLE_NODES, graphOf, type WorkGraph } from "../status/graph.js";
import { gatherReport, type Report, type ReportInput } from "./report.js";

export interface ChartedReport {
  report: Report;
  graph: WorkGraph;
  /** Every turn of the period. */
  turns: Turn[];
}

export async function chartedReport(session: Session, input: ReportInput): Promise<ChartedReport> {
  const { data, board, goals, turns } = await gatherReport(session, input);
  return { report: data, graph: graphOf(board, new Set(goals.map(({ id }) => id)), DRAWABLE_NODES), turns };
}
