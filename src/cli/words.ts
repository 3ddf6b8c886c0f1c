// The flags that every command takes, and how to see past them to the command.
import type { Flags } from "./command.js";

export const GLOBAL_FLAGS: Flags = {
  "--json": "print one JSON object",
  "--project <dir>": "the project (default: LOOPX_PROJECT, or the nearest one)",
  "--goal-id <id>": "the goal (default: LOOPX_GOAL, or the only active one)",
  "--agent-id <id>": "who is calling (default: LOOPX_AGENT, or detected)",
  "--turn <id>": "the turn that the caller holds (default: LOOPX_TURN)",
  "--available-capability <name>…": "a capability that the caller has for now",
};

/** The words that name the command: the first ones that are neither a global flag nor its value. */
export function commandWords(argv: readonly string[]): string[] {
  const words: string[] = [];
  for (let i = 0; i < argv.length && words.length < 2; i++) {
    const arg = argv[i] as string;
    if (!arg.startsWith("-")) words.push(arg);
    else if (Object.keys(GLOBAL_FLAGS).some((usage) => usage.startsWith(`${arg} <`))) i++;
    else if (!Object.keys(GLOBAL_FLAGS).some((usage) => usage.split(" ")[0] === arg.split("=")[0])) break;
  }
  return words;
}
