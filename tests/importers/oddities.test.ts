import { describe, expect, test } from "vitest";
import { beadsFile, card, imported, links } from "./project.js";

const like = (...patterns: RegExp[]) => patterns.map((pattern) => expect.stringMatching(pattern));
const issue = (id: string, title: string, ...after: string[]) => ({
  id,
  title,
  dependencies: links("blocks", ...after),
});
const taskMaster = (content: object) => ({ "tasks/tasks.json": JSON.stringify(content) });
const KIRO = ".kiro/specs/shop/tasks.md";

describe("an old backlog arrives, and one run names all that is odd", () => {
  test("beads", async () => {
    const { statuses, waits, lines } = await imported(
      beadsFile(
        issue("x-1", "Stale", "x-99"),
        issue("x-2", "Renamed", "old-1"),
        { id: "x-3", title: "Newer", status: "closed", created_at: "a", updated_at: "2025-01-01T12:00:00Z" },
        { id: "x-3", title: "Older", created_at: "a", updated_at: "2025-01-01T13:00:00+02:00" },
        '{"id":"x-4","ti',
        { id: "x-5", description: "Untitled\nMore", status: "qa", priority: 9 },
      ),
    );
    expect(statuses).toEqual({ Stale: "open", Renamed: "open", Newer: "done", Untitled: "open" });
    expect(waits).toMatchObject({ Stale: "", Renamed: "Stale" });
    expect(lines.sort()).toEqual(
      like(
        /^.beads.issues.jsonl:1: "x-1" waits for "x-99", which is not among/,
        /:2: .*"old-1", which was read as "x-1"/,
        /:4: "x-3" is repeated; the copy at .*:3 counts/,
        /:5: this line is not a JSON object/,
        /:6: the status "qa" became open/,
        /:6: the value of "priority"/,
        /:6: this has no title/,
      ),
    );
  });

  test("a cycle is cut where finished work waits, if it has any", async () => {
    const { waits, lines } = await imported(
      beadsFile(
        { ...issue("a", "A", "b"), status: "closed" },
        issue("b", "B", "a"),
        issue("c", "C", "d"),
        issue("d", "D", "c"),
      ),
    );
    expect(waits).toEqual({ A: "", B: "A", C: "D", D: "" });
    expect(lines).toEqual(like(/:4: the wait of d for c .* cycle/, /:1: the wait of a for b .* cycle/));
  });

  test("Task Master: tasks that share an id keep their own subtasks", async () => {
    const tasks = [
      { id: 1, title: "A", subtasks: [{ id: 1, title: "A1" }] },
      { id: 1, title: "B", subtasks: [{ id: 2, title: "B2", dependencies: [7] }, "Only words"] },
      { id: 7, title: "C" },
      { id: 8, title: "D", dependencies: [1] },
    ];
    const { waits, lines } = await imported(taskMaster({ master: { tasks }, loose: {} }));
    expect(waits).toEqual({ A: "A1", A1: "", B: "B2,Only words", B2: "C", "Only words": "", C: "", D: "A,B" });
    expect(lines).toEqual(like(/"loose" has no list/, /2 tasks are called "1"/, /the id "1" is taken/));
  });

  test("Backlog.md", async () => {
    const { statuses, waits, lines } = await imported({
      "backlog/config.yml": "task_prefix: back\nstatuses: [To Do, Done, Icebox]\n",
      "backlog/completed/a.md": card("BACK-1", "Moved"),
      "backlog/drafts/ideas.md": "# Loose ideas\n",
      "backlog/tasks/b.md": card("BACK-2", "Fix: the colon", "status: Done\ndependencies:\n  - task-1"),
      "backlog/tasks/web/c.md": card("BACK-3", "Nested", "status: Icebox"),
      "backlog/wiki/d.md": "Words",
    });
    expect(statuses).toEqual({ Moved: "done", "Fix: the colon": "done", Nested: "open" });
    expect(waits["Fix: the colon"]).toBe("Moved");
    expect(lines).toEqual(
      like(
        /^backlog.completed.a.md: the status "To Do" became done/,
        /ideas.md: this file is not a task/,
        /b.md: this is not valid YAML/,
        /web.c.md: the status "Icebox" became open/,
        /b.md: .*was read as "BACK-1"/,
        /^backlog.wiki: these files were left out: d.md/,
      ),
    );
  });

  test("a checklist", async () => {
    const text = "- [~] A\n[ ] B\n- [-] C\n- [>] D \ufffd\n\n<details>\n- [x] E\n</details>\n\n```\n- [ ] F\n";
    const { statuses, lines } = await imported({ "TODO.md": text });
    expect(statuses).toEqual({ A: "open", B: "open", C: "cancelled", "D \ufffd": "open", E: "done" });
    expect(lines).toEqual(
      like(/:1: the mark/, /:2: this checkbox/, /:3: .*cancelled/, /:4: /, /:7: /, /in code.*: 11\.$/),
    );
  });

  test("text past the limit arrives whole, and the criteria before a long description", async () => {
    const [title, description] = ["t".repeat(40_000), "d".repeat(40_000)];
    const { todos, lines } = await imported(beadsFile({ id: "a", title, description }));
    expect(todos[0]?.text).toHaveLength(200);
    expect(todos[0]?.notes?.slice(0, -1).join("")).toBe(title + description);
    expect(lines).toEqual(like(/:1: a text of over 32000/));
    const body = `## Description\n${description}\n## Acceptance Criteria\n- [ ] UTC\n`;
    const { notes } = await imported({ "backlog/tasks/a.md": card("task-1", "A", undefined, body) });
    expect(notes.A).toMatch(/^## Acceptance Criteria\n- \[ \] UTC\n## Description/);
  });

  test("what is ambiguous is refused, with every such file", async () => {
    const files = {
      "backlog/tasks/a.md": card("a", "A", "<<<<<<< HEAD"),
      "backlog/tasks/b.md": Buffer.from("é", "latin1"),
    };
    await expect(imported(files)).rejects.toThrow(/a\.md:4: this is a merge-conflict.*\n.*b\.md: this is not UTF-8/);
  });
});

describe("order", () => {
  test("Kiro: parts by number, past finished and optional tasks", async () => {
    const list = "- [-] 1. A\n- [x] 2. B\n- [ ] 3. C\n- [~] 3.1 D\n  - Detail\n- [ ]* 3.2 E\n- [ ] 3.3 F\n- [ ] 4. G\n";
    const { waits, notes, statuses } = await imported({ [KIRO]: list, ".kiro/specs/shop/design.md": "" });
    expect(waits).toEqual({
      "1. A": "",
      "2. B": "",
      "3. C": "1. A,3.1 D,3.3 F",
      "3.1 D": "1. A",
      "3.2 E": "3.1 D",
      "3.3 F": "3.1 D",
      "4. G": "3. C",
    });
    expect(statuses).toMatchObject({ "1. A": "open", "3.1 D": "open" });
    expect(notes["3.1 D"]).toBe("- Detail\nThe spec is in .kiro/specs/shop/design.md.");
  });

  test("Kiro: a task with steps of its own comes before the tasks under it", async () => {
    const list = "- [ ] 1. A\n  - Write it\n- [ ] 1.1 Test A\n- [ ] 2. B\n  - _Requirements: 1_\n- [ ] 2.1 C\n";
    expect((await imported({ [KIRO]: list })).waits).toEqual({
      "1. A": "",
      "1.1 Test A": "1. A",
      "2. B": "1.1 Test A,2.1 C",
      "2.1 C": "1.1 Test A",
    });
  });

  test("spec-kit: long numbers keep their order wherever the file is", async () => {
    const { waits } = await imported({ "tasks.md": "- [ ] T1155 A\n- [ ] T1156 B\n" });
    expect(waits["T1156 B"]).toBe("T1155 A");
  });

  test("spec-kit: parallel tasks start together, within their phase", async () => {
    const list =
      "## One\n- [ ] T001\n- [ ] T002 [P]\n- [ ] T003 [P]\n## Two\n- [ ] T004 [P]\n- [ ] T005 [P] (depends on T004)\n";
    const { waits } = await imported({ "specs/001-shop/tasks.md": list });
    expect(Object.values(waits)).toEqual(["", "T001", "T001", "T002 [P],T003 [P]", "T002 [P],T003 [P],T004 [P]"]);
  });

  test("ralph: by priority, and the next feature's stories are new", async () => {
    const prd = (branchName: string, ...userStories: object[]) => ({
      "prd.json": JSON.stringify({ branchName, userStories }),
    });
    const first = await imported(
      prd(
        "cart",
        { id: "US-1", title: "Last", priority: 10, passes: false, acceptanceCriteria: ["Adds up"], hint: "Round" },
        { id: "US-2", title: "Done", priority: 3, passes: true },
        { id: "US-3", title: "First", priority: 2, passes: false },
      ),
    );
    expect(first.statuses).toEqual({ First: "open", Done: "done", Last: "open" });
    expect(first.waits).toEqual({ First: "", Done: "", Last: "First" });
    expect(first.notes.Last).toContain("Acceptance criteria: - Adds up\nhint: Round");
    expect((await imported(prd("pay", { id: "US-1", title: "Pay" }), first.todos)).added).toBe(1);
  });
});

describe("importing again", () => {
  const again = async (before: object[], after: object[]) =>
    imported(beadsFile(...after), (await imported(beadsFile(...before))).todos);

  test("after the prefix was changed", async () => {
    const { added, lines } = await again([issue("old-1", "A")], [issue("new-1", "A")]);
    expect([added, lines]).toEqual([0, like(/"new-1" is here already, as old-1/)]);
  });

  test("after an id was repeated, and after that was mended", async () => {
    const twins = [issue("x-1", "B"), issue("x-1", "A")];
    expect((await again([issue("x-1", "A")], twins)).todos.map(({ text }) => text)).toEqual(["A", "B"]);
    expect((await again(twins, [issue("x-1", "A"), issue("x-2", "B")])).added).toBe(0);
  });

  test("an id that names other work is reported", async () => {
    expect((await again([issue("x-1", "A")], [issue("x-1", "B")])).lines).toEqual(like(/"B" counts as the todo x-1/));
  });

  test("a new link makes no cycle with an old one", async () => {
    const { waits, lines } = await again(
      [issue("a", "A", "b"), issue("b", "B")],
      [issue("a", "A"), issue("b", "B", "c"), issue("c", "C", "a")],
    );
    expect([waits, lines]).toEqual([{ A: "B", B: "C", C: "" }, like(/cycle/)]);
  });

  test("over the first release, which took Kiro's work in progress for cancelled", async () => {
    const stored = [{ id: "i-b25b99aedeac", text: "1. Cart", status: "cancelled", createdAt: 1, finishedAt: 1 }];
    const { added, lines } = await imported({ [KIRO]: "- [-] 1. Cart\n" }, stored as never);
    expect([added, lines]).toEqual([0, like(/imported as cancelled. Run "loopx todo reopen i-b25b99aedeac"/)]);
  });
});
