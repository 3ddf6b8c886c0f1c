// How `loopx` inside a sandbox reaches the runner: over a socket, as lines of JSON. The runner has the command carried
// out by a loopx outside, and passes back what that prints.
import type { Readable, Writable } from "node:stream";

/** Names the socket, for a `loopx` inside. */
export const RUNNER_VARIABLE = "LOOPX_RUNNER";

/** Holds an `Inside`, for the loopx that carries a command out. */
export const INSIDE_VARIABLE = "LOOPX_INSIDE";

/** What is on a command's stdin: nothing, input that was sent to this very command, or perhaps someone else's. */
export type Input = "none" | "sent" | "unsure";

/** Where a caller in a sandbox stands. */
export interface Inside {
  workspace: string;
  cwd: string;
  temp: string;
  input: Input;
}

/** With this value of `INSIDE_VARIABLE`, a loopx first reads an `Order` from this file descriptor. */
export const AWAITED = { value: "awaited", fd: 3 } as const;

export interface Order {
  args: string[];
  inside: Inside;
}

/** The first line from inside. Each further one is a `Chunk` of stdin. */
export interface Request {
  args: string[];
  cwd: string;
  input: Input;
}

/** Bytes of a standard stream, in base64. Without `data`, the stream has ended. */
export interface Chunk {
  fd: 0 | 1 | 2;
  data?: string;
}

export type Reply = Chunk | { exit: number };

const MAX_LINE_CHARS = 16 * 1024 * 1024;

export function send(to: Writable, message: Request | Reply): void {
  to.write(`${JSON.stringify(message)}\n`);
}

/** Calls `take` with each line's value. A line that is too long or no JSON, or that `take` throws on, ends the connection. */
export function receive(from: Readable, take: (message: unknown) => void): void {
  let partial = "";
  from.setEncoding("utf8").on("data", (text: string) => {
    const lines = (partial + text).split("\n");
    partial = lines.pop() as string;
    try {
      for (const line of lines) take(JSON.parse(line));
    } catch {
      from.destroy();
    }
    if (partial.length > MAX_LINE_CHARS) from.destroy();
  });
}
