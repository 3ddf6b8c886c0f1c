// Task Master's tasks.json: lists of tasks under tags or, in older projects, one list.
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import type { Node } from "jsonc-parser";
import * as z from "zod/mini";
import { fieldsOf, isRecord, label, labels, otherFields, priorityNamed, prose, stateNamed, word } from "./fields.js";
import { listIn, membersOf, readJson } from "./json.js";
import type { Task } from "./links.js";
import { inQuotes } from "./report.js";
import { type Context, faultAt, type Reading, type Source } from "./source.js";
import { itemsOf } from "./tracker.js";

const TASK = z.object({
  id: label,
  title: label,
  description: prose,
  details: prose,
  testStrategy: prose,
  acceptanceCriteria: prose,
  status: word,
  priority: label,
  dependencies: labels,
  subtasks: z.nullish(z.array(z.unknown())),
});
const BOOKKEEPING = /^(parentId|parentTaskId|createdAt|updatedAt)$/;

function fileIn(folder: string): string | undefined {
  const places = [".taskmaster/tasks/tasks.json", "tasks/tasks.json", "tasks.json"];
  return places.map((place) => join(folder, place)).find(existsSync);
}

async function read(path: string, { report }: Context): Promise<Reading> {
  const file = fileIn(path) ?? path;
  const { root, value, locate } = await readJson(file);
  const tasks: Task[] = [];
  const visit = (node: Node, prefix: string, parent?: string, siblings = new Set<string>()): void => {
    const at = locate(node);
    const written = value(node);
    const raw = isRecord(written) ? written : { title: written };
    const task = fieldsOf(TASK, raw, at, report);
    const fullId = (id: string, isSibling: boolean): string =>
      parent && isSibling && !id.includes(".") ? `${parent}.${id}` : prefix + id;
    const id = task.id && fullId(task.id, true);
    for (const field of otherFields(TASK, raw, BOOKKEEPING))
      report.omit(file, `the field "${field}" was left out`, id || `line ${at.line}`);
    tasks.push({
      id,
      title: task.title,
      at,
      state: stateNamed(task.status, at, report),
      priority: priorityNamed(task.priority, at, report),
      // Within a subtask, a number without a dot is a sibling's, if there is such a sibling.
      after: task.dependencies.map((other) => fullId(other, siblings.has(other))),
      parent,
      notes: {
        "": task.description,
        Details: task.details,
        "Acceptance criteria": task.acceptanceCriteria,
        "Test strategy": task.testStrategy,
        Status: task.status === "pending" || task.status === "done" ? undefined : task.status,
      },
    });
    const numbers = new Set(task.subtasks?.map((part) => (isRecord(part) && label.safeParse(part.id).data) || ""));
    for (const subtask of listIn(node, "subtasks") ?? [])
      visit(subtask, prefix, id || task.title || undefined, numbers);
  };

  // Untagged tasks are those of the tag "master". Tags may stand beside them.
  const untagged = listIn(root, "tasks");
  const members = membersOf(root);
  if (!untagged && !members.some(([, node]) => listIn(node, "tasks")))
    throw faultAt({ file }, "there are no Task Master tasks here.");
  for (const [name, node] of members) {
    const isUntagged = name === "tasks" && node.type === "array";
    const list = isUntagged ? node.children : listIn(node, "tasks");
    if (!list && !/^meta(data)?$/.test(name))
      report.odd(locate(node), `${inQuotes(name)} has no list of "tasks", and was left out.`);
    for (const task of list ?? []) visit(task, isUntagged || name === "master" ? "" : `${name}/`);
  }
  return { items: itemsOf(tasks, report) };
}

export const taskMaster: Source = {
  name: "task-master",
  find: (root) =>
    [".taskmaster/tasks/tasks.json", "tasks/tasks.json"].map((place) => join(root, place)).find(existsSync),
  recognises: (path) =>
    fileIn(path) !== undefined || (/\.json$/i.test(path) && !/^registry(\.global)?\.json$/.test(basename(path))),
  read,
};
