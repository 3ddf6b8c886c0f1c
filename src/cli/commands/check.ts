import { count } from "../../kernel/words.js";
import { checkFiles, type FilesChecked } from "../../operations/publish-check/check.js";
import { type Command, command, LIMIT_FLAG } from "../../terminal/command.js";
import { lines, more } from "../../terminal/layout.js";

const SOURCES = { paths: "", turn: " that this turn changed", uncommitted: " with uncommitted changes" };

function render({ source, files_checked, findings, remaining }: FilesChecked): string {
  const total = findings.length + remaining;
  return lines(
    findings.map(({ path, line, message }) => `${path}${line === null ? "" : `:${line}`}: ${message}`).join("\n"),
    more(remaining),
    `${total === 0 ? "Nothing found" : count(total, "finding")} in ${count(files_checked, "file")}${SOURCES[source]}.`,
  );
}

export const commands: Command[] = [
  command({
    name: "check",
    summary: "Find credentials and private things before publishing",
    args: { paths: "[path...]" },
    flags: LIMIT_FLAG,
    examples: ["loopx check", "loopx check dist README.md"],
    run: checkFiles,
    text: render,
    textOnFailure: true,
  }),
];
