import { describe, expect, it } from "vitest";
import type { WriteBack } from "../../src/kernel/turn/judge.js";
import { agent, ann, bob, check, HOUR, MINUTE, owner, planned, ran, started, type World } from "./world.js";

const file = (sha256: string): Partial<WriteBack> => ({ evidenceFiles: [{ path: "out", size: 1, sha256 }] });
const fails = (fingerprint?: string, failures?: number): Partial<WriteBack> => ({
  check: ran("failed", { fingerprint, failures }),
});
const spend = (w: World, totals = {}): unknown => {
  const code = w.send(ann, { type: "spendSlot", ...totals });
  return code === "ok" ? (w.result as { spent: number }).spent : code;
};

describe("slots", () => {
  it("reserves at the claim, charges at the writeback and settles once", () => {
    const w = planned().hold();
    expect([w.slots(), spend(w)]).toEqual(["0 spent, 1 reserved", "no_writeback"]);
    expect([w.update(), w.slots(), w.update()]).toEqual(["ok", "1 spent, 0 reserved", "no_turn"]);
    expect([spend(w, { tokens: 50 }), spend(w, { tokens: 10 }), spend(w, { slots: 3 })]).toEqual([1, 0, 2]);
    expect([w.goal().spent, spend(w.hold())]).toEqual([{ turns: 1, tokens: 50, unpriced: 1 }, "no_writeback"]);
  });

  it.each<[string, (w: World) => World, number]>([
    ["untouched", (w) => w.hold(), 0],
    ["with changes", (w) => w.hold().edit(), 1],
    ["with a worker", (w) => w.hold(ann, "a", true), 1],
  ])("a released turn, %s", (_, act, spent) => {
    const w = act(planned());
    expect([w.release(), w.slots()]).toEqual(["ok", `${spent} spent, 0 reserved`]);
  });

  it("counts old turns again when the window is widened", () => {
    const w = planned({}, { quota: { windowMs: HOUR } })
      .turn()
      .pass(2 * HOUR)
      .turn();
    expect(w.must(ann, { type: "setQuota", quota: { windowMs: 3 * HOUR } }).slots()).toBe("2 spent, 0 reserved");
  });

  it("makes a recurring todo due a tenth early, and an unchanged poll free", () => {
    const w = started({ everyMs: 10 * MINUTE }).idle(file("x"));
    expect([w.goal().quota.slots, w.pass(9 * MINUTE - 1).says()]).toEqual([161, "wait/not_due"]);
    w.repeat(12, () => w.pass(9 * MINUTE).idle(file("x")));
    expect([w.slots(), w.todo("t1").status]).toEqual(["1 spent, 0 reserved", "open"]);
    expect([w.pass(HOUR).hold(ann, "t1", true).update(file("x")), w.slots()]).toEqual(["ok", "2 spent, 0 reserved"]);
  });
});

