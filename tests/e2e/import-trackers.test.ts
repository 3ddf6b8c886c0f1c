import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { backlog } from "../../src/importers/backlog.js";
import { beads } from "../../src/importers/beads.js";
import { Report } from "../../src/importers/report.js";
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
  const { dir } = projectWith(files);
  const report = new Report(dir);
  const { items } = await source.read(dir, { report, workspace: dir });
  return { skipped: report.lines(), items: Object.fromEntries(items.map(({ at, ...item }) => [item.key, item])) };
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
    expect(box.ok(["import"])).toMatchObject({
      added: 5,
      skipped: [expect.stringMatching(/^backlog.archive: these files were left out: tasks.task-4/)],
    });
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
        `${ISSUES}:6: "rs-e5" waits for "rs-d4", which is not among the tasks, so that link was left out.`,
        `${ISSUES}: the field "estimated_minutes" was left out: rs-b2.1.`,
        `${ISSUES}: "related" links were left out: rs-c3.`,
        `${ISSUES}: deleted issues were left out: rs-d4.`,
      ],
    });
    expect(box.todo("rs-b2")).toMatchObject({ priority: 0, after: ["rs-a1", "rs-b2.1"] });
    expect(box.todo("rs-c3").needs_approval).toBe("start");
    expect(box.todo("rs-e5").due_at).toMatch(/^2099-01-01T08:00/);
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
  expect(skipped).toEqual([expect.stringMatching(/:3: the wait of "b" for its own parent/)]);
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

test.each<[Source, string, string, RegExp]>([
  [taskMaster, TASKS, '{"tasks": [\n{"id": 1 "title": "A"}]}', /json:2: this is not valid JSON/],
  [taskMaster, TASKS, "[".repeat(100_000), /nested too deeply/],
  [beads, ISSUES, "id,title\n1,A", /no line is a JSON object/],
  [beads, ".beads/config.yaml", "", /bd export/],
])("broken input %# names its place and cause", async (source, file, content, message) => {
  await expect(read(source, { [file]: content })).rejects.toThrow(message);
});
