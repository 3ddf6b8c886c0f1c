// Keeps sixteen writers running while it kills them, pauses them and tears lines into their journal.
import { type ChildProcess, spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { appendFileSync, closeSync, fstatSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import { JOURNAL } from "../../src/store/file/journal.js";
import { linesBackward } from "../../src/store/file/lines.js";
import { unlessMissing } from "../../src/system/errors.js";
import type { Acknowledgement } from "./plan.js";

export const WRITERS = 16;
const WRITES_PER_FAULT = 25;
const GIVE_UP_AFTER_MS = 60_000;

export interface Storm {
  acknowledgements: Acknowledgement[];
  kills: number;
  pauses: number;
  tears: number;
  /** What writers said that ended by themselves. */
  crashes: string[];
}

/** Appends the start of the latest line, which is what a write cut short leaves. */
function tear(journal: string): void {
  const fd = openSync(journal, "a+");
  for (const { bytes } of linesBackward(fd, fstatSync(fd).size)) {
    appendFileSync(fd, Buffer.concat([Buffer.from("\n"), bytes.subarray(0, randomInt(bytes.length))]));
    break;
  }
  closeSync(fd);
}

/** The whole lines of a log. A kill may have cut the last one. */
export function linesOf(log: string): string[] {
  return (unlessMissing(() => readFileSync(log, "utf8")) ?? "").split("\n").filter((line) => line.endsWith("}"));
}

export async function storm(scratch: string, dir: string, writes: number): Promise<Storm> {
  const script = join(scratch, "writer.cjs");
  const entry = fileURLToPath(new URL("writer.ts", import.meta.url));
  buildSync({ entryPoints: [entry], outfile: script, bundle: true, platform: "node" });
  const logs = Array.from({ length: WRITERS }, (_, seat) => join(scratch, `acknowledged-${seat}.log`));
  const tally = { kills: 0, pauses: 0, tears: 0, crashes: [] as string[] };
  const seated: ChildProcess[] = [];
  let running = true;

  const seats = logs.map(async (log, seat) => {
    for (let life = 0; running; life++) {
      const args = [script, dir, log, `writer-${seat}`, `${seat}.${life}`];
      const child = spawn(process.execPath, args, { env: { HOME: scratch }, stdio: ["ignore", "ignore", "pipe"] });
      seated[seat] = child;
      let said = "";
      child.stderr.on("data", (data) => {
        said += data;
      });
      await new Promise((resolve) => child.on("close", resolve));
      if (child.signalCode !== "SIGKILL") tally.crashes.push(said);
    }
  });

  try {
    let progress = { count: 0, atMs: performance.now() };
    while (progress.count < writes && tally.crashes.length === 0) {
      await sleep(50);
      const count = logs.flatMap(linesOf).length;
      if (count > progress.count) progress = { count, atMs: performance.now() };
      if (performance.now() - progress.atMs > GIVE_UP_AFTER_MS)
        throw new Error(`Writers are stuck after ${count} writes.`);
      // Faults follow progress, not time, so a slow machine meets as many as a fast one.
      while (tally.tears < count / WRITES_PER_FAULT) {
        tear(join(dir, JOURNAL));
        tally.tears++;
        const paused = seated[randomInt(WRITERS)] as ChildProcess;
        if (paused.kill("SIGSTOP")) tally.pauses++;
        // Often longer than a lock or a short lease stands.
        setTimeout(() => paused.kill("SIGCONT"), randomInt(50, 900));
        if (tally.tears % 2 === 0 && seated[randomInt(WRITERS)]?.kill("SIGKILL")) tally.kills++;
      }
    }
  } finally {
    running = false;
    for (const child of seated) child.kill("SIGKILL");
    await Promise.all(seats);
  }
  return { ...tally, acknowledgements: logs.flatMap(linesOf).map((line) => JSON.parse(line)) };
}
