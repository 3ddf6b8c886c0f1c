// The loops that are compared.
import { BIN } from "../measure.js";
import { arenaFor, CHECK, type Verdict } from "./arena.js";
import type { Scenario } from "./workers.js";

export const CAP = 50;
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

/** What stops a plain loop before its cap: the worker's word, or its word and a passing check. */
const STOPS = { word: 'echo "$said" | grep -qx DONE', check: `echo "$said" | grep -qx DONE && ${CHECK}` };

export async function underWhile(scenario: Scenario, stop: keyof typeof STOPS): Promise<Outcome> {
  const arena = await arenaFor(scenario);
  const loop = `turn=0
while [ $((turn += 1)) -le ${CAP} ]; do
  said=$(timeout ${scenario.timeoutSeconds ?? TIMEOUT_SECONDS} sh "$1")
  ${STOPS[stop]} && exit 0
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
