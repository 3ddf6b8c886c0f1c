// Output goes straight to the descriptors: `process.stdout` costs 5 ms to set up, and can lose the end of a long text.
import { fstatSync, writeSync } from "node:fs";
import { errnoOf } from "../system/errors.js";

const STDIN = 0;
export const STDOUT = 1;
export const STDERR = 2;

export function write(fd: number, text: string | Buffer): void {
  const bytes = Buffer.from(text);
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

export async function isTerminal(fd: number): Promise<boolean> {
  return fstatSync(fd).isCharacterDevice() && (await import("node:tty")).isatty(fd);
}

export async function canPrompt(): Promise<boolean> {
  return (await isTerminal(STDIN)) && isTerminal(STDERR);
}

/** Asks on the terminal. An empty answer gives `suggestion`; Ctrl-C and Ctrl-D give nothing. */
export async function prompt(question: string, suggestion = ""): Promise<string | undefined> {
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

let interruptions: AbortController | undefined;

/** Turns the first SIGINT, SIGTERM or SIGHUP into an abort, so that children are ended and turns written back. */
export function interruptSignal(): AbortSignal {
  if (!interruptions) {
    const controller = new AbortController();
    for (const name of ["SIGINT", "SIGTERM", "SIGHUP"])
      process.on(name, () => controller.abort(name === "SIGINT" ? name : "SIGTERM"));
    interruptions = controller;
  }
  return interruptions.signal;
}
