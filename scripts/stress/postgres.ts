// npm run stress:postgres [-- TODOS]
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startPostgres } from "../postgres-server.js";
import { stressPostgres } from "./postgres/run.js";

const size = { clients: 32, todos: Number(process.argv[2] ?? 1000), restarts: 8 };
if (!Number.isInteger(size.todos) || size.todos < 100) {
  console.error("The number of todos is a whole number from 100 up: npm run stress:postgres -- 1000");
  process.exit(2);
}

const server = await startPostgres();
const scratch = mkdtempSync(join(tmpdir(), "loopx-stress-"));
console.log(`${size.clients} clients, until ${size.todos} todos are done, in ${scratch}`);
const startedMs = performance.now();
const run = await stressPostgres(scratch, server, size).finally(server.stop);
const faults = {
  ...run.faults,
  crashes: run.crashes,
  records: run.recordsAgree ? [] : ["They differ from the replay."],
};
console.table({
  seconds: Math.round((performance.now() - startedMs) / 1000),
  "todos done, with those under a quota": run.done,
  "acknowledged writes": run.acknowledged,
  "writes that ended in an error": run.failed,
  "committed, but not acknowledged": run.unacknowledged,
  "kill -9": run.kills,
  SIGSTOP: run.pauses,
  "fast restarts": run.restarts.fast,
  "immediate restarts": run.restarts.immediate,
  "leases taken over": run.leasesTakenOver,
  "quotas filled to the limit": run.quotasFilled,
  ...Object.fromEntries(Object.entries(faults).map(([kind, found]) => [`faults: ${kind}`, found.length])),
});
if (Object.values(faults).some((found) => found.length > 0)) {
  console.error(faults, `\nThe clients' logs are kept in ${scratch}.`);
  process.exitCode = 1;
} else rmSync(scratch, { recursive: true });
