import { count } from "../../kernel/words.js";
import { diff } from "../../operations/checkpoints/diff.js";
import { undo } from "../../operations/checkpoints/undo.js";
import { type Command, command } from "../../terminal/command.js";

export const commands: Command[] = [
  command({
    name: "diff",
    summary: "Show what a turn or a todo changed (default: the whole goal)",
    args: { id: "[id]" },
    flags: { "--stat": "only the files, with their lines added and removed" },
    run: diff,
    text: ({ files, patch }) => patch || files.map(({ path }) => path).join("\n"),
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
    writes: true,
    run: undo,
    text: ({ undo: { id, files } }) => `Took back ${count(files.length, "file")}. "loopx undo ${id}" puts them back.`,
  }),
];
