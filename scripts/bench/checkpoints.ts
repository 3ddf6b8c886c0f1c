// What keeping the files costs: time in a large repository, disk for each turn, and memory beside a large file.
import { randomBytes } from "node:crypto";
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { openCheckpoints } from "../../src/system/checkpoints/objects.js";
import { bytesIn } from "../../src/system/checkpoints/sweep.js";
import { takeCheckpoint } from "../../src/system/checkpoints/take.js";
import { git } from "../../src/system/git.js";
import { edit, timeBesideGit } from "./beside-git.js";
import { CLOCK, ENV, loopx, type Program, peakMb, printTable, ROUNDS, SCRATCH, timeMs } from "./measure.js";
import { repository, seed } from "./seed.js";

async function time(): Promise<void> {
  console.log(`50,000 tracked files. Median ${CLOCK} of ${ROUNDS} rounds.\n`);
  const place = { root: repository("kept", 50_000), env: ENV };
  git(place, ["repack", "-adq"]);
  const state = join(SCRATCH, "kept-state");
  mkdirSync(state);
  const take = (): string => takeCheckpoint(openCheckpoints(state, ENV), place);
  const firstMs = await timeBesideGit(place, "checkpoint", take, {
    "one file added": (round) => writeFileSync(join(place.root, `src/part0/new${round}.js`), `${round}\n`),
  });
  console.log(`The first took ${firstMs.toFixed(0)} ms and ${(bytesIn([state]) / 2 ** 20).toFixed(1)} MB.\n`);
}

function turn(root: string, change: () => void, run: (program: Program) => number): number[] {
  const claim = run(loopx(root, ["todo", "claim"]));
  change();
  return [
    claim,
    run(loopx(root, ["todo", "update", "--note", "More to do"])),
    run(loopx(root, ["quota", "spend-slot"])),
  ];
}

async function disk(): Promise<void> {
  const turns = 10;
  const rows = [["untracked files", "disk for a one-line turn"]];
  for (const [name, count, perFolder] of [
    ["none", 0, 1],
    ["5,000 in 50 folders", 5000, 100],
    ["5,000 beside the edited one", 5000, Infinity],
  ] as const) {
    const root = repository(`disk-${rows.length}`);
    for (let n = 0; n < count; n++) {
      const folder = join(root, perFolder === Infinity ? "src/part0" : `data/${Math.floor(n / perFolder)}`);
      mkdirSync(folder, { recursive: true });
      writeFileSync(join(folder, `sample${n}.txt`), `${n}\n`);
    }
    await seed(root, { open: 1 });
    const state = [join(root, ".loopx")];
    turn(root, () => edit(root, -1), timeMs);
    const before = bytesIn(state);
    for (let round = 0; round < turns; round++) turn(root, () => edit(root, round), timeMs);
    rows.push([name, `${((bytesIn(state) - before) / turns / 1000).toFixed(0)} KB`]);
  }
  printTable(rows);
}

async function memory(): Promise<void> {
  const root = await seed(repository("memory"), { open: 1 });
  const grow = (megabytes: number): void => {
    for (let done = 0; done < megabytes; done += 10) appendFileSync(join(root, "dump.bin"), randomBytes(10_000_000));
  };
  grow(290);
  const peaks = turn(root, () => grow(10), peakMb);
  console.log(`A turn that changes a file of 300 MB peaks at ${Math.max(...peaks).toFixed(0)} MB.\n`);
}

export async function benchCheckpoints(): Promise<void> {
  await time();
  await disk();
  await memory();
}
