// The shell that reads users' command lines: /bin/sh, or cmd.exe on Windows.
import { isOn } from "./platform.js";

/** A script of several lines stops at the first that fails. */
export function scriptOf(command: string): string {
  if (!command.includes("\n")) return command;
  const lines = command.split(/\r?\n/);
  return isOn("windows") ? lines.filter((line) => line.trim()).join(" && ") : ["set -e", ...lines].join("\n");
}

/** The command that has `sh` run a script. On Windows git lends its own `sh`, as it does to any alias. */
export function posixCommand(script: string): [string, ...string[]] {
  return isOn("windows") ? ["git", "-c", `alias.loopx-sh=!${script}`, "loopx-sh"] : ["/bin/sh", "-c", script];
}

/** The same as a line for this system's shell. cmd.exe cannot pass on a double quote, so the script must need none. */
export function posixLine(script: string): string {
  if (!isOn("windows")) return script;
  return posixCommand(script.replaceAll('"', ""))
    .map((word) => (word.includes("=") ? `"${word}"` : word))
    .join(" ");
}

/** How dash and BusyBox complain of what only bash knows. */
const NEEDS_BASH =
  /^\/bin\/sh: .*(?:(?:source|\[\[|pushd|popd|shopt|declare|function): not found|Bad substitution|Illegal option -o pipefail|Syntax error: (?:"\(" unexpected|redirection unexpected))/im;

/** A sentence for a line that failed because it was written for bash, if its output shows that. */
export function bashHint(output: string): string | undefined {
  if (!NEEDS_BASH.test(output)) return undefined;
  return `loopx runs commands with /bin/sh, which is not bash here. Write ". ./FILE" for "source FILE", or wrap the command in bash -c '…'.`;
}
