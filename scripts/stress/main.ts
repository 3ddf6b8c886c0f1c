// npm run stress [-- WRITES] [--fault-every WRITES] [--rounds N] [--seed TEXT]
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import type { Size } from "./plan.js";
import { stress } from "./run.js";
import { WRITERS } from "./storm.js";
import { stressWorkspace } from "./workspace/run.js";

function sizeAskedFor(): Size {
  try {
    const options = {
      "fault-every": { type: "string" },
      rounds: { type: "string" },
      seed: { type: "string" },
    } as const;
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    const writes = Number(positionals[0] ?? 10_000);
    const faultEvery = Number(values["fault-every"] ?? 25);
    const rounds = Number(values.rounds ?? Math.max(14, Math.ceil(writes / 1000)));
    if (positionals.length > 1 || ![writes, faultEvery, rounds].every((count) => Number.isInteger(count) && count > 0))
      throw new Error("The writes, --fault-every and --rounds are each one whole number above zero.");
    return { writes, faultEvery, rounds, seed: values.seed ?? "1" };
  } catch (error) {
    console.error(`${(error as Error).message}\nFor example: npm run stress -- 10000 --rounds 14 --seed 1`);
    process.exit(2);
  }
}

const size = sizeAskedFor();
const scratch = realpathSync(mkdtempSync(join(tmpdir(), "loopx-stress-")));
console.log(
  `${WRITERS} writers until ${size.writes} writes, and ${size.rounds} rounds of commands, with seed ${size.seed}, in ${scratch}`,
);
const startedMs = performance.now();
const seconds = (): number => Math.round((performance.now() - startedMs) / 1000);
const done = { writes: 0, rounds: 0 };
const progress = setInterval(() => console.log(`${seconds()} s: ${done.writes} writes, ${done.rounds} rounds`), 10_000);
const [writers, binary] = await Promise.all([
  stress(join(scratch, "writers"), size, (writes) => {
    done.writes = writes;
  }),
  stressWorkspace(join(scratch, "binary"), size, (rounds) => {
    done.rounds = rounds;
  }),
]).finally(() => clearInterval(progress));

const { claims, commands } = binary;
const [left, right] = [writers.machine.tally, binary.machine.tally];
const noFullDisk = writers.machine.noFullDisk ?? binary.machine.noFullDisk;
const faults: Record<string, [string[] | undefined, string[] | undefined]> = {
  "Writes lost": [writers.faults.lost, binary.faults.lost],
  "Writes doubled": [writers.faults.doubled, binary.faults.doubled],
  "Writes that failed, yet count": [writers.faults.unexplained, undefined],
  "Quotas overspent": [writers.faults.overspent, undefined],
  "Todos with two live turns": [writers.faults.twoLiveTurns, undefined],
  "Caches that differ from a replay": [writers.cachesAgree ? [] : ["The snapshot or the index."], undefined],
  "Effects that ran twice": [undefined, binary.faults.ranTwice],
  "Effects called applied that never ran": [undefined, binary.faults.neverRan],
  "Lines of files lost": [undefined, binary.faults.lostLines],
  "Work stuck afterwards": [undefined, binary.stuck],
  Crashes: [writers.crashes, commands.crashes],
};
type Cell = number | number[] | string | undefined;
const rows: [string, Cell, Cell][] = [
  ["Acknowledged writes", writers.acknowledgements.length, Object.values(claims).flat().length],
  ["Turns", writers.turns, claims.turns.length],
  ["Undos / effects", undefined, [claims.undos.length, claims.effects.length]],
  ["Effects left to a person's answer", undefined, binary.questions],
  ["Lines written / left only in checkpoints", undefined, [binary.lines, binary.linesKept]],
  ["Leases taken over / quotas filled", [writers.leasesTakenOver, writers.quotasFilled], undefined],
  ["`kill -9` / `SIGSTOP`", [writers.kills, writers.pauses], [commands.tally.kills, commands.tally.pauses]],
  ["Torn lines / races lost", [writers.tears, writers.racesLost], undefined],
  ["Clock jumps forward / back", [left.jumpsForward, left.jumpsBack], [right.jumpsForward, right.jumpsBack]],
  noFullDisk === undefined
    ? ["Full disks / writes refused", [left.fills, writers.refused], [right.fills, commands.tally.refused]]
    : ["Full disks", "not tried", "not tried"],
  ...Object.entries(faults).map(([kind, found]): [string, Cell, Cell] => [kind, found[0]?.length, found[1]?.length]),
];
const shown = (cell: Cell): string =>
  [cell ?? []]
    .flat()
    .map((part) => part.toLocaleString("en-US"))
    .join(" / ");
console.log(`\nSeed ${size.seed}, ${seconds()} s, ${commands.tally.commands} commands of the binary.\n`);
console.log("| | Writers | Binary |\n|---|---|---|");
for (const row of rows) console.log(`| ${row.map(shown).join(" | ")} |`);
if (noFullDisk !== undefined)
  console.log(`\nNo full disk was tried, since a tmpfs cannot be mounted here: ${noFullDisk}`);

const found = Object.entries(faults).flatMap(([kind, lists]) =>
  lists.flatMap((list = []) => list.map((fault) => `${kind}: ${fault}`)),
);
if (found.length > 0) {
  console.error(`\n${found.slice(0, 50).join("\n")}\n\nThe projects and the logs are kept in ${scratch}.`);
  process.exitCode = 1;
} else rmSync(scratch, { recursive: true });
