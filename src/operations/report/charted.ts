// A report with what its charts and diffs need, from one reading of the state.

import type { Turn } from "../../kernel/model.js";
import type { Session } from "../core/session.js";
import { DRAWABLE_NODES, graphOf, type WorkGraph } from "../status/graph.js";
import { changesOf, type TodoChanges } from "./changes.js";
import { gatherReport, type Report, type ReportInput } from "./report.js";

/** A page has room for longer lists than a terminal. */
const PAGE_LIMIT = 100;

export interface ChartedReport {
  report: Report;
  /** Its text, as `proseOf` gives it. */
  prose: string;
  graph: WorkGraph;
  /** Every turn of the period. */
  turns: Turn[];
  changes: TodoChanges[];
}

export async function chartedReport(session: Session, input: ReportInput): Promise<ChartedReport> {
  const { data, prose, board, goals, turns } = await gatherReport(session, {
    ...input,
    limit: input.limit ?? PAGE_LIMIT,
  });
  const graph = graphOf(board, new Set(goals.map(({ id }) => id)), DRAWABLE_NODES);
  return { report: data, prose, graph, turns, changes: await changesOf(session, board, data) };
}