describe("leases", () => {
  it("frees the todo and the slot on expiry, and still charges a late writeback", () => {
    const w = planned()
      .hold()
      .edit()
      .pass(30 * MINUTE);
    expect([w.slots(), w.says(bob)]).toEqual(["0 spent, 0 reserved", "continue/todo_ready a"]);
    expect([w.update(), w.slots(), w.todo("a").stalledTurns]).toEqual(["ok", "1 spent, 0 reserved", undefined]);
  });

  it("loses the lease once the todo is claimed again", () => {
    const w = planned().hold().pass(HOUR).hold(bob);
    expect([w.update(), w.send(ann, { type: "renew" }), w.release()]).toEqual([
      "lease_lost",
      "lease_lost",
      "lease_lost",
    ]);
  });

  it("keeps a caller that names its turn from touching another", () => {
    const w = planned().hold().pass(HOUR).hold();
    expect(["turn-1", "turn-9", "turn-2"].map((turn) => w.update({}, { ...ann, turn }))).toEqual([
      "lease_lost",
      "unknown_id",
      "ok",
    ]);
  });

  it("does not revive a lease whose slot has gone to another", () => {
    const w = planned({}, { quota: { slots: 1 } })
      .add("b")
      .hold()
      .pass(HOUR)
      .hold(bob, "b");
    expect([w.send(ann, { type: "renew" }), w.update()]).toEqual(["lease_expired", "ok"]);
  });

  it.each<[string, (w: World) => World]>([
    ["a pause", (w) => w.must(owner, { type: "pauseGoal" })],
    ["a gate", (w) => w.ask()],
    ["its todo's cancellation", (w) => w.pass(HOUR).must(owner, { type: "cancelTodo", todo: "a" })],
    ["its goal's end", (w) => w.must(owner, { type: "abandonGoal", note: "no" })],
    [
      "a crowd of later agents",
      (w) => w.pass(HOUR).repeat(25, () => w.pass(1).must(owner, { type: "registerAgent", id: `x${w.now}` })),
    ],
  ])("a writeback survives %s", (_, act) => {
    const w = act(planned().hold().edit());
    expect([w.update({ note: "half" }), w.todo("a").notes, spend(w)]).toEqual(["ok", ["half"], 1]);
  });

  it.each([
    ["todo", 3],
    ["goal", 8],
  ])("late work takes back the question that its expiry raised on the %s", (level, stalls) => {
    const w = planned().add("b").add("c");
    for (let i = 0; i < stalls; i++) w.hold(ann, level === "todo" ? "a" : "abc"[i % 3]).update();
    w.hold(ann, level === "todo" ? "a" : "c")
      .edit()
      .pass(HOUR);
    expect(w.gate("g1").status).toBe("pending");
    expect([w.update({ status: "done" }), w.gate("g1").status]).toEqual(["ok", "withdrawn"]);
  });

  it("leaves the goal's question standing after a late recurring turn, which counts for nothing", () => {
    const w = planned({}, { quota: { stallLimit: 1 } })
      .add("b")
      .add("r", { everyMs: HOUR })
      .hold(bob, "r");
    w.repeat(3, () => w.idle())
      .edit()
      .pass(HOUR);
    expect([w.update({}, bob), w.gate("g2")]).toMatchObject(["ok", { blocksGoal: true, status: "pending" }]);
  });

  it("keeps a todo that was handed off for one lease", () => {
    const w = planned().add("b", { priority: 0 }).turn({ todo: "a", handoffTo: "bob", note: "yours" });
    expect([w.why("a"), w.says(bob), w.pass(30 * MINUTE).why("a")]).toEqual([
      ["already_claimed"],
      "continue/todo_ready a",
      [],
    ]);
  });
});

describe("done", () => {
  it.each<[string, () => World, Partial<WriteBack>, string, boolean?]>([
    ["a passing check", () => planned({ check }).hold(), { check: ran("passed") }, "ok", true],
    ["a failing check", () => planned({ check }).hold(), fails(), "check_failed"],
    [
      "another check's pass",
      () => planned({ check }).hold(),
      { check: ran("passed", { command: "true" }) },
      "check_failed",
    ],
    ["nothing to show", () => planned().hold(), {}, "no_evidence"],
    ["a note", () => planned().hold(), { note: "seen" }, "ok"],
    ["a changed file", () => planned().hold().edit(), {}, "ok"],
    ["a gate in the way", () => planned().hold().edit().ask({}, ann), {}, "gate_pending"],
    [
      "a change outside the todo's scope",
      () =>
        planned({ scope: ["docs"] })
          .hold()
          .edit(),
      {},
      "out_of_scope",
    ],
    [
      "a change outside the goal's scope",
      () =>
        planned({}, { scope: ["docs"] })
          .hold()
          .edit(),
      {},
      "out_of_scope",
    ],
    [
      "a protected file",
      () =>
        planned({}, { protect: ["src"] })
          .hold()
          .edit(),
      {},
      "out_of_scope",
    ],
    [
      "a peer's file",
      () =>
        planned({ scope: ["src"] })
          .add("b", { scope: ["docs"] })
          .hold()
          .hold(bob)
          .edit()
          .edit("docs/x"),
      {},
      "ok",
    ],
  ])("with %s", (_, build, more, code, verified) => {
    const w = build();
    expect(w.update({ status: "done", ...more })).toBe(code);
    expect([w.todo("a").status, w.todo("a").verified]).toEqual([code === "ok" ? "done" : "open", verified]);
    expect(w.says() === "wait/turn_open a").toBe(code !== "ok");
  });

  it("claims first when given an id, or not at all", () => {
    const w = planned({ check });
    expect([w.update({ todo: "a", status: "done", ...fails() }), w.slots()]).toEqual([
      "check_failed",
      "0 spent, 0 reserved",
    ]);
    expect([w.update({ todo: "a", status: "done", check: ran("passed") }), w.slots()]).toEqual([
      "ok",
      "1 spent, 0 reserved",
    ]);
  });

  it("clears a stray change when it is undone, not when the todo is claimed again", () => {
    const w = planned({ scope: ["src"] })
      .edit("x", "old")
      .hold()
      .edit("x");
    expect([w.release(), w.hold().update(), w.edit("x", "old").update()]).toEqual(["ok", "out_of_scope", "ok"]);
  });

  it("names changed tests in the closing question, but not new ones", () => {
    const w = planned().edit("tests/old.ts").hold().edit("tests/old.ts").edit("tests/new.ts");
    w.update({ status: "done" });
    expect(w.todo("a").testsChanged).toEqual(["tests/old.ts"]);
    expect(w.decision().message).toContain("tests/old.ts");
  });
});

