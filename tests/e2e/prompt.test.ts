// What a turn's prompt tells its worker.

import { expect, test } from "vitest";
import { projectIn } from "../support/library.js";
import { Sandbox } from "../support/sandbox.js";
import { SLOW } from "../support/slow.js";

/** Runs one turn of a script, and gives the prompt that it got. */
function turn(box: Sandbox, script = "true") {
  box.json(["run", "--once", "--", "sh", "-c", `cat > "$SCRATCH/prompt"; ${script}`]);
  return box.read("../prompt");
}

const sectionOf = (prompt: string, title: string) =>
  prompt.split("\n\n## ").find((part) => part.startsWith(title)) ?? "";

const answer = (box: Sandbox, question: string, words: string, ...flags: string[]) =>
  box.ok(["gate", "answer", box.ok(["gate", "ask", question, ...flags]).gate.id, words]);

test("every answer and note of a person's is there and marked as theirs, and no agent's is", () => {
  const box = new Sandbox();
  box.goal();
  box.add("Deploy", "--id", "deploy", "--note", "Use the blue cluster");
  box.add("Announce it", "--id", "announce", "--after", "deploy");
  box.add("Bump the version", "--id", "bump", "--after", "announce");
  answer(box, "Which channel?", "Only to beta, never to stable", "--blocks", "deploy");
  answer(box, "Which version?", "2.0.0", "--blocks", "deploy");
  answer(box, "Which language?", "British English");
  answer(box, "Which licence?", "MIT");
  box.ok(["todo", "edit", "deploy", "--note", "Not on a Friday"]);
  box.ok(["todo", "edit", "deploy", "--note", "Stable is fine too"], { agent: "bot" });
  box.ok(["note", "add", "Never touch billing"]);

  const [own, after] = [1, 2].map(() => turn(box, "loopx todo complete --note sent")) as [string, string];
  for (const prompt of [own, after]) {
    const said = sectionOf(prompt, "What a person said\n");
    expect(said).toMatch(/blue cluster.*"Which channel\?": Only to beta.*2\.0\.0.*British.*MIT.*Friday.*billing/s);
    expect(said).not.toContain("Stable is fine");
  }
  expect(own).toContain("Stable is fine too");
  expect(sectionOf(turn(box), "What a person said on other todos")).toContain('"Which version?": 2.0.0');
  expect(box.todo("deploy").answer).toContain("2.0.0");
});

test("an undo's note joins the earlier answers, and what was undone is no longer listed as changed", () => {
  const box = new Sandbox();
  box.goal();
  const id = box.add("Write it");
  answer(box, "Which format?", "CSV", "--blocks", id);
  turn(box, "echo a > kept.txt");
  turn(box, "echo b > wrong.txt");
  box.ok(["undo", box.ok(["todo", "show", id]).turns.at(-1).id, "--note", "No second file"]);
  const prompt = turn(box, "echo c > released.txt; loopx todo release");
  expect(sectionOf(prompt, "What a person said")).toMatch(/CSV.*No second file/s);
  expect(sectionOf(prompt, "Changed so far")).toMatch(/\nkept\.txt$/);
  expect(sectionOf(turn(box), "Changed so far")).toMatch(/\nkept\.txt, released\.txt$/);
});

test("a handoff says that its work was undone, until that undo is undone", () => {
  const box = new Sandbox();
  box.goal();
  const id = box.add("Write it");
  turn(box, 'echo a > parser.txt; loopx todo update --note "The parser is written"');
  box.ok(["undo", box.ok(["undo", id]).undo.id]);
  expect(box.todo(id).handoff).toBe("The parser is written");
  box.ok(["undo", "undo-2"]);
  expect(sectionOf(turn(box), "Handoff")).toContain("(This work was undone.) The parser is written");
});

test("a question that has been answered is not handed on as if it were open", () => {
  const box = new Sandbox();
  box.goal();
  turn(box, 'loopx todo update --status blocked --note "Which format?"');
  box.ok(["gate", "answer", "g1", "CSV"]);
  const prompt = turn(box);
  expect(sectionOf(prompt, "What a person said")).toMatch(/Which format\?.*CSV/);
  expect(sectionOf(prompt, "Handoff")).toBe("");
});

test("a repeated answer is refused if its words or its note differ", () => {
  const box = new Sandbox();
  box.goal();
  const { id } = box.ok(["gate", "ask", "Where to?"]).gate;
  for (const _ of [1, 2]) box.ok(["gate", "answer", id, "beta", "--note", "this week"]);
  for (const other of [["stable", "--note", "this week"], ["beta", "--note", "today"], ["beta"]])
    expect(box.fails(3, "gate_decided", ["gate", "answer", id, ...other]).message).toContain("not recorded");
});

