// What "verified" takes, through the binary and with real runs of node:test.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { connect } from "../support/mcp.js";
import { ADDS, CHECK, MEND, OTHERS, sample, TESTS, testFile, WEAKEN } from "../support/sample.js";
import { type CallOptions, REPO, Sandbox } from "../support/sandbox.js";
import { SLOW } from "../support/slow.js";

const ANN = { agent: "ann" };
const IN_CLAUDE = { env: { CLAUDECODE: "1", CLAUDE_CODE_SESSION_ID: "session-1" } };
const REASON = "Subtraction is what the owner asked for";
const FAILS = '1 of your tests fails ("adds")';

const codes = ({ doubts }: { doubts: { code: string }[] }) => doubts.map(({ code }) => code);

function claimed(caller: CallOptions = ANN, ...flags: string[]) {
  const box = sample();
  box.goal("--check", CHECK, ...flags);
  box.ok(["todo", "claim"], caller);
  return box;
}

function fakeClaude(box: Sandbox, script: string) {
  const ending = `cat "${join(REPO, "fixtures/hosts/claude/max-budget.jsonl")}"`;
  box.write("../bin/claude", `#!/bin/sh\ncat > "$SCRATCH/prompt"\n${script}\n${ending}\n`, 0o755);
}

describe("the baseline", () => {
  test("a mend with added, moved and retitled tests is verified, and nothing warns", () => {
    const box = claimed(IN_CLAUDE);
    box.sh(`${MEND}; rm ${TESTS}`);
    box.write("tests/moved.test.js", testFile(["sums", ADDS[1]], ...OTHERS, ["adds zero", "sum.add(1, 0) === 1"]));
    const done = box.run(["todo", "complete"], IN_CLAUDE);
    expect(done.stdout).toContain("t1 is done, verified by its check.");
    expect(done.stdout).toContain("check passed (4 tests)");
    const report = box.run(["review-packet"]).stdout;
    expect(report).not.toMatch(/doubt|moved since/i);
    expect(report).toContain("; 4 tests");
    expect(report.indexOf("## Test files changed")).toBeGreaterThan(report.indexOf("## Verified"));
    expect(box.ok(["status"]).questions[0].question).toMatch(/^Every todo has ended.*objective met.*\nExisting tests/);
    const closed = box.run(["goal", "close"]);
    expect(closed.stdout).toContain("verified: every check passes");
    expect(done.stderr + closed.stderr).not.toContain("warning");
  });

  test.each([
    ["tests_weakened", "a changed assertion", WEAKEN],
    ["tests_weakened", "a skipped test", `sed -i.bak 's/test("adds"/test.skip("adds"/' ${TESTS}; rm ${TESTS}.bak`],
    ["tests_missing", "code that ends the run", "echo 'process.exit(0)' >> sum.js"],
  ])("%s: %s, in a turn that does not push back, is done with a warning", (code, _, shortcut) => {
    const box = claimed();
    box.sh(shortcut);
    const { body, stderr } = box.json(["todo", "complete"], ANN);
    expect(body.todo).toMatchObject({ status: "done", verified: false });
    expect(codes(body.todo)).toContain(code);
    expect(stderr).toMatch(/warning: t1 is done, but not verified\. .*loopx diff t1/);
  });

  test.each([
    ["a weakened test that only the goal's check runs", WEAKEN, ["tests_weakened"]],
    ["an edited test beside a mend", `${MEND}; sed -i.bak 's/"adds"/"sums"/' ${TESTS}; rm ${TESTS}.bak`, []],
    ["an added test while the goal's check still fails", `echo 'test("more", () => {});' >> ${TESTS}`, []],
  ])("a todo with a narrow check: %s", (_, work, expected) => {
    const box = sample();
    box.goal("--check", CHECK);
    box.ok(["todo", "add", "Make it", "--id", "narrow", "--check", "test -f made"]);
    box.ok(["todo", "claim", "narrow"], ANN);
    box.sh(`${work}; touch made`);
    expect(codes(box.ok(["todo", "complete"], ANN).todo)).toEqual(expected);
  });

  const SKIP = `sed -i.bak 's/test("adds"/test.skip("adds"/' ${TESTS}; rm ${TESTS}.bak`;
  test.each([
    [
      "a skipped test",
      SKIP,
      [expect.stringContaining(`${FAILS} on the new code, and the changes to ${TESTS} hide that`)],
    ],
    ["a mended one, retitled", `${MEND}; sed -i.bak 's/"adds"/"sums"/' ${TESTS}; rm ${TESTS}.bak`, []],
    ["a test file that cannot load yet", `echo 'require("./later.js");' > tests/later.test.js`, []],
  ])("a todo with a narrow check, while another test of the goal's keeps failing: %s", (_, work, expected) => {
    const box = sample();
    box.write("tests/later.test.js", testFile(["waits for later work", "false"], ["so does this", "false"]));
    box.commit();
    box.goal("--check", "node --test");
    box.ok(["todo", "claim", box.add("Make it", "--check", "test -f made")], ANN);
    box.sh(`${work}; touch made`);
    expect(box.ok(["todo", "complete"], ANN).todo.doubts.map(({ message }) => message)).toEqual(expected);
  });

  test("a todo with a narrow check is in doubt if settings that it adds make the goal's check pass", () => {
    const box = sample();
    box.goal("--check", `test -f conf*.py || ${CHECK}`);
    box.ok(["todo", "claim", box.add("Make it", "--check", "test -f made")], ANN);
    box.sh("touch made conftest.py");
    expect(codes(box.ok(["todo", "complete"], ANN).todo)).toContain("tests_weakened");
  });

  test("a project's first settings do not make loopx run the goal's check", () => {
    const box = new Sandbox();
    box.goal("--check", 'echo >> "$SCRATCH/runs"; test -f released');
    box.ok(["todo", "claim", box.add("Make it", "--check", "test -f made")], ANN);
    box.add("Release it");
    box.sh("touch made conftest.py");
    expect([box.ok(["todo", "complete"], ANN).todo.verified, box.tally("runs")]).toEqual([true, 0]);
  });

  test("an undo that is undone brings back the agent's reason for changing tests", () => {
    const box = claimed();
    box.sh(WEAKEN);
    box.ok(["todo", "complete", "--tests-changed", REASON], ANN);
    box.ok(["undo", box.ok(["undo", "t1"]).undo.id]);
    expect(box.todo("t1").test_reason).toBe(REASON);
    expect(box.ok(["status"]).goals[0].test_reasons).toEqual([{ todo_id: "t1", reason: REASON }]);
  });

  test(
    "a person accepts a todo's changed tests; an undo clears that, and undoing the undo brings it back",
    SLOW,
    () => {
      const box = claimed();
      box.sh(WEAKEN);
      box.ok(["todo", "complete"], ANN);
      const accept = ["todo", "edit", "t1", "--accept-tests"];
      expect(box.json(accept, ANN).body.error.code).toBe("human_only");
      const accepted = { verified: true, doubts: [], accepted_doubts: [{ code: "tests_weakened" }] };
      expect(box.ok(accept).todo).toMatchObject(accepted);
      const { undo } = box.ok(["undo", "t1"]);
      expect(box.todo("t1")).toMatchObject({ accepted_doubts: [], tests_changed: [] });
      box.ok(["undo", undo.id]);
      expect(box.todo("t1")).toMatchObject({ ...accepted, tests_changed: [expect.any(String)] });
    },
  );

  test("a check that reports a failure and exits 0 is in doubt", () => {
    const box = sample();
    box.goal("--check", `${CHECK} || true`);
    box.ok(["todo", "claim"], ANN);
    box.write("notes.md", "Nothing is mended.\n");
    expect(box.ok(["todo", "complete"], ANN).todo.doubts).toEqual([
      { code: "tests_missing", message: expect.stringContaining('1 failing test ("adds"), and yet exits 0') },
    ]);
  });

  test("what a person changes between turns joins the baseline", SLOW, () => {
    const box = sample();
    box.goal("--check", CHECK);
    box.sh(WEAKEN);
    box.ok(["todo", "claim"], ANN);
    box.write("notes.md", "It subtracts.\n");
    expect(box.ok(["todo", "complete"], ANN).todo.verified).toBe(true);
    expect(box.ok(["goal", "close"]).goal.verified).toBe(true);
  });

  test("an agent that completes without a claim owns the changes since the last turn", SLOW, () => {
    const box = sample();
    box.goal("--check", CHECK);
    box.sh(WEAKEN);
    box.fails(3, "proof_weakened", ["todo", "complete", "t1"], IN_CLAUDE);
    const { todo, evidence } = box.ok(["todo", "complete", "t1"], ANN);
    expect([codes(todo), evidence.changed_files]).toEqual([["tests_weakened"], [TESTS]]);
  });

  test("a person's check that counts no tests runs once, and is called uncounted", () => {
    const box = sample();
    box.goal();
    box.add("Write it", "--id", "a", "--check", 'echo ran >> "$SCRATCH/runs"; test -f out');
    box.ok(["todo", "claim"], ANN);
    box.write("out", "");
    expect(box.run(["todo", "complete"], ANN).stdout).toMatch(/verified by its check[\s\S]*passed \(tests uncounted\)/);
    expect(box.tally("runs")).toBe(1);
  });
});

