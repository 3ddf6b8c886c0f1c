import { expect, test } from "vitest";
import { LIMITED_GOALS, TURN_LIMIT } from "../../scripts/stress/plan.js";
import { judgeClients } from "../../scripts/stress/postgres/judge.js";
import { type Acknowledged, type Entry, IN_DOUBT } from "../../scripts/stress/postgres/plan.js";
import { stressPostgres } from "../../scripts/stress/postgres/run.js";
import { Sandbox } from "../support/sandbox.js";
import { scratchServer } from "./server.js";

const server = await scratchServer();

test("clients that are killed and paused keep every promise while their server restarts", async () => {
  const run = await stressPostgres(new Sandbox({ git: false }).scratch, server, { clients: 6, todos: 50, restarts: 2 });
  expect(run.crashes).toEqual([]);
  expect(Object.entries(run.faults).filter(([, found]) => found.length > 0)).toEqual([]);
  expect(run).toMatchObject({ done: 50 + 2 * TURN_LIMIT, quotasFilled: 2, recordsAgree: true });
  expect(run.restarts).toEqual({ fast: 1, immediate: 1 });
  expect(Math.min(run.kills, run.pauses)).toBeGreaterThan(0);

  // The same run with one fault planted shows that the judge can see each kind.
  const { commits, entries } = run;
  const faultsWith = (...more: Entry[]) => judgeClients(commits, [...entries, ...more]).faults;
  const finished = entries.find((entry) => "done" in entry) as Required<Acknowledged>;
  const { stamp } = finished;
  expect(faultsWith({ ...finished, stamp: "never/0" }).lost).toEqual(["never/0"]);
  expect(faultsWith(finished).doneTwice).toEqual([finished.done.todo]);
  expect(faultsWith({ stamp, code: "store_unreachable" }).keptThoughFailed).toEqual([stamp]);
  expect(faultsWith({ stamp, code: IN_DOUBT }).keptThoughFailed).toEqual([]);
  const goal = LIMITED_GOALS[0] as string;
  const extra = Array.from({ length: TURN_LIMIT + 1 }, (_, n) => ({ ...finished, done: { goal, todo: `x${n}` } }));
  expect(faultsWith(...extra).overspent).toEqual([goal]);
  expect(judgeClients(commits.slice(0, 20), []).faults.unfinished).not.toEqual([]);
});
