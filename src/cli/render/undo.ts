import { COMMAND } from "../../kernel/messages.js";
import { count, listed } from "../../kernel/words.js";
import type { UndoView } from "../../operations/checkpoints/undo.js";
import { indent, lines, more } from "../../terminal/layout.js";

const SHOWN_FILES = 20;

function todoLine({ todo_id: id, todo_status: now, todo_status_before: before }: UndoView, dryRun: boolean): string {
  if (now === before) return `${id} ${dryRun ? "would stay" : "stays"} ${now}.`;
  return `${id} ${dryRun ? "would be" : "is"} ${now}${now === "cancelled" ? "" : " again"}.`;
}

export function renderUndo({ undo }: { undo: UndoView }, { dryRun }: { dryRun: boolean }): string {
  const { id, files, left_alone: leftAlone, undid } = undo;
  const verb = undid ? (dryRun ? "Would put back" : "Put back") : dryRun ? "Would take back" : "Took back";
  return lines(
    files.length === 0
      ? `No file ${dryRun ? "would have" : "had"} to change.`
      : `${verb} ${undo.todo_id}'s changes to ${count(files.length, "file")}:`,
    indent(lines(files.slice(0, SHOWN_FILES), more(files.length - SHOWN_FILES, "--json lists all"))),
    leftAlone.length > 0 && `Left alone, since git ignores or ignored them: ${listed(leftAlone, SHOWN_FILES)}`,
    todoLine(undo, dryRun),
    !dryRun && `This is ${id}. "${COMMAND.undo(id)}" reverses it.`,
  );
}
