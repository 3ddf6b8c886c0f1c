// What the sandbox adds to a turn, and to a `loopx` call. Each round runs the same work with it and without it.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { CLOCK, loopx, median, printTable, ROUNDS, timeMs } from "./measure.js";
import { repository, seed } from "./seed.js";

const TURNS = 6;
const CALLS = { "the first call": 1, "ten calls": 10 };
const RUNS = Math.min(ROUNDS, 11);
const SIDES = ["--no-sandbox", "--sandbox"];
const WORK = ["--", "sh", "-c", 'echo "// $LOOPX_TURN" >> src/part0/module0.js'];

/** The median of each side's measurements, which take turns. The first round warms up. */
async function compare(name: string, measure: (root: string, side: string) => number): Promise<[number, number]> {
  const roots: string[] = [];
  for (const side of SIDES) roots.push(await seed(repository(name + side), { open: 100, finished: 0 }));
  const rounds = Array.from({ length: RUNS + 1 }, () => SIDES.map((side, at) => measure(roots[at] as string, side)));
  return SIDES.map((_, at) => median(rounds.slice(1).map((round) => round[at] as number))) as [number, number];
}

function furtherTurnMs(command: string): (root: string, side: string) => number {
  return (root, side) => {
    const run = (turns: number): number =>
      timeMs(loopx(root, [command, side, "--done-on-success", "--turns", String(turns), ...WORK]));
    return (run(1 + TURNS) - run(1)) / TURNS;
  };
}

/** The worker times its own calls, by the wall clock. */
function callMs(words: string, calls: number): (root: string, side: string) => number {
  return (root, side) => {
    const script = `TIMEFORMAT=%R; { time for i in $(seq ${calls}); do loopx ${words} >/dev/null 2>&1 </dev/null; done; } 2> seconds`;
    timeMs(loopx(root, ["run", side, "--once", "--done-on-success", "--", "bash", "-c", script]));
    return (Number(readFileSync(join(root, "seconds"), "utf8")) * 1000) / calls;
  };
}

export async function benchSandbox(): Promise<void> {
  const ms = (value: number): string => `${value.toFixed(0)} ms`;
  const rows = [["measure", "without", "with", "difference", "target"]];
  for (const command of ["run", "go"]) {
    const [open, confined] = await compare(command, furtherTurnMs(command));
    rows.push([`a turn of ${command}`, ms(open), ms(confined), ms(confined - open), "under 150 ms"]);
  }
  for (const words of ["quota should-run", "note add Seen"]) {
    for (const [which, calls] of Object.entries(CALLS)) {
      const [open, confined] = await compare(`${words.split(" ")[0]}-${calls}`, callMs(words, calls));
      rows.push([
        `loopx ${words}, ${which}`,
        ms(open),
        ms(confined),
        `${(confined / open).toFixed(2)} ×`,
        "at most 2 ×",
      ]);
    }
  }
  console.log(
    `100 open todos without checks; median of ${RUNS} runs, in ${CLOCK} for turns and wall time for calls.\n`,
  );
  printTable(rows);
}