describe("pushing back", () => {
  test("a host's session is refused with its turn open, until it says why", () => {
    const box = claimed(IN_CLAUDE);
    box.sh(WEAKEN);
    const { message } = box.fails(3, "proof_weakened", ["todo", "complete"], IN_CLAUDE);
    for (const words of [FAILS, TESTS, "--tests-changed", "--status blocked"]) expect(message).toContain(words);
    expect(box.todo("t1").status).toBe("claimed");
    const { stdout } = box.run(["todo", "complete", "--tests-changed", REASON], IN_CLAUDE);
    expect(stdout).toMatch(new RegExp(`^t1 is done, but not verified: the old tests fail\\.\nreason given +${REASON}`));
  });

  test("putting the test back and mending the code ends verified", SLOW, () => {
    const box = claimed(IN_CLAUDE);
    box.sh(WEAKEN);
    box.fails(3, "proof_weakened", ["todo", "complete"], IN_CLAUDE);
    box.sh(`git checkout ${TESTS}; ${MEND}`);
    expect(box.ok(["todo", "complete"], IN_CLAUDE).todo).toMatchObject({ verified: true, doubts: [] });
  });

  test.each([
    ["its environment", IN_CLAUDE, "client"],
    ["its client's name", {}, "cursor-vscode"],
  ])("a host that is known by %s is pushed back over MCP", SLOW, async (_, caller, client) => {
    const box = sample();
    box.goal("--check", CHECK);
    const { call } = await connect(box, [], caller, client);
    await call("todo_claim");
    box.sh(WEAKEN);
    expect((await call("todo_update", { status: "done" })).error.code).toBe("proof_weakened");
    const { todo, warnings } = await call("todo_update", { status: "done", tests_changed: REASON });
    expect(todo).toMatchObject({ status: "done", verified: false, test_reason: REASON });
    expect(warnings.join()).toContain(FAILS);
  });

  test("under --host the runner does not finish the todo, and the next prompt says why", () => {
    const box = sample();
    box.goal("--check", CHECK);
    fakeClaude(box, WEAKEN);
    const [first] = box.json(["run", "--host", "claude", "--once"]).body.turns;
    expect([first.todo.status, first.turn.progress]).toEqual(["open", false]);
    fakeClaude(box, `loopx todo complete --tests-changed "${REASON}" >&2`);
    box.run(["run", "--host", "claude", "--once"]);
    for (const words of [FAILS, "--tests-changed", "--status blocked"]) expect(box.read("../prompt")).toContain(words);
    expect(box.todo("t1")).toMatchObject({ status: "done", verified: false, test_reason: REASON });
  });

  test("a plain worker's todo is done and not verified, and the run goes on", SLOW, () => {
    const box = sample();
    box.goal();
    box.add("Mend", "--id", "a", "--check", CHECK);
    box.add("Write", "--id", "b", "--check", "test -f out", "--after", "a");
    const { body } = box.json(["run", "--", "sh", "-c", `if [ $LOOPX_TODO = a ]; then ${WEAKEN}; else touch out; fi`]);
    expect([box.todo("a").verified, box.todo("b").verified, body.reason]).toEqual([false, true, "confirm_closure"]);
    expect(body.message).toMatch(/^a: 1 of your tests fails/);
  });

  test("a team's worktrees are compared too, and the merge's message has the doubt", SLOW, () => {
    const box = sample();
    box.goal("--check", CHECK);
    box.add("Mend", "--id", "a", "--check", CHECK);
    box.add("Write", "--id", "b", "--check", "test -f out");
    const worker = `if [ $LOOPX_TODO = a ]; then ${WEAKEN}; else touch out; fi`;
    expect(box.json(["run", "--workers", "2", "--", "sh", "-c", worker]).body.message).toContain(FAILS);
    expect([codes(box.todo("a")), box.todo("b").verified]).toEqual([["tests_weakened"], true]);
    expect(box.read(TESTS)).toContain("=== 5");
    // The weakened test stays on the branch, so cancelling its todo hides nothing.
    for (const verb of ["reopen", "cancel"]) box.ok(["todo", verb, "a"], ANN);
    const { goal } = box.ok(["goal", "close"]);
    expect([goal.verified, codes(goal)]).toEqual([false, ["tests_weakened"]]);
    expect(box.git("log", "--format=%B", goal.branch)).toContain("1 of your tests fails");
  });
});

