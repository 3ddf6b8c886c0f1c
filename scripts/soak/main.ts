// npm run soak [-- DAYS]
import { copyFileSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { FileStore } from "../../src/store/file/store.js";
import type { Commit } from "../../src/store/store.js";
import { median, printTable } from "../bench/measure.js";
import { ageCheckpoints, judgeCheckpoints, judgePruning } from "./checkpoints.js";
import { judgePromises } from "./promises.js";
import { type Residents, startResidents } from "./residents.js";
import { ROUNDS, Team } from "./team.js";
import { World } from "./world.js";

const MAX_COST_RATIO = 1.2;
/** Compiled code alone adds a little, as functions become hot. */
const MAX_MEMORY_RATIO = 1.2;
const MIN_TURNS_A_DAY = 5000 / 14;

const days = Number(process.argv[2] ?? 14);
if (!Number.isInteger(days) || days < 2) {
  console.error("The number of days is a whole number, at least 2: npm run soak -- 14");
  process.exit(2);
}

async function newTeam(name: string): Promise<Team> {
  const team = new Team(new World(name));
  await team.setUp();
  return team;
}

/** A turn costs more where there are more files. With the same number, two projects differ only in their history. */
function copyFiles(from: World, to: World): void {
  for (const file of readdirSync(from.root).filter((name) => name.startsWith("apart")))
    copyFileSync(join(from.root, file), join(to.root, `copy-of-${file}`));
}

function sizeOf(dir: string): { bytes: number; allocated: number } {
  const files = readdirSync(dir, { recursive: true, encoding: "utf8" }).map((file) => statSync(join(dir, file)));
  return {
    bytes: files.reduce((sum, file) => sum + (file.isFile() ? file.size : 0), 0),
    allocated: files.reduce((sum, file) => sum + file.blocks * 512, 0),
  };
}

const mean = (values: number[]): number => values.reduce((sum, value) => sum + value, 0) / values.length;
const megabytes = (bytes: number): string => (bytes / 1e6).toFixed(1);

const startedMs = performance.now();
const team = await newTeam("soak");
const { world } = team;
const residents = await startResidents(world);
const memory: Awaited<ReturnType<Residents["endDay"]>>[] = [];
// The real first day pays for warming Node up, and meets another load than the last. So the first
// day is played again in a new project, round by round beside the last day.
const twin = await newTeam("twin");
for (let day = 0; day < days; day++) {
  if (day === days - 1) copyFiles(world, twin.world);
  for (let round = 0; round < ROUNDS; round++) {
    if (day === days - 1) await twin.round(0, round);
    await team.round(day, round);
    if (round % 4 === 0) await residents.refresh();
  }
  const sample = await residents.endDay(day);
  memory.push(sample);
  ageCheckpoints(world);
  const sizes = Object.entries(sample).map(
    ([name, { live, resident }]) => `${name} ${megabytes(live)} MB live, ${megabytes(resident)} resident`,
  );
  console.log(`day ${day + 1}: ${median(team.costs[day] ?? []).toFixed(2)} ms a turn; ${sizes.join("; ")}`);
}
await residents.stop();

const stateDir = join(world.root, ".loopx");
const commits: Commit[] = [];
for await (const commit of new FileStore(stateDir).history("oldest_first")) commits.push(commit);
const { faults, state } = judgePromises(commits, world);
const turns = state.turns.size;
const gates = [...state.gates.values()];
const met = {
  turns,
  gates: gates.length,
  "stalls that ended in a question": gates.filter(({ kind }) => kind === "stall").length,
  probes: commits.filter(({ events }) => events.some(({ type }) => type === "probe_started")).length,
  effects: state.effects.size,
  "todos proved by a check": [...state.todos.values()].filter(({ verified }) => verified).length,
  "claims tried under rate_limited": 0,
  "claims tried under quota_exhausted": 0,
  ...world.counts,
};
const { bytes, allocated } = sizeOf(stateDir);
console.table({
  ...met,
  "bytes a turn": Math.round(bytes / turns),
  "of those, in the journal": Math.round(statSync(join(stateDir, "journal.jsonl")).size / turns),
  "of those, in checkpoints": Math.round(sizeOf(join(stateDir, "checkpoints")).bytes / turns),
  "bytes a turn, in whole blocks": Math.round(allocated / turns),
  seconds: Math.round((performance.now() - startedMs) / 1000),
});

const bounds: [name: string, found: string, holds: boolean][] = [
  ["Turns", String(turns), turns >= Math.round(days * MIN_TURNS_A_DAY)],
  ["Every kind of event came up", "", Object.values(met).every((count) => count > 0)],
];
const { shown, takenBack } = await judgeCheckpoints(world);
const pruning = await judgePruning(world);
const checkpointFaults = {
  "A turn's changes can be shown": shown,
  "A todo's changes can be taken back": takenBack,
  "Checkpoints stay for their time, and then go": pruning.faults,
};
for (const [promise, found] of Object.entries({ ...faults, ...checkpointFaults }))
  bounds.push([promise, `${found.length} faults ${found.slice(0, 3).join(", ")}`, found.length === 0]);
bounds.push([
  "Objects, before and after pruning",
  `${pruning.before} to ${pruning.after}`,
  pruning.after < pruning.before,
]);
const compare = (name: string, first: number, last: number, limit: number): void => {
  bounds.push([name, `${first.toFixed(2)} to ${last.toFixed(2)}: ${(last / first).toFixed(2)}`, last <= first * limit]);
};
const [firstDay = [], lastDay = []] = [twin.costs[0], team.costs[days - 1]];
compare("Median CPU ms a turn, first day to last", median(firstDay), median(lastDay), MAX_COST_RATIO);
for (const name of ["run --wait", "dashboard"] as const) {
  for (const kind of ["live", "resident"] as const) {
    // The first day loads and compiles the code, and is left out.
    const sizes = memory.slice(1).map((sample) => sample[name][kind] / 1e6);
    compare(`${name}, ${kind} MB`, median(sizes.slice(0, 3)), median(sizes.slice(-3)), MAX_MEMORY_RATIO);
  }
}
console.log(`Mean CPU ms a turn, first day to last: ${mean(firstDay).toFixed(2)} to ${mean(lastDay).toFixed(2)}\n`);
printTable([["bound", "found", ""], ...bounds.map(([name, found, holds]) => [name, found, holds ? "ok" : "BROKEN"])]);
if (bounds.some(([, , holds]) => !holds)) process.exitCode = 1;
