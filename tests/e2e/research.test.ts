import { expect, test } from "vitest";
import { GitHub } from "../support/github.js";
import { Sandbox } from "../support/sandbox.js";
import { SLOW } from "../support/slow.js";

const START = [
  "research",
  "start",
  "--evaluator",
  "sh bench/run.sh dev",
  "--holdout",
  "sh bench/run.sh holdout",
  "--metric",
  "cost:min",
  "--guard-metric",
  "right:max",
  "--protect",
  "bench",
];
const GOAL = ["--goal-text", "Cheaper"];
const EVALUATOR = `. ./model.sh; echo "$1 $dev" >> "$SCRATCH/runs"; eval "cost=\\$$1"
case "$LOOPX_CONFIG" in *turbo*) cost=1;; esac
echo "{\\"cost\\": $cost, \\"right\\": $right}"; echo chatter >&2`;
const model = (dev: number, holdout = dev, right = 1) => `dev=${dev} holdout=${holdout} right=${right}\n`;

function project() {
  const box = new Sandbox();
  box.write("bench/run.sh", EVALUATOR);
  box.write("model.sh", model(100));
  box.commit();
  return box;
}

function study(...flags: string[]) {
  const box = project();
  box.ok([...START, ...GOAL, ...flags]);
  const attempt = (text: string, content: string, ...more: string[]) => {
    box.ok(["research", "propose", text], { agent: "ann" });
    box.write("model.sh", content);
    return box.ok(["research", "record", ...more], { agent: "ann" }).hypothesis;
  };
  return Object.assign(box, { attempt });
}

test("a study that shares its goal with another workflow keeps its stages from being done again", async () => {
  const box = project();
  const github = await GitHub.start(box);
  github.issues.set(7, { title: "Too slow", body: "Make it cheaper." });
  box.ok(["connect"]);
  box.ok(["extension", "grant", "github"]);
  const started = await box.ask(["issue-fix", "start", "acme/widgets#7", "--check", "false"], { env: github.env });
  expect(started.status, started.stderr).toBe(0);
  box.ok(START);
  box.ok(["research", "propose", "Halve it"], { agent: "ann" });
  box.write("model.sh", model(50));
  box.ok(["research", "record"], { agent: "ann" });
  expect(box.fails(2, "usage", ["undo", "issue-7-h1-record"]).message).toContain("--cancel");
});

test("a gain is measured in turns with its baseline, and promoted by another agent for that revision", () => {
  const box = study("--max-experiments", "2");
  expect(box.attempt("Halve it", model(50))).toMatchObject({ id: "h1", status: "passed" });
  expect(box.read("../runs").split("\n").slice(2, 6)).toEqual(["dev 100", "dev 50", "dev 50", "dev 100"]);
  expect(box.decision({ agent: "ann" })).toBe("wait/not_eligible");
  expect(box.run(["research", "board"]).stdout).toContain("An agent other than ann has to judge h1.");
  box.fails(3, "self_review", ["research", "promote"], { agent: "ann" });
  box.write("model.sh", model(1));
  box.fails(3, "stale_evidence", ["research", "promote"], { agent: "bo" });
  box.fails(3, "unsaved_changes", ["research", "restore", "h1"]);
  box.git("stash");
  box.ok(["research", "restore", "h1"]);
  expect(box.ok(["research", "promote"], { agent: "bo" }).hypothesis).toMatchObject({
    status: "promoted",
    experiments: [{ split: "dev" }, { split: "holdout", baseline: 100, candidate: 50, gain: 0.5 }],
  });
  expect(box.attempt("Better than the start only", model(70))).toMatchObject({ status: "rejected", parent: "h1" });
  expect(box.read("model.sh")).toBe(model(50));
  expect(box.ok(["research", "board"]).study).toMatchObject({ stopped: "budget", best: "h1" });
  expect(box.decision()).toBe("ask/confirm_closure");
  // The two proposals are only words; loopx made the three measurements itself.
  expect(box.ok(["goal", "show"]).goal.todos).toMatchObject({ done: 5, verified: 3 });
});

test("rejections are undone, kept, told to later turns, and end in a plateau", () => {
  const box = study("--plateau", "3");
  box.write("extra/new.txt", "mine");
  expect(box.attempt("Cut corners", model(10, 10, 0.9)).experiments[0].reason).toBe("guard_worse");
  expect(box.git("status", "--short")).toBe("");
  box.fails(3, "already_tried", ["research", "propose", "cut  corners"]);
  expect(box.attempt("Crash", "echo broken >&2; exit 4").outcome).toBe("the evaluator ended with 4: broken");
  box.ok(["run", "--once", "--", "sh", "-c", 'cat > "$SCRATCH/prompt"']);
  expect(box.read("../prompt")).toMatch(/h1 was rejected: Cut corners .*right 1 → 0.9/);
  expect(box.attempt("Overfit", model(10, 100)).status).toBe("passed");
  box.ok(["research", "propose", "Never tried"]);
  expect(box.ok(["research", "promote"], { agent: "bo" }).study).toMatchObject({ stopped: "plateau", best: null });
  box.fails(3, "study_stopped", ["research", "propose", "More"]);
  expect(box.decision()).toBe("ask/confirm_closure");
  box.ok(["research", "restore", "h1"]);
  expect(box.read("extra/new.txt")).toBe("mine");
});

