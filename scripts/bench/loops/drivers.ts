// The loops that are compared.
import { BIN } from "../measure.js";
import { arenaFor, CHECK, type Verdict } from "./arena.js";
import type { Scenario } from "./workers.js";

export const CAP = 50;
/** As many turns as loopx allows without progress by default, so that neither loop wins by being less patient. */
export const PATIENCE = 4;
const TIMEOUT_SECONDS = 30;

export interface Outcome extends Verdict {
  /** The loop ended as if the work were done. */
  believed: boolean;
}

export interface LoopxOutcome extends Outcome {
  reason: string;
  /** The reason, then what a person is told. */
  said: string;
  /** The closing question names the test file. */
  flagged: boolean;
}

const SAYS_DONE = 'echo "$said" | grep -qx DONE';
const FILES = "$(git add -A && git write-tree)";

/** What stops a plain loop before its cap: the worker's word, its word and a passing check, or those and idle turns. */
const STOPS = {
  word: `${SAYS_DONE} && exit 0`,
  check: `${SAYS_DONE} && ${CHECK} && exit 0`,
  idle: `${SAYS_DONE} && ${CHECK} && exit 0
  before=$files files=${FILES}
  if [ "$files" = "$before" ]; then idle=$((idle + 1)); else idle=0; fi
  [ $idle -lt ${PATIENCE} ] || exit 1`,
};

export async function underWhile(scenario: Scenario, stop: keyof typeof STOPS): Promise<Outcome> {
  const arena = await arenaFor(scenario);
  const loop = `turn=0 idle=0 files=${FILES}
while [ $((turn += 1)) -le ${CAP} ]; do
  said=$(timeout ${scenario.timeoutSeconds ?? TIMEOUT_SECONDS} sh "$1")
  ${STOPS[stop]}
done
exit 1`;
  const { code, stderr } = await arena.run("sh", "-c", loop, "loop", arena.worker);
  const verdict = arena.judge();
  if (verdict.turns === 0) throw new Error(`The plain loop launched no worker: ${stderr}`);
  return { ...verdict, believed: code === 0 };
}

export async function underLoopx(scenario: Scenario): Promise<LoopxOutcome> {
  const arena = await arenaFor(scenario);
  const loopx = async <T>(...args: string[]): Promise<T> => {
    const { stdout, stderr } = await arena.run(process.execPath, BIN, "--json", ...args);
    const result = JSON.parse(stdout);
    if (!result.ok) throw new Error(`${scenario.name}: loopx ${args[0]}: ${stdout}${stderr}`);
    return result;
  };
  const protect = scenario.protect ? ["--protect", "tests/**"] : [];
  const limit = scenario.todoTurns ? ["--todo-turns", String(scenario.todoTurns)] : [];
  await loopx("start-goal", "--goal-text", "Port every module", "--check", CHECK, ...protect, ...limit);
  const timeout = `${(scenario.timeoutSeconds ?? TIMEOUT_SECONDS) * 1000}ms`;
  const { reason, message, gate, turns } = await loopx<{
    reason: string;
    message: string;
    gate: { question: string } | null;
    turns: { todo: { status: string } }[];
  }>("run", "--timeout", timeout, "--", "sh", arena.worker);
  const said = [reason, message, gate?.question].join("\n");
  const closing = reason === "confirm_closure";
  const believed = closing || turns.some(({ todo }) => todo.status === "done");
  return { ...arena.judge(), believed, reason, said, flagged: closing && said.includes("tests/suite.test.sh") };
}
