import { describe, expect, it } from "vitest";
import type { Command } from "../../src/kernel/decide.js";
import { ann, bob, check, DAY, HOUR, MINUTE, owner, planned, ran, started, type World } from "./world.js";

const another: Command = { type: "startGoal", objective: "Other" };

describe("only a person", () => {
  it.each<[string, () => World, Command]>([
    ["answers a gate", () => planned().ask(), { type: "answerGate", gate: "g1", verdict: "approved" }],
    ["withdraws a gate", () => planned().ask(), { type: "withdrawGate", gate: "g1" }],
    ["closes a goal", () => planned().finish(), { type: "closeGoal" }],
    ["abandons a goal", planned, { type: "abandonGoal", note: "no" }],
    ["resumes a goal", () => planned().must(ann, { type: "pauseGoal" }), { type: "resumeGoal" }],
    ["raises a limit", planned, { type: "setQuota", quota: { slots: 101 } }],
    ["removes a limit", planned, { type: "setQuota", quota: { stallLimit: null } }],
    ["shortens the window", planned, { type: "setQuota", quota: { windowMs: HOUR } }],
    [
      "widens a todo's scope",
      () => planned({ scope: ["src/a"] }),
      { type: "editTodo", todo: "a", set: { scope: ["src"] } },
    ],
    ["lifts a protection", () => planned({}, { protect: ["tests"] }), { type: "editGoal", set: { protect: null } }],
    ["changes a todo's check", () => planned({ check }), { type: "editTodo", todo: "a", set: { check: null } }],
    ["changes a goal's check", () => started({ check }), { type: "editGoal", set: { check: { command: "true" } } }],
    [
      "drops an approval",
      () => planned({ needsApproval: "x" }),
      { type: "editTodo", todo: "a", set: { needsApproval: null } },
    ],
    ["cancels a todo with a gate", () => planned().ask({ blocks: ["a"] }), { type: "cancelTodo", todo: "a" }],
    ["cancels a review", () => planned().add("r", { reviews: "a" }), { type: "cancelTodo", todo: "r" }],
    [
      "reopens a rejected todo",
      () =>
        planned()
          .ask({ blocks: ["a"] })
          .answer("g1", "rejected"),
      { type: "reopenTodo", todo: "a" },
    ],
    ["releases another's turn", () => planned().hold(bob), { type: "release", todo: "a" }],
    [
      "accepts strays",
      () => planned().add("b").hold().hold(owner),
      { type: "writeBack", acceptScope: true, work: { changes: [] } },
    ],
    ["starts a goal above the default quota", planned, { ...another, quota: { slots: 101 } }],
    ["starts a goal inside a run", () => planned().hold(ann, "a", true), another],
    ["starts a goal while one is out of quota", () => planned({}, { quota: { slots: 1 } }).turn(), another],
  ])("%s", (_, build, command) => {
    const w = build();
    expect([w.send(ann, command), w.send(owner, command)]).toEqual(["human_only", "ok"]);
  });

  it.each<Command>([
    another,
    { type: "setQuota", quota: { slots: 5, maxTurns: 9 } },
    { type: "editTodo", todo: "a", set: { scope: ["src/a"], check } },
    { type: "cancelTodo", todo: "a" },
  ])("but an agent may $type within the limits", (command) => {
    expect(planned({ scope: ["src"] }).send(ann, command)).toBe("ok");
  });
});

describe("gates", () => {
  const pinned = (): World => planned({ needsApproval: "deploy", pinRevision: true }).answer("g1");

  it("blocks the caller's todo, or the goal when there is no turn", () => {
    const w = planned().hold().ask({}, ann).ask({}, bob);
    expect([w.gate("g1").blocks, w.gate("g1").blocksGoal, w.gate("g2").blocksGoal]).toEqual([["a"], undefined, true]);
  });

  it("asks for an approval once the todo is otherwise runnable, and only approve grants it", () => {
    const w = planned().add("b", { after: ["a"], needsApproval: "deploy" });
    expect(w.gate("g1")).toBeUndefined();
    expect(w.finish().answer("g1", "answered", "maybe").why("b")).toEqual(["gate_pending"]);
    expect([w.answer("g2").why("b"), w.add("c", { needsApproval: "deploy" }).why("c")]).toEqual([[], ["gate_pending"]]);
    expect(w.send(owner, { type: "answerGate", gate: "g2", verdict: "rejected" })).toBe("gate_decided");
  });

  it("parks a blocked todo, and brings it the answer", () => {
    const w = planned().idle({ status: "blocked", note: "Which port?" });
    expect([w.todo("a").status, w.gate("g1").question]).toEqual(["blocked", "Which port?"]);
    expect(w.answer("g1", "answered", "8080").decision().todo?.answer).toContain("8080");
  });

  it.each<[string, () => World]>([
    ["the todo is edited", () => pinned().must(ann, { type: "editTodo", todo: "a", set: { text: "more" } })],
    [
      "it expires",
      () =>
        planned()
          .ask({ blocks: ["a"], expiresMs: DAY })
          .answer("g1")
          .pass(DAY),
    ],
    ["pinned files change", () => pinned().edit()],
    ["pinned files changed under a lease that ran out", () => pinned().hold(bob).edit().pass(HOUR)],
    ["pinned files changed under the caller's own old lease", () => pinned().hold().edit().pass(HOUR)],
  ])("an approval lapses when %s", (_, build) => {
    const w = build();
    expect([w.says(), w.claim(ann, "a"), w.gate("g1").status]).toEqual(["ask/gate_pending", "gate_pending", "pending"]);
    expect(w.answer("g1").claim()).toBe("ok");
  });

  it.each([MINUTE, HOUR])("a pinned approval covers its own turn's work, written back after %i ms", (ms) => {
    const w = pinned().hold().pass(ms).must(owner, { type: "addNote", text: "meanwhile" }).edit();
    expect(w.update({ status: "done" })).toBe("ok");
  });

  it("asks again for a todo that is reopened", () => {
    expect(pinned().finish().must(owner, { type: "reopenTodo", todo: "a" }).why("a")).toEqual(["gate_pending"]);
  });
});

