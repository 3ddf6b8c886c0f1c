// Times a look at a large repository next to `git status`, after each kind of change.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { git, type Place } from "../../src/system/git.js";
import { elapsedMs, median, printTable, ROUNDS } from "./measure.js";

export const edit = (root: string, round: number): void =>
  writeFileSync(join(root, "src/part0/module0.js"), `export const edit = ${round};\n`);

/** Prints a row for each change, and gives the time of the first look, which has no cache. */
export async function timeBesideGit(
  place: Place,
  title: string,
  look: () => unknown,
  moreChanges: Record<string, (round: number) => void> = {},
): Promise<number> {
  // Git hashes files again while they are as young as its index.
  await sleep(1100);
  git(place, ["update-index", "--refresh"]);
  const firstMs = await elapsedMs(look);
  const changes = {
    "nothing changed": () => {},
    "one file edited": (round: number) => edit(place.root, round),
    ...moreChanges,
  };
  const rows = [["since the last one", "git status", title, "ratio"]];
  for (const [name, change] of Object.entries(changes)) {
    const [status, own]: [number[], number[]] = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      change(round);
      status.push(await elapsedMs(() => git(place, ["status", "--porcelain"])));
      own.push(await elapsedMs(look));
    }
    const [theirs, ours] = [median(status), median(own)];
    rows.push([name, `${theirs.toFixed(0)} ms`, `${ours.toFixed(0)} ms`, (ours / theirs).toFixed(2)]);
  }
  printTable(rows);
  return firstMs;
}
