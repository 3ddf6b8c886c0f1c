// Keeps the clients running while it kills them, pauses them and restarts their server.
import { type ChildProcess, spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import type { Environment } from "../../../src/system/caller.js";
import type { PostgresServer, Shutdown } from "../../postgres-server.js";
import { linesOf } from "../storm.js";
import type { Entry, Size } from "./plan.js";

const TODOS_PER_KILL = 10;
const GIVE_UP_AFTER_MS = 90_000;

export interface Scene extends Size {
  scratch: string;
  server: PostgresServer;
  checkouts: string[];
  env: Environment;
  isFinished(): Promise<boolean>;
}

export interface Storm {
  entries: Entry[];
  kills: number;
  pauses: number;
  restarts: Record<Shutdown, number>;
  /** What clients said that ended by themselves. */
  crashes: string[];
}

export async function storm({ scratch, server, checkouts, env, todos, restarts, isFinished }: Scene): Promise<Storm> {
  const script = join(scratch, "client.cjs");
  const entry = fileURLToPath(new URL("client.ts", import.meta.url));
  buildSync({ entryPoints: [entry], outfile: script, bundle: true, platform: "node", mainFields: ["module", "main"] });
  const logs = checkouts.map((cwd) => `${cwd}.log`);
  const tally = { kills: 0, pauses: 0, restarts: { fast: 0, immediate: 0 }, crashes: [] as string[] };
  const seated: ChildProcess[] = [];
  const anyone = (): ChildProcess => seated[randomInt(seated.length)] as ChildProcess;
  let running = true;

  const seats = checkouts.map(async (cwd, seat) => {
    for (let life = 0; running && tally.crashes.length === 0; life++) {
      const child = spawn(process.execPath, [script, logs[seat] as string, `${seat}.${life}`, String(todos)], {
        cwd,
        env: { ...env, LOOPX_AGENT: `client-${seat}` },
        stdio: ["ignore", "ignore", "pipe"],
      });
      seated[seat] = child;
      const [said] = await Promise.all([text(child.stderr), once(child, "close")]);
      if (child.signalCode !== "SIGKILL") tally.crashes.push(said);
    }
  });

  try {
    let progress = { done: 0, atMs: performance.now() };
    let [faults, restarted] = [0, 0];
    while (tally.crashes.length === 0 && !(restarted === restarts && (await isFinished()))) {
      await sleep(restarted < restarts ? 50 : 250);
      const done = logs.flatMap(linesOf).filter((line) => line.startsWith('{"done"')).length;
      if (done > progress.done) progress = { done, atMs: performance.now() };
      if (performance.now() - progress.atMs > GIVE_UP_AFTER_MS) throw new Error(`Clients are stuck at ${done} todos.`);
      // Faults follow progress, not time, so a slow machine meets as many as a fast one.
      for (; faults < done / TODOS_PER_KILL; faults++) {
        if (anyone().kill("SIGKILL")) tally.kills++;
        const paused = anyone();
        if (paused.kill("SIGSTOP")) tally.pauses++;
        setTimeout(() => paused.kill("SIGCONT"), randomInt(50, 900));
      }
      if (restarted < restarts && done >= (todos * (restarted + 1)) / (restarts + 1)) {
        const mode = restarted++ % 2 === 0 ? "immediate" : "fast";
        await server.restart(mode);
        tally.restarts[mode]++;
      }
    }
  } finally {
    running = false;
    for (const child of seated) child.kill("SIGKILL");
    await Promise.all(seats);
  }
  return { ...tally, entries: logs.flatMap(linesOf).map((line) => JSON.parse(line)) };
}
