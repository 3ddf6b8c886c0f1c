import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { adopt } from "../../src/importers/adopt.js";
import { markdown } from "../../src/importers/markdown.js";
import { Report } from "../../src/importers/report.js";
import type { Item } from "../../src/importers/source.js";
import { MemoryStore } from "../../src/store/memory.js";
import { Sandbox } from "../support/sandbox.js";

const PLAN =
  "# Ship the café\n\n- [x] Parse flags\n- [ ] Write the `日本語` page\n  - [ ] Draft\n  - [ ] Edit\n- [ ] Release\n";

function project(plan = PLAN): Sandbox {
  const box = new Sandbox({ git: false });
  box.write("PLAN.md", plan);
  return box;
}

function idsByText(box: Sandbox): Record<string, string> {
  return Object.fromEntries(box.ok(["todo", "list"]).todos.map((todo: Item) => [todo.text, todo.id]));
}

describe("import", () => {
  test("finds a checklist, starts its goal, and makes nested items parts", () => {
    const box = project();
    expect(box.ok(["import", "--dry-run"]).added).toBe(5);
    expect(existsSync(box.path(".loopx"))).toBe(false);
    expect(box.ok(["import"])).toMatchObject({
      source: "markdown",
      goal_ids: ["ship-the-cafe"],
      added: 5,
      skipped: [],
    });
    const ids = idsByText(box);
    expect(Object.keys(ids).sort()).toEqual(["Draft", "Edit", "Release", "Write the `日本語` page"]);
    expect(box.todo(ids["Write the `日本語` page"] as string).after).toEqual([ids.Draft, ids.Edit]);
    expect(box.read("PLAN.md")).toBe(PLAN);
  });

  test("adds only what is new after changes on both sides", () => {
    const box = project("- [ ] A\n  - [ ] B\n- [ ] C\n## One\n- [x] Test\n");
    box.ok(["import"]);
    const { A = "", B = "", C = "" } = idsByText(box);
    box.ok(["todo", "cancel", C, "--note", "Not needed"]);
    box.ok(["todo", "edit", B, "--text", "B, reworded"]);
    box.write("PLAN.md", "## Zero\n- [ ] Test\n- [ ] C\n- [ ] A\n  - [ ] New\n  - [x] B\n## One\n- [x] Test\n");
    expect(box.ok(["import"])).toMatchObject({
      added: 2,
      already_there: 4,
      skipped: [
        `PLAN.md:3: ${C} is cancelled here, and was not given the source's note "Under: Zero".`,
        `PLAN.md:4: ${A} is open here, and was not given the source's note "Under: Zero".`,
        `PLAN.md:6: ${B} is done in the source, but was left open here.`,
      ],
    });
    const ids = idsByText(box);
    expect(Object.keys(ids).sort()).toEqual(["A", "B, reworded", "New", "Test"]);
    expect(box.todo(A).after).toEqual([B, ids.New]);
    expect(box.ok(["import"])).toMatchObject({ added: 0, already_there: 6 });
  });

  test("keeps apart the lines that two files have in common", () => {
    const box = project("- [ ] Test\n");
    box.write("docs/PLAN.md", "- [ ] Test\n");
    box.ok(["import", "PLAN.md"]);
    expect(box.ok(["import", "docs"]).added).toBe(1);
  });

  test("keeps another tool's id, and knows its todo after an edit", () => {
    const box = project();
    box.goal();
    box.add("Ours", "--id", "bd-2");
    box.write(
      "issues.jsonl",
      '{"id":"bd-1","title":"One","status":"open"}\n{"id":"bd-2","title":"Two","status":"open"}\n',
    );
    expect(box.ok(["import", "issues.jsonl"])).toMatchObject({ added: 2, skipped: [expect.stringContaining("taken")] });
    box.ok(["todo", "edit", "bd-1", "--text", "Reworded"]);
    expect(box.ok(["import", "issues.jsonl"])).toMatchObject({ added: 0, already_there: 2 });
  });

  test("asks which source is meant", () => {
    const box = project();
    box.write(".beads/issues.jsonl", '{"id":"bd-1","title":"One","status":"open"}\n');
    expect(box.fails(2, "usage", ["import"]).message).toMatch(/\(beads\) or PLAN\.md \(markdown\)/);
    box.write("TODO.md", "- [ ] Other\n");
    expect(box.fails(2, "usage", ["import"]).message).toMatch(/TODO\.md.*PLAN\.md/);
  });

  test.each([
    ["- [ ] A\n<<<<<<< HEAD\n", "usage", "PLAN.md:2: this is a merge-conflict marker"],
    ["Only words.\n", "usage", "there is no checklist"],
    [`${"- ".repeat(101)}[ ] A\n`, "limit_exceeded", "nested too deeply"],
  ])("refuses bad file %# and leaves nothing", (plan, code, message) => {
    const box = project(plan);
    expect(box.fails(2, code, ["import"]).message).toContain(message);
    expect(existsSync(box.path(".loopx"))).toBe(false);
  });
});

test.each<[string, (plan: string) => string]>([
  ["a byte-order mark and CRLF", (plan) => `\ufeff${plan.replaceAll("\n", "\r\n")}`],
  ["colour codes", (plan) => plan.replace(/.+/g, "\u001b[32m$&\u001b[0m")],
  ["tabs", (plan) => plan.replaceAll("  -", "\t-")],
  ["pasted bullets", (plan) => plan.replaceAll("- [", "•\u00a0[")],
  ["missing spaces", (plan) => plan.replaceAll("- [", "-[").replaceAll("[ ]", "[]")],
  ["empty lines and [X]", (plan) => plan.replaceAll("\n", "\n\n").replace("[x]", "[X]")],
  ["front matter", (plan) => `---\ntags:\n  - work\n---\n${plan}`],
  ["decomposed accents", (plan) => plan.normalize("NFD")],
  ["examples and comments", (plan) => `${plan}\n\`\`\`\n- [ ] No\n\`\`\`\n<!--\n- [ ] No\n-->\n`],
])("a checklist with %s reads as a clean one", async (_name, change) => {
  const read = async (plan: string) => {
    const box = project(plan);
    const reading = await markdown.read(box.path("PLAN.md"), { report: new Report(box.dir), workspace: box.dir });
    return { ...reading, items: reading.items.map(({ at: _at, ...item }) => item) };
  };
  const clean = await read(PLAN);
  expect(clean.items).toHaveLength(5);
  expect(await read(change(PLAN))).toEqual(clean);
});

describe("adopting items", () => {
  const item = (key: string, line: number, more?: Partial<Item>): Item => ({
    key,
    id: key,
    text: key,
    at: { file: "f", line },
    ...more,
  });
  const empty = async () => (await new MemoryStore().read()).state;

  test("keeps free ids, replaces the others, and accepts no command", async () => {
    const items = [item("g1", 1), item("b", 2, { after: ["g1"], check: { command: "make" } })];
    const [first, second] = adopt(await empty(), "tool", items, new Report("/")).todos;
    expect(first?.id).toMatch(/^i-/);
    expect(second).toMatchObject({ id: "b", after: [first?.id], unaccepted: true });
  });
});
