// "What next?" in other task tools, beside loopx. A tool that is not on the PATH is left out.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import which from "which";
import { interleave, loopx, type Program, printTable, timeMs } from "./measure.js";
import { repository, seed, todoText } from "./seed.js";

const ROUNDS = 5;

function taskwarrior(path: string, todos: number): Program {
  const cwd = repository(`taskwarrior-${todos}`);
  const env = { TASKRC: join(cwd, "taskrc"), TASKDATA: join(cwd, "data") };
  writeFileSync(env.TASKRC, "confirmation=no\n");
  writeFileSync(
    join(cwd, "tasks.json"),
    JSON.stringify(Array.from({ length: todos }, (_, n) => ({ description: todoText(n), status: "pending" }))),
  );
  timeMs({ argv: [path, "import", "tasks.json"], cwd, env });
  return { argv: [path, "next", "limit:1"], cwd, env };
}

function backlog(path: string, todos: number): Program {
  const cwd = repository(`backlog-${todos}`);
  timeMs({ argv: [path, "init", "bench", "--defaults", "--integration-mode", "none"], cwd });
  mkdirSync(join(cwd, "backlog/tasks"), { recursive: true });
  for (let n = 1; n <= todos; n++) {
    const page = `---\nid: TASK-${n}\ntitle: ${todoText(n)}\nstatus: To Do\nassignee: []\ncreated_date: '2026-01-01'\nlabels: []\ndependencies: []\n---\n`;
    writeFileSync(join(cwd, `backlog/tasks/task-${n} - Move.md`), page);
  }
  return { argv: [path, "task", "list", "--plain", "--status", "To Do"], cwd };
}

const TOOLS = [
  ["Taskwarrior, task next", "task", taskwarrior],
  ["Backlog.md, task list", "backlog", backlog],
] as const;

export async function benchOthers(): Promise<void> {
  console.log(`Median wall time of ${ROUNDS} rounds, as a multiple of "node -e 0".\n`);
  const rows: string[][] = [];
  for (const todos of [10, 10_000]) {
    const root = await seed(repository(`own-${todos}`), { open: todos });
    const steps: Record<string, () => Program> = { "loopx, should-run": () => loopx(root, ["quota", "should-run"]) };
    for (const [name, program, prepare] of TOOLS) {
      const path = which.sync(program, { nothrow: true });
      const asked = path && prepare(path, todos);
      if (asked) steps[name] = () => asked;
    }
    const { timings } = interleave(steps, undefined, ROUNDS);
    if (rows.length === 0) rows.push(["todos", ...Object.keys(timings)]);
    rows.push([todos.toLocaleString("en"), ...Object.values(timings).map(({ ratio }) => ratio.toFixed(2))]);
  }
  printTable(rows);
}
