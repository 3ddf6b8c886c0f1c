// Makes a tracker's ids unique and its links whole. Years of use leave repeated ids, stale links and old prefixes.
import { groupBy } from "../system/groups.js";
import { cutCycles } from "./cycles.js";
import type { TaskState } from "./fields.js";
import { inQuotes, type Location, type Report } from "./report.js";
import { splitId } from "./source.js";

export interface Task {
  id?: string | null;
  title?: string | null;
  at: Location;
  state: TaskState;
  priority?: number;
  /** Ids, as the source has them. So is `parent`. */
  after: string[];
  parent?: string;
  notBefore?: number;
  /** When it was made and last changed, as text that sorts. They tell a task's copies from its namesakes. */
  created?: string | null;
  updated?: string | null;
  /** Long text, by its heading. */
  notes: Record<string, string | null | undefined>;
}

/** A task whose `after` and `parent` are the keys of other such tasks. Parents form no cycle. */
export interface LinkedTask extends Task {
  key: string;
  title: string;
  /** Another task has the same id. */
  isNamesake: boolean;
}

const TITLE_LINE = /\S.{0,199}/u;

/** A task without a title takes the first line of its description, or else its id. */
function titled(task: Task, report: Report): LinkedTask[] {
  const title = task.title?.trim() || TITLE_LINE.exec(task.notes[""] ?? "")?.[0].trim() || task.id;
  if (!title) report.odd(task.at, "this has neither an id nor a title, and was left out.");
  else if (!task.title?.trim()) report.odd(task.at, `this has no title, so it is called ${inQuotes(title)}.`);
  return title ? [{ ...task, title, key: task.id || title, isNamesake: false }] : [];
}

/** Of a task's copies the newest stays. Where no time tells, a finished one does, and then the later one. */
function withoutCopies(tasks: LinkedTask[], report: Report): LinkedTask[] {
  const kept = new Map<string, LinkedTask>();
  const age = ({ updated, state }: Task): string =>
    `${updated ?? ""} ${Number(state === "done" || state === "cancelled")}`;
  for (const task of tasks) {
    const identity = JSON.stringify([task.key, task.created || task.title, task.id ? "" : task.notes]);
    const other = kept.get(identity);
    const [stays, goes] = other && age(other) > age(task) ? [other, task] : [task, other];
    if (goes) report.odd(goes.at, `${inQuotes(task.key)} is repeated; the copy at ${report.place(stays.at)} counts.`);
    kept.set(identity, stays);
  }
  return [...kept.values()];
}

/** Gives each of the tasks that share an id a key of its own, and returns the tasks by the ids that they had. */
function separateNamesakes(tasks: LinkedTask[], report: Report): Map<string, LinkedTask[]> {
  const byId = groupBy(tasks, ({ key }) => key);
  const keys = new Set(byId.keys());
  for (const [id, group] of byId) {
    if (group.length === 1) continue;
    for (const [index, task] of group.entries()) {
      task.key = `${id}\n${task.title}`;
      if (keys.has(task.key)) task.key += `\n${index}`;
      keys.add(task.key);
      task.isNamesake = true;
      report.odd(
        task.at,
        `${group.length} tasks are called ${inQuotes(id)}; each was kept, and a wait for it is for all.`,
      );
    }
  }
  return byId;
}

/** Gives the id that a link means if its prefix is one that no task has: the same id under the most common prefix. */
function renamer(ids: string[]): (id: string) => string | undefined {
  const uses = new Map<string, number>();
  for (const { prefix } of ids.map(splitId)) uses.set(prefix, (uses.get(prefix) ?? 0) + 1);
  const [common] = [...uses].sort((a, b) => b[1] - a[1])[0] ?? [];
  return (id) => {
    const { prefix, rest } = splitId(id);
    return common && prefix && !uses.has(prefix) ? common + rest : undefined;
  };
}

export function linked(read: Task[], report: Report): LinkedTask[] {
  const tasks = withoutCopies(
    read.flatMap((task) => titled(task, report)),
    report,
  );
  const byId = separateNamesakes(tasks, report);
  const renamed = renamer([...byId.keys()]);
  const latest = new Map<string, LinkedTask>();
  for (const task of tasks) {
    const name = inQuotes(task.id || task.title);
    const targets = (id: string, link: string): LinkedTask[] => {
      const meant = byId.has(id) ? id : (renamed(id) ?? id);
      const found = byId.get(meant) ?? [];
      const start = `${name} ${link} ${inQuotes(id)}, which`;
      if (found.length === 0) report.odd(task.at, `${start} is not among the tasks, so that link was left out.`);
      else if (meant !== id) report.odd(task.at, `${start} was read as ${inQuotes(meant)}.`);
      return found;
    };
    const others = (id: string): LinkedTask[] =>
      targets(id, "waits for").filter((each) => each !== task || !task.isNamesake);
    task.after = [...new Set(task.after)].flatMap(others).map(({ key }) => key);
    // Of several tasks with its parent's id, a part belongs to the one that it follows.
    task.parent = task.parent ? (latest.get(task.parent) ?? targets(task.parent, "is part of")[0])?.key : undefined;
    if (task.id) latest.set(task.id, task);
  }
  const parents = new Map(tasks.map(({ key, parent }) => [key, parent ? [parent] : []]));
  const orphans = new Set(cutCycles(parents, () => true).map(([key]) => key));
  for (const task of tasks.filter(({ key }) => orphans.has(key))) {
    report.odd(task.at, `the link of ${inQuotes(task.key)} to its parent was left out, as it would close a cycle.`);
    task.parent = undefined;
  }
  return tasks;
}
