import { describe, expect, test } from "vitest";
import type { StartEffect } from "../../src/kernel/effect.js";
import { agent, ann, check, owner, planned } from "./world.js";

const inside = agent("ann", { sandboxed: true, allowed: ["*"] });
const listed = agent("ann", { allowed: ["make *"] });
const set = (sandbox, goal = "ship") => ({ type: "setSandbox" as const, goal, sandbox });
const confined = (todo = {}) => planned({ check, ...todo }).must(ann, set({}));
const effect = (command: string, more: Partial<StartEffect> = {}) => ({
  ...{ type: "startEffect" as const, key: command, command, commandDigest: command },
  ...more,
});

describe("a goal's sandbox", () => {
  test("is replaced whole, never from inside, and lifted only by a person", () => {
    const world = confined().must(ann, set({ write: ["/data"] }));
    const events = world.journal.length;
    expect(world.must(ann, set({ write: ["/data"], env: [] })).journal).toHaveLength(events);
    expect(world.must(ann, set({ env: ["KEY"] })).goal().sandbox).toEqual({ env: ["KEY"] });
    expect(world.send(inside, set({ write: ["/"] }))).toBe("human_only");
    expect(world.send(ann, set(null))).toBe("human_only");
    expect(world.must(owner, set(null)).goal().sandbox).toBeUndefined();
    world.must(owner, { type: "abandonGoal", goal: "ship" }).must(ann, set({}));
    expect(world.journal.at(-1)?.type).not.toBe("goal_edited");
  });

  test("lets any check and probe run, but for a provider's and another goal's", () => {
    const world = confined().must(owner, { type: "startGoal", objective: "Other" });
    const monitor = (probe) => ({ monitor: { probe, maxEveryMs: 1000 }, everyMs: 1000 });
    const anything = { check: { command: "node x.js > y" } };
    world.add("b", anything, inside, "ship").add("c", anything, listed, "ship");
    world.add("d", monitor({ file: "log" }), inside, "ship");
    world.add("e", monitor({ provider: "x.y", input: {} }), inside, "ship").add("f", anything, inside, "other");
    expect([..."bcdef"].filter((id) => world.todo(id).unaccepted)).toEqual(["e", "f"]);
  });
});

describe("an effect", () => {
  test("from inside needs its very line accepted, and its readback too", () => {
    const world = confined().hold(inside);
    expect(world.send(inside, effect("npm test", { readback: "test -f out" }))).toBe("gate_pending");
    expect(world.gate("g1").commands).toEqual(["npm test", "test -f out"]);
    world.answer("g1").must(inside, effect("npm test", { readback: "test -f out" }));
    world.must(inside, { type: "recordReceipt", key: "npm test", attempt: 1, exitCode: 1 });
    const both = "npm test && test -f out";
    expect(world.send(inside, { type: "recordReadback", key: "npm test", attempt: 1, command: both })).toBe(
      "human_only",
    );
    expect(world.send(inside, effect(both))).toBe("gate_pending");
  });

  test("of an agent with a list keeps to the list, whatever checks it wrote", () => {
    const world = confined().add("b", { check: { command: "./deploy" } }, listed);
    expect([effect("make it"), effect("./deploy")].map((it) => world.send(listed, it))).toEqual(["ok", "gate_pending"]);
  });

  test.each([inside, listed])("needs only its authority if it is built in", (actor) => {
    const held = () => confined({ needsApproval: "publish" }).answer("g1").hold(actor);
    expect(held().send(actor, effect("git push", { needsApproval: "publish", builtIn: true }))).toBe("ok");
    expect(held().send(actor, effect("git push", { needsApproval: "merge", builtIn: true }))).toBe("not_approved");
    expect(held().send(actor, effect("git push", { needsApproval: "publish" }))).toBe("gate_pending");
    expect(held().send(actor, effect("git push", { builtIn: true }))).toBe("gate_pending");
  });
});
