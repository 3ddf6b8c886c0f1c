// What a revision costs in a large repository, next to git's own look at it.
import { randomBytes } from "node:crypto";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { observe } from "../../src/system/workspace/observe.js";
import { timeBesideGit } from "./beside-git.js";
import { ENV, ROUNDS, SCRATCH } from "./measure.js";
import { repository } from "./seed.js";

export async function benchWorkspace(): Promise<void> {
  console.log(`50,000 tracked files and an untracked one of 200 MB. Median of ${ROUNDS} rounds.\n`);
  const place = { root: repository("large", 50_000), env: ENV };
  for (let megabytes = 0; megabytes < 200; megabytes += 10)
    appendFileSync(join(place.root, "dump.bin"), randomBytes(10_000_000));
  const firstMs = await timeBesideGit(place, "revision", () => observe(place, join(SCRATCH, "large-cache")));
  console.log(`The first look, which hashes the large file and sums the commit, took ${firstMs.toFixed(0)} ms.\n`);
}
