import { describe, expect, test } from "vitest";
import { closingQuestion } from "../../src/kernel/goal/closing-question.js";
import type { Doubt } from "../../src/kernel/model.js";
import { doubtsFrom, mustHaveFailed, type Trial, type Trials } from "../../src/kernel/proof/doubts.js";
import { standingDoubts } from "../../src/kernel/proof/standing.js";
import type { Session } from "../../src/operations/core/session.js";
import { noticesOn } from "../../src/operations/notify/notices.js";
import { agent, ann, check, owner, planned, ran, started, type World } from "./world.js";

const run = (passed: number, failed = 0): Trial => ({ passed: failed === 0, tests: { passed, failed, skipped: 0 } });

describe("what runs of a check leave in doubt", () => {
  const edited = { changed: ["a.test.js"], edited: true };
  test.each<[string, Partial<Trials>, string[]]>([
    ["more tests pass than before", { now: run(5), before: run(2, 1), putBack: run(3), ...edited }, []],
    ["an old test fails", { before: run(2, 1), putBack: run(2, 1), ...edited }, ["tests_weakened"]],
    ["an uncounted check fails", { now: { passed: true }, putBack: { passed: false }, ...edited }, ["tests_weakened"]],
    ["fewer pass than ran, failing ones included", { now: run(2), before: run(2, 1) }, ["tests_missing"]],
    ["nothing is counted any more", { now: { passed: true }, before: run(3) }, ["tests_missing"]],
    ["filler hides an early exit", { now: run(9), before: run(3), putBack: run(1), ...edited }, ["tests_missing"]],
    ["a failure exits 0", { now: { ...run(2, 1), passed: true } }, ["tests_missing"]],
    ["the check cannot pass in a copy", { putBack: run(0, 3), failsInCopy: true, ...edited }, ["not_compared"]],
    ["the old files are gone", { unseen: ["turn-1"] }, ["not_compared"]],
  ])("%s", (_, trials, expected) => {
    const plain = {
      command: "npm test",
      subject: "a",
      now: run(3),
      changed: [],
      edited: false,
      settingsChanged: false,
    };
    const doubts = doubtsFrom({ ...plain, ...trials });
    expect(doubts.map(({ code }) => code)).toEqual(expected);
    for (const { message } of doubts) expect(message).toContain('"loopx diff a"');
  });
});

const WEAKENED: Doubt = { code: "tests_weakened", message: "An old test fails." };
const NEVER_FAILED: Doubt = { code: "never_failed", message: "It never failed." };
const hosted = agent("host", { hosted: true });
const done = (...doubts: Doubt[]) => ({ status: "done" as const, check: ran("passed"), doubts });
const result = (...doubts: Doubt[]) => ({ revision: "r", passed: [check.command], doubts });
const standing = (world: World) => standingDoubts(world.goal()).map(({ todo_id, code }) => `${todo_id} ${code}`);

test("only doubts about tests are pushed back, only to a host, and only until it gives a reason", () => {
  const held = (actor = hosted) => planned({ check }).hold(actor).edit();
  const world = held();
  expect(world.update(done(WEAKENED), hosted)).toBe("proof_weakened");
  expect(world.update({ ...done(WEAKENED), testReason: "The rule changed" }, hosted)).toBe("ok");
  expect([world.todo("a").status, world.todo("a").verified]).toEqual(["done", undefined]);
  expect(held().update(done(NEVER_FAILED), hosted)).toBe("ok");
  expect(held(ann).update(done(WEAKENED))).toBe("ok");
});

test("a todo's doubt stands until it is reopened, or its check is compared for the whole goal", () => {
  const doubted = (goalCheck = check) => planned({ check }, { check: goalCheck }).turn(done(WEAKENED));
  const compare = (world: World, command = check.command) =>
    world.must(owner, { type: "recordClosing", goal: "ship", result: { ...result(), passed: [command] } });
  expect(standing(doubted())).toEqual(["a tests_weakened"]);
  expect(standing(doubted().must(owner, { type: "reopenTodo", todo: "a" }))).toEqual([]);
  expect(standing(compare(doubted()))).toEqual([]);
  expect(standing(compare(doubted({ command: "make lint" }), "make lint"))).toEqual(["a tests_weakened"]);
});

