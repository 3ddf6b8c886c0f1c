// Places where someone who follows the README could be stuck or misled.
import { expect, test } from "vitest";
import { HOUR, Sandbox } from "../support/sandbox.js";

test("a check that is green from the start is named as the reason that nothing ends", () => {
  const box = new Sandbox();
  box.ok(["start-goal", "--goal-text", "Go", "--check", "true"]);
  const { stderr, body } = box.json(["run", "--", "true"]);
  expect(stderr).toContain("The check of t1 passes already");
  expect(body.gate.question).toContain('run "loopx todo complete t1"');
  box.passTime(48 * HOUR);
  expect(box.run(["status"]).stdout).toMatch(/gate answer g1.*asked 2d/);
  box.ok(["gate", "answer", "g1", "Nothing is left"]);
  expect(box.ok(["todo", "complete", "t1"]).todo).toMatchObject({ status: "done", doubts: [{ code: "never_failed" }] });
  expect(box.ok(["goal", "close"]).goal.verified).toBe(true);
});

test("a writeback says how to finish, and leaves accounting to a runner", () => {
  const box = new Sandbox();
  box.ok(["start-goal", "--goal-text", "Go", "--check", "true"]);
  box.ok(["todo", "claim"]);
  expect(box.run(["todo", "update"]).stdout).toMatch(/"loopx todo complete t1" finishes it.\nNext: loopx quota spend/);
  expect(box.run(["status"]).stdout).toContain("Next: loopx go --here");
  expect(box.run(["run", "--once", "--", "loopx", "todo", "update"]).stderr).not.toMatch(/spend-slot|finishes it/);
});

test("a worker is shown a failure that many passes have pushed out of sight", () => {
  const box = new Sandbox();
  const passes = Array.from({ length: 900 }, (_, n) => `ok ${n + 2} parses hex`);
  const failure = ["not ok 1 parses hex", "  ---", "    expected: 255", "    actual: '0xff'", "  ..."];
  box.write("tap.txt", ["TAP version 13", ...failure, ...passes, "# fail  1", ""].join("\n"));
  box.ok(["start-goal", "--goal-text", "Go", "--check", "cat tap.txt; false"]);
  box.ok(["run", "--once", "--", "sh", "-c", "cat > ../prompt"]);
  expect(box.read("../prompt")).toMatch(
    /## What the check says at the start.*parses hex\n +expected: 255\n +actual: '0xff'/s,
  );
});

test("two runners that review each other never both become authors", () => {
  const box = new Sandbox();
  box.ok(["start-goal", "--goal-text", "Go"]);
  box.add("Build", "--id", "build");
  box.add("Look", "--id", "look", "--reviews", "build");
  const turn = (agent: string, script: string) => box.json(["run", "--once", "--", "sh", "-c", script], { agent }).body;
  const work = "echo $LOOPX_TURN > work.txt";
  turn("bob", work);
  expect(turn("ann", work)).toMatchObject({ turns_run: 0, message: expect.stringContaining("kept for bob") });
  turn("bob", `${work}; loopx todo complete`);
  expect(box.run(["status"]).stdout).toContain("needs an agent other than bob");
  turn("ann", "loopx todo update --status changes-requested --note Again");
  expect(turn("ann", work).turns_run).toBe(0);
  turn("bob", `${work}; loopx todo complete`);
  expect(turn("ann", "loopx todo complete --note Fine").reason).toBe("confirm_closure");
});

test("a team takes a plan's reviews, whichever of its workers did the work", () => {
  const box = new Sandbox();
  box.ok(["start-goal", "--goal-text", "Go"]);
  box.add("Build", "--id", "build");
  box.add("Look", "--id", "look", "--reviews", "build");
  const worker = "echo $LOOPX_TURN > work.txt; loopx todo complete --note Done";
  expect(box.json(["run", "--workers", "1", "--", "sh", "-c", worker]).body.reason).toBe("confirm_closure");
});

test("a check that cannot start in a team's worktree points to --setup", () => {
  const box = new Sandbox();
  box.ok(["start-goal", "--goal-text", "Go", "--check", "./node_modules/.bin/tape", "--stall-limit", "1"]);
  expect(box.json(["run", "--workers", "1", "--", "true"]).body.gate.question).toContain("--setup");
});

test("waiting on a probe that fails says so at once", () => {
  const box = new Sandbox();
  box.ok(["start-goal", "--goal-text", "Go"]);
  box.ok(["monitor", "add", "Health", "--command", "echo no route; false", "--every", "5m"]);
  expect(box.json(["quota", "should-run"]).body.message).toContain("Its probe is failing: no route");
});

