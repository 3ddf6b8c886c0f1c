// The flags that every command takes, and how to see past them to the command.
import type { Flags } from "../terminal/command.js";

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

const PYTHON_COMMAND =
  /^(bootstrap|register-agent|configure-goal|goal-lifecycle|task-lease|diagnose|quota (void-slot|monitor-poll)|todo archive-completed)\b/;
const PYTHON_FLAG =
  /^--(format|registry|execute|objective|domain|text|role|source|reason|cadence|thin|brief|compact|classification|claimed-by|self-merged|no-(follow-up|global-sync|onboarding-scan)|goal-doc|agent-(type|scope)|turn-(instance-id|envelope)|(action|adapter|blocks|codex|decision|delivery|expires|global|handoff|host|include|next|progress|record|replan|required|resume|runtime|scan|successor|target|task|unblocks|validation|vision|watch)-[a-z-]+)(=|$)/;

/** What follows "--" is a text, or another program's. */
function ownArguments(argv: readonly string[]): readonly string[] {
  return argv.includes("--") ? argv.slice(0, argv.indexOf("--")) : argv;
}

export function wantsPythonJson(argv: readonly string[]): boolean {
  const own = ownArguments(argv);
  const at = own.findLastIndex((arg) => /^--format(=|$)/.test(arg));
  return own[at] === "--format=json" || (own[at] === "--format" && own[at + 1] === "json");
}

/** In either spelling. A command that prints while it runs asks this too. */
export function wantsJson(argv: readonly string[] = process.argv): boolean {
  return ownArguments(argv).includes("--json") || wantsPythonJson(argv);
}

/** Whether a line needs the Python dialect. A false yes costs only time: the dialect passes our own flags on. */
export function mayBePython(argv: readonly string[]): boolean {
  const words = commandWords(argv);
  if (words[0] === "hook") return false;
  return (
    PYTHON_COMMAND.test(words.join(" ")) ||
    ownArguments(argv).some((arg) => arg.startsWith("--") && PYTHON_FLAG.test(arg))
  );
}

/** The words that name the command: the first ones that are neither a global flag nor its value. */
export function commandWords(argv: readonly string[]): string[] {
  const words: string[] = [];
  const globals = [...Object.keys(GLOBAL_FLAGS), ...PYTHON_GLOBALS];
  for (let i = 0; i < argv.length && words.length < 2; i++) {
    const arg = argv[i] as string;
    if (!arg.startsWith("-")) words.push(arg);
    else if (globals.some((usage) => usage.startsWith(`${arg} <`))) i++;
    else if (!globals.some((usage) => usage.split(" ")[0] === arg.split("=")[0])) break;
  }
  return words;
}