test("a person accepts one todo's changed tests, until it is reopened", () => {
  const accept = { type: "acceptTests", todo: "a" } as const;
  const world = planned({ check }).turn(done(WEAKENED));
  expect(world.send(ann, accept)).toBe("human_only");
  world.must(owner, accept).must(owner, accept);
  expect(world.todo("a")).toMatchObject({ verified: true, acceptedDoubts: [WEAKENED] });
  expect([standing(world), world.goal().finished]).toEqual([[], { done: 1, verified: 1, cancelled: 0 }]);
  expect(closingQuestion(world.goal())).toContain("accepted the changed tests of a");
  world.must(owner, { type: "reopenTodo", todo: "a" });
  expect([world.todo("a").acceptedDoubts, world.goal().acceptedTodos]).toEqual([undefined, undefined]);
  expect(world.send(owner, accept)).toBe("usage");
});

test("a verdict on one turn's tests does not cover a later turn's", () => {
  const world = planned({ check }).turn(done(WEAKENED));
  const seen = world.todo("a").turn;
  world.must(owner, { type: "reopenTodo", todo: "a" }).turn(done(WEAKENED));
  expect(world.send(owner, { type: "acceptTests", todo: "a", turn: seen })).toBe("stale_evidence");
  world.must(owner, { type: "acceptTests", todo: "a", turn: world.todo("a").turn });
  expect(world.todo("a").verified).toBe(true);
});

test("accepting a todo's tests settles neither its other doubts nor the goal's", () => {
  const accepted = (...doubts: Doubt[]) =>
    planned({ check })
      .turn(done(...doubts))
      .must(owner, { type: "acceptTests", todo: "a" });
  const { verified, doubts } = accepted(WEAKENED, NEVER_FAILED).todo("a");
  expect([verified, doubts]).toEqual([undefined, [NEVER_FAILED]]);
  const closed = accepted(WEAKENED).must(owner, { type: "closeGoal", result: result(WEAKENED) });
  expect(closed.goal().ending?.verified).toBe(false);
});

test.each([
  [[], false, true],
  [[WEAKENED], false, false],
  [[WEAKENED], true, true],
  [[WEAKENED, NEVER_FAILED], true, false],
])("a goal with the doubts %j, and acceptTests %s, closes with verified %s", (doubts, acceptTests, verified) => {
  const world = planned({ check }).turn(done(WEAKENED));
  world.must(owner, { type: "closeGoal", acceptTests, result: result(...doubts) });
  expect(world.goal().ending?.verified).toBe(verified);
});

test("notices lead with the doubts, and many doubts leave room for the question", () => {
  const world = started();
  const long = { ...WEAKENED, message: "An old test fails. ".repeat(8) };
  for (const id of "abcde") world.add(id, { check });
  for (const todo of "abcde") world.turn({ todo, ...done(long), testReason: "The rule changed" });
  const question = closingQuestion(world.goal());
  expect(question).toMatch(/^a: An old test fails[\s\S]*The rule changed[\s\S]*6 more[\s\S]*--accept-tests/);
  expect(question.slice(0, 900)).toContain("Is the objective met?");
  const project = { stateDir: "/absent" } as Session["project"];
  const notices = () => noticesOn({ project }, world.board()).map(({ message }) => message);
  expect(notices()).toEqual([question]);
  world.must(owner, { type: "closeGoal", result: result(WEAKENED) });
  expect(notices()[0]).toMatch(/closed, unverified: Ship\nAn old test fails\./);
});

test("a failing hidden check is a question that does not name it, and the goal stays open", () => {
  const world = started({ check, hiddenCheck: { command: "secret" } }).finish();
  expect(world.send(owner, { type: "closeGoal", result: { ...result(), hiddenFailed: true } })).toBe("check_failed");
  expect(world.says()).toBe("ask/gate_pending");
  expect(JSON.stringify(world.gate("g1"))).not.toContain("secret");
});

test("a review, a last look and a recurring todo need not have failed", () => {
  const world = planned({ check }).add("review", { check, reviews: "a" }).add("often", { check, everyMs: 60_000 });
  const goal = world.goal();
  expect(["a", "review", "often"].map((id) => mustHaveFailed(goal, world.todo(id)))).toEqual([true, false, false]);
  const lookingBack = { ...goal, starter: "a", finished: { ...goal.finished, done: 1 } };
  expect(mustHaveFailed(lookingBack, world.todo("a"))).toBe(false);
});

test("an agent may replace a check that it wrote, until a turn has worked on the todo", () => {
  const world = planned({ check }).add("own", { check }, ann);
  const replace = (todo: string, command: string) =>
    world.send(ann, { type: "editTodo", todo, set: { check: { command } } });
  expect([replace("a", "npm run b"), replace("own", "npm run b")]).toEqual(["human_only", "ok"]);
  world.turn({ todo: "own" });
  expect(replace("own", "npm run c")).toBe("human_only");
});
