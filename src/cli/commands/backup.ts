import { CHECKPOINTS_STAY } from "../../kernel/messages.js";
import { count } from "../../kernel/words.js";
import { type Backup, backup, restore } from "../../operations/project/backup.js";
import { type Command, command } from "../../terminal/command.js";
import { lines, localTime, next } from "../../terminal/layout.js";

const contents = ({ commits, latest_at }: Backup): string =>
  `${count(commits, "commit")}, up to ${localTime(latest_at)}`;

export const commands: Command[] = [
  command({
    name: "backup",
    summary: "Write the whole history to one file",
    args: { file: "<file>" },
    examples: ["loopx backup ../project.loopx-backup"],
    writes: true,
    run: backup,
    text: (result) =>
      lines(
        `Backed up ${contents(result)}, to ${result.file}.`,
        `A backup holds no files of the workspace. ${CHECKPOINTS_STAY}`,
      ),
  }),
  command({
    name: "restore",
    summary: "Bring back a backup, or the recovery copy",
    args: { file: "[file]" },
    flags: { "--force": "replace the project's state, and keep the old one (a person only)" },
    examples: ["loopx restore", "loopx restore ../project.loopx-backup --force"],
    writes: true,
    run: restore,
    text: (result) =>
      lines(
        `Restored ${contents(result)}, from ${result.file}.`,
        result.kept && `What it replaced is in ${result.kept}.`,
        next("loopx status"),
      ),
  }),
];
