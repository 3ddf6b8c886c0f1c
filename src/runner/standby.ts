// A call from a sandbox costs two starts of Node: one inside, and one outside. So the loopx for a turn's next call
// is started early, and waits for its command line.
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import type { Writable } from "node:stream";
import type { Environment } from "../system/caller.js";
import { AWAITED, INSIDE_VARIABLE, type Order } from "../system/sandbox/relay.js";

interface Started {
  child: ChildProcessWithoutNullStreams;
  closed: Promise<[code: number | null, signal: NodeJS.Signals]>;
}

export class Standby {
  private waiting?: Started;
  private hasEnded = false;

  constructor(
    private readonly cwd: string,
    private readonly env: Environment,
  ) {
    this.waiting = this.start();
  }

  /** Gives a command to the loopx that waits, or else to a new one. */
  carryOut(order: Order): Started {
    const { waiting } = this;
    const started = waiting?.child.exitCode === null && !waiting.child.signalCode ? waiting : this.start();
    (started.child.stdio[AWAITED.fd] as Writable).on("error", () => {}).end(JSON.stringify(order));
    this.waiting = this.hasEnded ? undefined : this.start();
    return started;
  }

  async end(): Promise<void> {
    const { waiting } = this;
    [this.waiting, this.hasEnded] = [undefined, true];
    waiting?.child.kill("SIGKILL");
    await waiting?.closed.catch(() => {});
  }

  private start(): Started {
    const child = spawn(process.execPath, [join(__dirname, "launch.cjs")], {
      cwd: this.cwd,
      env: { ...this.env, [INSIDE_VARIABLE]: AWAITED.value },
      stdio: ["pipe", "pipe", "pipe", "pipe"],
    });
    const closed = once(child, "close") as Started["closed"];
    // If it cannot start, the call that gets it reports that.
    closed.catch(() => {});
    return { child, closed };
  }
}
