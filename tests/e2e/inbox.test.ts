import { mkdirSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { HOUR, Sandbox } from "../support/sandbox.js";
import { onTerminal } from "../support/terminal.js";

function withQuestions() {
  const box = new Sandbox();
  box.goal();
  box.ok(["gate", "ask", "Which format?", "--blocks", box.add("Write"), "--option", "CSV", "--option", "JSON"]);
  box.add("Deploy", "--needs-approval", "production");
  return box;
}

test("inbox lists without a terminal, and walks a person through on one", async () => {
  const box = withQuestions();
  expect(box.ok(["inbox"]).questions).toHaveLength(2);
  expect((await onTerminal(box, "loopx inbox", [], { agent: "a" })).screen).not.toContain("[q] quit");
  const { status, screen } = await onTerminal(box, "loopx inbox", [
    ["[q] quit", "2\r"],
    ["[a] approve  [r] reject  [s] skip", "r\r"],
    ["Go on?", "n\r"],
    ["[q] quit", "a\r"],
  ]);
  expect([status, screen]).toEqual([0, expect.stringContaining("Settled 2 questions.")]);
  expect(box.ok(["gate", "list", "--all"]).gates).toMatchObject([{ answer: "JSON" }, { status: "approved" }]);
});

test("inbox closes a goal whose work has ended", async () => {
  const box = new Sandbox();
  box.goal();
  box.sh("loopx todo claim && echo done > result && loopx todo update --status done", { agent: "a" });
  expect(box.decision()).toBe("ask/confirm_closure");
  await onTerminal(box, "loopx inbox", [["[c] close the goal", "c\r"]]);
  expect(box.decision()).toBe("stop/goal_closed");
});

test("status --all covers the projects that still exist, from anywhere", () => {
  const box = withQuestions();
  for (const name of ["another", "gone"]) {
    mkdirSync(box.path(`../${name}`));
    box.ok(["start-goal", "--goal-text", name], { cwd: `../${name}` });
  }
  rmSync(box.path("../gone"), { recursive: true });
  const { projects } = box.ok(["status", "--all"], { cwd: "../home" });
  expect(projects).toMatchObject([{ project: box.dir }, { project: box.path("../another") }]);
  expect(box.run(["status", "--all"]).stdout).toContain("Needs you  g1 Which format?");
});

test("status --watch shows a change, and ends on an interrupt", async () => {
  const box = withQuestions();
  const { child, output, done } = box.start(["status", "--watch"]);
  await expect.poll(() => output.stdout, { timeout: 20_000 }).toContain("Which format?");
  box.add("Freshly added");
  await expect.poll(() => output.stdout, { timeout: 20_000 }).toContain("Freshly added");
  child.kill("SIGINT");
  expect((await done).status).toBe(0);
});

test("a gate that blocks a todo and its goal says all that a rejection does", () => {
  const box = new Sandbox();
  box.goal();
  box.ok(["todo", "add", "Ship", "--id", "ship"]);
  const { stdout } = box.run(["gate", "ask", "Go on?", "--id", "go", "--blocks", "ship", "--blocks-goal"]);
  expect(stdout).toContain("(cancels ship and pauses the goal)");
  box.ok(["gate", "reject", "go"]);
  expect([box.todo("ship").status, box.ok(["goal", "show"]).goal.status]).toEqual(["cancelled", "paused"]);
});

test("inbox settles a question that time alone has raised", async () => {
  const box = new Sandbox();
  box.goal();
  const id = box.add("Deploy", "--needs-approval", "production", "--not-before", "1h");
  expect(box.todo(id).class).toBe("waiting");
  box.passTime(2 * HOUR);
  expect(box.todo(id).class).toBe("blocking");
  const { screen } = await onTerminal(box, "loopx inbox", [["[q] quit", "a\r"]]);
  expect(screen).toContain("Settled 1 question.");
});

test("each todo that waits for a cancelled one needs a person, whatever else goes on", () => {
  const box = withQuestions();
  for (const text of ["Announce", "Invoice"]) box.add(text, "--after", "t3", "--id", text.toLowerCase());
  const other = box.add("Other");
  box.ok(["gate", "reject", "g2"]);
  const reasons = (command: string) => box.ok([command]).questions.map(({ reason }: { reason: string }) => reason);
  const expected = ["gate_pending", "dependency_cancelled", "dependency_cancelled"];
  expect([box.decision(), reasons("status"), reasons("inbox")]).toEqual(["continue/todo_ready", expected, expected]);
  const { stdout } = box.run(["status"]);
  expect(stdout).toMatch(/blocked +Announce +waits for t3, which was cancelled\n/);
  expect(stdout).toMatch(/blocked +Write +waits for a person to answer g1\n/);
  box.ok(["todo", "cancel", other]);
  box.ok(["gate", "reject", "g1"]);
  expect([box.decision(), reasons("status")]).toEqual(["ask/dependency_cancelled", expected.slice(1)]);
});
