import { expect, test } from "vitest";
import { judge } from "../../scripts/stress/judge.js";
import { LIMITED_GOALS } from "../../scripts/stress/plan.js";
import { stress } from "../../scripts/stress/run.js";
import type { Event } from "../../src/kernel/state.js";
import type { Commit } from "../../src/store/store.js";
import { Sandbox } from "../support/sandbox.js";

test("sixteen writers that are killed, paused and torn into keep every promise", async () => {
  const run = await stress(new Sandbox({ git: false }).scratch, 500);
  expect(run.crashes).toEqual([]);
  expect(run.faults).toEqual({ lost: [], doubled: [], unexplained: [], overspent: [], twoLiveTurns: [] });
  expect(run.cachesAgree).toBe(true);
  expect(run.acknowledgements.length).toBeGreaterThanOrEqual(500);
  expect(Math.min(run.kills, run.pauses, run.tears, run.quotasFilled)).toBeGreaterThan(0);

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
