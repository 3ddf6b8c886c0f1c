import { type Diff, diff } from "../../operations/checkpoints/diff.js";
import { undo } from "../../operations/checkpoints/undo.js";
import { placeOf, type Session } from "../../operations/core/session.js";
import { type Command, command } from "../../terminal/command.js";
import { paragraphs } from "../../terminal/layout.js";
import { page } from "../../terminal/pager.js";
import { isTerminal, STDERR, STDOUT } from "../../terminal/streams.js";
import { useColourOn } from "../../terminal/style.js";
import { print } from "../output.js";
import { hiddenFiles, renderPatch, renderStat } from "../render/diff.js";
import { renderUndo } from "../render/undo.js";

const NO_CHANGES = "No file has changed.";

function renderDiff({ files, patch }: Diff): string {
  if (files.length === 0) return NO_CHANGES;
  return patch === null ? renderStat(files) : paragraphs(hiddenFiles(files), renderPatch(patch));
}

/** A pipe gets the patch and nothing else, so that `git apply` takes it. */
async function printDiff(session: Session, result: Diff): Promise<void> {
  const { files, patch } = result;
  await useColourOn(STDOUT);
  if (files.length === 0) print(STDERR, `${NO_CHANGES}\n`);
  else if (await isTerminal(STDOUT)) page(placeOf(session), `${renderDiff(result)}\n`);
  else if (patch === null) print(STDOUT, `${renderDiff(result)}\n`);
  else {
    print(STDOUT, patch);
    if (files.some(({ hidden }) => hidden)) print(STDERR, `${hiddenFiles(files)}\n`);
  }
}

export const commands: Command[] = [
  command({
    name: "diff",
    summary: "Show what a turn or a todo changed (default: the whole goal)",
    args: { id: "[id]" },
    flags: { "--stat": "only the files, with their lines added and removed" },
    examples: ["loopx diff t2 --stat", "loopx diff turn-5 > ../turn.patch"],
    run: diff,
    text: renderDiff,
    print: printDiff,
  }),
  command({
    name: "undo",
    summary: "Take back a turn's or a todo's changes, and keep all later work",
    args: { id: "[id]" },
    flags: {
      "--note <text>…": "why; the todo's next prompt has it",
      "--cancel": "cancel the todo instead of opening it again",
      "--out-of-scope": "take back only the changes that are out of scope",
    },
    examples: ['loopx undo t2 --note "Keep the old parser"', "loopx undo turn-5 --dry-run", "loopx undo undo-1"],
    writes: true,
    run: undo,
    text: renderUndo,
  }),
];
