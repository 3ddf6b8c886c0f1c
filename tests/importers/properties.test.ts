import fc from "fast-check";
import { describe, expect, test } from "vitest";
import type { Todo } from "../../src/kernel/model.js";
import { LoopxError } from "../../src/system/errors.js";
import { beadsFile, card, type Files, imported, links } from "./project.js";

// Few ids, so that repeats, stale links and cycles are the rule.
const number = fc.integer({ min: 1, max: 7 });
const backlogs = fc
  .array(
    fc.record({
      id: number,
      after: fc.array(number, { maxLength: 3 }),
      parent: fc.option(number, { freq: 2 }),
      status: fc.constantFrom("open", "open", "done", "ours"),
    }),
    { minLength: 1, maxLength: 9 },
  )
  .map((tasks) => tasks.map((task, index) => ({ ...task, title: `Work ${index}!` })));
type Backlog = typeof backlogs extends fc.Arbitrary<infer T> ? T : never;

const MARKS: Record<string, string> = { open: " ", done: "x", ours: "?" };
const boxes = (tasks: Backlog, name: (task: Backlog[0]) => string) =>
  tasks.map((task) => `${" ".repeat(task.parent ?? 0)}- [${MARKS[task.status]}] ${name(task)}${task.title}\n`).join("");
const json = (value: object) => JSON.stringify(value, null, 1);
const plain = ({ id, title, status, after }: Backlog[0]) => ({ id, title, status, dependencies: after });

const FORMATS: Record<string, (tasks: Backlog) => Files> = {
  beads: (tasks) =>
    beadsFile(
      ...tasks.map(({ id, title, status, after, parent }) => ({
        ...{ id: `x-${id}`, title, status },
        dependencies: [
          ...links("blocks", ...after.map((n) => `x-${n}`)),
          ...(parent ? links("parent-child", `x-${parent}`) : []),
        ],
      })),
    ),
  "Task Master": (tasks) => {
    const top = tasks.filter(({ parent }, index) => !parent || index === 0);
    const parts = tasks.filter((task) => !top.includes(task));
    const subtasks = (index: number) =>
      parts.filter(({ parent }) => (parent as number) % top.length === index).map(plain);
    return {
      "tasks/tasks.json": json({ tasks: top.map((task, index) => ({ ...plain(task), subtasks: subtasks(index) })) }),
    };
  },
  "Backlog.md": (tasks) =>
    Object.fromEntries(
      tasks.map(({ id, title, status, after, parent }, index) => [
        `backlog/tasks/${index % 2 ? "more/" : ""}${index}.md`,
        card(`task-${id}`, title, `status: ${status}\ndependencies: [${after}]\nparent_task_id: ${parent}`),
      ]),
    ),
  ralph: (tasks) => ({
    "prd.json": json({ userStories: tasks.map((task) => ({ ...plain(task), priority: task.parent })) }),
  }),
  checklist: (tasks) => ({ "TODO.md": boxes(tasks, () => "") }),
  Kiro: (tasks) => ({
    ".kiro/specs/a/tasks.md": boxes(tasks, ({ id, after }) => `${[id, ...after.slice(2)].join(".")} `),
  }),
  "spec-kit": (tasks) => ({
    "specs/a/tasks.md": boxes(tasks, ({ id, after }) => `T00${id} ${id % 2 ? "[P] " : ""}(depends on T00${after[0]}) `),
  }),
};

/** Every todo can be reached by finishing, again and again, those that wait for nothing. */
function expectAnOrder(todos: Todo[]) {
  const finished = new Set<string>();
  for (const _ of todos)
    for (const { id, after = [] } of todos) if (after.every((other) => finished.has(other))) finished.add(id);
  expect(finished.size).toBe(todos.length);
}

describe.each(Object.entries(FORMATS))("%s", (_name, write) => {
  test("each task arrives once, with its status and in a possible order, however often it is imported", async () => {
    const property = fc.asyncProperty(backlogs, backlogs, async (tasks, later) => {
      const { todos, lines } = await imported(write(tasks));
      expect(todos).toHaveLength(tasks.length);
      for (const { title, status } of tasks) {
        const found = todos.filter(({ text }) => text.endsWith(title));
        expect(found.map((todo) => todo.status)).toEqual([status === "done" ? "done" : "open"]);
      }
      const guesses = lines.filter((line) => line.endsWith("became open."));
      expect(guesses).toHaveLength(tasks.filter(({ status }) => status === "ours").length);
      expectAnOrder(todos);
      expect((await imported(write(tasks), todos)).added).toBe(0);
      expectAnOrder((await imported(write(later), todos)).todos);
    });
    await fc.assert(property, { seed: 21, numRuns: 40 });
  });

  // A pattern that backtracks would need minutes for the long runs, and so meet the timeout.
  test("a damaged file is imported or refused, and what is missing is reported", async () => {
    const scrap = fc.constantFrom(
      ...'"{}[],:\n\t -*#>@&!`\\\u0000'.split(""),
      "null",
      "- [ ] ",
      "---\n",
      "```\n",
      "<!--",
      "__proto__",
    );
    const damage = fc.record({ at: fc.nat(), cut: fc.nat(3), scrap, times: fc.constantFrom(0, 1, 1, 2, 20_000) });
    const property = fc.asyncProperty(backlogs, damage, async (tasks, { at, cut, scrap, times }) => {
      const files = write(tasks);
      const [path, text] = Object.entries(files)[0] as [string, string];
      const place = at % text.length;
      files[path] = text.slice(0, place) + scrap.repeat(times) + text.slice(place + cut);
      const result = await imported(files).catch((error) => void expect(error).toBeInstanceOf(LoopxError));
      if (!result) return;
      expectAnOrder(result.todos);
      // A checklist's line whose box was destroyed is prose, and a cut line break joins two lines.
      const unharmed = tasks.length - (path.endsWith("md") && !path.startsWith("backlog") ? 2 : 0);
      if (result.todos.length < unharmed) expect(result.lines.join("\n")).toMatch(/left out|repeated/);
    });
    await fc.assert(property, { seed: 21, numRuns: 60 });
  });
});
