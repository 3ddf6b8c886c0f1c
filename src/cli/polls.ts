// The lines that scripts repeat all day. They are known as they stand, because loading and building a parser would be
// a fifth of their cost.
import type { CommandLine } from "./words.js";

export const POLLS = [["quota", "should-run"], ["status"], ["doctor"]];

/** The line, if it is one of those commands with no flag but `--json`. */
export function pollIn(args: readonly string[]): CommandLine | undefined {
  const words = args.filter((arg) => arg !== "--json");
  if (!POLLS.some((poll) => poll.join("\0") === words.join("\0"))) return undefined;
  return { args, words, json: words.length < args.length, pythonJson: false, python: false, agentIds: [] };
}
