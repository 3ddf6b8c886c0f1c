// Importing a Markdown checklist into an empty folder, and importing it again.
import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { loopx, median, printTable, SCRATCH, timeMs } from "./measure.js";

const SIZES = [5000, 50_000, 100_000];
const RUNS = Number(process.env.BENCH_ROUNDS ?? 3);

/** Of every five items, four are parts of the first, and one of those is done. */
function checklist(size: number): string {
  const item = (n: number): string => `${n % 5 === 0 ? "" : "  "}- [${n % 5 === 4 ? "x" : " "}] Port module ${n}\n`;
  return `# Port everything\n\n${Array.from({ length: size }, (_, n) => item(n)).join("")}`;
}

export function benchImport(): void {
  const samples = SIZES.map((size) => ({ size, first: [] as number[], again: [] as number[] }));
  for (let run = 0; run < RUNS; run++) {
    for (const { size, first, again } of samples) {
      const folder = mkdtempSync(join(SCRATCH, "import-"));
      writeFileSync(join(folder, "PLAN.md"), checklist(size));
      first.push(timeMs(loopx(folder, ["import", "PLAN.md"])));
      again.push(timeMs(loopx(folder, ["import", "PLAN.md"])));
    }
  }
  const perItem = samples.map(({ size, first }) => median(first) / size);
  printTable([
    ["Items", "Import", "Time per item, against the first row", "Import again"],
    ...samples.map(({ size, first, again }, row) => [
      size.toLocaleString("en"),
      `${(median(first) / 1000).toFixed(2)} s`,
      `${((perItem[row] as number) / (perItem[0] as number)).toFixed(2)}×`,
      `${(median(again) / 1000).toFixed(2)} s`,
    ]),
  ]);
}
