// After a night that went wrong, the screen names the way out, and that way works.
import { existsSync, renameSync } from "node:fs";
import { expect, test } from "vitest";
import type { Finding } from "../../src/operations/doctor/finding.js";
import { HOUR, Sandbox } from "../support/sandbox.js";

const SLOW = ["run", "--", "sh", "-c", 'echo $$ > "$SCRATCH/worker"; exec sleep 60'];
const FINISH = ["run", "--", "touch", "finished"];
const WAIT = { timeout: 20_000 };

/** A runner whose worker has started. */
async function working(box: Sandbox) {
  const runner = box.start(SLOW);
  await expect.poll(() => box.tally("worker"), WAIT).toBe(1);
  await expect.poll(() => box.read(".loopx/logs/turn-1.pids"), WAIT).toMatch(/"worker":\d/);
  return runner;
}

function warnings(box: Sandbox, cwd?: string): Record<string, Finding> {
  const checks: Finding[] = box.ok(["doctor"], { cwd }).checks;
  return Object.fromEntries(checks.flatMap((check) => (check.status === "ok" ? [] : [[check.name, check]])));
}

test("a turn whose worker is gone names the command that ends it", () => {
  const box = new Sandbox();
  box.goal();
  box.ok(["todo", "claim"]);
  expect(box.run(["status"]).stdout).toContain('"loopx todo release t1"');
  box.ok(["todo", "release", "t1"]);
  expect(box.decision()).toBe("continue/todo_ready");
});

test("a paused goal says how to resume it, and calls nothing runnable", () => {
  const box = new Sandbox();
  const id = box.goal();
  box.ok(["goal", "pause"]);
  const { stdout } = box.run(["status"]);
  expect(stdout).toContain(`"loopx goal resume --goal-id ${id}"`);
  expect(stdout).not.toContain("Runnable");
  box.ok(["goal", "resume", "--goal-id", id]);
  expect(box.run(["status"]).stdout).toContain("Runnable");
});

test("a monitor that nobody polled for a week does not look watched", () => {
  const box = new Sandbox();
  box.write(
    "loopx.yaml",
    "goal: Watch\nmonitors:\n  - id: ci\n    text: CI\n    command: echo pending\n    every: 2m\n    until: success\n",
  );
  box.ok(["apply"]);
  expect(box.decision()).toBe("wait/monitor_pending");
  expect(box.run(["status"]).stdout).toContain("The next poll is due in");
  box.passTime(7 * 24 * HOUR);
  expect(box.run(["status"]).stdout).toContain("Nothing polls in the background");
});

test("a report after time away shows the work, and a shorter one says what it leaves out", () => {
  const box = new Sandbox();
  box.goal();
  box.ok(["todo", "complete", "t1", "--note", "Shipped."]);
  box.passTime(9 * 24 * HOUR);
  expect(box.ok(["report"])).toMatchObject({ unverified: { items: [{ id: "t1" }] }, earlier: null });
  const week = box.ok(["report", "--since", "7d"]);
  expect(week).toMatchObject({ cost: { turns: 0 }, earlier: { turns: 1 }, questions: { items: [{ gate: null }] } });
  const [, since = ""] = /Left out: 1 turn .*`--since (\S+)`/.exec(week.markdown) ?? [];
  expect(box.ok(["report", "--since", since]).cost.turns).toBe(1);
});

test("a review that its author cannot take says how to start a reviewer", () => {
  const box = new Sandbox();
  box.goal();
  const work = box.add("Write it");
  box.add("Review it", "--reviews", work);
  box.ok(["todo", "complete", work, "--note", "Written."]);
  expect(box.run(["status"]).stdout).toContain('"loopx run --agent-id reviewer --host HOST"');
  expect(box.decision({ agent: "reviewer" })).toBe("continue/todo_ready");
});

test("a look back is as long ago as was asked, and none at all is explained", () => {
  const box = new Sandbox();
  box.goal();
  box.passTime(3 * HOUR);
  expect(box.run(["status", "--at", "2h"]).stdout).toContain("(2h ago)");
  expect(box.fails(2, "usage", ["status", "--at", "0s"])).toMatchObject({ hint: "loopx status" });
});