describe("progress", () => {
  it.each<[string, (w: World) => unknown, string?]>([
    ["a new revision", (w) => w.turn()],
    ["a new evidence file", (w) => w.idle(file("x"))],
    ["a new failure", (w) => w.turn(fails("x", 2)).turn(fails("y", 2))],
    ["a silent failure with changes", (w) => w.turn(fails()).turn(fails())],
    ["words alone", (w) => w.idle({ note: "n", evidenceText: "e" }), "no_change"],
    [
      "an earlier revision",
      (w) => w.edit("src/a.ts", "0").turn().hold().edit("src/a.ts", "0").update(),
      "same_revision",
    ],
    ["the same evidence file", (w) => w.idle(file("x")).idle(file("x")), "same_evidence"],
    ["a failure seen before", (w) => w.turn(fails("x")).turn(fails("y")).turn(fails("x")), "same_failure"],
    ["more failures", (w) => w.turn(fails("x", 1)).turn(fails("y", 2)), "more_failures"],
    ["a release", (w) => w.hold().edit().release(), "released"],
    ["an expiry", (w) => w.hold().edit().pass(HOUR), "lease_expired"],
    ["a dead worker", (w) => w.idle({ worker: { died: true, vouches: false } }), "worker_died"],
  ])("%s", (_, act, cause) => {
    const w = planned({ check });
    act(w);
    expect(w.todo("a").stallCause).toBe(cause);
  });

  it("asks after four turns without any, and an answer restarts the count", () => {
    const w = planned();
    expect([1, 2, 3, 4].map(() => w.idle({ note: "tried x" }).says())).toEqual([
      "continue/todo_ready a",
      "continue/todo_ready a",
      "repair/replan a",
      "ask/gate_pending",
    ]);
    expect([w.todo("a").status, w.gate("g1").question]).toEqual(["blocked", expect.stringContaining("tried x")]);
    expect(w.answer("g1", "answered", "try y").idle().decision().stall).toMatchObject({ class: "retry", turns: 1 });
  });

  it("restarts the todo's count on a change of plan, but not the goal's", () => {
    const w = planned().repeat(9, (world) =>
      world.must(ann, { type: "editTodo", todo: "a", set: { text: `${world.pass(1).now}` } }).idle(),
    );
    expect([w.todo("a").stalledTurns, w.says(), w.gate("g1").blocksGoal]).toEqual([1, "ask/gate_pending", true]);
  });

  it("stops an agent that finishes empty todos of its own", () => {
    const w = planned().repeat(9, (world) =>
      world.add(`x${world.pass(1).now}`, { priority: 0 }, ann).idle({ status: "done", note: "ok" }),
    );
    expect(w.says()).toBe("ask/gate_pending");
  });

  it("stops a todo at its limit of turns, progress or not", () => {
    expect(
      planned({}, { quota: { todoTurns: 2 } })
        .turn()
        .turn()
        .todo("a").status,
    ).toBe("blocked");
  });

  it("takes rate limits as no stall and no slot, and asks at the tenth", () => {
    const w = planned();
    for (let n = 1; n <= 10; n++)
      w.pass(HOUR)
        .hold(ann, "a", true)
        .must(agent("ann", { turn: `turn-${n}` }), { type: "interrupt", trouble: { cause: "limit" } });
    expect([w.slots(), w.todo("a").stalledTurns, w.says()]).toEqual([
      "0 spent, 0 reserved",
      undefined,
      "ask/gate_pending",
    ]);
  });
});

describe("todos that breed", () => {
  const breed = (w: World): World => w.turn({ status: "done", followUps: ["Look further"] });
  const breeding = (): World => started().add("a", {}, ann);

  it("end in a question, although each turn finishes one and changes a file", () => {
    const w = breeding().repeat(24, breed);
    expect([w.decision().decision, breed(w).says(), w.slots()]).toEqual([
      "continue",
      "ask/gate_pending",
      "25 spent, 0 reserved",
    ]);
    expect(w.answer("g1").repeat(24, breed).decision().decision).toBe("continue");
  });

  it("go on while checks prove some of the work", () => {
    const w = breeding().repeat(20, breed).add("proof", { check, priority: 0 }, ann).finish("proof");
    expect(w.repeat(20, breed).decision().decision).toBe("continue");
  });
});
