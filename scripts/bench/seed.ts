// Projects of a given size, written through the library's own store and kernel.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Step } from "../../src/kernel/decide.js";
import type { NewTodo } from "../../src/kernel/todo/add.js";
import { commit } from "../../src/operations/core/commit.js";
import { closeSession, openSession, type Session } from "../../src/operations/core/session.js";
import { startGoal } from "../../src/operations/goals/goals.js";
import { git } from "../../src/system/git.js";
import { ENV, SCRATCH } from "./measure.js";

export function repository(name: string, files = 20): string {
  const root = join(SCRATCH, name);
  for (let n = 0; n < files; n++) {
    const folder = join(root, "src", `part${Math.floor(n / 100)}`);
    if (n % 100 === 0) mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `module${n}.js`), `export const value = ${n};\n`);
  }
  const run = (...args: string[]): string => git({ root, env: ENV }, args);
  run("init", "--quiet");
  run("config", "user.name", "Bench");
  run("config", "user.email", "bench@example.com");
  run("add", "--all");
  run("-c", "gc.auto=0", "commit", "--quiet", "--message=Start");
  return root;
}

export interface Size {
  open: number;
  /** Each was added, claimed and written back, which is three events. */
  finished?: number;
  /** Each open todo waits for the one before. */
  chained?: boolean;
  /** Further settings for the open todo with this number. */
  plan?: (n: number) => Partial<NewTodo>;
  /** Commands to give once the todos are there. */
  steps?: Step[];
}

const TURNS_PER_COMMIT = 50;

export const todoText = (n: number): string =>
  `Move the handler of route ${n} to the new client, and keep its tests green`;

async function finishTodos(session: Session, total: number): Promise<void> {
  for (let done = 0; done < total; done += TURNS_PER_COMMIT) {
    const todos = Array.from({ length: Math.min(TURNS_PER_COMMIT, total - done) }, (_, n) => ({
      id: `old-${done + n}`,
      text: todoText(done + n),
    }));
    const turns = todos.map(
      ({ id }): Step => ({
        type: "writeBack",
        todo: id,
        status: "done",
        note: "Moved, and the tests pass",
        work: { changes: [] },
      }),
    );
    const context = { checkout: { revision: `seed-${done}`, clean: true }, need: { agents: [session.actor.id] } };
    await commit(session, { type: "batch", steps: [{ type: "addTodos", todos }, ...turns] }, context);
  }
}

export async function seed(
  root: string,
  { open, finished = 0, chained, plan, steps }: Size,
  env: Record<string, string> = {},
): Promise<string> {
  const session = openSession({ cwd: root, env: { ...ENV, ...env } }, []);
  await startGoal(session, { goalText: "Move every route to the new client", slots: "none", todoTurns: "none" });
  await finishTodos(session, finished);
  const todos = Array.from(
    { length: open },
    (_, n): NewTodo => ({
      id: `new-${n}`,
      text: todoText(n),
      after: chained && n > 0 ? [`new-${n - 1}`] : undefined,
      ...plan?.(n),
    }),
  );
  if (open > 0) await commit(session, { type: "addTodos", todos });
  if (steps) await commit(session, { type: "batch", steps });
  await closeSession(session);
  return root;
}