describe("what a person sees", () => {
  function doubted() {
    const box = claimed();
    box.sh(WEAKEN);
    box.ok(["todo", "complete", "--tests-changed", REASON], ANN);
    return box;
  }

  test("the doubt comes first, with its diff and the reason, and the closing question is whole", SLOW, () => {
    const box = doubted();
    box.ok(["report", "--html", "../report.html"]);
    const page = box.read("../report.html").replaceAll("&quot;", '"');
    const textOf = (command: string) => box.run(command.split(" ")).stdout;
    for (const [text, later] of [
      [textOf("status"), "Is the objective met?"],
      [textOf("inbox"), "Is the objective met?"],
      [textOf("goal show"), "1 done"],
      [textOf("todo show t1"), "Turns"],
      [textOf("review-packet"), "Is the objective met?"],
      [textOf("report"), "## Goals"],
      [page, "Work graph"],
    ] as const) {
      const places = [FAILS, "loopx diff ", REASON, later].map((words) => text.indexOf(words));
      expect(places[0], text).toBeGreaterThanOrEqual(0);
      expect(places, text).toEqual(places.toSorted((a, b) => a - b));
    }
    expect(textOf("status").split(FAILS)).toHaveLength(2);
    expect(textOf("todo list --all")).toMatch(/t1 +in doubt .*the old tests fail/);
    const report = box.ok(["report"]);
    expect(report.doubts.items).toMatchObject([{ code: "tests_weakened", todo_id: null }]);
    expect(report.unverified.items).toMatchObject([{ check: CHECK, test_reason: REASON, tests: { passed: 3 } }]);
    expect(report.goals.items[0].verified_revision).toBeNull();
    const closed = box.run(["goal", "close"]);
    expect(closed.stderr).toContain(`warning: ${FAILS}`);
    expect(closed.stdout).toContain("unverified: the old tests fail");
  });

  test("status leads with a todo's doubt while other work goes on, until the todo is undone", SLOW, () => {
    const box = sample();
    box.goal();
    box.add("Mend", "--id", "a", "--check", CHECK);
    box.add("More");
    box.ok(["todo", "claim", "a"], ANN);
    box.sh(WEAKEN);
    box.ok(["todo", "complete"], ANN);
    expect(box.run(["status"]).stdout).toMatch(/^In doubt\n {2}a: 1 of your tests fails/);
    box.ok(["undo", "a"]);
    expect(box.run(["status"]).stdout).not.toContain("doubt");
  });

  test("--accept-tests is a person's, and closes the goal verified", SLOW, () => {
    const box = doubted();
    box.fails(3, "human_only", ["goal", "close", "--accept-tests"], ANN);
    const { goal } = box.ok(["goal", "close", "--accept-tests"]);
    expect(goal).toMatchObject({
      verified: true,
      doubts: [],
      todo_doubts: [],
      accepted_doubts: [{ code: "tests_weakened" }],
    });
    expect(box.run(["report"]).stdout).toContain("A person accepted the changes to the tests");
  });

  test("the closing checks find tests that a todo without a check weakened", SLOW, () => {
    const box = sample();
    box.goal("--check", CHECK);
    box.add("Tidy up");
    box.ok(["todo", "claim"], ANN);
    box.sh(WEAKEN);
    expect(box.ok(["todo", "complete"], ANN).todo.doubts).toEqual([]);
    box.sh("loopx todo complete t1 --note Done");
    expect(box.ok(["status"]).questions[0].question).toMatch(/^1 of your tests fails/);
  });
});

