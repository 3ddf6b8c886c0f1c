// Whole processes, timed in turn with a baseline so that both meet the same load.
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { cpus, tmpdir, totalmem } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const BIN = fileURLToPath(new URL("../../bin/loopx.cjs", import.meta.url));
export const SCRATCH = realpathSync(mkdtempSync(join(tmpdir(), "loopx-bench-")));
process.on("exit", () => rmSync(SCRATCH, { recursive: true, force: true }));

/** Nothing is inherited but PATH: NODE_EXTRA_CA_CERTS alone adds 90 ms to a Node start. */
export const ENV = { PATH: `${dirname(process.execPath)}:${process.env.PATH}`, HOME: join(SCRATCH, "home") };
mkdirSync(ENV.HOME);

export const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 21);

/** BENCH_CLOCK=cpu counts the time on a processor, children included, which a busy machine disturbs less. Linux only. */
export const CLOCK = process.env.BENCH_CLOCK === "cpu" ? "CPU time" : "wall time";

export interface Program {
  argv: string[];
  cwd?: string;
  env?: Record<string, string>;
}

export const NODE: Program = { argv: [process.execPath, "-e", "0"] };

export function loopx(cwd: string, args: string[], env?: Record<string, string>): Program {
  return { argv: [process.execPath, BIN, ...args], cwd, env };
}

/** The time of one run, which has to succeed. */
export function timeMs({ argv, cwd, env }: Program): number {
  const timer = ["bash", "-c", 'TIMEFORMAT="\n%3U %3S"; time "$@"', "bash"];
  const [file = "", ...args] = CLOCK === "CPU time" ? [...timer, ...argv] : argv;
  const start = performance.now();
  const { status, stderr, error } = spawnSync(file, args, {
    cwd,
    env: { ...ENV, ...env },
    encoding: "utf8",
    maxBuffer: 1 << 28,
  });
  const elapsed = performance.now() - start;
  if (status !== 0) throw new Error(`${args.join(" ")} ended with ${status}: ${error?.message ?? stderr}`);
  if (CLOCK === "wall time") return elapsed;
  const [, user, system] = /(\S+) (\S+)\n$/.exec(stderr) ?? [];
  return (Number(user) + Number(system)) * 1000;
}

function clockMs(): number {
  if (CLOCK === "wall time") return performance.now();
  // After the name come the other fields. The 12th to the 15th are this process's times and its children's, in ticks of 10 ms.
  const fields = readFileSync("/proc/self/stat", "utf8").split(") ").at(-1)?.split(" ") ?? [];
  return fields.slice(11, 15).reduce((sum, ticks) => sum + Number(ticks) * 10, 0);
}

/** The time of some work in this process. */
export async function elapsedMs(work: () => unknown): Promise<number> {
  const start = clockMs();
  await work();
  return clockMs() - start;
}

/** Peak resident memory, from a run of its own, since the probe would disturb a timing. Linux only. */
export function peakMb(program: Program): number {
  const [probe, report] = [join(SCRATCH, "peak.cjs"), join(SCRATCH, "peak.txt")];
  writeFileSync(
    probe,
    `process.on("exit", () => { const fs = require("fs"); fs.writeFileSync(${JSON.stringify(report)}, process.platform === "linux" ? fs.readFileSync("/proc/self/status") : ""); });`,
  );
  const [node = "", ...args] = program.argv;
  timeMs({ ...program, argv: [node, "--require", probe, ...args] });
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(report, "utf8"))?.[1]) / 1024;
}

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] as number;
}

export interface Timing {
  ms: number;
  ratio: number;
}

/** Runs the steps in order, round after round, each divided by the run of the baseline just before it, since a machine's speed drifts. Two warm-up rounds are dropped. */
export function interleave(
  steps: Record<string, () => Program>,
  baseline = NODE,
  rounds = ROUNDS,
): { baselineMs: number; timings: Record<string, Timing> } {
  const base: number[] = [];
  const samples = Object.entries(steps).map(([name, step]) => ({
    name,
    step,
    times: [] as number[],
    ratios: [] as number[],
  }));
  for (let round = -2; round < rounds; round++) {
    for (const { step, times, ratios } of samples) {
      const program = step();
      const [reference, elapsed] = [timeMs(baseline), timeMs(program)];
      if (round < 0) continue;
      base.push(reference);
      times.push(elapsed);
      ratios.push(elapsed / reference);
    }
  }
  const baselineMs = median(base);
  return {
    baselineMs,
    timings: Object.fromEntries(
      samples.map(({ name, times, ratios }) => [name, { ms: median(times), ratio: median(ratios) }]),
    ),
  };
}

export function machine(): string {
  return `Node ${process.version}, ${process.platform} ${process.arch}, ${cpus().length} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB`;
}

export function printTable(rows: string[][]): void {
  const [head = [], ...body] = rows;
  const widths = head.map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  const line = (row: string[]): string =>
    `| ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(" | ")} |`;
  console.log(`${[line(head), line(widths.map((width) => "-".repeat(width))), ...body.map(line)].join("\n")}\n`);
}