test.each([
  ["18.20.4", 1],
  ["20.14.0", 1],
  ["20.15.0", 0],
  ["22.1.0", 1],
  ["24.0.0", 0],
])("a Node that calls itself %s exits with %i", (version, status) => {
  const box = new Sandbox({ git: false });
  box.write("../version.cjs", `Object.defineProperty(process.versions, "node", { value: "${version}" });`);
  const ran = box.run(["--version"], { env: { NODE_OPTIONS: `--require "${box.path("../version.cjs")}"` } });
  expect([ran.status, ran.stderr.includes("needs Node 20.15")]).toEqual([status, status === 1]);
});

test("a heartbeat that keeps failing needs its owner until a round succeeds, and still runs", () => {
  const box = new Sandbox();
  box.ok(["start-goal", "--goal-text", "Tidy up", "--every", "1d"]);
  const round = (worker: string) => {
    box.passTime(24 * HOUR);
    expect(box.ok(["run", "--once", "--", worker]).turns_run).toBe(1);
    return box.ok(["status"]).questions.map(({ reason }: { reason: string }) => reason);
  };
  expect([1, 2, 3, 4].map(() => round("false"))).toEqual([[], [], ["rounds_failing"], ["rounds_failing"]]);
  expect(box.run(["doctor"]).stdout).toContain("The rounds of t1 keep failing");
  expect(box.run(["status"]).stdout).toMatch(/in all: 4 turns.*failed its last 4 rounds/s);
  expect(box.run(["report"]).stdout).toContain("keep failing");
  expect(round("true")).toEqual([]);
});

test("a worker that narrows what the check runs is named at the close", () => {
  const box = new Sandbox();
  box.write("verify.sh", "exit 1\n");
  box.ok(["start-goal", "--goal-text", "Go", "--check", "sh verify.sh"]);
  const caveat = "Files that a check names or takes settings from were changed: verify.sh.";
  expect(box.json(["run", "--", "sh", "-c", "echo true > verify.sh"]).body.message).toContain(caveat);
  expect(box.run(["goal", "close"]).stdout).toContain(caveat);
});

test("a script that lacks its execute bit is told apart from a missing one", () => {
  const box = new Sandbox();
  box.goal();
  box.write("work.sh", "#!/bin/sh\n");
  expect(box.fails(1, "worker_not_found", ["run", "--", "./work.sh"]).message).toContain("chmod +x");
  expect(box.fails(1, "worker_not_found", ["run", "--", "./none.sh"]).message).not.toContain("chmod");
});

test("start-goal takes the objective as its argument", () => {
  const box = new Sandbox();
  box.fails(2, "usage", ["start-goal", "Ship it", "--goal-text", "Sink it"]);
  box.fails(2, "usage", ["start-goal", "Ship", "it"]);
  expect(box.ok(["start-goal", "Ship it", "--check", "true"]).goal.objective).toBe("Ship it");
});

test("status shows a long question whole", () => {
  const box = new Sandbox();
  box.goal();
  const question = `${"Here is some background. ".repeat(30)}\nOne.\nTwo.\nThree.\nFour.\nSo may I drop the table?`;
  box.ok(["gate", "ask", question]);
  expect(box.run(["status"]).stdout.replace(/\s+/g, " ")).toContain(question.replace(/\s+/g, " "));
});

test("a question that is longer than the screen keeps its start and its end", () => {
  const box = new Sandbox();
  box.goal();
  box.ok(["gate", "ask", `About the table.\n${"Some background.\n".repeat(80)}So may I drop it?`]);
  const { stdout } = box.run(["status"]);
  expect(stdout).toMatch(/About the table.*All of it: loopx inbox.*So may I drop it\?/s);
  expect(stdout.trimEnd().split("\n").length).toBeLessThanOrEqual(32);
});

test("a check that is typed in a subfolder runs at the root, and loopx says so", () => {
  const box = new Sandbox();
  box.write("web/index.html", "");
  box.ok(["connect"]);
  const typed = (cwd: string, ...args: string[]) => box.run(args, { cwd }).stderr;
  for (const args of [
    ["start-goal", "Ship it"],
    ["goal", "edit"],
    ["todo", "add", "Page", "--id", "page"],
    ["todo", "edit", "page"],
  ])
    expect(typed("web", ...args, "--check", "test -d web")).toContain("runs at the project's root, not in web");
  expect(typed("web", "todo", "add", "Other", "--check", "cd web && ls")).toBe("");
  expect(typed(".", "todo", "add", "Third", "--check", "ls")).toBe("");
  expect(box.ok(["todo", "complete", "page"], { cwd: "web" }).todo.status).toBe("done");
});
