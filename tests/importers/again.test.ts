// A source that its owner edited between two imports.
import { expect, test } from "vitest";
import { beadsFile, type Files, imported, links } from "./project.js";

const KIRO = ".kiro/specs/shop/tasks.md";
const list = (...texts: string[]) => texts.map((text) => `- [ ] ${text}\n`).join("");
const again = async (first: Files, second: Files) => imported(second, (await imported(first)).todos);

test.each([
  [KIRO, ["1.", "2.", "3."]],
  [KIRO, ["1.1", "1.2", "1.3"]],
  ["specs/001-shop/tasks.md", ["T001", "T002", "T003"]],
])("a renumbered task of %s stays one todo, and waits for the new one (%s)", async (file, [one, two, three]) => {
  const edited = { [file]: list(`${one} Schema`, `${two} Migrate`, `${three} API`) };
  const { added, waits, lines, todos } = await again({ [file]: list(`${one} Schema`, `${two} API`) }, edited);
  expect(added).toBe(1);
  expect(waits[`${two} API`]).toBe(`${one} Schema,${two} Migrate`);
  expect(lines).toEqual([expect.stringMatching(`"${three} API" counts as the todo i-\\w+, which reads "${two} API"`)]);
  expect((await imported(edited, todos)).added).toBe(0);
});

test("renumbered tasks of one title stay with their own parents, optional ones too", async () => {
  const task = (n: number, title: string, mark = " ") => `- [${mark}] ${n}. ${title}\n- [${mark}] ${n}.1 Test\n`;
  const extra = (n: number) => `- [ ]* ${n}.2 Fuzz\n`;
  const { added, todos, waits, lines } = await again(
    { [KIRO]: task(1, "Schema", "x") + task(2, "API") + extra(2) },
    { [KIRO]: task(1, "Auth") + task(2, "Schema", "x") + task(3, "API") + extra(3) },
  );
  expect(todos.slice(-added).map(({ text, status }) => [text, status])).toEqual([
    ["1. Auth", "open"],
    ["1.1 Test", "open"],
  ]);
  expect(waits["2. API"]).toBe("1. Auth,2.1 Test");
  expect(lines.filter((line) => !/counts as the todo|is optional/.test(line))).toEqual([]);
});

test.each([
  [KIRO, "## Login\n- [x] 1. Test\n", "## Billing\n- [ ] 7. Test\n"],
  ["TODO.md", "- [x] 1.2.0 release notes\n", "- [ ] 1.3.0 release notes\n"],
])("in %s another number does not make %j of other work", async (file, first, second) => {
  expect((await again({ [file]: first }, { [file]: second })).added).toBe(1);
});

test("a task of another list is not taken for a renumbered one", async () => {
  expect((await again({ "TODO.md": list("1. Test") }, { [KIRO]: list("2. Test") })).added).toBe(1);
});

test("an item that was deleted or reworded is named, unless its todo is finished", async () => {
  const first = { "TODO.md": `${list("Keep", "Drop me", "Fix teh typo")}- [x] Old\n` };
  const { added, lines } = await again(first, { "TODO.md": list("Keep", "Fix the typo") });
  expect(added).toBe(1);
  expect(lines).toEqual([
    expect.stringMatching(/\("Drop me"\) came with an earlier import, and is not in this one/),
    expect.stringMatching(/\("Fix teh typo"\) came with an earlier import/),
  ]);
});

test("a list that was moved to another file says what it doubles", async () => {
  const { lines } = await again({ "TODO.md": list("Test") }, { "PLAN.md": list("Test") });
  expect(lines).toEqual([expect.stringMatching(/^PLAN.md:1: i-\w+ was added, although the todo i-\w+ has the same/)]);
});

test("a tracker's new hold, priority, wait and description are named, and so is a task that left it", async () => {
  const [a, b] = [
    { id: "x-1", title: "A", priority: 3, description: "Use MySQL" },
    { id: "x-2", title: "B" },
  ];
  const first = beadsFile(a, b, { id: "x-3", title: "C" });
  expect((await again(first, first)).lines).toEqual([]);
  const changes = { status: "deferred", priority: 0, description: "Use SQLite", dependencies: links("blocks", "x-2") };
  expect((await again(first, beadsFile({ ...a, ...changes }, b))).lines).toEqual([
    expect.stringMatching(/x-1 is open here, .* priority, hold for a person's approval, dependencies.* "Use SQLite"/),
    expect.stringMatching(/^x-3 \("C"\) came with an earlier import/),
  ]);
});