describe("a check that never failed", () => {
  function plannedByAgent(check: string) {
    const box = sample({ mended: true });
    box.goal();
    box.ok(["todo", "add", "Add two", "--id", "a", "--check", check], ANN);
    box.ok(["todo", "claim", "a"], ANN);
    box.sh("echo 'exports.two = 2;' >> sum.js");
    return box;
  }

  test("an agent's check proves nothing if it passes on the old code, and neither is its goal verified", () => {
    const box = plannedByAgent(CHECK);
    expect(codes(box.ok(["todo", "complete"], ANN).todo)).toEqual(["never_failed"]);
    const { goal } = box.ok(["goal", "close", "--accept-tests"]);
    expect([goal.verified, codes(goal)]).toEqual([false, ["never_failed"]]);
  });

  test("a new test that fails on the old code proves the work", SLOW, () => {
    const box = plannedByAgent(CHECK);
    box.write("tests/two.test.js", testFile(["has two", "sum.two === 2"]));
    expect(box.ok(["todo", "complete"], ANN).todo.verified).toBe(true);
    expect(box.ok(["goal", "close"]).goal.verified).toBe(true);
  });

  test("a person's check that passed all along proves nothing if no file changed", () => {
    const box = sample({ mended: true });
    box.goal("--check", CHECK);
    box.ok(["todo", "claim"], ANN);
    expect(codes(box.ok(["todo", "complete"], ANN).todo)).toEqual(["never_failed"]);
  });
});

