// A scratch project with its own clock, its owner, and a log of what its callers were told.
import { type ChildProcess, spawn } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { LoopxError, openProject, type Project } from "../../src/index.js";
import { BIN, ENV, SCRATCH } from "../bench/measure.js";

export const GOAL = "work";
/** Fewer than the agents ask for, so that the quota binds. */
export const DAILY_SLOTS = 390;
/** In the past, so that no file looks older to loopx than it is. */
const START = Date.now() - 365 * 86_400_000;
const PROBE = fileURLToPath(new URL("probe.cjs", import.meta.url));

/** What a turn left in the one file that it changed. */
export interface Edit {
  turn: string;
  todo: string;
  file: string;
  text: string;
}

export class World {
  readonly root: string;
  readonly owner: Project;
  readonly told = {
    claimed: [] as string[],
    writtenBack: [] as string[],
    applied: [] as string[],
    edits: [] as Edit[],
  };
  /** Calls that had to be refused, and were not. */
  readonly allowed = { claim: [] as string[], done: [] as string[], approval: [] as string[] };
  readonly counts: Record<string, number> = {};
  now = START;

  constructor(readonly name: string) {
    this.root = this.path("project");
    mkdirSync(this.root, { recursive: true });
    writeFileSync(join(this.root, "work.txt"), "");
    this.advance(0);
    this.owner = this.open();
  }

  /** A file beside the workspace, so that writing it is nobody's work. */
  path(file: string): string {
    return join(SCRATCH, this.name, file);
  }

  lines(file: string): string[] {
    return existsSync(this.path(file)) ? readFileSync(this.path(file), "utf8").split("\n").filter(Boolean) : [];
  }

  open(agentId?: string): Project {
    return openProject({ project: this.root, cwd: this.root, env: ENV, agentId, goalId: GOAL });
  }

  /** Also makes this world's clock the process's own. */
  advance(ms: number): void {
    this.now += ms;
    Date.now = () => this.now;
    writeFileSync(this.path("clock.tmp"), String(this.now));
    renameSync(this.path("clock.tmp"), this.path("clock"));
  }

  count(what: string): void {
    this.counts[what] = (this.counts[what] ?? 0) + 1;
  }

  /** The built binary, on this world's clock. */
  start(args: string[]): ChildProcess {
    // V8 grows and shrinks its young generation by tens of megabytes with the load, which would drown a leak.
    const child = spawn(
      process.execPath,
      ["--expose-gc", "--max-semi-space-size=2", "--require", PROBE, BIN, ...args],
      {
        cwd: this.root,
        env: { ...ENV, SOAK_CLOCK: this.path("clock") },
        stdio: ["ignore", "pipe", "pipe", "ipc"],
      },
    );
    let tail = "";
    child.stderr?.on("data", (data) => {
      tail = `${tail}${data}`.slice(-2000);
    });
    child.on("exit", (code) => {
      if (!child.killed) throw new Error(`loopx ${args[0]} ended early, with ${code}:\n${tail}`);
    });
    return child;
  }
}

/** Whether the kernel refused the call. Any other error ends the run. */
export async function isRefused(call: Promise<unknown>): Promise<boolean> {
  try {
    await call;
    return false;
  } catch (error) {
    if (error instanceof LoopxError && error.exitCode === 3) return true;
    throw error;
  }
}

export async function until(what: string, holds: () => boolean | Promise<boolean>): Promise<void> {
  const deadline = performance.now() + 60_000;
  while (!(await holds())) {
    if (performance.now() > deadline) throw new Error(`A minute passed before ${what}.`);
    await sleep(25);
  }
}
