import type { ChildProcess } from "node:child_process";
import { closeSync } from "node:fs";
import type { Readable } from "node:stream";
import type { Place } from "./git.js";
import { exitCodeOf, start } from "./platform/start.js";
import { endProcessTree } from "./process-tree.js";
import { inputFile, Spool } from "./spool.js";
import { watchOver } from "./watchdog.js";

const TAIL_CHARS = 1024 * 1024;
const DRAIN_EVERY_MS = 50;
/** The longest delay that a Node timer takes. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

export interface ProcessOptions extends Place {
  timeoutMs: number;
  signal?: AbortSignal;
  /** If loopx is killed, the child runs on until its timeout instead of being ended at once. */
  outlivesUs?: boolean;
  /** The program only wraps another, and would kill it at once if it were asked to end. So only the others are asked. */
  isWrapped?: boolean;
  /** What asks it to end, in place of SIGTERM. */
  stopSignal?: NodeJS.Signals;
  /** A stream reaches the program through a pipe, for as long as both last. */
  input?: string | Readable;
  /** Gets the id of the process, which leads its own group, and its environment. */
  onStart?: (pid: number, env: Place["env"]) => void;
  onOutput?: (text: string) => void;
  /** Takes stdout apart from stderr. It then reaches neither `onOutput` nor `output`. */
  onStdout?: (text: string) => void;
}

export interface ProcessResult {
  ending: "exited" | "killed" | "timed_out" | "aborted" | "cannot_start";
  /** Set only when it exited. */
  exitCode?: number;
  /** The end of what it printed, not masked. */
  output: string;
  durationMs: number;
}

/** Runs a program, or a line in the platform's shell. A timeout or an abort ends its whole tree. */
export async function runProcess(command: string | readonly string[], options: ProcessOptions): Promise<ProcessResult> {
  if (options.signal?.aborted) return { ending: "aborted", output: "", durationMs: 0 };
  const startedAt = process.hrtime.bigint();
  let output = "";
  const stderr = new Spool((text) => {
    output = output.length > 2 * TAIL_CHARS ? output.slice(-TAIL_CHARS) + text : output + text;
    options.onOutput?.(text);
  });
  const stdout = options.onStdout ? new Spool(options.onStdout) : stderr;
  const spools = [...new Set([stdout, stderr])];
  const { input } = options;
  const stdin = typeof input === "string" ? inputFile(input) : input ? "pipe" : "ignore";
  const closeFiles = (): void => {
    for (const spool of spools) spool.close();
    if (typeof stdin === "number") closeSync(stdin);
  };
  let child: ChildProcess;
  try {
    child = start(command, options, [stdin, stdout.fd, stderr.fd]);
  } catch (error) {
    // Node throws some failures to start, such as ENOTDIR and E2BIG, and emits the others.
    closeFiles();
    return { ending: "cannot_start", output: (error as Error).message, durationMs: 0 };
  }

  // A program that closes its input shows by its own end what that meant.
  if (typeof input === "object" && child.stdin) input.pipe(child.stdin.on("error", () => undefined));
  const callOffWatchdog = watchOver(child.pid, options.outlivesUs ? Date.now() + options.timeoutMs : 0);
  if (child.pid !== undefined) options.onStart?.(child.pid, options.env);
  let stopping: Promise<"timed_out" | "aborted"> | undefined;
  const stop = (why: "timed_out" | "aborted"): void => {
    if (child.pid !== undefined)
      stopping ??= endProcessTree(child.pid, [], options.isWrapped, options.stopSignal).then(() => why);
  };
  const abort = (): void => stop("aborted");
  const timeout = setTimeout(stop, Math.min(options.timeoutMs, MAX_TIMER_MS), "timed_out");
  const drain = setInterval(() => {
    for (const spool of spools) spool.drain();
  }, DRAIN_EVERY_MS);
  options.signal?.addEventListener("abort", abort);
  const ended = await new Promise<number | null | Error>((resolve) =>
    child.once("exit", resolve).once("error", resolve),
  );
  clearTimeout(timeout);
  options.signal?.removeEventListener("abort", abort);
  const stopped = await stopping;
  callOffWatchdog();
  clearInterval(drain);
  closeFiles();

  const durationMs = Math.round(Number(process.hrtime.bigint() - startedAt) / 1e6);
  if (ended instanceof Error) return { ending: "cannot_start", output: ended.message, durationMs };
  const result = { output: output.slice(-TAIL_CHARS), durationMs };
  if (stopped || ended === null) return { ending: stopped ?? "killed", ...result };
  return { ending: "exited", exitCode: exitCodeOf(command, options, ended, result.output), ...result };
}

/** Shells answer 126 and 127 for a command that is not there or may not be run. */
export function couldNotStart({ ending, exitCode }: ProcessResult): boolean {
  return ending === "cannot_start" || exitCode === 126 || exitCode === 127;
}