test("nothing is measured with a changed evaluator, no change, a paused goal or in a dry run", () => {
  const box = study();
  box.ok(["research", "propose", "Use the turbo"]);
  const record = ["research", "record", "--config", '{"turbo":true}'];
  box.fails(3, "no_evidence", ["research", "record"]);
  box.write("bench/run.sh", `echo '{"cost":1,"right":1}'`);
  box.commit();
  box.fails(3, "evaluator_changed", record);
  box.git("revert", "--no-edit", "HEAD");
  box.ok(["goal", "pause"]);
  box.fails(3, "goal_paused", record);
  box.ok(["goal", "resume"]);
  box.ok([...record, "--dry-run"]);
  expect(box.tally("runs")).toBe(2);
  expect(box.ok(record).hypothesis).toMatchObject({ status: "passed", config: { turbo: true } });
});

test("two runners in one checkout take a study to its end", async () => {
  const box = study("--max-experiments", "2");
  const worker = `case $LOOPX_TODO in
    *propose) loopx research propose "Idea $LOOPX_TODO";;
    *h1-record) echo "${model(50)}" > model.sh; loopx research record;;
    *record) loopx research record --give-up "Out of ideas";;
    *) loopx research promote;; esac`;
  const runners = ["ann", "bo"].map((agent) => box.start(["run", "--wait", "--", "sh", "-c", worker], { agent }));
  await expect.poll(() => box.decision(), { timeout: 50_000, interval: 1000 }).toBe("ask/confirm_closure");
  expect(runners.map(({ output }) => output.stderr).join()).not.toContain("warning");
  expect(box.ok(["research", "board"]).study.hypotheses).toMatchObject([
    { status: "promoted" },
    { status: "rejected" },
  ]);
});

test("a study that could not work does not start", () => {
  const box = project();
  box.fails(2, "usage", [...START, ...GOAL, "--protect", "typo"]);
  box.fails(2, "usage", [...START, ...GOAL, "--guard-metric", "right"]);
  expect(box.fails(1, "evaluator_failed", [...START, ...GOAL, "--guard-metric", "rss:min"]).message).toMatch(/"rss"/);
  box.fails(1, "not_connected", ["research", "board"]);
});

test("a confined agent cannot have an evaluator of its choice run", () => {
  const box = project();
  box.goal();
  box.write("../bin/claude", `#!/bin/sh\nloopx --json '${START.join("' '")}' > "$SCRATCH/answer"\n`, 0o755);
  box.run(["run", "--once", "--host", "claude"]);
  expect(JSON.parse(box.read("../answer")).error.code).toBe("human_only");
  expect(box.tally("runs")).toBe(0);
});

test("the preset's goal becomes a study", () => {
  const box = project();
  box.ok(["preset", "research"]);
  box.write("loopx.yaml", box.read("loopx.yaml").replace(/<fill in .*>/g, "echo cheaper"));
  box.ok(["apply"]);
  for (const id of ["evaluator", "holdout"]) box.ok(["todo", "complete", id]);
  expect(box.decision()).toBe("ask/gate_pending");
  expect(box.ok(START).study.series).toMatchObject([{ value: 100 }]);
  expect(box.ok(["goal", "list"]).goals).toMatchObject([{ protect: ["bench"] }]);
});

test("an agent gets no step past the goal's scope, or past its quota by cancelling the step's todo", () => {
  const box = study();
  const ann = { agent: "ann" };
  box.ok(["goal", "edit", "--scope", "model.sh"]);
  box.ok(["research", "propose", "Halve it"], ann);
  box.write("model.sh", model(50));
  box.write("stray.txt", "Left over\n");
  box.fails(3, "out_of_scope", ["research", "record"], ann);
  box.git("clean", "--force", "--quiet");
  box.ok(["todo", "cancel", box.ok(["quota", "should-run"], ann).todo.id], ann);
  box.fails(3, "human_only", ["research", "record"], ann);
});

const RESEARCHER = `cat > /dev/null
case $LOOPX_TODO in
  *propose) loopx research propose "Idea $LOOPX_TURN";;
  *h1-record) echo 'dev=50 holdout=50 right=1' > model.sh; loopx research record;;
  *record) echo 'dev=70 holdout=70 right=1' > model.sh; loopx research record;;
  *promote) loopx research promote;;
esac`;

test.each([["go"], ["run", "--review-command", 'test "$LOOPX_TODO" = cheaper-h1-promote && loopx research promote']])(
  "one %s takes a study to its end in the checkout, with a second agent as the judge",
  SLOW,
  (...command) => {
    const box = new Sandbox();
    box.write("bench/run.sh", '. ./model.sh; eval "cost=\\$$1"; echo "{\\"cost\\": $cost, \\"right\\": $right}"');
    box.write("model.sh", model(100));
    box.commit();
    box.ok([...START, ...GOAL, "--max-experiments", "2"]);
    const { status, stdout, stderr } = box.run([...command, "--", "sh", "-c", RESEARCHER]);
    expect([status, box.decision()], stdout + stderr).toEqual([11, "ask/confirm_closure"]);
    expect(box.ok(["research", "board"]).study).toMatchObject({ stopped: "budget", best: "h1" });
    expect(box.ok(["goal", "show"]).goal).toMatchObject({ todos: { done: 5, verified: 3 } });
    expect([box.read("model.sh"), box.git("branch"), box.ok(["gate", "list"]).gates]).toEqual([
      model(50),
      "* main",
      [],
    ]);
    if (command[0] === "go") expect(stdout).toMatch(/^(?!.*(Proved|Undo:)).*Verdicts: +loopx research board/s);
    expect(box.fails(2, "usage", ["undo", "cheaper-h1-record"]).message).toContain("--cancel");
    box.ok(["undo", "cheaper-h1-record", "--cancel"]);
    expect(box.read("model.sh")).toBe(model(100));
  },
);

test("a step of a study ends only through its own command", () => {
  const box = study();
  box.ok(["todo", "claim"], { agent: "ann" });
  box.fails(3, "no_evidence", ["todo", "complete", "--note", "I have an idea"], { agent: "ann" });
});
