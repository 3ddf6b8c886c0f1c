// A finished todo can come back: a review or a stale result reopens it, or other work points to it.
import { expect, it } from "vitest";
import { closingQuestion } from "../../src/kernel/goal/closing-question.js";
import { isLastLook } from "../../src/kernel/lookup.js";
import type { UndoRecord } from "../../src/operations/checkpoints/steps.js";
import { proofFilesAfter } from "../../src/operations/checkpoints/undo-tests.js";
import { goalView } from "../../src/operations/views/goal.js";
import { ann, bob, check, HOUR, MINUTE, owner, planned, started, type World } from "./world.js";

it("refuses a loop that requested changes would close", () => {
  const w = planned()
    .add("b", { after: ["a"] })
    .finish("a")
    .finish("b")
    .add("review", { reviews: "b" });
  w.must(owner, { type: "reopenTodo", todo: "a" });
  expect(w.send(owner, { type: "editTodo", todo: "a", addAfter: ["review"] })).toBe("cycle");
});

it("refuses a loop that a stale monitor would close", () => {
  const monitor = { probe: { command: "ci" }, maxEveryMs: HOUR, until: "ok" };
  const w = planned().add("ci", { after: ["a"], monitor, everyMs: MINUTE, pinRevision: true });
  w.add("release", { after: ["ci"] })
    .finish("a")
    .gitCommit();
  w.must(ann, { type: "recordProbe", todo: "ci", result: { outcome: "finished", digest: "ok", output: "ok" } });
  w.must(owner, { type: "reopenTodo", todo: "a" });
  expect(w.send(owner, { type: "editTodo", todo: "a", addAfter: ["release"] })).toBe("cycle");
});

it("asks when work rests on a stale monitor of a goal that has ended", () => {
  const monitor = { probe: { command: "ci" }, maxEveryMs: HOUR, until: "ok" };
  const w = planned().add("ci", { monitor, everyMs: MINUTE, pinRevision: true });
  w.must(ann, { type: "recordProbe", todo: "ci", result: { outcome: "finished", digest: "ok", output: "ok" } });
  w.must(owner, { type: "startGoal", objective: "Port" }).add("b", { after: ["ci"] }, owner, "port");
  w.must(owner, { type: "abandonGoal", goal: "ship", note: "enough" }).edit().gitCommit();
  expect(w.says()).toBe("ask/dependency_cancelled");
});

it("spends every approval when its todo ends, so a snapshot need not bring it back", () => {
  const w = planned().idle({ status: "blocked", note: "May I?" }).answer("g1").finish("a");
  expect(w.add("b", { after: ["a"] }).gate("g1").used).toBe(true);
});

it.each(["before", "after"])("keeps the last turn of a todo that a review reopens (added %s it was done)", (when) => {
  const w = planned().add("b");
  if (when === "before") w.add("review", { reviews: "a" });
  w.finish("a").finish("b");
  if (when === "after") w.add("review", { reviews: "a" });
  w.idle({ status: "changes-requested", note: "no" }, bob);
  expect(w.board().state.turns.get("turn-1")?.todo).toBe("a");
});

/** A goal whose starter planned "a", and then took the last look at it. */
const lookedAt = () => started().turn().add("a", {}, ann).finish("a").pass(MINUTE).finish("t1");
const undo = (todo: string) => ({ type: "recordUndo", todo, kind: "work", files: 1, data: {} }) as const;

function finishUnderGo(w: World): string {
  w.must(ann, { type: "claim", launched: true, looksAgain: true, manifestBlob: JSON.stringify(w.files) });
  expect(w.edit().update({ status: "done" })).toBe("ok");
  return w.says();
}

it.each<[string, (w: World) => World]>([
  ["undid", (w) => w.must(owner, undo("a"))],
  ["reopened", (w) => w.must(owner, { type: "reopenTodo", todo: "a" })],
  ["added", (w) => w.add("b")],
])("takes the last look again, once, after a todo that a person %s", (_, change) => {
  const w = change(lookedAt());
  expect(finishUnderGo(w)).toBe("continue/todo_ready t1");
  expect(isLastLook(w.goal(), w.todo("t1"))).toBe(true);
  expect(finishUnderGo(w)).toBe("ask/confirm_closure");
});

