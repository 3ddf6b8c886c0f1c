import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { judgeCheckpoints } from "../../scripts/soak/checkpoints.js";
import { judgePromises } from "../../scripts/soak/promises.js";
import { Team } from "../../scripts/soak/team.js";
import { DAILY_SLOTS, GOAL, World } from "../../scripts/soak/world.js";
import type { Event } from "../../src/kernel/state.js";
import { FileStore } from "../../src/store/file/store.js";
import type { Commit } from "../../src/store/store.js";

test("a morning of the soak keeps the six promises, and its judge sees each one broken", async () => {
  const { now } = Date;
  onTestFinished(() => {
    Date.now = now;
  });
  const world = new World("short");
  const team = new Team(world);
  await team.setUp();
  // The rounds in which something rare happens, and enough others for gates and stalls to come up.
  for (const round of [...Array(22).keys(), 27, 30, 36, 40, 44, 45]) await team.round(0, round);
  const commits: Commit[] = [];
  for await (const commit of new FileStore(join(world.root, ".loopx")).history("oldest_first")) commits.push(commit);

  const broken = (history: Commit[]) =>
    Object.entries(judgePromises(history, world).faults)
      .filter(([, faults]) => faults.length > 0)
      .map(([promise]) => Number.parseInt(promise, 10));
  expect(broken(commits)).toEqual([]);

  const { state } = judgePromises(commits, world);
  const last = commits.at(-1) as Commit;
  const plus = (...events: Event[]) => [...commits, { ...last, events }];
  const having = (type: string) => commits.find(({ events }) => events.some((event) => event.type === type)) as Commit;
  const turn = (id: string, todo: string, slots: number): Event => {
    const value = { id, goal: GOAL, todo, status: "written_back", progress: false, slots };
    return { type: "turn_claimed", todo, turn: id, changes: [{ put: "turns", value }] };
  };

  const pastQuota = Array.from({ length: DAILY_SLOTS }, (_, n) => turn(`extra-${n}`, `extra-${n}`, 1));
  expect(broken(plus(...pastQuota))).toEqual([1]);
  expect(broken([...commits, having("turn_settled")].toSorted((a, b) => a.seq - b.seq))).toEqual([2]);
  const unproved = [...state.todos.values()].find(({ id }) => id.startsWith("plain"));
  const falseDone = { ...unproved, status: "done", check: { command: "false" } };
  expect(broken(plus({ type: "todo_edited", changes: [{ put: "todos", value: falseDone }] }))).toEqual([3]);
  expect(broken(plus(...[..."abcde"].map((id) => turn(id, "idle", 0))))).toEqual([4]);
  const approval = having("gate_approved");
  const byAgent = { ...approval, actor: { ...approval.actor, person: false } };
  expect(broken(commits.map((commit) => (commit === approval ? byAgent : commit)))).toEqual([5]);
  const lastClaim = commits.findLastIndex(({ events }) =>
    events.some((event) => event.turn === world.told.writtenBack.at(-1) && event.type === "turn_claimed"),
  );
  expect(broken(commits.slice(0, lastClaim))).toContain(6);

  expect(await judgeCheckpoints(world, 2)).toEqual({ shown: [], takenBack: [] });
  const { edits } = world.told;
  world.told.edits = edits.map((edit) => ({ ...edit, text: "what nobody wrote\n" }));
  const { shown, takenBack } = await judgeCheckpoints(world, 2);
  expect([shown.length, takenBack.length]).toEqual([2, 2]);
});
