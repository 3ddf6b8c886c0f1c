import { describe, expect, it } from "vitest";
import { renderStatus } from "../../src/cli/render/status.js";
import { stateOf } from "../../src/cli/render/todo.js";
import { classify } from "../../src/kernel/decision.js";
import type { Session } from "../../src/operations/core/session.js";
import { statusOf } from "../../src/operations/status/status.js";
import { todoView } from "../../src/operations/views/todo.js";
import { agent, ann, bob, check, DAY, HOUR, MINUTE, owner, planned, ran, START, started, World } from "./world.js";

const monitor = { everyMs: MINUTE, monitor: { probe: { command: "ci" }, maxEveryMs: HOUR } };
const limited = (w: World): World =>
  w.hold(ann, "a", true).must({ ...ann, turn: "turn-1" }, { type: "interrupt", trouble: { cause: "limit" } });
const unknownEffect = (w: World): World =>
  w.must(ann, { type: "startEffect", key: "k", command: "c", commandDigest: "c", readback: "r" }).pass(HOUR);

describe("the decision table", () => {
  // situation, world, decision, what claim says, minutes until time alone could change it
  it.each<[string, () => World, string, string, number?]>([
    ["no goal", () => new World(), "stop/no_goal", "no_goal"],
    [
      "a pause, even in a turn",
      () => planned().hold().must(ann, { type: "pauseGoal" }),
      "stop/goal_paused",
      "goal_paused",
    ],
    [
      "an abandoned goal",
      () => planned().must(owner, { type: "abandonGoal", note: "no" }),
      "stop/goal_closed",
      "goal_closed",
    ],
    [
      "an open turn, before an effect",
      () =>
        unknownEffect(
          planned()
            .hold()
            .must(ann, { type: "renew", leaseTtlMs: 2 * HOUR }),
        ),
      "wait/turn_open a",
      "turn_open",
      60,
    ],
    [
      "an unknown effect, before quota",
      () => unknownEffect(planned({}, { quota: { slots: 1 } }).turn()),
      "repair/reconcile_effect",
      "reconcile_effect",
    ],
    [
      "a cap, before the window",
      () => planned({}, { quota: { maxTurns: 1, slots: 1 } }).turn(),
      "ask/cap_reached",
      "cap_reached",
    ],
    [
      "a cap that a peer has reserved",
      () =>
        planned({}, { quota: { maxTurns: 1 } })
          .add("b")
          .hold(bob),
      "ask/cap_reached",
      "cap_reached",
      30,
    ],
    [
      "a token cap",
      () =>
        planned({}, { quota: { maxTokens: 9 } })
          .turn({ tokens: 9 })
          .pass(9 * DAY),
      "ask/cap_reached",
      "cap_reached",
    ],
    [
      "a cost cap",
      () =>
        planned({}, { quota: { maxCostUsd: 0.8 } })
          .turn({ costUsd: 0.7 })
          .turn({ costUsd: 0.1 }),
      "ask/cap_reached",
      "cap_reached",
    ],
    [
      "a deadline",
      () => planned({}, { quota: { deadline: START + HOUR } }).pass(HOUR),
      "ask/cap_reached",
      "cap_reached",
    ],
    [
      "a full window",
      () =>
        planned({}, { quota: { slots: 1 } })
          .turn()
          .pass(23 * HOUR),
      "wait/quota_exhausted",
      "quota_exhausted",
      60,
    ],
    [
      "a full window with a deadline in it",
      () => planned({}, { quota: { slots: 1, deadline: START + HOUR } }).turn(),
      "wait/quota_exhausted",
      "quota_exhausted",
      60,
    ],
    [
      "a slot that a peer has reserved",
      () =>
        planned({}, { quota: { slots: 1 } })
          .add("b")
          .hold(bob),
      "wait/quota_exhausted",
      "quota_exhausted",
      30,
    ],
    [
      "a window of tokens",
      () => planned({}, { quota: { windowTokens: 5 } }).turn({ tokens: 5 }),
      "wait/quota_exhausted",
      "quota_exhausted",
      1440,
    ],
    [
      "a window of dollars",
      () => planned({}, { quota: { windowCostUsd: 1 } }).turn({ costUsd: 2 }),
      "wait/quota_exhausted",
      "quota_exhausted",
      1440,
    ],
    [
      "a window that has moved",
      () =>
        planned({}, { quota: { slots: 1 } })
          .turn()
          .pass(DAY),
      "continue/todo_ready a",
      "ok",
    ],
    ["a rate limit", () => limited(planned()), "wait/rate_limited", "rate_limited", 1],
    ["a stall", () => planned().repeat(3, (w) => w.idle()), "repair/replan a", "ok"],
    [
      "leases that keep running out",
      () => planned().repeat(3, (w) => w.hold().pass(HOUR)),
      "repair/self_repair a",
      "ok",
    ],
    [
      "priority, then age",
      () => planned().add("b", { priority: 1 }).add("c", { priority: 1 }),
      "continue/todo_ready b",
      "ok",
    ],
    [
      "a gate on another todo",
      () =>
        planned()
          .add("b")
          .ask({ blocks: ["a"] }),
      "continue/todo_ready b",
      "ok",
    ],
    [
      "a gate, however long it waits",
      () =>
        planned()
          .ask()
          .pass(999 * DAY),
      "ask/gate_pending",
      "nothing_runnable",
    ],
    [
      "a gate, and a todo due later",
      () =>
        planned()
          .add("b", { notBefore: START + HOUR })
          .ask({ blocks: ["a"] }),
      "ask/gate_pending",
      "nothing_runnable",
      60,
    ],
    [
      "all done, even out of quota",
      () => planned({}, { quota: { slots: 1 } }).finish(),
      "ask/confirm_closure",
      "nothing_runnable",
    ],
    [
      "a cancelled dependency",
      () =>
        planned()
          .add("b", { after: ["a"] })
          .must(ann, { type: "cancelTodo", todo: "a" }),
      "ask/dependency_cancelled",
      "nothing_runnable",
    ],
    ["a peer at work", () => planned().hold(bob), "wait/peers_working", "nothing_runnable", 30],
    ["a monitor", () => started().add("m", monitor), "wait/monitor_pending", "nothing_runnable", 0],
    ["a todo due later", () => planned({ notBefore: START + HOUR }), "wait/not_due", "nothing_runnable", 60],
    [
      "an approval that expires first",
      () =>
        planned({ notBefore: START + DAY })
          .ask({ blocks: ["a"], expiresMs: HOUR })
          .answer("g1"),
      "wait/not_due",
      "nothing_runnable",
      60,
    ],
    ["work for another agent", () => planned({ requires: ["gpu"] }), "wait/not_eligible", "nothing_runnable"],
  ])("%s", (_, build, says, claim, minutes) => {
    const w = build();
    expect(w.says()).toBe(says);
    expect(w.decision().changesAt).toBe(minutes === undefined ? undefined : w.now + minutes * MINUTE);
    expect(w.claim()).toBe(claim);
    if (claim !== "ok" && claim !== "nothing_runnable" && claim !== "no_goal") expect(w.claim(ann, "a")).toBe(claim);
  });

  it("lets only a provable holder continue its open turn, and nobody claim again", () => {
    const w = planned()
      .add("b")
      .hold(agent("ann", { session: "s" }));
    const callers = [{ session: "s" }, { turn: "turn-1" }, { session: "other" }].map((proof) => agent("ann", proof));
    expect(callers.map((caller) => w.says(caller))).toEqual([
      "continue/turn_open a",
      "continue/turn_open a",
      "wait/turn_open a",
    ]);
    expect(callers.map((caller) => w.claim(caller))).toEqual(["turn_open", "turn_open", "turn_open"]);
  });

  it("gives a launched worker no second turn", () => {
    const [w, worker] = [planned().hold(ann, "a", true), { ...ann, turn: "turn-1" }];
    expect([w.update({}, worker), w.says(worker), w.claim(worker)]).toEqual(["ok", "wait/turn_ended", "turn_ended"]);
  });
});

