// What issue trackers have in common: tasks with a state, long text, dependencies and a parent.
import * as z from "zod/mini";
import { LIMITS } from "../kernel/limits.js";
import { listed } from "../kernel/words.js";
import { faultAt, type Item, type Location } from "./source.js";

export interface Task {
  key: string;
  title: string;
  at: Location;
  /** "held" is work that its owners have put aside, so no agent may start it unasked. */
  state: "open" | "held" | "done" | "cancelled";
  priority?: number;
  after: string[];
  parent?: string;
  notBefore?: number;
  /** Long text, by its heading. */
  notes: Record<string, string | null | undefined>;
}

export const reference = z.pipe(
  z.union([z.string(), z.number()]),
  z.transform((value) => String(value).trim()),
);
export const required = z.string().check(z.trim(), z.minLength(1));
export const prose = z.nullish(z.string());
export const word = z.nullish(z.string().check(z.trim(), z.toLowerCase()));

/** Collects what is not imported, grouped by kind, so that a large project gives a short report. */
export class Losses {
  private readonly kinds = new Map<string, Set<string>>();

  add(kind: string, key: string): void {
    this.kinds.set(kind, (this.kinds.get(kind) ?? new Set<string>()).add(key));
  }

  /** Records each field with a value that the reader does not know. */
  fields(record: object, known: (field: string) => boolean, key: string): void {
    for (const [field, value] of Object.entries(record)) {
      const empty = !value || (typeof value === "object" && Object.keys(value).length === 0);
      if (!empty && !known(field)) this.add(`The field "${field}" was left out`, key);
    }
  }

  sentences(): string[] {
    return [...this.kinds].map(([kind, keys]) => `${kind}: ${listed([...keys])}.`);
  }
}

const PRIORITIES = ["critical", "high", "medium", "low"];

export function priorityNamed(name: string | null | undefined, key: string, losses: Losses): number | undefined {
  const rank = PRIORITIES.indexOf(name?.trim().toLowerCase() ?? "");
  if (rank >= 0) return rank;
  if (name) losses.add(`The priority "${name}" became the default`, key);
  return undefined;
}

const NOTE_PIECES = new RegExp(`.{1,${LIMITS.textChars / 2}}`, "gsu");

function notesOf({ notes }: Task): string[] {
  return Object.entries(notes).flatMap(([heading, body]) => {
    const text = body
      ?.split("\n")
      .map((line) => line.trimEnd())
      .join("\n")
      .trim();
    if (!text) return [];
    const note = heading ? `${heading}:${text.includes("\n") ? "\n" : " "}${text}` : text;
    return note.length <= LIMITS.textChars ? [note] : (note.match(NOTE_PIECES) ?? []);
  });
}

const MAX_DEPTH = 100;

/**
 * Turns tasks into items. As after `todo split`, a parent waits for its subtasks, and the subtasks inherit the parent's
 * dependencies and its hold.
 */
export function itemsOf(tasks: Task[], losses: Losses): Item[] {
  const byKey = new Map(tasks.map((task) => [task.key, task]));
  const ancestors = new Map<string, Task[]>();
  const parts = new Map<string, string[]>();
  for (const task of tasks) {
    const chain: Task[] = [];
    for (let up = byKey.get(task.parent ?? ""); up; up = byKey.get(up.parent ?? "")) {
      if (chain.push(up) > MAX_DEPTH)
        throw faultAt(task.at, `the parents of ${task.key} form a cycle, or are over ${MAX_DEPTH} deep.`);
    }
    ancestors.set(task.key, chain);
    if (task.parent === undefined) continue;
    if (chain.length === 0) losses.add("A link to a parent that is not in the source was left out", task.key);
    else if (parts.has(task.parent)) parts.get(task.parent)?.push(task.key);
    else parts.set(task.parent, [task.key]);
  }
  const isWithin = (key: string, whole: string): boolean => !!ancestors.get(key)?.some((up) => up.key === whole);
  const waitsOf = (task: Task): string[] => task.after.filter((key) => !isWithin(task.key, key));

  return tasks.map((task): Item => {
    const above = ancestors.get(task.key) ?? [];
    const lineage = [task, ...above];
    const own = waitsOf(task);
    if (own.length < task.after.length)
      losses.add("A part's wait for its own parent was left out, as the parent waits for it", task.key);
    // Subtasks do not inherit a dependency that does not exist, so that the error names the task which declares it.
    const inherited = above.flatMap((up) => waitsOf(up).filter((key) => byKey.has(key) && !isWithin(key, up.key)));
    const after = [...new Set([...own, ...inherited, ...(parts.get(task.key) ?? [])])];
    const isAny = (state: Task["state"]): boolean => lineage.some((each) => each.state === state);
    const status = task.state === "done" ? "done" : isAny("cancelled") ? "cancelled" : undefined;
    const notBefore = Math.max(...lineage.map((each) => each.notBefore ?? 0));
    const priority = lineage.find((each) => each.priority !== undefined)?.priority;
    const notes = notesOf(task);
    return {
      key: task.key,
      id: task.key,
      text: task.title,
      at: task.at,
      ...(status && { status }),
      ...(priority !== undefined && { priority }),
      ...(after.length > 0 && { after }),
      ...(notes.length > 0 && { notes }),
      ...(!status && notBefore > 0 && { notBefore }),
      ...(!status && isAny("held") && { needsApproval: "start" }),
    };
  });
}
