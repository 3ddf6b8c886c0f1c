// An agent host as a worker: started with the least permission that lets it work, and read as it goes.

import { sortAllowances } from "../hosts/allowances.js";
import { type Launch, type Reading, type Verdict, verdictOfMessage } from "../hosts/client.js";
import type { Host } from "../hosts/host.js";
import { HOSTS, type HostName } from "../hosts/hosts.js";
import { acceptedCheck } from "../kernel/gate/allowance.js";
import type { Goal } from "../kernel/model.js";
import type { Board } from "../kernel/todo/board.js";
import { brief } from "../kernel/words.js";
import type { Session } from "../operations/core/session.js";
import { lookAt } from "../operations/core/transact.js";
import { goalOf } from "../operations/views/goal.js";
import { MAX_TIMER_MS, type ProcessResult } from "../system/process.js";
import { mask, maskingWriter } from "../system/secrets.js";
import { plain, tail } from "../system/text.js";
import { projectCommands } from "../system/toolchain.js";
import { remainingUsd } from "./budget.js";
import { findProgram } from "./shell-worker.js";
import type { Job, Worker, WorkerResult } from "./worker.js";

const HARMLESS = ["test *", "grep *"];
/** How many checks the host is allowed to run, and how long each may be. They have to fit on its command line. */
const CHECKS = { count: 50, chars: 1000 };
const MESSAGE_CHARS = 400;

export interface HostOptions {
  model?: string;
  allow?: string[];
  args?: string[];
}

export interface HostWorker {
  worker: Worker;
  /** What a check, probe or effect that the agent writes may run. */
  allowed: string[];
  heldToList?: boolean;
  reportsCost: boolean;
}

function checksOf(board: Board, goal: Goal, todoId: string): string[] {
  const todos = board.unfinished.filter((todo) => todo.goal === goal.id);
  const own = todos.filter((todo) => todo.id === todoId);
  const checks = [goal.check, ...[...own, ...todos].map(acceptedCheck)].flatMap((check) => check?.command ?? []);
  // A host would read the star in a whole command as a wildcard.
  const whole = [...new Set(checks)].filter((command) => !command.includes("*") && command.length <= CHECKS.chars);
  return whole.slice(0, CHECKS.count);
}

/** The verdict on a host that exited without printing a final result. */
function verdictOfExit({ exitCode, ending, output }: ProcessResult): Verdict {
  const said = tail(plain(output).trim(), MESSAGE_CHARS);
  const how = exitCode === undefined ? ending.replace("_", " ") : `exit ${exitCode}`;
  return verdictOfMessage(`${how} with no result${said && `: ${said}`}`);
}

async function converse(host: Host, path: string, launch: Launch, job: Job): Promise<WorkerResult> {
  const reading: Reading = { denials: [] };
  const client = await host.loadClient();
  const read = client.reader(launch);
  const shown = maskingWriter(job.env, (text) => job.log(plain(text)));
  const complaints = maskingWriter(job.env, (text) => job.log(plain(text)));
  const stop = new AbortController();
  const abort = (): void => stop.abort();
  const take = (line: string): void => {
    try {
      for (const said of read(JSON.parse(line) as never, reading)) shown.write(`${said}\n`);
    } catch {
      // Hosts change often. A line that is no event of a known shape is only output.
      if (line.trim()) shown.write(`${line}\n`);
    }
    job.spent?.(reading);
    // The client would retry for minutes, and only a person can help.
    if (reading.verdict?.outcome === "unavailable") abort();
  };
  let partial = "";
  const onStdout = (text: string): void => {
    const lines = text.split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop() as string;
    for (const line of lines) take(line);
  };
  const { args, input } = client.start(launch);
  if (job.signal.aborted) abort();
  job.signal.addEventListener("abort", abort);
  const options = {
    root: job.cwd,
    input,
    signal: stop.signal,
    timeoutMs: MAX_TIMER_MS,
    onStart: job.started,
    onStdout,
    onOutput: complaints.write,
  };
  const ran = await job.launch([path, ...args], { ...options, env: job.env }, host);
  take(partial);
  await complaints.end();
  for (const denial of reading.denials) job.denied?.(denial);
  for (const path of reading.refusedWrites ?? []) job.refusedWrite?.(path);

  const { outcome, message: reason } = reading.verdict ?? verdictOfExit(ran);
  const said = reason && brief(await mask(reason, job.env), MESSAGE_CHARS);
  const message =
    outcome === "unavailable" ? `${host.title} cannot work: ${said?.replace(/\.$/, "")}. ${host.signIn}.` : said;
  if (outcome === "failed" && !job.signal.aborted) shown.write(`${host.title} failed: ${message}\n`);
  await shown.end();
  return { outcome, message, resetAt: reading.resetAt, tokens: reading.tokens, costUsd: reading.costUsd };
}

/** Throws if the host is not installed. */
export function hostWorker(
  session: Session,
  name: HostName,
  { model, allow = [], args = [] }: HostOptions,
): HostWorker {
  const host = HOSTS[name];
  const path = findProgram(session, host.program);
  const { commands, tools } = sortAllowances(host, allow);
  const allowed = [...new Set([...projectCommands(session.project.workspace), ...HARMLESS, ...commands])];
  const worker: Worker = async (job) => {
    const board = await lookAt(session);
    const goal = goalOf(board, job.goalId);
    const granted = sortAllowances(host, goal.granted?.allow ?? []);
    const launch: Launch = {
      prompt: job.prompt,
      model,
      // The agent may run loopx, but may not name it in a check, where it would run without the limits of the turn.
      commands: [...new Set(["loopx *", ...allowed, ...granted.commands, ...checksOf(board, goal, job.todoId)])],
      tools: [...new Set([...tools, ...granted.tools])],
      workspace: job.cwd,
      stateDir: session.project.stateDir,
      budgetUsd: job.budgetUsd ?? remainingUsd(board, goal),
      args,
      sandboxed: job.sandboxed,
    };
    return converse(host, path, launch, job);
  };
  return { worker, allowed, heldToList: host.heldToList, reportsCost: host.reportsCost };
}
