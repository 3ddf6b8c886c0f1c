// Output goes straight to the descriptors: `process.stdout` costs 5 ms to set up, and can lose the end of a long text.
import { fstatSync, writeSync } from "node:fs";
import { errnoOf } from "../system/errors.js";
import { Backlog } from "./backlog.js";

const STDIN = 0;
export const STDOUT = 1;
export const STDERR = 2;

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];
/** How long an interrupted command waits for its reader. */
const LAST_WORDS_MS = 5000;

const backlog = new Backlog();
let interruptions: AbortController | undefined;

/**
 * A command that listens for interruptions has processes and leases to look after, so its stderr never makes it wait.
 * Any other text waits for its reader, unless it has to keep its place behind the backlog.
 */
export function write(fd: number, text: string | Buffer): void {
  const bytes = Buffer.from(text);
  if (backlog.busy || (interruptions && fd === STDERR)) {
    backlog.add(fd, bytes, fd === STDERR);
    return;
  }
  for (let offset = 0; offset < bytes.length; ) {
    try {
      offset += writeSync(fd, bytes, offset);
    } catch (error) {
      // A reader that has gone, such as `head`, wants no more. One that is slow gets time.
      if (errnoOf(error) !== "EAGAIN") {
        if (fd === STDERR || errnoOf(error) === "EPIPE") return;
        throw error;
      }
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
    }
  }
}

/** Waits until all has been written. If nobody reads it, an interruption still ends the process. */
export async function flush(): Promise<void> {
  if (!backlog.busy) return;
  const signal = interruptSignal();
  let timer: NodeJS.Timeout | undefined;
  const giveUp = (): void => {
    timer = setTimeout(() => {
      // `process.exit` would wait for the thread that is stuck in the write.
      for (const name of SIGNALS) process.removeAllListeners(name);
      process.kill(process.pid, signal.reason);
    }, LAST_WORDS_MS);
  };
  if (signal.aborted) giveUp();
  else signal.addEventListener("abort", giveUp);
  while (backlog.busy) await backlog.busy;
  signal.removeEventListener("abort", giveUp);
  clearTimeout(timer);
}

export async function isTerminal(fd: number): Promise<boolean> {
  return fstatSync(fd).isCharacterDevice() && (await import("node:tty")).isatty(fd);
}

export async function canPrompt(): Promise<boolean> {
  return (await isTerminal(STDIN)) && isTerminal(STDERR);
}

/** Asks on the terminal. An empty answer gives `suggestion`; Ctrl-C and Ctrl-D give nothing. */
export async function prompt(question: string, suggestion = ""): Promise<string | undefined> {
  await flush();
  const { createInterface } = await import("node:readline");
  const lines = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await new Promise<string | undefined>((resolve) => {
    lines.once("close", () => resolve(undefined));
    lines.question(`${question}${suggestion && ` [${suggestion}]`} `, resolve);
  });
  lines.close();
  // Without an Enter the cursor is still on the line of the question.
  if (answer === undefined) write(STDERR, "\n");
  return answer === undefined ? undefined : answer.trim() || suggestion;
}

/** Turns the first SIGINT, SIGTERM or SIGHUP into an abort, so that children are ended and turns written back. */
export function interruptSignal(): AbortSignal {
  if (!interruptions) {
    const controller = new AbortController();
    for (const name of SIGNALS) process.on(name, () => controller.abort(name === "SIGINT" ? name : "SIGTERM"));
    interruptions = controller;
  }
  return interruptions.signal;
}
