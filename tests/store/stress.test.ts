import { appendFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { judge } from "../../scripts/stress/judge.js";
import { LIMITED_GOALS } from "../../scripts/stress/plan.js";
import { stress } from "../../scripts/stress/run.js";
import { WRITTEN } from "../../scripts/stress/workspace/desk.js";
import { WORLD } from "../../scripts/stress/workspace/effects.js";
import { judgeWorkspace } from "../../scripts/stress/workspace/judge.js";
import { stressWorkspace } from "../../scripts/stress/workspace/run.js";
import type { Event } from "../../src/kernel/state.js";
import type { Commit } from "../../src/store/store.js";
import { Sandbox } from "../support/sandbox.js";
import { SLOW } from "../support/slow.js";

const SIZE = { writes: 500, faultEvery: 25, rounds: 2, seed: "1" };

test("sixteen writers that are killed, paused and torn into keep every promise", async () => {
  const run = await stress(new Sandbox({ git: false }).scratch, SIZE);
  expect(run.crashes).toEqual([]);
  expect(run.faults).toEqual({ lost: [], doubled: [], unexplained: [], overspent: [], twoLiveTurns: [] });
  expect(run.cachesAgree).toBe(true);
  expect(run.acknowledgements.length).toBeGreaterThanOrEqual(500);
  expect(Math.min(run.kills, run.pauses, run.tears, run.quotasFilled)).toBeGreaterThan(0);
  expect(Math.min(run.machine.tally.jumpsForward, run.machine.tally.jumpsBack)).toBeGreaterThan(0);
  if (run.machine.noFullDisk === undefined) expect(run.refused).toBeGreaterThan(0);
  else console.warn(`No full disk was tried: ${run.machine.noFullDisk}`);

  // The same run with one fault planted shows that the judge can see each kind.
  const { commits, acknowledgements } = run;
  const faultsOf = (history: Commit[]) => judge(history, acknowledgements).faults;
  const stamp = acknowledgements[0]?.stamp;
  const first = commits.find(({ actor }) => actor.id === stamp) as Commit;
  expect(faultsOf(commits.filter((commit) => commit !== first)).lost).toEqual([stamp]);
  expect(faultsOf([...commits, first]).doubled).toEqual([stamp]);
  expect(judge(commits, []).faults.unexplained).not.toEqual([]);
  const claim = (id: string): Event => {
    const value = { id, goal: LIMITED_GOALS[0], todo: "shared", status: "open", leaseExpiresAt: first.at + 1 };
    return { type: "turn_claimed", todo: "shared", turn: id, changes: [{ put: "turns", value }] };
  };
  const crowded = faultsOf([...commits, { ...first, events: [..."abcdef"].map(claim) }]);
  expect(crowded.twoLiveTurns).toContain("shared");
  expect(crowded.overspent).toEqual([LIMITED_GOALS[0]]);
});

test("turns, undos and effects of the binary keep every promise under faults", SLOW, async () => {
  const { scratch } = new Sandbox({ git: false });
  const run = await stressWorkspace(scratch, SIZE);
  const { commits, claims, commands, machine } = run;
  expect([...commands.crashes, ...run.stuck]).toEqual([]);
  expect(run.faults).toEqual({ lost: [], doubled: [], ranTwice: [], neverRan: [], lostLines: [] });
  expect(claims.effects).toHaveLength(SIZE.rounds);
  expect(Math.min(run.linesKept, machine.tally.jumpsForward, machine.tally.jumpsBack)).toBeGreaterThan(0);

  const faultsOf = (history = commits) => judgeWorkspace(scratch, history, claims).faults;
  const [todo, turn, undo, effect] = [claims.todos[0], claims.turns[0], claims.undos[0], claims.effects[0]];
  const firsts = [
    ["todo_added", todo],
    ["turn_settled", turn],
    ["work_undone", undo],
    ["effect_applied", effect],
  ].map(([type, name]) =>
    commits.find(({ events }) =>
      events.some(
        (event) => event.type === type && [event.text?.split(",")[0], event.turn, event.effect].includes(name),
      ),
    ),
  ) as Commit[];
  expect(faultsOf(commits.filter((commit) => !firsts.includes(commit))).lost).toEqual([todo, turn, undo, effect]);

  writeFileSync(join(scratch, WORLD), `${effect}\n${effect}\n`);
  appendFileSync(join(scratch, WRITTEN), `${JSON.stringify({ line: "in no file" })}\n`);
  expect(faultsOf([...commits, ...firsts])).toEqual({
    lost: [],
    doubled: [todo, turn, undo, effect],
    ranTwice: [effect],
    neverRan: claims.effects.slice(1),
    lostLines: ["in no file"],
  });
  rmSync(join(machine.project, ".loopx/checkpoints/objects"), { recursive: true });
  expect(faultsOf().lostLines).toHaveLength(run.linesKept + 1);
});
