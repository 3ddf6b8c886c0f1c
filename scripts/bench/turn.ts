// The everyday commands, as multiples of a bare Node start.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { CLOCK, interleave, loopx, type Program, peakMb, printTable, ROUNDS } from "./measure.js";
import { repository, type Size, seed } from "./seed.js";

const PROJECTS: [name: string, size: Size][] = [
  ["100 open todos", { open: 100 }],
  ["the same, and 50,000 finished", { open: 100, finished: 50_000 }],
  ["10,000 open todos", { open: 10_000 }],
  ["a chain of 10,000", { open: 10_000, chained: true }],
];

/** One real turn a round: a file changes between the claim and the writeback. */
export function turnSteps(root: string, env?: Record<string, string>): Record<string, () => Program> {
  let edits = 0;
  const step =
    (...args: string[]) =>
    (): Program =>
      loopx(root, args, env);
  return {
    "should-run": step("quota", "should-run"),
    doctor: step("doctor"),
    status: step("status"),
    "todo add": step("todo", "add", "One more thing"),
    claim: step("todo", "claim"),
    update: () => {
      writeFileSync(join(root, "src/part0/module0.js"), `export const value = ${++edits};\n`);
      return loopx(root, ["todo", "update", "--note", "More to do"], env);
    },
    "spend-slot": step("quota", "spend-slot"),
  };
}

export async function benchTurn(): Promise<void> {
  console.log(`Median ${CLOCK} of ${ROUNDS} rounds, as a multiple of "node -e 0".\n`);
  const rows: string[][] = [];
  for (const [index, [name, size]] of PROJECTS.entries()) {
    const steps = turnSteps(await seed(repository(`turn-${index}`), size));
    const { baselineMs, timings } = interleave(steps);
    const peak = Math.max(...Object.values(steps).map((step) => peakMb(step())));
    if (index === 0) rows.push(["project", ...Object.keys(steps), "peak memory", "node -e 0"]);
    rows.push([
      name,
      ...Object.values(timings).map(({ ratio }) => ratio.toFixed(2)),
      `${peak.toFixed(0)} MB`,
      `${baselineMs.toFixed(0)} ms`,
    ]);
  }
  printTable(rows);
}