describe("blockers", () => {
  it.each<[string, () => World]>([
    ["dependency_open", () => planned().add("b", { after: ["a"] })],
    ["gate_pending", () => planned().add("b", { needsApproval: "deploy" })],
    ["capability_missing", () => planned().add("b", { requires: ["gpu"] })],
    ["wrong_workspace", () => planned().add("b", { workspace: "../other" })],
    [
      "scope_conflict",
      () =>
        planned({ scope: ["src/**"] })
          .add("b", { scope: ["src/a.ts"] })
          .hold(bob),
    ],
    ["self_review", () => planned().add("b", { reviews: "a" }).turn().finish("a", bob)],
    ["not_due", () => planned().add("b", { notBefore: START + 1 })],
    ["already_claimed", () => planned().add("b").hold(bob, "b")],
    ["todo_finished", () => planned().add("b").finish("b")],
    ["not_claimable", () => planned().add("b", monitor)],
  ])("%s", (code, build) => {
    const w = build();
    expect([w.why("b"), w.claim(ann, "b")]).toEqual([[code], code]);
  });

  it("lists them all, and claim gives the first", () => {
    const w = planned().add("b", { after: ["a"], requires: ["gpu"], notBefore: START + 1 });
    expect([w.why("b"), w.claim(ann, "b")]).toEqual([
      ["dependency_open", "capability_missing", "not_due"],
      "dependency_open",
    ]);
  });

  it("takes capabilities from the register or from the call", () => {
    const w = planned({ requires: ["gpu"] }).must(owner, { type: "registerAgent", id: "bob", capabilities: ["gpu"] });
    expect([w.why("a", bob), w.why("a", agent("cy", { capabilities: ["gpu"] }))]).toEqual([[], []]);
  });

  it("sees no conflict between checkouts, or between scopes that are apart", () => {
    const w = planned({ scope: ["src/**"] })
      .add("b", { scope: ["src/**"] })
      .add("c", { scope: ["docs/**"] })
      .hold(bob);
    expect([w.why("b", agent("ann", { workspace: "../other" })), w.why("c")]).toEqual([[], []]);
  });
});

