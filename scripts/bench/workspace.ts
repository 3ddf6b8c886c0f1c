// What a revision costs in a large repository, next to git's own look at it.
import { randomBytes } from "node:crypto";
import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { git } from "../../src/system/git.js";
import { observe } from "../../src/system/workspace/observe.js";
import { ENV, elapsedMs, median, printTable, ROUNDS, SCRATCH } from "./measure.js";
import { repository } from "./seed.js";

export async function benchWorkspace(): Promise<void> {
  console.log(`50,000 tracked files and an untracked one of 200 MB. Median of ${ROUNDS} rounds.\n`);
  const place = { root: repository("large", 50_000), env: ENV };
  for (let megabytes = 0; megabytes < 200; megabytes += 10)
    appendFileSync(join(place.root, "dump.bin"), randomBytes(10_000_000));
  // Git hashes files again while they are as young as its index.
  await sleep(1100);
  git(place, ["update-index", "--refresh"]);
  const revision = (): Promise<unknown> => observe(place, join(SCRATCH, "large-cache"));
  const firstMs = await elapsedMs(revision);
  const edit = (round: number): void =>
    writeFileSync(join(place.root, "src/part0/module0.js"), `export const edit = ${round};\n`);
  const cases: Record<string, (round: number) => void> = { "nothing changed": () => {}, "one file edited": edit };
  const rows = [["since the last look", "git status", "revision", "ratio"]];
  for (const [name, change] of Object.entries(cases)) {
    const [status, own]: [number[], number[]] = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      change(round);
      status.push(await elapsedMs(() => git(place, ["status", "--porcelain"])));
      own.push(await elapsedMs(revision));
    }
    rows.push([
      name,
      `${median(status).toFixed(0)} ms`,
      `${median(own).toFixed(0)} ms`,
      (median(own) / median(status)).toFixed(2),
    ]);
  }
  printTable(rows);
  console.log(`The first look, which hashes the large file and sums the commit, took ${firstMs.toFixed(0)} ms.\n`);
}
