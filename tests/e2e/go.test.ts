// `loopx go`, a detached run, `stop`, and steering a run from outside.

import { chmodSync, existsSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { Sandbox } from "../support/sandbox.js";
import { SLOW } from "../support/slow.js";
import { testOn } from "../support/systems.js";

const worker = (script: string) => ["--", "sh", "-c", script];
const exists = (box: Sandbox, file: string) => existsSync(box.path(file));
const runs = (box: Sandbox) => box.ok(["status"]).runs;

function detached(box: Sandbox, check: string, script: string) {
  const started = box.ok(["go", "Pick a colour", "--check", check, "--detach", "--no-sandbox", ...worker(script)]);
  onTestFinished(() => void box.run(["stop"]));
  return started;
}

test("one sentence ends in a branch, between an opening and a summary to act on", () => {
  const box = new Sandbox();
  box.write("draft", "mine");
  const { status, stdout, stderr } = box.run([
    "go",
    "Make it",
    "--check",
    "test -f made",
    "--window-turns",
    "7",
    ...worker("touch made"),
  ]);
  expect(status, stderr).toBe(11);
  expect(stderr).toMatch(
    /Worker: +sh -c 'touch made'\nCheck: +test -f made\nBudget: +7 turns per 24h\nPlace: +the branch loopx\/make-it.*\nUnseen: .*draft\nPlan: +none, since you gave --check/,
  );
  expect(stdout).toMatch(
    /The work is done.*Proved\n +t1 +Make it.*Spent: 1 turn.*loopx undo t1.*loopx goal close.*git merge loopx\/make-it \(1 commit\).*loopx deliver --pr/s,
  );
  expect([box.git("ls-tree", "--name-only", "loopx/make-it"), box.git("status", "--porcelain")]).toEqual([
    "README.md\nmade",
    "?? draft",
  ]);
  expect(runs(box)).toEqual([]);
  const read = ["status", "report", "history", "todo show t1", "quota status", "doctor"].map((line) =>
    box.run(line.split(" ")),
  );
  expect([stdout, stderr, ...read.map((each) => each.stdout)].join("")).not.toMatch(
    /\b(slots?|leases?|revision|confirm_closure)\b/i,
  );
  expect(box.run(["evidence-log"]).stdout).toMatch(/changed made.*revision [0-9a-f]{8}/);
  expect(read[0]?.stdout).toContain('Your checkout lacks the result: "git merge loopx/make-it" brings its 1 commit.');
  for (const merge of [
    "git merge --squash loopx/make-it; git commit -m Squash",
    "echo More > made; git commit -am Edit",
    "git merge --no-edit -X ours loopx/make-it",
  ]) {
    expect(box.sh(merge).status).toBe(0);
    expect(box.run(["status"]).stdout).not.toMatch(/result|git merge/);
  }
});

test("status names the result of a closed goal until it is merged", () => {
  const box = new Sandbox();
  box.run(["go", "Make it", "--check", "test -f made", "--no-sandbox", ...worker("touch made")]);
  box.ok(["goal", "close"]);
  expect(box.run(["status"]).stdout).toMatch(
    /is closed\.\s+Your checkout lacks the result: "git merge loopx\/make-it"/,
  );
  box.git("merge", "loopx/make-it");
  expect(box.ok(["status"]).message).toBe("The goal make-it is closed.");
});

test("a second night names the first one's unmerged work, and its commands name their goal", () => {
  const box = new Sandbox();
  const go = (name: string) =>
    box.run(["go", name, "--check", `test -f ${name}`, "--no-sandbox", ...worker(`touch ${name}`)]);
  expect(go("one").stdout).not.toContain("--goal-id");
  const { stdout, stderr } = go("two");
  expect(stderr).toContain("Without: the work on loopx/one, which you have not merged");
  expect(box.run(["status"]).stdout).toContain('"loopx goal close --goal-id one"');
  for (const label of ["See it", "Close"]) {
    const command = new RegExp(`^${label}: +(.*)$`, "m").exec(stdout)?.[1] ?? "false";
    expect(box.sh(command).status, command).toBe(0);
  }
});

test("a night that ends early points to the crashed todo's log, and says that the goal's check has not passed", () => {
  const box = new Sandbox();
  box.goal("--check", "test -f a", "--stall-limit", "1");
  for (const id of ["a", "b"]) box.add(`Do ${id}`, "--id", id, "--check", `test -f ${id}`);
  const script = "[ $LOOPX_TODO = b ] || { echo Crashed; exit 1; }; touch b";
  const { stdout } = box.run(["go", "--no-sandbox", ...worker(script)]);
  expect(stdout).toMatch(/See why in "loopx logs a".*Take it:.*closing checks have yet to pass/s);
  expect([box.ok(["logs", "a"]).output, box.ok(["logs"]).turn]).toEqual(["Crashed\n", box.ok(["logs", "b"]).turn]);
});

test("a commit of the person's that the branch lacks is named at the start, and at closing", () => {
  const box = new Sandbox();
  box.goal("--goal-id", "g");
  for (const id of ["a", "b"]) box.add(`Do ${id}`, "--id", id, "--check", `test -f ${id}`);
  const go = (...flags: string[]) => box.run(["go", "--no-sandbox", ...flags, ...worker("touch $LOOPX_TODO")]).stderr;
  expect(go("--once")).not.toContain("Behind:");
  box.sh("touch mine; git add mine; git commit -qm Mine");
  expect(go()).toMatch(/Behind: +the worker does not see 1 commit of yours/);
  box.git("merge", "--no-edit", "loopx/g");
  expect(box.run(["goal", "close"]).stderr).toContain("Checks run on loopx/g, which lacks 1 commit of yours.");
});

test("go starts no branch that would lack the work which earlier turns finished in place", () => {
  const box = new Sandbox();
  box.goal("--goal-id", "g");
  for (const id of ["a", "b"]) box.add(`Do ${id}`, "--id", id, "--check", `test -f ${id}`);
  box.ok(["run", "--once", ...worker("touch a")]);
  const go = ["go", "--no-sandbox", ...worker("touch b")];
  expect(box.fails(2, "usage", go).message).toContain("would lack their work: a.");
  box.commit();
  box.run(go);
  expect(box.git("ls-tree", "--name-only", "loopx/g")).toBe("README.md\na\nb");
});

test("the end of a night counts its questions, and gives an agent's reason for changing tests", () => {
  const box = new Sandbox();
  box.goal();
  for (const id of ["a", "b", "c"]) box.add(`Do ${id}`, "--id", id, "--check", `test -f ${id}`);
  const script = `[ $LOOPX_TODO = a ] || exec loopx todo update --status blocked --note "Which $LOOPX_TODO?"
    touch a; loopx todo complete --tests-changed "Moved one"`;
  expect(box.run(["go", "--here", "--no-sandbox", ...worker(script)]).stdout).toMatch(
    /The first of 2 questions for you:\n +g1 +Which b\?.*Proved\n +a +Do a\n +The agent changed tests, and says: Moved one/s,
  );
});

test("a script that exits because the check refused its work ends in a question that quotes the check", () => {
  const box = new Sandbox();
  const flags = ["--here", "--no-sandbox", "--stall-limit", "1", "--check", "echo 'error: no such flag'; exit 4"];
  const { gate } = box.json(["go", "Fix it", ...flags, ...worker("loopx todo complete")]).body;
  expect(gate.question).toMatch(/the worker exited with an error.*the check says: error: no such flag/s);
});

test("a script plans, and the log says which turn plans and which is the last look", () => {
  const box = new Sandbox();
  box.write("Makefile", "test:\n\ttrue\n");
  box.git("add", "Makefile");
  box.git("commit", "-qm", "Test");
  box.write(
    "worker",
    `#!/bin/sh
    if grep -q "planning turn"; then loopx todo add Make --check "test -f made"; exec loopx todo update --note One; fi
    touch made; loopx todo complete --note Made`,
  );
  chmodSync(box.path("worker"), 0o755);
  const { stdout, stderr } = box.run(["go", "Make it", "--no-sandbox", "--", "./worker"]);
  expect(stdout).toContain("In all: 2 done (2 verified), counting the last look.");
  expect(box.run(["status"]).stdout).toContain("2 done (2 verified)");
  expect(stderr).toMatch(/Check: +make test.*turn-1 .*This turn plans.*turn-2 .*turn-3 .*This turn is the last look/s);
  expect(stderr).not.toMatch(/Unseen:|Plan:|passes already/);
});

test("a script that keeps failing is told how to report an outage, and its check is not blamed", () => {
  const box = new Sandbox();
  const flags = ["--here", "--no-sandbox", "--stall-limit", "1", "--check", "echo Error: absent; false"];
  const { question } = box.json(["go", "Make it", ...flags, ...worker("exit 1")]).body.gate;
  expect(question).toContain("exit 75");
  expect(question).not.toContain("The check says");
});

test.each([
  ["outside git", false, []],
  ["with --here", true, ["--here"]],
])("%s it works in place", (_, git, flags) => {
  const box = new Sandbox({ git });
  const { body } = box.json(["go", "Make it", "--check", "test -f made", ...flags, ...worker("touch made")]);
  expect(body).toMatchObject({ reason: "confirm_closure", goal_id: "make-it", branch: null });
  expect(exists(box, "made")).toBe(true);
});

test("bad input starts nothing", () => {
  const box = new Sandbox();
  const env = { PATH: box.path("../bin") };
  expect(box.fails(1, "worker_not_found", ["go", "Make it"], { env }).message).toContain("npm install -g");
  box.fails(2, "usage", ["go"]);
  box.fails(2, "usage", ["go", "Make it", "--window-turns", "1", "--slots", "2", ...worker("true")]);
  box.fails(2, "usage", ["go", "Make", "it", ...worker("true")]);
  box.fails(2, "usage", ["go", "Make it", "--here", "--workers", "2", ...worker("true")]);
  expect(box.ok(["go", "Make it", "--dry-run", ...worker("true")])).toMatchObject({
    branch: "loopx/make-it",
    pid: null,
  });
  expect(exists(box, ".loopx")).toBe(false);
});

test("without a text it goes on with the earlier worker, but not with --once, and takes a new budget", SLOW, () => {
  const box = new Sandbox();
  box.ok(["go", "Count", "--check", "test $(wc -l < n) = 3", "--once", ...worker("echo x >> n")]);
  const { body } = box.json(["go", "--slots", "9"]);
  expect(body).toMatchObject({ reason: "confirm_closure", turns_run: 2, quota: { allowed_slots: 9 } });
});

test("the project's own test command is the check, and --plan waits for a person", () => {
  const box = new Sandbox();
  box.write("Makefile", "test:\n\ttest -f made\n");
  box.commit();
  const script = `if [ $LOOPX_TODO = t1 ]; then loopx todo add Make --id make; loopx todo update --note Planned; fi`;
  const { body } = box.json(["go", "Make it", "--plan", ...worker(script)]);
  expect(body).toMatchObject({ reason: "gate_pending", turns_run: 1, goal: { check: "make test" } });
  expect(body.gate.question).toContain("Is this the right plan?");
});

test("a review command reviews each todo, and takes the last look", SLOW, () => {
  const box = new Sandbox();
  const author = `case $LOOPX_TODO in t1) loopx todo add Make --id make; loopx todo update --note Planned;; *) touch made; loopx todo complete;; esac`;
  const reviewer = `echo $LOOPX_TODO >> "$SCRATCH/reviewed"; loopx todo complete --note Fine`;
  expect(box.json(["go", "Make it", "--no-sandbox", "--review-command", reviewer, ...worker(author)]).body.reason).toBe(
    "confirm_closure",
  );
  expect(box.read("../reviewed")).toBe("t2\nt1\n");
});

test("a detached run is the goal's only one, waits for an answer, and is followed to its end", SLOW, async () => {
  const box = new Sandbox();
  const { pid, branch } = detached(
    box,
    "test -s colour",
    `if grep -q teal; then echo teal > colour; else loopx todo update --status blocked --note Which; fi`,
  );
  await expect.poll(() => box.ok(["gate", "list"]).gates.length).toBe(1);
  expect(runs(box)).toMatchObject([{ goal_id: "pick-a-colour", pid }]);
  box.fails(3, "already_running", ["go"]);
  const follower = box.start(["logs", "--follow"]);
  await expect.poll(() => follower.output.stdout).toContain("Which");
  box.ok(["gate", "answer", "g1", "teal"]);
  expect((await follower.done).stdout).toContain("The work is done");
  expect([runs(box), box.git("show", `${branch}:colour`)]).toEqual([[], "teal"]);
});

test("stop ends a run and keeps its work; the machine is kept awake only while it works", SLOW, async () => {
  const box = new Sandbox();
  box.write("../bin/systemd-inhibit", `#!/bin/sh\ntouch "$SCRATCH/awake"; cat; rm "$SCRATCH/awake"\n`, 0o755);
  const script = `if [ -f first ]; then loopx todo update --status blocked --note Which; else touch first "$SCRATCH/started"; sleep 60; fi`;
  const { pid } = detached(box, "false", script);
  await expect.poll(() => exists(box, "../started") && exists(box, "../awake")).toBe(true);
  expect(box.ok(["stop"]).stopped).toMatchObject([{ pid }]);
  expect(box.ok(["status"])).toMatchObject({ runs: [], questions: [], turns: [] });
  expect(box.run([]).stdout).toMatch(/\nNext: loopx go\n$/);
  box.ok(["go", "--detach"]);
  await expect.poll(() => box.ok(["gate", "list"]).gates.length).toBe(1);
  await expect.poll(() => exists(box, "../awake")).toBe(false);
  expect(runs(box)).toHaveLength(1);
});

test("a run that was killed is reported and notified, until it is started again", SLOW, async () => {
  const box = new Sandbox();
  const { pid } = detached(
    box,
    "test -f made",
    `if [ -f "$SCRATCH/started" ]; then touch made; else touch "$SCRATCH/started"; sleep 60; fi`,
  );
  box.ok(["notify", "add", "--command", 'cat >> "$SCRATCH/told"']);
  await expect.poll(() => exists(box, "../started")).toBe(true);
  process.kill(pid, "SIGKILL");
  await expect.poll(() => exists(box, "../told") && box.read("../told")).toContain("died");
  expect(box.ok(["status"])).toMatchObject({ runs: [], questions: [{ reason: "run_died" }] });
  expect(box.json(["go"]).body.reason).toBe("confirm_closure");
  expect(box.ok(["status"]).questions).toMatchObject([{ reason: "confirm_closure" }]);
});

test("--detach gives the error of a run that cannot begin", () => {
  const box = new Sandbox();
  box.sh("git branch loopx/make-it; git worktree add -q ../other loopx/make-it");
  expect(box.fails(2, "usage", ["go", "Make it", "--detach", ...worker("true")]).message).toContain("checked out");
  expect(box.ok(["status"]).questions).toEqual([]);
});

const DAEMON = `setsid sh -c 'echo $$ > "$SCRATCH/daemon"; exec sleep 30' >/dev/null 2>&1 & until [ -s "$SCRATCH/daemon" ]; do sleep 0.05; done`;
const IS_GONE = `! grep -qs '^State:.[RS]' /proc/$(cat "$SCRATCH/daemon")/status`;

testOn("linux")("a daemon that a turn left ends before the check under go, and a plain run warns of it", SLOW, () => {
  const box = new Sandbox();
  const { body } = box.json([
    "go",
    "Serve",
    "--no-sandbox",
    "--once",
    "--check",
    `test -f served && ${IS_GONE}`,
    ...worker(`${DAEMON}; touch served`),
  ]);
  expect(body.done).toMatchObject([{ id: "t1", verified: true }]);

  const plain = new Sandbox();
  plain.goal();
  const { stderr } = plain.run(["run", "--once", ...worker(DAEMON)]);
  const pid = Number(plain.read("../daemon"));
  process.kill(pid);
  expect(stderr).toContain(`left processes running (${pid})`);
});

test.each([["todo cancel t1"], ["todo release t1"], ["goal abandon --note Enough"]])(
  "%s stops the worker",
  async (line) => {
    const box = new Sandbox();
    box.goal();
    const run = box.start(["run", "--once", ...worker(`touch "$SCRATCH/started"; sleep 30; touch "$SCRATCH/late"`)]);
    await expect.poll(() => exists(box, "../started")).toBe(true);
    box.ok(line.split(" "));
    await run.done;
    expect(exists(box, "../late")).toBe(false);
  },
);

test("a worker that replaces its own todo is left to finish", () => {
  const box = new Sandbox();
  box.goal();
  box.add("Old");
  box.run(["run", "--once", ...worker("loopx todo cancel $LOOPX_TODO; sleep 1.5; loopx todo add New")]);
  expect(box.ok(["todo", "list"]).todos).toMatchObject([{ text: "New" }]);
});
