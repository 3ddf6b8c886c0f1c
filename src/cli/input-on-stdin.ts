// Whether input was sent to this very command. Nothing is read, so the input stays for whoever it is meant for.
import { constants, fstatSync, openSync, readFileSync, type Stats, statSync } from "node:fs";
import { errnoOf } from "../system/errors.js";
import type { Input } from "../system/sandbox/relay.js";
import { isInputFile } from "../system/spool.js";

/** How long a pipe's writer gets to begin. Some callers leave a pipe open and never write. */
const PIPE_WAIT_MS = 2000;

async function pipeHoldsInput(): Promise<boolean> {
  const { Socket } = await import("node:net");
  return new Promise<boolean>((resolve) => {
    // This process opens the pipe for writing too, so the pipe never reports its end and turns readable only when it
    // has data.
    const fd = openSync("/proc/self/fd/0", constants.O_RDWR | constants.O_NONBLOCK);
    // With no room in the buffer, a readable pipe gives ENOBUFS and keeps its bytes.
    const options = { fd, writable: false, onread: { buffer: Buffer.alloc(0), callback: () => false } };
    const pipe = new Socket(options);
    const timer = setTimeout(() => pipe.destroy(), PIPE_WAIT_MS);
    pipe.on("error", (error) => resolve(errnoOf(error) === "ENOBUFS"));
    pipe.on("close", () => {
      clearTimeout(timer);
      resolve(false);
    });
  });
}

/**
 * Whether stdin was sent to this very command, and is not a loop's list, a hook's input or the script itself. Throws if
 * the system cannot tell.
 */
async function isMeantForUs(stdin: Stats): Promise<boolean> {
  if (stdin.isFile()) return /^pos:\s*0$/m.test(readFileSync("/proc/self/fdinfo/0", "utf8"));
  const parents = statSync(`/proc/${process.ppid}/fd/0`);
  return stdin.isFIFO() && parents.ino !== stdin.ino && pipeHoldsInput();
}

export async function inputOnStdin(): Promise<Input> {
  const stdin = fstatSync(0);
  const mayHoldInput = stdin.isFile() ? stdin.size > 0 : stdin.isFIFO() || stdin.isSocket();
  // A worker's commands inherit its prompt.
  if (!mayHoldInput || isInputFile(stdin)) return "none";
  return (await isMeantForUs(stdin).catch(() => false)) ? "sent" : "unsure";
}