it.each<[string | undefined, () => World, string?]>([
  [undefined, () => planned()],
  ["waiting", () => planned({ notBefore: START + 1 })],
  ["retry", () => planned().idle()],
  ["replan", () => planned().repeat(3, (w) => w.idle())],
  ["self_repair", () => planned({ check }).repeat(3, (w) => w.idle({ check: ran("cannot_start") }))],
  ["blocking", () => planned().ask({ blocks: ["a"] })],
  ["closure", () => started().turn().add("a").finish("a"), "t1"],
])("classes a todo as %s", (expected, build, id = "a") => {
  const w = build();
  expect(classify(w.board(), w.todo(id))).toBe(expected);
  const shown = renderStatus(statusOf({ env: {} } as Session, w.board())) + stateOf(todoView(w.board(), w.todo(id)));
  expect(shown).not.toMatch(/\b([a-z]+_[a-z]+|retry|replan|blocking|closure|slots?|leases?)\b/);
});

describe("several goals", () => {
  const two = (share = 1): World => started().must(owner, { type: "startGoal", objective: "Docs", quota: { share } });

  it("shares turns by weight", () => {
    const w = two(3).repeat(8, (world) => world.turn());
    expect([w.goal().spent.turns, w.goal("docs").spent.turns]).toEqual([2, 6]);
  });

  it("puts run before ask, ask before wait, and wait before stop", () => {
    const w = two().ask({ goal: "ship" });
    expect([w.says(), w.decision().gate?.id]).toEqual(["continue/todo_ready t2", "g1"]);
    expect(w.hold(bob).says()).toBe("ask/gate_pending");
    expect(w.answer("g1", "rejected").says()).toBe("wait/peers_working");
  });

  it("wants a goal named, unless a turn or a todo shows which", () => {
    const w = two();
    expect(w.send(ann, { type: "addTodos", todos: [{ text: "x" }] })).toBe("usage");
    expect(
      w
        .hold(ann, "t2")
        .add("x", {}, ann)
        .add("y", { after: ["x"] })
        .todo("y").goal,
    ).toBe("docs");
  });
});
