/** Claude Code's tools that run a command. It uses PowerShell on Windows, and a rule for one does not cover the other. */
export const SHELLS = ["Bash", "PowerShell"];

/** The rules that allow the commands of these patterns in either shell. */
export function shellRules(patterns: readonly string[]): string[] {
  return SHELLS.flatMap((shell) => patterns.map((pattern) => (pattern === "*" ? shell : `${shell}(${pattern})`)));
}
