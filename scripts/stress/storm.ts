// Keeps sixteen writers running while it kills and pauses them, tears lines into their journal, moves their clock and
// fills their disk.
import { type ChildProcess, spawn } from "node:child_process";
import { appendFileSync, closeSync, fstatSync, openSync, readFileSync, readSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import { JOURNAL } from "../../src/store/file/journal.js";
import { linesBackward } from "../../src/store/file/lines.js";
import { unlessMissing } from "../../src/system/errors.js";
import { Dice } from "./dice.js";
import type { Machine } from "./machine.js";
import { type Acknowledgement, LONGEST_REST_MS, type Size } from "./plan.js";

export const WRITERS = 16;
/** A writer is killed before optimised code would pay for itself. */
const NODE = [process.execPath, "--no-opt", "--single-threaded"];
/** Well within the window and the leases of the goals with a quota, so that the judge can count their turns. */
const JUMP_MS = 2 * 3_600_000;
const GIVE_UP_AFTER_MS = 60_000;

export interface Storm {
  acknowledgements: Acknowledgement[];
  kills: number;
  pauses: number;
  tears: number;
  /** Writes that a full disk refused. */
  refused: number;
  /** What writers said that ended by themselves. */
  crashes: string[];
}

/** Appends the start of the latest line, which is what a write cut short leaves. */
function tear(journal: string, dice: Dice): void {
  const fd = openSync(journal, "a+");
  for (const { bytes } of linesBackward(fd, fstatSync(fd).size)) {
    appendFileSync(fd, Buffer.concat([Buffer.from("\n"), bytes.subarray(0, dice.between(0, bytes.length))]));
    break;
  }
  closeSync(fd);
}

/** The whole lines of a log. A kill may have cut the last one. */
export function linesOf(log: string): string[] {
  return (unlessMissing(() => readFileSync(log, "utf8")) ?? "").split("\n").filter((line) => line.endsWith("}"));
}

/** Counts the lines of logs that grow, reading each byte once. It tells `onGrowth` which ones grew. */
function counter(logs: string[], onGrowth = (_seat: number): void => {}): () => number {
  const ends = logs.map(() => 0);
  let count = 0;
  return () => {
    for (const [seat, log] of logs.entries()) {
      const from = ends[seat] as number;
      const added = Buffer.alloc((statSync(log, { throwIfNoEntry: false })?.size ?? 0) - from);
      if (added.length === 0) continue;
      const fd = openSync(log, "r");
      ends[seat] = from + readSync(fd, added, 0, added.length, from);
      closeSync(fd);
      onGrowth(seat);
      count += added.toString().split("}").length - 1;
    }
    return count;
  };
}

export async function storm(
  machine: Machine,
  { writes, faultEvery, seed }: Size,
  onProgress: (writes: number) => void,
): Promise<Storm> {
  const { scratch, env } = machine;
  const dice = new Dice(`${seed}/storm`);
  const script = join(scratch, "writer.cjs");
  const entry = fileURLToPath(new URL("writer.ts", import.meta.url));
  buildSync({ entryPoints: [entry], outfile: script, bundle: true, platform: "node" });
  const logs = Array.from({ length: WRITERS }, (_, seat) => join(scratch, `acknowledged-${seat}.log`));
  const tally = { kills: 0, pauses: 0, tears: 0, crashes: [] as string[] };
  const seated: ChildProcess[] = [];
  let running = true;

  const seats = logs.map(async (log, seat) => {
    for (let life = 0; running; life++) {
      const args = [script, join(machine.project, ".loopx"), log, `writer-${seat}`, `${seat}.${life}`, seed];
      const child = spawn(...machine.command(...NODE, ...args), { env, stdio: ["ignore", "ignore", "pipe"] });
      seated[seat] = child;
      let said = "";
      child.stderr.on("data", (data) => {
        said += data;
      });
      await new Promise((resolve) => child.on("close", resolve));
      if (child.signalCode !== "SIGKILL") tally.crashes.push(said);
    }
  });

  // Faults go to those who wrote last, since one that rests has nothing to lose.
  let busy: number[] = [];
  const countWrites = counter(logs, (seat) => {
    busy = [...busy.filter((other) => other !== seat), seat].slice(-3);
  });
  const victim = (): ChildProcess => seated[dice.pick(busy)] as ChildProcess;
  const refusals = counter(logs.map((log) => `${log}.full`));
  const shift = dice.deck([-1, 0, 1]);
  try {
    let progress = { count: 0, atMs: performance.now() };
    while (progress.count < writes && tally.crashes.length === 0) {
      await sleep(50);
      const count = countWrites();
      onProgress(count);
      if (count > progress.count) progress = { count, atMs: performance.now() };
      if (performance.now() - progress.atMs > GIVE_UP_AFTER_MS)
        throw new Error(`Writers are stuck after ${count} writes.`);
      // Faults follow progress, not time, so a slow machine meets as many as a fast one.
      while (tally.tears < Math.min(count, writes) / faultEvery) {
        tear(join(machine.reached, ".loopx", JOURNAL), dice);
        tally.tears++;
        const paused = victim();
        if (paused.kill("SIGSTOP")) tally.pauses++;
        // Often longer than a lock or a short lease stands.
        setTimeout(() => paused.kill("SIGCONT"), dice.between(50, 900));
        if (tally.tears % 2 === 0 && victim().kill("SIGKILL")) tally.kills++;
        if (tally.tears % 4 === 1) machine.setClock(shift() * dice.between(1000, JUMP_MS));
        if (tally.tears % 8 === 3) {
          const before = refusals();
          machine.fill(dice.between(0, 8));
          const untilMs = performance.now() + 2 * LONGEST_REST_MS;
          while (machine.isFull && refusals() < before + 3 && performance.now() < untilMs) await sleep(25);
          machine.makeRoom();
        }
      }
    }
  } finally {
    running = false;
    for (const child of seated) child.kill("SIGKILL");
    await Promise.all(seats);
  }
  return { ...tally, refused: refusals(), acknowledgements: logs.flatMap(linesOf).map((line) => JSON.parse(line)) };
}
