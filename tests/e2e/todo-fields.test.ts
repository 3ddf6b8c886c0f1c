// Each setting of a todo and of a monitor, through a repeated add and through `export` and `apply`.
import { expect, test } from "vitest";
import { commands as monitorCommands } from "../../src/cli/commands/monitor.js";
import { commands as todoCommands } from "../../src/cli/commands/todo.js";
import { LIMITS } from "../../src/kernel/limits.js";
import { HOUR, Sandbox } from "../support/sandbox.js";

/** Two values for each flag. True gives a switch, and false leaves it out. */
const SHARED = {
  priority: ["1", "3"],
  after: ["a", "b"],
  "pin-revision": [true, false],
  workspace: ["one", "two"],
  every: ["1h", "2h"],
  note: ["Mind the gap", "Mind the step"],
};
const TODO = {
  ...SHARED,
  check: ["true", "false"],
  "check-timeout": ["1m", "2h"],
  reviews: ["a", "b"],
  "needs-approval": ["publish", "merge"],
  requires: ["gpu", "disk"],
  scope: ["src/**", "docs/**"],
  "not-before": ["2d", "3d"],
};
const MONITOR = {
  ...SHARED,
  "max-every": ["5h", "6h"],
  timeout: ["5s", "6s"],
  until: ["green", "blue"],
  "fail-on": ["red", "black"],
  deadline: ["2d", "3d"],
};
const PROBES = [
  ["--command", "echo pending"],
  ["--url", "http://127.0.0.1:1/"],
  ["--file", "out"],
  ["--provider", "mail.inbox"],
  ["--provider", "mail.inbox", "--input", '{"folder":"work"}'],
];

function flagsOf(values: Record<string, (string | boolean)[]>, changed?: string) {
  return Object.entries(values).flatMap(([name, [first, second]]) => {
    const value = name === changed ? second : first;
    return typeof value === "string" ? [`--${name}`, value] : value ? [`--${name}`] : [];
  });
}

function project() {
  const box = new Sandbox({ git: false });
  box.goal();
  for (const id of ["a", "b"]) box.add(id, "--id", id);
  return box;
}

const addTodo = (changed?: string) => ["todo", "add", "Work", "--id", "work", ...flagsOf(TODO, changed)];
const addMonitor = (changed?: string, probe = PROBES[0]) => [
  ...["monitor", "add", "Watch", "--id", "watch", ...probe],
  ...flagsOf(MONITOR, changed),
];

test("these tests have values for every flag", () => {
  const flags = (commands, name) =>
    new Set(Object.keys(commands.find((command) => command.name === name).flags).map((flag) => flag.split(" ")[0]));
  const used = (words) => new Set(words.filter((word) => word.startsWith("--")));
  expect(used(addTodo())).toEqual(flags(todoCommands, "todo add"));
  expect(used([...addMonitor(), ...PROBES.flat()])).toEqual(flags(monitorCommands, "monitor add"));
});

test.each([
  ["todo", TODO, addTodo],
  ["monitor", MONITOR, addMonitor],
])("a repeated add of a %s names the one flag that differs, and is the same add hours later", (_, values, add) => {
  const box = project();
  box.ok(add());
  box.passTime(3 * HOUR);
  expect(box.ok(add()).added).toBe(false);
  for (const name of Object.keys(values))
    expect(box.fails(3, "id_conflict", add(name)).message).toContain(`other values for: ${name}.`);
});

test("a repeated add of a monitor with another probe is a conflict", () => {
  const box = project();
  box.ok(addMonitor(undefined, PROBES[3]));
  for (const probe of PROBES.toSpliced(3, 1))
    expect(box.fails(3, "id_conflict", addMonitor(undefined, probe)).message).toContain("for: probe.");
});

const REMOVABLE = ["check", "reviews", "needs-approval", "requires", "workspace", "scope", "not-before", "every"];

test.each([
  ["every flag", []],
  ["an approval that was taken away", [["work", "--needs-approval", "none"]]],
  ["every setting removed", [["work", ...REMOVABLE.flatMap((name) => [`--${name}`, "none"])]]],
  ["a monitor with a todo's settings", [["watch", ...flagsOf(TODO)]]],
  ["a monitor slowed past its longest interval", [["watch", "--every", "1d"]]],
  ["notes that outgrow one text", ["x", "y"].map((letter) => ["work", "--note", letter.repeat(LIMITS.textChars)])],
])("apply takes what export writes: %s", (_, edits) => {
  const box = project();
  box.ok(addTodo());
  box.ok(addMonitor());
  for (const edit of edits) box.ok(["todo", "edit", ...edit]);
  const { content } = box.ok(["export"]);
  box.write("loopx.yaml", content);
  expect(box.ok(["apply"]).changes).toEqual([]);

  const elsewhere = new Sandbox({ git: false });
  elsewhere.write("loopx.yaml", content);
  elsewhere.ok(["apply"]);
  expect(elsewhere.ok(["export"]).content).toBe(content);
});

test("a plan that pins a todo without an approval is refused at its line", () => {
  const box = new Sandbox({ git: false });
  box.write("loopx.yaml", "goal: Ship\ntodos:\n  - {id: a, text: A}\n  - {id: b, text: B, pin-revision: yes}\n");
  expect(box.fails(2, "usage", ["apply"]).message).toMatch(/\b4\b.*"needs-approval"/);
});
