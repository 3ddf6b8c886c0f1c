import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { backlog } from "../../src/importers/backlog.js";
import { beads } from "../../src/importers/beads.js";
import type { Source } from "../../src/importers/source.js";
import { taskMaster } from "../../src/importers/task-master.js";
import { REPO, Sandbox } from "../support/sandbox.js";

const FIXTURES = join(REPO, "fixtures/imports");
const TASKS = ".taskmaster/tasks/tasks.json";
const ISSUES = ".beads/issues.jsonl";

function projectWith(files: Record<string, string>) {
  const box = new Sandbox({ git: false });
  for (const [file, content] of Object.entries(files)) box.write(file, content);
  return box;
}

async function read(source: Source, files: Record<string, string>) {
  const { items, skipped } = await source.read(projectWith(files).dir, {});
  return { skipped, items: Object.fromEntries(items.map(({ at, ...item }) => [item.key, item])) };
}

const jsonl = (...issues: object[]) => issues.map((issue) => JSON.stringify({ title: "Work", ...issue })).join("\n");
const link = (type: string, id: string) => ({ type, depends_on_id: id });
const card = (fields: string, body = "") => `---\ntitle: Work\n${fields}\n---\n${body}`;

describe("import finds a tracker by itself", () => {
  test("Task Master: tags, subtasks and dependencies", () => {
    const box = projectWith({ [TASKS]: readFileSync(join(FIXTURES, "task-master/tasks.json"), "utf8") });
    expect(box.ok(["import"])).toMatchObject({ added: 5, skipped: [] });
    expect(box.todo("1")).toMatchObject({ status: "done", priority: 1 });
    expect(box.todo("2").after).toEqual(["1", "2.1", "2.2"]);
    expect(box.todo("2.2").after).toEqual(["2.1", "1"]);
    expect(box.todo("mobile/1")).toMatchObject({ text: "Offline mode", priority: 3 });
    expect(box.ok(["import"])).toMatchObject({ added: 0, already_there: 5 });
  });

  test("Backlog.md: front matter and acceptance criteria", () => {
    const box = projectWith({});
    cpSync(join(FIXTURES, "backlog"), box.dir, { recursive: true });
    expect(box.ok(["import"])).toMatchObject({ added: 5, skipped: ["Archived tasks were left out: task-4."] });
    expect(box.todo("TASK-1")).toMatchObject({ status: "done", priority: 1 });
    const search = box.todo("TASK-2");
    expect(search.after).toEqual(["TASK-1", "TASK-2.1"]);
    expect(search.notes[0]).toContain("## Acceptance Criteria\n- [x] #1 Finds by title\n- [ ] #2 Finds by ingredient");
    expect(box.todo("DRAFT-1").needs_approval).toBe("start");
  });

  test("beads: epics, deferrals and what stays behind", () => {
    const box = projectWith({ [ISSUES]: readFileSync(join(FIXTURES, "beads/issues.jsonl"), "utf8") });
    expect(box.ok(["import"])).toMatchObject({
      added: 5,
      skipped: [
        'The field "estimated_minutes" was left out: rs-b2.1.',
        'A "related" link was left out: rs-c3.',
        "Deleted issues were left out: rs-d4.",
        "A wait for a record that was left out was dropped: rs-e5.",
      ],
    });
    expect(box.todo("rs-b2")).toMatchObject({ priority: 0, after: ["rs-a1", "rs-b2.1"] });
    expect(box.todo("rs-c3").needs_approval).toBe("start");
    expect(box.todo("rs-e5").due_at).toMatch(/^2099-01-01T08:00/);
  });

  test("a missing dependency names its line and imports nothing", () => {
    const box = projectWith({ [ISSUES]: jsonl({ id: "a" }, { id: "b", dependencies: [link("blocks", "c")] }) });
    expect(box.fails(2, "usage", ["import"]).message).toContain("issues.jsonl:2:");
    expect(readdirSync(box.dir)).not.toContain(".loopx");
  });
});

test("Task Master without tags: bare numbers name siblings, and subtasks share their task's fate", async () => {
  const subtasks = [
    { id: 1, title: "First" },
    { id: 2, title: "Second", dependencies: [1] },
  ];
  const tasks = [
    { id: 7, title: "Later", status: "deferred", priority: "high", subtasks },
    { id: 8, title: "Never", status: "Cancelled", subtasks },
  ];
  const { items } = await read(taskMaster, { "tasks/tasks.json": JSON.stringify({ meta: {}, tasks }) });
  expect(items["7.2"]).toMatchObject({ after: ["7.1"], priority: 1, needsApproval: "start" });
  expect(items["8.1"]?.status).toBe("cancelled");
});

test("links between a parent and its parts make no cycle", async () => {
  const { items, skipped } = await read(beads, {
    [ISSUES]: jsonl(
      { id: "epic", dependencies: [link("blocks", "a")] },
      { id: "a", status: " CLOSED", dependencies: [link("parent-child", "epic")] },
      { id: "b", dependencies: [link("parent-child", "epic"), link("blocks", "epic")] },
    ),
  });
  expect([items.epic?.after, items.a?.after, items.b?.after]).toEqual([["a", "b"], undefined, undefined]);
  expect(items.a?.status).toBe("done");
  expect(skipped).toEqual([expect.stringMatching(/own parent.*: b\.$/)]);
});

test("Backlog.md as people type and save it", async () => {
  const { items } = await read(backlog, {
    "backlog/config.yml": "statuses: [Offen, Fertig]\n",
    "backlog/tasks/a.md": card("id: task-001.10\nstatus: Fertig\nassignee: @codex\npriority:"),
    "backlog/tasks/b.md": `\ufeff${card("id: task-2\ndependencies: [1.10]", "Één  \ntwee")}`.replaceAll("\n", "\r\n"),
    "backlog/tasks/README.md": "Not a task.",
  });
  expect(items["task-001.10"]).toMatchObject({ status: "done", notes: ["Assignee: @codex"] });
  expect(items["task-2"]).toMatchObject({ after: ["task-001.10"], notes: ["Één\ntwee"] });
});

test("a text past the limit of a note arrives whole", async () => {
  const description = "x".repeat(40_000);
  const { items } = await read(beads, { [ISSUES]: jsonl({ id: "a", description }) });
  expect(items.a?.notes?.map((note) => note.length)).toEqual([16_000, 16_000, 8000]);
});

test.each<[Source, string, string, RegExp]>([
  [taskMaster, TASKS, '{"tasks": [\n{"id": 1 "title": "A"}]}', /json:2: this is not valid JSON/],
  [taskMaster, TASKS, '{"tasks": [\n{"id": 1, "title": "A"},\n{"id": 2}]}', /json:3: "title" is missing/],
  [beads, ISSUES, `${jsonl({ id: "a" })}\n\n{"id":`, /jsonl:3: this line is not a JSON object/],
  [beads, ISSUES, jsonl({ id: "a", dependencies: [link("parent-child", "a")] }), /jsonl:1: .* form a cycle/],
  [beads, ".beads/config.yaml", "", /bd export/],
  [backlog, "backlog/tasks/a.md", card("id: a\nid: b"), /a\.md:4: this is not valid YAML/],
  [backlog, "backlog/tasks/a.md", card(`id: &a a\nlabels: [${"*a ,".repeat(200)}]`), /aliases expand past/],
])("broken input %# names its place and cause", async (source, file, content, message) => {
  await expect(read(source, { [file]: content })).rejects.toThrow(message);
});
