import { expect, test } from "vitest";
import { decide } from "../../src/kernel/decide.js";
import { todoEntry } from "../../src/operations/plans/entries.js";
import { ann, DAY, HOUR, MINUTE, owner, START, World } from "./world.js";

const started = () => new World().must(owner, { type: "startGoal", objective: "Ship" });
const add = (plan) => ({ type: "addTodos", todos: [{ id: "a", text: "a", ...plan }] }) as const;
const edit = (set) => ({ type: "editTodo", todo: "a", set }) as const;
const split = (part) => ({ type: "splitTodo", todo: "a", parts: [{ id: "part", text: "part", ...part }] }) as const;
const monitor = { probe: { file: "out" }, maxEveryMs: HOUR };

test("a pin without an approval is refused by add, edit and split", () => {
  const w = started();
  expect(w.send(owner, add({ pinRevision: true }))).toBe("usage");
  w.add("a");
  expect(w.send(owner, edit({ pinRevision: true }))).toBe("usage");
  expect(w.send(owner, split({ pinRevision: true }))).toBe("usage");
  w.must(owner, edit({ needsApproval: "publish", pinRevision: true }));
  expect(w.send(owner, edit({ needsApproval: null, pinRevision: true }))).toBe("usage");
});

test("taking an approval away takes its pin, but a monitor keeps its own", () => {
  const pinAfterEdit = (plan) =>
    started()
      .add("a", { needsApproval: "publish", pinRevision: true, ...plan })
      .must(owner, edit({ needsApproval: null }))
      .whole.todos.get("a").pinRevision;
  expect(pinAfterEdit({})).toBeUndefined();
  expect(pinAfterEdit({ monitor, everyMs: MINUTE })).toBe(true);
});

test("a stored pin without an approval hinders nothing, and is neither exported nor inherited", () => {
  const state = started().add("a").whole;
  state.todos.set("a", { ...state.todos.get("a"), pinRevision: true });
  const send = (command) => decide(state, command, { actor: ann }, START);
  expect(todoEntry(state.todos.get("a"))).toEqual({ id: "a", text: "a" });
  expect(send(add({})).result).toEqual({ todos: ["a"], added: 0 });
  expect(send(edit({ text: "b" })).result).toEqual({ todo: "a" });
  expect(send(edit({ pinRevision: null })).result).toEqual({ todo: "a" });
  expect(send(split({})).state.todos.get("part").pinRevision).toBeUndefined();
});

test("the parts of a split get the todo's conditions, and not its check or its interval", () => {
  const conditions = {
    priority: 1,
    after: ["first"],
    needsApproval: "publish",
    pinRevision: true,
    requires: ["gpu"],
    workspace: "other",
    scope: ["src"],
    notBefore: START + DAY,
  };
  const w = started()
    .add("first")
    .add("a", { ...conditions, check: { command: "true" }, everyMs: DAY });
  const part = w.must(owner, split({})).whole.todos.get("part");
  expect(part).toMatchObject(conditions);
  expect([part.check, part.everyMs]).toEqual([undefined, undefined]);
});

test("a repeated time matches as the same instant or the same wait, and as nothing else", () => {
  const w = started().add("a", { notBefore: START + DAY });
  w.pass(HOUR);
  const times = [START + DAY, w.now + DAY, START + 2 * DAY, undefined];
  expect(times.map((notBefore) => w.send(owner, add({ notBefore })))).toEqual([
    "ok",
    "ok",
    "id_conflict",
    "id_conflict",
  ]);
});

test("an add stays repeatable after a person has dropped its missed deadline", () => {
  const plan = { everyMs: MINUTE, monitor: { ...monitor, deadline: START + HOUR } };
  const w = started().add("a", plan).pass(DAY).add("b").answer("g1");
  expect(w.whole.todos.get("a").monitor.deadline).toBeUndefined();
  expect(w.send(owner, add(plan))).toBe("ok");
});
