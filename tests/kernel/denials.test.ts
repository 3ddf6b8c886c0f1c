import { expect, test } from "vitest";
import { ifApproved } from "../../src/kernel/gate/answer.js";
import { agent, ann, planned, type World } from "./world.js";

const install = (name: string) => ({ what: `$ npm install ${name}`, remedy: "a flag", allow: ["npm install *"] });
const write = { what: "writing /data/x", remedy: "a flag", write: "/data" };
const record = (world: World, denials) => ({ type: "recordDenials" as const, turn: world.todo("a").turn, denials });
const denied = (world: World, ...denials) => world.must(ann, record(world, denials) as never);

test("the same denial in two turns without progress is a question, and approving allows it", () => {
  const world = denied(planned().idle(), install("a"), write);
  denied(world.idle());
  expect(world.todo("a").status).toBe("open");
  denied(world.idle(), install("b"));
  expect(world.gate("g1")).toMatchObject({ kind: "denied", question: expect.stringContaining("npm install b") });
  expect(ifApproved(world.gate("g1"))).toContain("Adds --allow 'npm install *' for");
  expect(world.answer("g1").goal().granted).toEqual({ allow: ["npm install *"] });
  expect([world.todo("a").status, world.todo("a").denials]).toEqual(["open", undefined]);
  const check = { command: "npm install c" };
  world
    .add("b", { check }, agent("bob", { allowed: [] }))
    .add("c", { check: { command: "npm install d" } }, agent("cy", { sandboxed: true }));
  expect([world.todo("b").unaccepted, world.todo("c").unaccepted]).toEqual([undefined, true]);
});

test("progress starts the count again, and what no flag allows is no question", () => {
  const world = planned();
  for (const step of ["idle", "turn", "idle"]) denied(world[step](), install("a"));
  expect(denied(world.turn()).todo("a").denials).toBeUndefined();
  world.repeat(2, () => denied(world.idle(), { what: "writing .git/config", why: "On purpose." }));
  expect(world.todo("a").status).toBe("open");
  expect(world.send(agent("ann", { sandboxed: true }), record(world, [write]) as never)).toBe("human_only");
});

test.each([
  ["approved", { write: ["/data"] }],
  ["answered", undefined],
] as const)("an agent's own question takes on an earlier denial, and is %s", (verdict, granted) => {
  const world = denied(denied(planned().turn(), write).idle({ status: "blocked", note: "I need /data." }));
  expect(world.gate("g1").question).toMatch(/^I need \/data\.\ndenied: writing.*--allow-write \/data/s);
  expect(world.answer("g1", verdict, "Yes").goal().granted).toEqual(granted);
});