describe("the plan", () => {
  it.each<[string, Command]>([
    ["ok", { type: "addTodos", todos: [{ id: "a", text: "a" }] }],
    ["id_conflict", { type: "addTodos", todos: [{ id: "a", text: "other" }] }],
    ["id_conflict", { type: "startGoal", id: "ship", objective: "Other" }],
    ["unknown_id", { type: "addTodos", todos: [{ text: "x", after: ["nope"] }] }],
    ["cycle", { type: "editTodo", todo: "b", addAfter: ["c"] }],
    ["todos_open", { type: "closeGoal" }],
    ["todo_finished", { type: "editTodo", todo: "a", set: { text: "x" } }],
    [
      "unknown_id",
      {
        type: "batch",
        steps: [
          { type: "cancelTodo", todo: "b" },
          { type: "cancelTodo", todo: "nope" },
        ],
      },
    ],
  ])("gives %s for %j, and changes nothing", (code, command) => {
    const w = planned()
      .finish()
      .add("b")
      .add("c", { after: ["b"] });
    const before = w.board().state;
    expect([w.send(owner, command), w.board().state]).toEqual([code, before]);
  });

  it("drops an unclaimed starter, and keeps a claimed one as the last look", () => {
    expect(planned().todo("t1")).toBeUndefined();
    const w = started().turn().add("a", { priority: 4 });
    expect([w.says(), w.finish().says()]).toEqual(["continue/todo_ready a", "continue/todo_ready t1"]);
  });

  it("makes a split todo wait on its parts", () => {
    const w = planned().must(ann, { type: "splitTodo", todo: "a", parts: [{ text: "half" }] });
    expect([w.says(), w.finish().says()]).toEqual(["continue/todo_ready t2", "continue/todo_ready a"]);
  });

  it("holds later work for a review, which reopens twice and then asks", () => {
    const w = planned()
      .add("b", { after: ["a"] })
      .add("r", { reviews: "a" });
    const round = (): string => w.finish("a").idle({ status: "changes-requested", note: "no tests" }, bob).says();
    expect([round(), round(), round()]).toEqual(["continue/todo_ready a", "continue/todo_ready a", "ask/gate_pending"]);
    expect(w.todo("a").notes?.at(-1)).toContain("no tests");
    expect([w.answer("g1").finish("a").why("b"), w.finish("r", bob).why("b")]).toEqual([["dependency_open"], []]);
  });

  it("runs a check that an agent cancelled before it closes, and replans when it fails", () => {
    const w = planned({ check }).must(ann, { type: "cancelTodo", todo: "a" });
    const failed = { revision: "r", passed: [], failed: { check, result: ran("failed").result } };
    expect(w.must(ann, { type: "recordClosing", goal: "ship", result: failed }).says()).toBe("repair/replan");
    const passed = { revision: "r", passed: [check.command] };
    expect(w.finish().must(ann, { type: "recordClosing", goal: "ship", result: passed }).says()).toBe(
      "ask/confirm_closure",
    );
    expect([w.send(owner, { type: "closeGoal", result: failed }), w.says()]).toEqual(["check_failed", "repair/replan"]);
    expect(w.must(owner, { type: "closeGoal", result: passed }).goal().ending?.verified).toBe(true);
  });

  it("records a forced close as unverified", () => {
    expect(planned().must(owner, { type: "closeGoal", force: true, note: "why" }).goal()).toMatchObject({
      status: "closed",
      ending: { verified: false },
    });
  });
});

it("a pinned approval lapses for a turn that has expired, although the clock is set back", () => {
  const w = planned({ needsApproval: "deploy", pinRevision: true }).answer("g1").hold();
  w.pass(HOUR).add("later", { after: ["a"] });
  expect(
    w
      .pass(-45 * MINUTE)
      .edit()
      .claim(bob, "a"),
  ).toBe("gate_pending");
});

it("the oldest question is offered first, whatever its name", () => {
  const w = planned();
  for (const id of ["v9", "v1", "name"]) w.ask({ id, question: id, blocksGoal: true }).pass(1);
  expect(w.board().pendingGates.map(({ id }) => id)).toEqual(["v9", "v1", "name"]);
  expect(w.decision().gate?.id).toBe("v9");
});

it("counts a spend again after a step backwards that is too small to be a jump, as the whole journal does", () => {
  const w = planned({}, { quota: { slots: 1, windowMs: HOUR } }).turn();
  w.pass(HOUR).must(owner, { type: "addNote", text: "The window has passed" });
  expect(w.says()).toBe("continue/todo_ready a");
  expect(w.pass(-MINUTE / 2).says()).toBe("wait/quota_exhausted");
});