it("takes no second look after a script's turn, an agent's afterthought or work that waits for the first", () => {
  expect(lookedAt().must(owner, undo("a")).finish("a").says()).toBe("ask/confirm_closure");
  expect(finishUnderGo(lookedAt().add("b", {}, ann))).toBe("ask/confirm_closure");
  expect(finishUnderGo(lookedAt().add("b", { after: ["t1"] }))).toBe("ask/confirm_closure");
});

it("keeps an undone last look behind the other todos", () => {
  expect(lookedAt().must(owner, undo("t1")).must(owner, undo("a")).why("t1")).toEqual(["dependency_open"]);
});

it("lists a changed test while any turn's change to it stands, also one that was never written back", () => {
  const test = "tests/a.test.js";
  const w = planned().add("b").edit(test);
  w.hold(ann, "a").edit(test).update({ status: "done" });
  w.hold(ann, "b").edit(test).release();
  const after = (todo: string, data: Pick<UndoRecord, "turns" | "undid">) => {
    w.must(owner, { ...undo(todo), data, proofFiles: proofFilesAfter(w.whole, w.todo(todo), data) });
    return [w.todo("a"), w.todo("b"), w.goal()].map(({ testsChanged }) => testsChanged?.join());
  };
  expect(after("a", { turns: [{ turn: "turn-1" }] })).toEqual([undefined, test, test]);
  expect(after("b", { turns: [{ turn: "turn-2" }] })).toEqual([undefined, undefined, undefined]);
  expect(closingQuestion(w.goal())).not.toContain(test);
  expect(after("b", { turns: [], undid: "undo-2" })).toEqual([undefined, test, test]);
  expect(closingQuestion(w.goal())).toContain(test);
});

it("takes the second look at the goal as it was edited since the first, but keeps a check of the look's own", () => {
  const again = (w: World) => {
    w.turn().add("a", {}, ann).finish("a").pass(MINUTE).finish("t1");
    for (const text of ["Sail", "Fly"])
      w.must(owner, { type: "editGoal", set: { objective: text, check: { command: text } } });
    expect(w.todo("t1")).toMatchObject({ text: "Ship", check, verified: true });
    finishUnderGo(w.add("b"));
    return [w.todo("t1").text, w.todo("t1").check?.command];
  };
  expect(again(started({ check }))).toEqual(["Fly", "Fly"]);
  expect(again(started().must(owner, { type: "editTodo", todo: "t1", set: { check } }))).toEqual(["Fly", "npm test"]);
});

function inTeam(w: World, todo: string, team: "merged" | "reviewed" = "merged"): World {
  w.must(owner, { type: "openBranch", name: "loopx/ship" });
  return w.must(ann, { type: "claim", todo, team, manifestBlob: JSON.stringify(w.files) });
}
const merge = (todo: string) => ({ type: "recordMerge", todo, result: { commit: "c" } }) as const;

it("lets a last look that a team's review sent back go ahead of that review", () => {
  const w = inTeam(started().turn().add("a", {}, ann).finish("a"), "t1", "reviewed");
  w.edit().update({ status: "done" });
  w.idle({ status: "changes-requested", note: "no" }, bob);
  expect(w.says()).toBe("continue/todo_ready t1");
});

it("names a team's changes to tests in the closing question only if they reached the branch", () => {
  const [test, settings] = ["tests/a.test.js", "verify.sh"];
  const w = inTeam(
    planned({}, { check: { command: "sh verify.sh" } })
      .edit(test)
      .edit(settings),
    "a",
  );
  w.edit(test).edit(settings).update();
  const shown = () => goalView(w.board(), w.goal());
  expect(shown()).toMatchObject({ tests_changed: [test], check_files_changed: [settings] });
  w.must(owner, { type: "cancelTodo", todo: "a" });
  expect(closingQuestion(w.goal())).not.toContain("were changed");
  expect(shown()).toMatchObject({ tests_changed: [], check_files_changed: [] });
  inTeam(w.must(owner, { type: "reopenTodo", todo: "a" }), "a").update({ status: "done", note: "Done" });
  w.must(owner, merge("a"))
    .must(owner, { type: "reopenTodo", todo: "a" })
    .must(owner, { type: "cancelTodo", todo: "a" });
  expect(closingQuestion(w.goal())).toMatch(/a\.test\.js.*verify\.sh/s);
});