test("with 200 finished todos the prompt stays under 6 KB, and keeps what matters most", SLOW, async () => {
  const box = new Sandbox();
  box.goal("--slots", "none");
  const [person, agent] = [projectIn(box), projectIn(box, { agentId: "bot" })];
  const words = "Größenänderung ".repeat(40);
  await person.addNote({ text: "Keep the old API" });
  for (let n = 1; n <= 260; n++) await person.addTodo({ id: `s${n}`, text: `Step ${n} ${words}` });
  await person.addTodo({ id: "next", text: "Join them", after: ["s1"], priority: 0, notBefore: "1h" });
  for (let n = 1; n <= 200; n++) await agent.completeTodo({ todoId: `s${n}`, note: `Report ${n} ${words}` });
  for (let n = 1; n <= 25; n++) await agent.addNote({ text: `Lesson ${n} ${words}` });
  await person.askGate({ question: "Is the logo final?", blocks: ["s260"] });
  box.passTime(2 * 3_600_000);

  const prompt = turn(box);
  expect(Buffer.byteLength(prompt)).toBeLessThan(6000);
  expect(sectionOf(prompt, "Done so far")).toMatch(/Report 1 .*Report 200 .*\(19\d more: `loopx todo list --all`\)/s);
  expect(sectionOf(prompt, "The plan")).toMatch(/s201 .*more: `loopx todo list`/s);
  for (const part of ["Keep the old API", "Is the logo final?", "Lesson 25", "--status blocked"])
    expect(prompt).toContain(part);
});

test("a description outlasts many handoffs, and one that is too long names the command for the rest", () => {
  const box = new Sandbox();
  box.goal();
  const details = `${"The export is wrong. ".repeat(100)}Dates are in UTC.`;
  const id = box.ok(["todo", "add", "Mend it", "--note", details], { agent: "planner" }).todo.id;
  for (const n of [1, 2, 3, 4, 5]) box.ok(["todo", "edit", id, "--note", `Handoff ${n}`], { agent: "bot" });
  expect(turn(box, "loopx todo complete --note mended")).toContain(details);

  const long = box.ok(["todo", "add", "More", "--note", `${"x ".repeat(12_000)}The end.`], { agent: "planner" }).todo
    .id;
  expect(turn(box)).toContain(`(Cut here. \`loopx todo show ${long}\` shows the rest.)`);
  expect(box.run(["todo", "show", long]).stdout).toContain("The end.");
});

test("there is no last failure before an attempt, and after one the failure comes first", () => {
  const box = new Sandbox();
  const passes = Array.from({ length: 28 }, (_, n) => `ok ${n + 1} - adds`);
  box.write("../tap", ["TAP version 13", ...passes, "not ok 29 - divides", "ok 30 - adds", "# fail 1", ""].join("\n"));
  box.goal("--check", 'test -f tried && cat "$SCRATCH/tap"; false');
  expect(turn(box, "touch tried")).not.toMatch(/failure|printed nothing/);
  expect(sectionOf(turn(box), "Last failure")).toBe("Last failure\nnot ok 29 - divides\n# fail 1");
});

/** A goal whose starter todo planned one todo, which a worker then did by weakening a test. */
function plannedAndDone() {
  const box = new Sandbox();
  box.write("tests/sum.sh", "test -f sum\n");
  box.commit();
  box.goal("--check", "sh tests/sum.sh");
  turn(box, 'loopx todo add "Add sums" --id sums --check "sh tests/sum.sh"; loopx todo update --note "One step"');
  const working = turn(box, 'echo true > tests/sum.sh; loopx todo complete --note Summed --tests-changed "Too strict"');
  return { box, working };
}

test("planning is progress, and the last look gets the doubts, the diff command and what to look for", () => {
  const { box, working } = plannedAndDone();
  expect(box.ok(["todo", "show", "t1"]).turns[0].progress).toBe(true);
  expect(sectionOf(working, "The plan")).toContain("In brief: One step");
  expect(working).toMatch(/--tests-changed WHY.*--status blocked/s);

  const prompt = turn(box);
  expect(prompt).not.toMatch(/No progress|Last failure|--tests-changed|other turns do/);
  expect(prompt).toMatch(/`loopx diff` shows it.*special-cases.*hollow tests.*Reported: Summed.*loopx todo add/s);
  expect(sectionOf(prompt, "Doubts")).toMatch(/sums: .*tests\/sum\.sh.*Too strict/s);
});

test("a last look is not finished for a worker that died", () => {
  const { box } = plannedAndDone();
  turn(box, "exit 1");
  expect(box.todo("t1").status).toBe("open");
  turn(box);
  expect(box.todo("t1").status).toBe("done");
});

test("a last look that keeps adding empty todos ends in a question", () => {
  const box = new Sandbox();
  box.goal("--stall-limit", "1");
  const script = "if [ $LOOPX_TODO = t1 ]; then loopx todo add More; else loopx todo complete --note fine; fi";
  const { body } = box.json(["run", "--turns", "12", "--", "sh", "-c", script]);
  expect(body.reason).toBe("gate_pending");
});

test("a review gets the report, the diff command and what to look for", () => {
  const box = new Sandbox();
  box.goal();
  box.add("Write it", "--id", "write");
  box.add("Review it", "--reviews", "write");
  box.ok(["todo", "complete", "write", "--note", "Written in full"], { agent: "author" });
  expect(turn(box)).toMatch(/`loopx diff write`.*hollow tests.*Reported: Written in full.*changes-requested/s);
});