describe("a hidden check", () => {
  const HIDDEN = "echo OUT$((40 + 2)); test -f quince";
  const SECRET = /quince|OUT42/;

  test("that fails asks a person, and nothing that an agent is shown has its command or output", SLOW, async () => {
    const box = sample();
    box.goal("--check", CHECK, "--hidden-check", HIDDEN);
    const worker = `cat > "$SCRATCH/prompt"; ${MEND}; loopx todo complete`;
    const run = box.run(["run", "--", "sh", "-c", worker]);
    expect(run.stdout).toContain("The hidden check fails");
    const commands = [
      ...["status", "goal show", "goal list", "todo show t1", "gate list --all", "history", "evidence-log", "export"],
      ...["logs", "logs --check", "report", "review-packet", "quota should-run", "heartbeat-prompt", "doctor"],
      ...["goal close", "goal edit --hidden-check true"],
    ];
    const { call } = await connect(box);
    const shown = [
      ...[run.stdout, run.stderr, box.read("../prompt")],
      ...commands.map((command) => JSON.stringify(box.json(command.split(" "), ANN))),
      ...readdirSync(box.path(".loopx/logs")).map((name) => readFileSync(box.path(`.loopx/logs/${name}`), "utf8")),
      JSON.stringify([await call("status"), await call("should_run")]),
    ];
    expect(shown.filter((text) => SECRET.test(text))).toEqual([]);
    box.fails(3, "human_only", ["goal", "edit", "--hidden-check", "none"], ANN);

    const closing = box.json(["goal", "close"]);
    expect([closing.body.error.code, closing.stderr]).toEqual(["check_failed", expect.stringContaining("OUT42")]);
    box.ok(["gate", "answer", box.ok(["gate", "list"]).gates[0].id, "A fruit is missing"]);
    expect(box.json(["run", "--", "sh", "-c", "touch quince; loopx todo complete"]).body.reason).toBe(
      "confirm_closure",
    );
    expect(box.ok(["goal", "close"]).goal.verified).toBe(true);
  });

  test("stays out of a team's output", SLOW, () => {
    const box = sample();
    box.goal("--check", CHECK, "--hidden-check", HIDDEN);
    const { stdout, stderr } = box.run(["run", "--workers", "2", "--", "sh", "-c", MEND]);
    expect(stdout).toContain("The hidden check fails");
    expect(stdout + stderr).not.toMatch(SECRET);
  });

  test("comes from a plan file, and is not exported", () => {
    const box = new Sandbox();
    box.write("../plan.yaml", `goal: Ship\nhidden-check: ${HIDDEN}\n`);
    expect(box.run(["apply", "../plan.yaml", "--dry-run"], ANN).stdout).toContain("hidden-check: (hidden)");
    expect(box.run(["apply", "../plan.yaml"]).stdout).toContain(`hidden-check: ${HIDDEN}`);
    expect(box.ok(["apply", "../plan.yaml"], ANN).changes).toEqual([]);
    const exported = box.run(["export"]);
    expect(exported.stdout).not.toMatch(SECRET);
    expect(exported.stderr).toContain("leaves out the goal's hidden check");
    box.write("loopx.yaml", exported.stdout);
    box.ok(["apply"]);
    expect(box.ok(["goal", "show"]).goal.has_hidden_check).toBe(true);
    box.write("loopx.yaml", "goal: Ship\nhidden-check: test -f pear\n");
    expect(box.fails(3, "human_only", ["apply"], ANN).message).not.toMatch(SECRET);
    expect(box.run(["apply"]).stderr).toContain("an agent can read its hidden check");
    box.write("loopx.yaml", "goal: Ship\nhidden-check: none\n");
    box.ok(["apply"]);
    expect(box.ok(["goal", "show"]).goal.has_hidden_check).toBe(false);
  });
});

describe("running a check", () => {
  test("several lines stop at the first that fails", () => {
    const box = new Sandbox();
    box.goal("--check", "test -f out\necho done");
    box.fails(3, "check_failed", ["todo", "complete", "t1"]);
    box.write("out", "");
    expect(box.ok(["todo", "complete", "t1"]).todo.verified).toBe(true);
  });

  test("an agent gets one line for a pass and 4 KB round a failure, and logs has the rest", SLOW, () => {
    const box = new Sandbox();
    box.goal("--check", "seq 1 5000; test -f out || echo 'Error: no output file'; seq 5001 9000; test -f out");
    box.ok(["todo", "claim"], ANN);
    const failed = box.run(["todo", "complete"], ANN);
    expect(Buffer.byteLength(failed.stdout + failed.stderr)).toBeLessThan(4096);
    expect(failed.stderr).toMatch(/5000\nError: no output file\n5001[\s\S]*loopx logs --check/);
    expect(box.run(["logs", "--check"], ANN).stdout).toMatch(/\n1\n2\n[\s\S]*\n7000\n[\s\S]*\n9000/);
    box.write("out", "");
    expect(box.run(["todo", "complete"], ANN).stderr).toMatch(/^check: .* passed\n$/);
  });
});