test("a token is masked in the live output of a worker and of a check", () => {
  const box = new Sandbox();
  box.write("token", `ghp_${"a1B2".repeat(9)}\n`);
  box.goal("--check", "cat token; false");
  const { stderr } = box.run(["run", "--once", "--", "cat", "token"]);
  expect(stderr.match(/^\[masked\]$/gm)).toHaveLength(2);
  expect(stderr).not.toContain("ghp_");
});

test("the turn of a killed runner is named, and the next run takes over", async () => {
  const box = new Sandbox();
  box.goal("--check", "test -e finished");
  const runner = await working(box);
  expect(warnings(box)).toEqual({});
  expect(box.json(FINISH).body.reason).toBe("turn_open");
  runner.child.kill("SIGKILL");
  await expect.poll(() => warnings(box).runner?.hint, WAIT).toBe("loopx todo release t1");
  expect(box.run(["status"]).stdout).toContain("The runner of turn-1 is gone");
  expect(box.json(FINISH, { agent: "another" }).body.reason).toBe("peers_working");
  expect(box.json(FINISH).body).toMatchObject({ reason: "confirm_closure", quota: { spent_slots: 2 } });
});

test.each([
  ["had claimed", "writeSync", "turn_claimed"],
  ["had opened its worker's log", "openSync", "turn-1.live"],
])("so does the next run after a runner that was killed the moment it %s", async (_, call, mark) => {
  const box = new Sandbox();
  box.goal("--check", "test -e finished");
  box.write(
    "../die.cjs",
    `const fs = require("node:fs");
    const real = fs.${call};
    fs.${call} = (...args) => {
      const result = real(...args);
      if (args.join().includes("${mark}")) process.kill(process.pid, "SIGKILL");
      return result;
    };`,
  );
  await box.start(FINISH, { env: { NODE_OPTIONS: `--require ${JSON.stringify(box.path("../die.cjs"))}` } }).done;
  expect(warnings(box).runner?.hint).toBe("loopx todo release t1");
  expect(box.json(FINISH).body.reason).toBe("confirm_closure");
});

test("a turn is not taken over while its worker lives, or from where its processes cannot be seen", async () => {
  const box = new Sandbox();
  box.goal("--check", "test -e finished");
  await working(box);
  const file = ".loopx/logs/turn-1.pids";
  const noted = JSON.parse(box.read(file));
  const ended = box.sh("true").pid;
  box.write(file, JSON.stringify({ ...noted, runner: ended }));
  const { body, stderr } = box.json(FINISH);
  expect(body.reason).toBe("turn_open");
  expect(stderr).toContain(`still runs, as process group ${box.read("../worker").trim()}`);
  box.write(file, JSON.stringify({ ...noted, runner: ended, worker: ended, space: "elsewhere" }));
  expect(box.json(FINISH).body.reason).toBe("turn_open");
});

test("a folder that is moved under a run leaves nothing behind, and the run goes on in the new place", async () => {
  const box = new Sandbox();
  box.goal("--check", "test -e finished");
  const runner = await working(box);
  renameSync(box.dir, box.path("../moved"));
  const { status, stderr } = await runner.done;
  expect([status, stderr]).toEqual([1, expect.stringMatching(/t1 .*\nnot_connected: .* was moved or deleted/)]);
  expect(existsSync(box.dir)).toBe(false);
  expect(box.json(FINISH, { cwd: "../moved" }).body.reason).toBe("confirm_closure");
});

test("nor does a check during which the folder is moved", () => {
  const box = new Sandbox();
  box.goal("--check", 'mv "$PWD" ../moved; echo output');
  box.fails(1, "not_connected", ["todo", "complete", "t1"]);
  expect(existsSync(box.dir)).toBe(false);
});

