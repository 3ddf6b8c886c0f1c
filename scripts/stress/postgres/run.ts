// One stress run on a scratch server: a project, a clone for each client, the storm, and the verdict.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { commit } from "../../../src/operations/core/commit.js";
import { closeSession, openSession, type Session, storeOf } from "../../../src/operations/core/session.js";
import { startGoal } from "../../../src/operations/goals/goals.js";
import { type Commit, EVERYTHING } from "../../../src/store/store.js";
import type { Environment } from "../../../src/system/caller.js";
import { git } from "../../../src/system/git.js";
import { emptyProject } from "../../postgres-project.js";
import type { PostgresServer } from "../../postgres-server.js";
import { FREE_GOAL, TURN_LIMIT } from "../plan.js";
import { type ClientsVerdict, judgeClients } from "./judge.js";
import { limitedGoals, type Size } from "./plan.js";
import { type Storm, storm } from "./storm.js";

/** Todos of a limited goal for which there is no slot. */
const PAST_QUOTA = 3;

export interface Run extends Storm, ClientsVerdict {
  commits: Commit[];
  /** Whether the records that the server holds are those that its history gives. */
  recordsAgree: boolean;
}

function cloneForEach(root: string, clients: number, env: Environment): string[] {
  const run = (...args: string[]): string => git({ root, env }, args);
  mkdirSync(root);
  writeFileSync(join(root, "work.txt"), "");
  run("init", "--quiet");
  run("add", "--all");
  run("-c", "user.name=Stress", "-c", "user.email=stress@example.com", "commit", "--quiet", "--message=Start");
  const checkouts = Array.from({ length: clients }, (_, seat) => `${root}-${seat}`);
  for (const checkout of checkouts) run("clone", "--quiet", ".", checkout);
  return checkouts;
}

async function addGoal(session: Session, goalId: string, count: number, quota: object = {}): Promise<void> {
  // Lost leases count as stalls, which would soon park the work behind questions.
  const patient = { slots: "none", stallLimit: 1_000_000, todoTurns: "none" };
  await startGoal(session, { goalId, goalText: goalId, ...patient, ...quota });
  const todos = Array.from({ length: count }, (_, n) => ({ text: `Part ${n} of ${goalId}` }));
  await commit(session, { type: "addTodos", goal: goalId, todos });
}

export async function stressPostgres(scratch: string, server: PostgresServer, size: Size): Promise<Run> {
  const env = { PATH: process.env.PATH, HOME: scratch, ...(await emptyProject(server.url, "stress")) };
  const cwd = join(scratch, "checkout");
  const checkouts = cloneForEach(cwd, size.clients, env);
  const asOwner = <T>(work: (session: Session) => Promise<T>): Promise<T> => {
    const session = openSession({ cwd, env }, []);
    return work(session).finally(() => closeSession(session));
  };
  const limited = limitedGoals(size.todos);
  await asOwner(async (session) => {
    await addGoal(session, FREE_GOAL, size.todos);
    for (const [n, id] of limited.entries())
      await addGoal(session, id, TURN_LIMIT + PAST_QUOTA, { [n % 2 === 0 ? "slots" : "maxTurns"]: TURN_LIMIT });
  });

  const isFinished = (): Promise<boolean> =>
    asOwner(async (session) => {
      const { state } = await (await storeOf(session)).read();
      const open = (id: string): number =>
        [...state.todos.values()].filter(({ goal, status }) => goal === id && status === "open").length;
      return open(FREE_GOAL) === 0 && limited.every((id) => open(id) <= PAST_QUOTA);
    });
  const stormed = await storm({ ...size, scratch, server, checkouts, env, isFinished });

  // The verdict is on what survives one more crash.
  await server.restart("immediate");
  return asOwner(async (session) => {
    const store = await storeOf(session);
    const commits: Commit[] = [];
    for await (const entry of store.history("oldest_first")) commits.push(entry);
    const verdict = judgeClients(commits, stormed.entries);
    const { state } = await store.read(EVERYTHING);
    return { ...stormed, ...verdict, commits, recordsAgree: isDeepStrictEqual(state, verdict.state) };
  });
}
