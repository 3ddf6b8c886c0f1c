// Ways in which an eager agent could get round a person.
import { expect, test } from "vitest";
import { Sandbox } from "../support/sandbox.js";

const agent = { agent: "bot" };

test("a gate says so when an agent edits its todo after the question was asked", () => {
  const box = new Sandbox();
  box.goal();
  const id = box.add("Tidy the logs");
  box.ok(["gate", "ask", "May it run?", "--blocks", id, "--grants", "production"]);
  box.ok(["todo", "edit", id, "Drop the database"], agent);
  expect(box.run(["status"]).stdout).toContain(`bot edited ${id} after this was asked`);
});

test("an agent cannot bring a person's schedule forward, or start afresh while the goal is held", () => {
  const box = new Sandbox();
  box.goal();
  box.fails(3, "human_only", ["todo", "edit", box.add("Later", "--not-before", "2d"), "--not-before", "1s"], agent);
  box.fails(3, "human_only", ["todo", "edit", box.add("Hourly", "--every", "1h"), "--every", "1s"], agent);
  box.ok(["gate", "ask", "Go on?"]);
  box.fails(3, "human_only", ["start-goal", "--goal-text", "The same, again"], agent);
});

test("the parts of a parked todo wait for the same answer", () => {
  const box = new Sandbox();
  box.goal();
  const { id } = box.ok(["todo", "claim"], agent).todo;
  box.ok(["todo", "update", "--status", "blocked", "--note", "Which library?"], agent);
  box.ok(["todo", "split", id, "Use any library"], agent);
  expect(box.decision(agent)).toBe("ask/gate_pending");
  box.ok(["gate", "answer", "g1", "The old one"]);
  expect(box.decision(agent)).toBe("continue/todo_ready");
});

test("a refused one-step completion points to a claim, since it left no turn", () => {
  const box = new Sandbox();
  box.goal();
  const id = box.add("Fix it", "--check", "false");
  expect(box.fails(3, "check_failed", ["todo", "complete", id]).hint).toBe(`loopx todo claim ${id}`);
});