test("doctor names what a move left behind, and its hints mend that", () => {
  const box = new Sandbox();
  box.goal();
  box.git("worktree", "add", "--quiet", "../tree");
  const todo = box.add("In the worktree", "--workspace", "../tree");
  box.ok(["notify", "add", "--command", "true"]);
  box.ok(["todo", "complete", box.add("Done there"), "--note", "Done."], { cwd: "../tree" });
  box.ok(["todo", "claim", todo], { cwd: "../tree" });
  const [near, cwd] = ["../moved", "../home/moved"];
  renameSync(box.dir, box.path(near));
  expect(box.fails(1, "not_connected", ["status"], { cwd: "../tree" }).message).toContain("git worktree repair");
  box.ok(["todo", "release", todo], { cwd: near });
  expect(box.ok(["report"], { cwd: near }).unverified.items).toMatchObject([{ moved_since: null }]);
  renameSync(box.path(near), box.path(cwd));
  const found = warnings(box, cwd);
  expect(Object.keys(found)).toEqual(["moved", "worktrees", "workspaces", "recovery"]);
  expect(found.moved?.message).toContain(`from ${box.dir}. Its notifications`);
  for (const { hint } of Object.values(found)) if (hint) box.sh(hint.replace("DIR", "../../tree"), { cwd });
  expect(warnings(box, cwd)).toEqual({});
  expect(box.ok(["notify", "list"], { cwd }).targets).toHaveLength(1);
  expect(box.ok(["todo", "claim"], { cwd: "../tree" }).todo.id).toBe(todo);
});

/** Fails on its first run, or on its second. */
const failsOnRun = (run: number) => `echo >> "$SCRATCH/runs"; test "$(wc -l < "$SCRATCH/runs")" -ne ${run}`;

test.each([true, false])("a check that passes at the second try is called flaky (claimed first: %s)", (claims) => {
  const box = new Sandbox();
  box.goal("--check", failsOnRun(1));
  if (claims) box.ok(["todo", "claim"]);
  box.fails(3, "check_failed", ["todo", "complete", "t1"]);
  const { body, stderr } = box.json(["todo", "complete", "t1"]);
  expect(body).toMatchObject({ todo: { status: "done", flaky: true }, evidence: { check: { flaky: true } } });
  expect(stderr).toContain("flaky");
  expect(box.ok(["status"]).questions[0].question).toContain("flaky");
  expect(box.ok(["review-packet"]).markdown).toMatch(/## Flaky checks \(1\).*which is flaky/s);
  expect(box.json(["goal", "close"]).stderr).toContain("flaky");
});

test("so is one that passed, and then fails when the goal is closed", () => {
  const box = new Sandbox();
  box.goal("--check", failsOnRun(2), "--max-turns", "1");
  box.ok(["todo", "complete", "t1"]);
  expect(box.fails(3, "check_failed", ["goal", "close"]).message).toContain("flaky");
  expect(box.ok(["status"]).questions[0].question).toMatch(/limit of 1 turn.*a closing check fails/);
});

test("a check that passes after a change, or watches something, is not flaky", () => {
  const box = new Sandbox();
  box.goal();
  const [work, watch] = [
    box.add("Work", "--check", "test -e a"),
    box.add("Watch", "--check", failsOnRun(1), "--every", "1h"),
  ];
  for (const id of [work, watch]) box.fails(3, "check_failed", ["todo", "complete", id]);
  box.ok(["todo", "complete", watch]);
  box.write("a", "");
  box.ok(["todo", "complete", work]);
  expect(box.ok(["report"]).flaky_checks.items).toEqual([]);
});

test.each([
  ["mends the files and so passes next time", "test -e a || { touch a; exit 1; }", false],
  ["logs each run and passes the second", "echo run >> log; test $(wc -l < log) -gt 1", true],
])("a check that %s", (_, check, flaky) => {
  const box = new Sandbox();
  box.goal("--check", check);
  box.ok(["todo", "claim"]);
  box.fails(3, "check_failed", ["todo", "complete"]);
  expect(box.ok(["todo", "complete"]).todo).toMatchObject({ status: "done", flaky });
});
