// What issue trackers have in common: tasks with a state, long text, dependencies and a parent.
import { limitError } from "../system/errors.js";
import { type LinkedTask, linked, type Task } from "./links.js";
import { inQuotes, type Report, where } from "./report.js";
import type { Item } from "./source.js";

const MAX_DEPTH = 100;
/** Past this length, the end of a description may be cut from a worker's prompt. */
const LONG_CHARS = 5000;
const CRITERIA = /^(## )?acceptance criteria/i;

/** In a long description the acceptance criteria come first, so that a worker always gets them. */
function notesOf(task: Task): string[] {
  const notes = Object.entries(task.notes).flatMap(([heading, body]) => {
    const text = body
      ?.split("\n")
      .map((line) => line.trimEnd())
      .join("\n")
      .trim();
    if (!text) return [];
    return heading ? `${heading}:${text.includes("\n") ? "\n" : " "}${text}` : text;
  });
  if (notes.join("").length <= LONG_CHARS) return notes;
  const sections = notes.flatMap((note) => note.split(/\n(?=## )/)).map((section) => section.trim());
  return [...sections.filter((text) => CRITERIA.test(text)), ...sections.filter((text) => !CRITERIA.test(text))];
}

/**
 * Turns tasks into items. As after `todo split`, a parent waits for its subtasks, and the subtasks inherit the parent's
 * dependencies and its hold.
 */
export function itemsOf(read: Task[], report: Report): Item[] {
  const tasks = linked(read, report);
  const byKey = new Map(tasks.map((task) => [task.key, task]));
  const ancestors = new Map<string, LinkedTask[]>();
  const parts = new Map<string, string[]>();
  for (const task of tasks) {
    const chain: LinkedTask[] = [];
    for (let up = byKey.get(task.parent ?? ""); up; up = byKey.get(up.parent ?? "")) {
      if (chain.push(up) > MAX_DEPTH)
        throw limitError(`${where(task.at)}: this is nested too deeply; the limit is ${MAX_DEPTH} levels.`);
    }
    ancestors.set(task.key, chain);
    if (task.parent && !parts.get(task.parent)?.push(task.key)) parts.set(task.parent, [task.key]);
  }
  const isWithin = (key: string, whole: string): boolean => !!ancestors.get(key)?.some((up) => up.key === whole);
  const waitsOf = (task: LinkedTask): string[] => task.after.filter((key) => !isWithin(task.key, key));

  return tasks.map((task): Item => {
    const name = inQuotes(task.key);
    const above = ancestors.get(task.key) ?? [];
    const lineage = [task, ...above];
    const own = waitsOf(task);
    if (own.length < task.after.length)
      report.odd(task.at, `the wait of ${name} for its own parent was left out, as the parent waits for it.`);
    const inherited = above.flatMap((up) => waitsOf(up).filter((key) => key !== up.key && !isWithin(key, up.key)));
    const after = [...new Set([...own, ...inherited, ...(parts.get(task.key) ?? [])])];
    const isAny = (state: Task["state"]): boolean => lineage.some((each) => each.state === state);
    const status = task.state === "done" ? "done" : isAny("cancelled") ? "cancelled" : undefined;
    if (status && status !== task.state) report.odd(task.at, `${name} became cancelled, as its parent is.`);
    const notBefore = Math.max(...lineage.map((each) => each.notBefore ?? 0));
    const priority = lineage.find((each) => each.priority !== undefined)?.priority;
    const notes = notesOf(task);
    return {
      key: task.key,
      text: task.title,
      at: task.at,
      ...(task.id && { id: task.id }),
      ...(task.isNamesake && { likeness: task.title }),
      ...(status && { status }),
      ...(priority !== undefined && { priority }),
      ...(after.length > 0 && { after }),
      ...(notes.length > 0 && { notes }),
      ...(!status && notBefore > 0 && { notBefore }),
      ...(!status && isAny("held") && { needsApproval: "start" }),
    };
  });
}
