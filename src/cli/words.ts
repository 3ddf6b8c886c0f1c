// The first pass over a command line: commander reads the flags that every command takes, and what is left names
// the command. The launcher needs that to choose a bundle, so this file and commander are a bundle that all others share.
import { CommanderError, Option, Command as Parser } from "commander";
import type { Flags } from "../terminal/command.js";

export { CommanderError, Option, Parser };

export const GLOBAL_FLAGS: Flags = {
  "--json": "print one JSON object",
  "--project <dir>": "the project (default: LOOPX_PROJECT, or the nearest one)",
  "--goal-id <id>": "the goal (default: LOOPX_GOAL, or the only active one)",
  "--agent-id <id>": "who is calling (default: LOOPX_AGENT, or detected)",
  "--turn <id>": "the turn that the caller holds (default: LOOPX_TURN)",
  "--available-capability <name>…": "a capability that the caller has for now",
};

/** The Python LoopX's global flags, which stay out of --help. */
export const PYTHON_GLOBALS = ["--format <format>", "--registry <path>", "--runtime-root <path>"];

/** The names that only the Python LoopX has. They are here so that other lines need not load the dialect. */
const PYTHON_COMMAND =
  /^(bootstrap|register-agent|configure-goal|goal-lifecycle|task-lease|diagnose|quota (void-slot|monitor-poll)|todo archive-completed)\b/;
const PYTHON_FLAG =
  /^--(execute|objective|domain|text|role|source|reason|cadence|thin|brief|compact|classification|claimed-by|self-merged|no-(follow-up|global-sync|onboarding-scan)|goal-doc|agent-(type|scope)|turn-(instance-id|envelope)|(action|adapter|blocks|codex|decision|delivery|expires|global|handoff|host|include|next|progress|record|replan|required|resume|runtime|scan|successor|target|task|unblocks|validation|vision|watch)-[a-z-]+)(=|$)/;

export interface CommandLine {
  /** The arguments, with `help X` spelled as `X --help`. */
  args: readonly string[];
  /** The first two that are neither a flag nor a flag's value. One or both name the command. */
  words: string[];
  /** JSON was asked for, in either spelling. */
  json: boolean;
  /** It was asked for as `--format json`. */
  pythonJson: boolean;
  /** The line needs the Python dialect. A false yes costs only time: the dialect passes our own flags on. */
  python: boolean;
  /** The value of each `--agent-id`, which the dialect lets repeat. */
  agentIds: string[];
}

export function addFlags(parser: Parser, flags: Flags, hidden: string[] = []): void {
  for (const [usage, help] of [...Object.entries(flags), ...hidden.map((usage) => [usage, ""] as const)]) {
    const repeats = usage.endsWith("…");
    const option = new Option(repeats ? usage.slice(0, -1) : usage, repeats ? `${help} (repeatable)` : help);
    option.hideHelp(hidden.includes(usage));
    parser.addOption(
      repeats ? option.argParser((value: string, earlier: string[] = []) => [...earlier, value]) : option,
    );
  }
}

/** It never refuses a line: the command's own parser does that, and knows more. */
export function readCommandLine(argv: readonly string[]): CommandLine {
  const args = argv[0] === "help" ? [...argv.slice(1), "--help"] : [...argv];
  // A line without a flag has nothing for this pass to read.
  if (!args.some((arg) => arg.startsWith("-"))) {
    const words = args.slice(0, 2);
    return { args, words, json: false, pythonJson: false, python: PYTHON_COMMAND.test(words.join(" ")), agentIds: [] };
  }
  const parser = new Parser().exitOverride().configureOutput({ outputError: () => {} });
  addFlags(parser, GLOBAL_FLAGS, PYTHON_GLOBALS);
  const agentIds: string[] = [];
  parser.on("option:agent-id", (id: string) => agentIds.push(id));
  let left: { operands: string[]; unknown: string[] };
  try {
    left = parser.parseOptions(args);
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    // The last argument is a flag without its value.
    return { ...readCommandLine(args.slice(0, -1)), args };
  }
  const { json, format, registry, runtimeRoot } = parser.opts();
  const words = left.operands.slice(0, 2);
  // What follows "--" is a text, or another program's.
  const flags = left.unknown.includes("--") ? left.unknown.slice(0, left.unknown.indexOf("--")) : left.unknown;
  const hasPythonName =
    (format ?? registry ?? runtimeRoot) !== undefined ||
    PYTHON_COMMAND.test(words.join(" ")) ||
    flags.some((flag) => PYTHON_FLAG.test(flag));
  const pythonJson = format === "json";
  const python = hasPythonName && words[0] !== "hook";
  return { args, words, json: json === true || pythonJson, pythonJson, python, agentIds };
}

/** For a command that prints while it runs. */
export function wantsJson(): boolean {
  return readCommandLine(process.argv.slice(2)).json;
}
