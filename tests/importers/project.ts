// Imports from real files into a state in memory, so that a test can try hundreds of backlogs in a second.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { adopt } from "../../src/importers/adopt.js";
import { Report } from "../../src/importers/report.js";
import type { Source } from "../../src/importers/source.js";
import { findIn } from "../../src/importers/sources.js";
import type { Todo } from "../../src/kernel/model.js";
import { MemoryStore } from "../../src/store/memory.js";

export type Files = Record<string, string | Buffer>;

/** Imports what `loopx import` finds among `files`, into a project that has the todos `before`. */
export async function imported(files: Files, before: Todo[] = []) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "import-")));
  try {
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(dir, path)), { recursive: true });
      writeFileSync(join(dir, path), content);
    }
    const { source, path } = findIn(dir, dir);
    const report = new Report(dir);
    const { items, origin = source.name } = await (source as Source).read(path, { report, workspace: dir });
    const empty = (await new MemoryStore().read()).state;
    const state = { ...empty, todos: new Map(before.map((todo) => [todo.id, todo])) };
    const { todos: added, links } = adopt(state, origin, items, report);
    const todos = [
      ...before.map((todo) => ({
        ...todo,
        after: [...(todo.after ?? []), ...(links.find((link) => link.todo === todo.id)?.addAfter ?? [])],
      })),
      ...added.map(({ status, ...todo }) => ({
        ...todo,
        status: status ?? "open",
        createdAt: 1,
        finishedAt: status && 1,
      })),
    ] as Todo[];
    const textOf = (id: string) => todos.find((todo) => todo.id === id)?.text;
    const byText = <T>(value: (todo: Todo) => T) => Object.fromEntries(todos.map((todo) => [todo.text, value(todo)]));
    return {
      todos,
      added: added.length,
      lines: report.lines().map((line) => line.replaceAll("\\", "/")),
      statuses: byText(({ status, needsApproval }) => (needsApproval ? "held" : status)),
      waits: byText(({ after = [] }) => after.map(textOf).sort().join()),
      notes: byText(({ notes = [] }) => notes.join("\n")),
    };
  } finally {
    rmSync(dir, { recursive: true });
  }
}

export const beadsFile = (...issues: (object | string)[]): Files => ({
  ".beads/issues.jsonl": issues.map((issue) => (typeof issue === "string" ? issue : JSON.stringify(issue))).join("\n"),
});
export const links = (type: string, ...ids: string[]) => ids.map((id) => ({ type, depends_on_id: id }));
export const card = (id: string, title: string, more = "status: To Do", body = "") =>
  `---\nid: ${id}\ntitle: ${title}\n${more}\n---\n${body}`;
