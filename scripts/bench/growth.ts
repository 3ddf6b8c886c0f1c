// Whether a command grows faster than its work: each runs on a project, and on one ten times as large.
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { CLOCK, loopx, printTable, SCRATCH, timeMs } from "./measure.js";
import { repository, type Size, seed } from "./seed.js";

const [SMALL, LARGE] = [2_000, 20_000];
const MOST_GROWTH = 13;
/** A command that seems too slow is timed again, and its best times count, since a busy machine only ever adds. */
const ATTEMPTS = 3;

/** Commands that leave the project as it is. Lists are asked for whole, since a page would hide their growth. */
const LOOKING = [
  "status",
  "status --at 1s",
  "quota status",
  "goal list",
  "goal show",
  "todo list --all --limit 0",
  "gate list --all --limit 0",
  "monitor list --all --limit 0",
  "effect list",
  "note list",
  "agent list",
  "inbox --list",
  "graph --limit 0",
  "graph --mermaid --limit 0",
  "history --limit 0",
  "evidence-log --limit 0",
  "review-packet --limit 0",
  "report --limit 0",
  "report --html ../report.html",
  "export",
  "export --markdown",
  "export --csv",
  "doctor --deep",
  "diff",
  "refresh-state",
];

/** Commands that change something. Each run of one gets its own copy of the project. */
const ENDING = ["backup project.backup", "deliver", "goal abandon --note Enough", "goal close --force --note Enough"];

const ids = (todos: number): string[] => Array.from({ length: todos }, (_, n) => `new-${n}`);

interface Shape {
  size: (todos: number) => Size;
  /** Further commands that end something in this shape. */
  ending: string[];
}

const SHAPES: Record<string, Shape> = {
  chain: {
    size: (open) => ({ open, chained: true }),
    ending: ["todo cancel new-0", "todo complete new-0 --evidence Done"],
  },
  // Every second todo has a gate of its own, so that there are many gates and many todos without one.
  gates: {
    size: (open) => ({ open, plan: (n) => (n % 2 ? {} : { needsApproval: "publish" }) }),
    ending: ["todo cancel new-0", "gate approve g1", "gate reject g1"],
  },
  "one-gate": {
    size: (open) => ({ open, steps: [{ type: "askGate", question: "Which client?", blocks: ids(open) }] }),
    ending: ["gate answer g1 Either", "gate reject g1", "gate withdraw g1"],
  },
  finished: { size: (finished) => ({ open: 0, finished }), ending: ["goal close"] },
};

function timeInCopy(root: string, args: string[]): number {
  const folder = join(SCRATCH, "copy");
  const copy = join(folder, "project");
  cpSync(root, copy, { recursive: true });
  // The user's state folder goes with the copy, or it would hold the history of an earlier copy at this path.
  const ms = timeMs(loopx(copy, args, { XDG_STATE_HOME: join(folder, "state") }));
  rmSync(folder, { recursive: true });
  return ms;
}

/** BENCH_SHAPES=chain,gates runs those shapes only. */
export async function benchGrowth(): Promise<void> {
  console.log(`The ${CLOCK} at ${SMALL} and ${LARGE} todos. No command may take over ${MOST_GROWTH} times as long.\n`);
  const warm = new Set<string>();
  for (const name of process.env.BENCH_SHAPES?.split(",") ?? Object.keys(SHAPES)) {
    const shape = SHAPES[name];
    if (!shape) throw new Error(`There is no shape "${name}". There are: ${Object.keys(SHAPES).join(", ")}.`);
    const small = await seed(repository(`${name}-small`), shape.size(SMALL));
    const large = await seed(repository(`${name}-large`), shape.size(LARGE));
    const rows = [[name, `${SMALL}`, `${LARGE}`, "growth"]];
    for (const command of [...LOOKING, ...ENDING, ...shape.ending]) {
      const args = command.split(" ");
      const time = (root: string): number =>
        LOOKING.includes(command) ? timeMs(loopx(root, args)) : timeInCopy(root, args);
      // A first run fills the code cache, which would otherwise make the small project look slow.
      if (!warm.has(command)) time(small);
      warm.add(command);
      let [smallMs, largeMs] = [time(small), time(large)];
      for (let attempt = 1; attempt < ATTEMPTS && largeMs > MOST_GROWTH * smallMs; attempt++)
        [smallMs, largeMs] = [Math.min(smallMs, time(small)), Math.min(largeMs, time(large))];
      const growth = largeMs / smallMs;
      if (growth > MOST_GROWTH) process.exitCode = 1;
      const verdict = `${growth.toFixed(1)}${growth > MOST_GROWTH ? " TOO SLOW" : ""}`;
      rows.push([command, `${smallMs.toFixed(0)} ms`, `${largeMs.toFixed(0)} ms`, verdict]);
    }
    printTable(rows);
  }
}
