// What a project under stress runs on: a clock that can jump, and a disk that can be filled.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, renameSync, statfsSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

const ROOMY = "4g";
const MOUNT = `mount -t tmpfs -o size=${ROOMY} stress "$1" && echo && read _`;

interface Disk {
  /** The words that start a program where the disk is mounted. */
  enter: string[];
  /** The disk's folder for every other process. */
  path: string;
  unmount(): Promise<unknown>;
}

/**
 * Mounts a tmpfs in a user namespace of its own, or says why it cannot. The mount needs no root, and ends with this
 * process at the latest.
 */
async function mountDisk(folder: string): Promise<Disk | string> {
  if (spawnSync("nsenter", ["--version"]).status !== 0) return "it needs Linux's unshare and nsenter";
  const holder = spawn("unshare", ["--map-root-user", "--mount", "sh", "-c", MOUNT, "sh", folder]);
  const refusal = await Promise.race([once(holder.stdout, "data").then(() => undefined), text(holder.stderr)]);
  if (refusal !== undefined) return refusal.trim();
  return {
    enter: ["nsenter", `--target=${holder.pid}`, "--user", "--mount", "--preserve-credentials"],
    path: `/proc/${holder.pid}/root${folder}`,
    unmount: () => Promise.all([once(holder, "close"), holder.stdin.end()]),
  };
}

export class Machine {
  readonly tally = { jumpsForward: 0, jumpsBack: 0, fills: 0 };
  readonly env: Record<string, string>;
  isFull = false;
  private shiftMs = 0;

  private constructor(
    /** Holds HOME and the logs, which are never on the disk that fills. */
    readonly scratch: string,
    private readonly disk: Disk | string,
  ) {
    this.env = {
      PATH: `${dirname(process.execPath)}:/usr/local/bin:/usr/bin:/bin`,
      HOME: join(scratch, "home"),
      NODE_OPTIONS: `--require "${fileURLToPath(new URL("clock.cjs", import.meta.url))}"`,
      STRESS_CLOCK: join(scratch, "clock"),
    };
    this.setClock(0);
  }

  static async start(scratch: string): Promise<Machine> {
    for (const folder of ["home", "project"]) mkdirSync(join(scratch, folder), { recursive: true });
    return new Machine(scratch, await mountDisk(join(scratch, "project")));
  }

  /** Why the disk cannot be filled on this system. */
  get noFullDisk(): string | undefined {
    return typeof this.disk === "string" ? this.disk : undefined;
  }

  /** The project's folder for the machine's own processes, and for everyone once it has stopped. */
  get project(): string {
    return join(this.scratch, "project");
  }

  /** The project's folder from outside, while the machine runs. */
  get reached(): string {
    return typeof this.disk === "string" ? this.project : this.disk.path;
  }

  /** What `spawn` needs to run a program in the project's folder. The process that it starts is that program itself. */
  command(...argv: string[]): [string, string[]] {
    const enter = typeof this.disk === "string" ? [] : this.disk.enter;
    const [program = "", ...words] = [...enter, "sh", "-c", 'cd "$0" && exec "$@"', this.project, ...argv];
    return [program, words];
  }

  /** Sets the clock this far from the true time. */
  setClock(shiftMs: number): void {
    if (shiftMs !== this.shiftMs) this.tally[shiftMs > this.shiftMs ? "jumpsForward" : "jumpsBack"]++;
    this.shiftMs = shiftMs;
    const file = join(this.scratch, "clock");
    writeFileSync(`${file}.next`, String(shiftMs));
    renameSync(`${file}.next`, file);
  }

  /** Shrinks the disk to what it holds and this many blocks more. */
  fill(spareBlocks: number): void {
    if (this.noFullDisk !== undefined) return;
    // It is refused if more has been written meanwhile.
    for (let tries = 0; tries < 20 && !this.isFull; tries++) {
      const { blocks, bfree, bsize } = statfsSync(this.reached);
      this.isFull = this.resize(String((blocks - bfree + spareBlocks + tries) * bsize));
      if (this.isFull) this.tally.fills++;
    }
  }

  makeRoom(): void {
    if (this.isFull && !this.resize(ROOMY)) throw new Error("The disk could not be made larger again.");
    this.isFull = false;
  }

  /** Takes the disk down, and leaves a copy of its files in its place. */
  async stop(): Promise<void> {
    if (typeof this.disk === "string") return;
    try {
      execFileSync("cp", ["-a", `${this.reached}/.`, this.project]);
    } finally {
      await this.disk.unmount();
    }
  }

  private resize(size: string): boolean {
    const remount = ["mount", "--options-mode", "ignore", "-o", `remount,size=${size}`, this.project];
    return spawnSync(...this.command(...remount)).status === 0;
  }
}
