import type { ImportResult } from "../../importers/adopt.js";
import { brief, count, listed } from "../../kernel/words.js";
import type { Session } from "../../operations/core/session.js";
import type { ImportInput } from "../../operations/plans/import.js";
import { type Command, command } from "../../terminal/command.js";
import { isTerminal, STDERR, write } from "../../terminal/streams.js";

const BAR_CELLS = 24;
const LINE_CHARS = 400;
const CLEAR_LINE = "\r\u001b[K";

function drawBar(stage: string, fraction: number): void {
  write(STDERR, `${CLEAR_LINE}[${"#".repeat(Math.round(fraction * BAR_CELLS)).padEnd(BAR_CELLS, "-")}] ${stage}`);
}

async function run(session: Session, input: ImportInput): Promise<ImportResult> {
  const { importWork } = await import("../../operations/plans/import.js");
  if (session.env.TERM === "dumb" || !(await isTerminal(STDERR))) return importWork(session, input);
  return importWork(session, input, drawBar).finally(() => write(STDERR, CLEAR_LINE));
}

function text({ source, path, goal_ids, added, already_there, skipped }: ImportResult): string {
  const into = goal_ids.length > 0 ? ` into ${listed(goal_ids)}` : "";
  const known = already_there > 0 ? ` Already here: ${count(already_there, "todo")}.` : "";
  return [
    added > 0
      ? `Imported ${count(added, "todo")} from ${path} (${source})${into}.${known}`
      : `No new todos in ${path} (${source}).${known}`,
    ...skipped.map((sentence) => `  - ${brief(sentence, LINE_CHARS)}`),
    ...(skipped.some(({ length }) => length > LINE_CHARS) ? ["With --json, the long lines are whole."] : []),
  ].join("\n");
}

export const commands: Command[] = [
  command({
    name: "import",
    summary: "Bring todos in from a checklist or another tool",
    args: { path: "[path]" },
    flags: {
      "--label <name>…": "import the open GitHub issues that have this label",
      "--repo <owner/name>": "their repository (default: the remote origin's)",
    },
    examples: ["loopx import", "loopx import PLAN.md --dry-run", "loopx import .beads/issues.jsonl"],
    writes: true,
    run,
    text,
  }),
];
