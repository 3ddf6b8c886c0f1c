// The turn commands in plain shell scripts, with no ids or flags to pass between them.
import { expect, test } from "vitest";
import { HOUR, Sandbox } from "../support/sandbox.js";

/** The scripts' own work is done by a stand-in, so that the tests need no Python. */
function withWork(work: string) {
  const box = new Sandbox();
  box.write("../bin/python", `#!/bin/sh\necho "$1" >> "$SCRATCH/work"\n${work}\n`, 0o755);
  return box;
}

const SCHEDULED = `set -e
if loopx quota should-run; then
  loopx todo claim
  python monitors/check_api_health.py
  loopx todo update --evidence-path ./logs/health-check.json
  loopx quota spend-slot
fi`;

test("a daily script starts a goal and accounts for a turn", () => {
  const box = new Sandbox();
  const { status, stderr } = box.sh(`set -e
    loopx start-goal --guided --project . --goal-text "Refactor payment service over 2 weeks"
    loopx quota should-run && loopx todo claim
    loopx todo update && loopx quota spend-slot`);
  expect([status, stderr]).toEqual([0, ""]);
  expect(box.ok(["quota", "status"]).quota).toMatchObject({ spent_slots: 1, reserved_slots: 0 });
  expect(box.git("status", "--porcelain")).toBe("");
});

test("the whole sequence captures the work as evidence", () => {
  const box = withWork("echo 42 > result.txt");
  const { status, stderr } = box.sh(`set -e
    loopx start-goal --guided --project . --goal-text "Run a multi-day benchmark suite"
    loopx doctor
    loopx status
    loopx quota should-run
    loopx todo claim
    python scripts/benchmark_run_status_snapshot.py
    loopx todo update
    loopx quota spend-slot`);
  expect(status, stderr).toBe(0);
  expect(box.ok(["evidence-log"]).events).toMatchObject([
    { progress: true, evidence: { changed_files: ["result.txt"] } },
  ]);
});

test("a scheduled script stops at the quota, and goes on when the window moves", () => {
  const box = withWork('mkdir -p logs; cp "$SCRATCH/work" logs/health-check.json');
  box.goal("--slots", "2", "--window", "1h");
  const tick = () => [box.sh(SCHEDULED).status, box.tally("work")];
  expect([tick(), tick(), tick()]).toEqual([
    [0, 1],
    [0, 2],
    [0, 2],
  ]);
  box.passTime(HOUR);
  expect(tick()).toEqual([0, 3]);
});

test("a scheduled script does no work where there is no project", () => {
  const box = withWork("");
  expect(box.sh(SCHEDULED).stderr).toContain("not_connected");
  expect(box.tally("work")).toBe(0);
});
