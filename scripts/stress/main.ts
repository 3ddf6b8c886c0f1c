// npm run stress [-- WRITES]
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stress } from "./run.js";
import { WRITERS } from "./storm.js";

const writes = Number(process.argv[2] ?? 10_000);
if (!Number.isInteger(writes) || writes < 1) {
  console.error("The number of writes is a whole number above zero: npm run stress -- 10000");
  process.exit(2);
}

const scratch = mkdtempSync(join(tmpdir(), "loopx-stress-"));
console.log(`${WRITERS} writers, until ${writes} writes are acknowledged, in ${scratch}`);
const startedMs = performance.now();
const run = await stress(scratch, writes);
const faults = { ...run.faults, crashes: run.crashes, caches: run.cachesAgree ? [] : ["They differ from the replay."] };
console.table({
  seconds: Math.round((performance.now() - startedMs) / 1000),
  "acknowledged writes": run.acknowledgements.length,
  "kill -9": run.kills,
  SIGSTOP: run.pauses,
  "torn lines": run.tears,
  "lines that lost a race": run.racesLost,
  "committed, then killed before the log": run.unacknowledged,
  turns: run.turns,
  "leases taken over": run.leasesTakenOver,
  "quotas filled to the limit": run.quotasFilled,
  ...Object.fromEntries(Object.entries(faults).map(([kind, found]) => [`faults: ${kind}`, found.length])),
});
if (Object.values(faults).some((found) => found.length > 0)) {
  console.error(faults, `\nThe journal and the writers' logs are kept in ${scratch}.`);
  process.exitCode = 1;
} else rmSync(scratch, { recursive: true });
