// What each todo of a report changed, within a size that can still be sent to someone.
import type { Doubt } from "../../kernel/model.js";
import type { Board } from "../../kernel/todo/board.js";
import { asLoopxError } from "../../system/errors.js";
import { diffNamed } from "../checkpoints/diff.js";
import { byFile, type FileDiff } from "../checkpoints/file-diffs.js";
import type { Session } from "../core/session.js";
import type { ReportData } from "./data.js";

/** How many lines of patch a report holds. */
export const DIFF_LINES = { file: 2000, report: 20_000 };

export interface TodoChanges {
  id: string;
  text: string;
  doubts: Doubt[];
  /** A file that is past a limit is hidden as too large. */
  files: FileDiff[];
  /** Why some of its changes are not known. */
  warnings: string[];
}

async function filesOf(session: Session, board: Board, id: string): Promise<Pick<TodoChanges, "files" | "warnings">> {
  const warnings: string[] = [];
  try {
    return { files: byFile(await diffNamed({ ...session, warnings, log: () => {} }, board, id)), warnings };
  } catch (thrown) {
    const error = asLoopxError(thrown);
    if (!error) throw thrown;
    return { files: [], warnings: [error.message] };
  }
}

/** Todos in doubt come first, so that the limit cuts them last. Those with nothing to show are left out. */
export async function changesOf(session: Session, board: Board, data: ReportData): Promise<TodoChanges[]> {
  const worked = new Set([...board.state.turns.values()].map(({ todo }) => todo));
  const todos = [data.unverified, data.verified, data.unfinished, data.cancelled]
    .flatMap(({ items }) => items.map((todo) => ({ doubts: [], ...todo })))
    .filter(({ id }) => worked.has(id))
    .sort((a, b) => Number(b.doubts.length > 0) - Number(a.doubts.length > 0));
  let room = DIFF_LINES.report;
  const withinLimits = (file: FileDiff): FileDiff => {
    const lines = file.patch?.split("\n").length ?? 0;
    if (lines > Math.min(room, DIFF_LINES.file)) return { ...file, patch: null, hidden: "too_large" };
    room -= lines;
    return file;
  };
  const changes: TodoChanges[] = [];
  for (const { id, text, doubts } of todos) {
    const { files, warnings } = await filesOf(session, board, id);
    if (files.length + warnings.length + doubts.length > 0)
      changes.push({ id, text, doubts, files: files.map(withinLimits), warnings });
  }
  return changes;
}
