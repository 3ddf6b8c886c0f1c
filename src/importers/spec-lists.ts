// The task lists of Kiro and spec-kit: checklists that are worked through in order, beside the documents of a spec.
import { readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { portablePath } from "../system/project.js";
import { addNote, type Entry, keyMaker, type Marks, readChecklist } from "./markdown.js";
import { unnumbered } from "./recognise.js";
import { type Context, isFile, isFolder, type Reading, readText, type Source } from "./source.js";

/** Kiro marks a task that has begun with "-", and one that is queued with "~". */
const MARKS: Marks = { "-": "open", "~": "open" };
/** "2.1" for Kiro and "T012" for spec-kit. */
const NUMBER = /^[*\s]*(T\d+[a-z]?|\d{1,4}(?:\.\d{1,4}){0,9})\b/i;
const OPTIONAL = /^(\*\s|[\d.]+\*\s)/;
const PARALLEL = /\[P\]|\(P\)/;
/** A bullet under a task. Those in italics or bold only refer to the spec. */
const STEP = /^- [^_*]/;
const STATED_WAITS = /\bdepends on ([^)]{1,200})/i;
const DOCUMENTS = ["requirements.md", "design.md", "spec.md", "plan.md"];
const LOW_PRIORITY = 3;

const isOptional = ({ written }: Entry): boolean => OPTIONAL.test(written);

function wait({ item }: Entry, others: Entry[]): void {
  item.after ??= [];
  for (const other of others) item.after.push(other.item.key);
}

/** Whether a task is work in itself, which the tasks under it build on, and no mere heading for them. */
const hasSteps = (entry: Entry): boolean => !isOptional(entry) && !!entry.item.notes?.some((note) => STEP.test(note));

/**
 * Makes task 2.1 a part of task 2 however it is indented, or its successor if task 2 has steps of its own. Adds the
 * waits that a text states.
 */
function linkByNumber(entries: Entry[]): void {
  const earlier = new Map<string, Entry>();
  const keyFor = keyMaker();
  for (const entry of entries) {
    const number = NUMBER.exec(entry.written)?.[1] ?? "";
    const whole = number.includes(".") ? earlier.get(number.slice(0, number.lastIndexOf("."))) : undefined;
    entry.parent ??= whole;
    // Tasks and phases are renumbered whenever one is inserted, so a key leaves the numbers out.
    entry.item.key = keyFor(entry.parent?.item.key, entry.section.replace(/\d/g, ""), unnumbered(entry.written));
    if (entry.parent && hasSteps(entry.parent)) entry.parent = entry.parent.parent;
    const stated = STATED_WAITS.exec(entry.written)?.[1]?.match(/T\d+[a-z]?/g) ?? [];
    wait(
      entry,
      stated.flatMap((other) => earlier.get(other) ?? []),
    );
    earlier.set(number, entry);
  }
}

/**
 * Each unfinished task waits for the one before it. Neighbours under one heading that are marked as parallel start
 * together, and the next task waits for them all. Nothing waits for an optional task.
 */
function putInOrder(entries: Entry[]): void {
  const lists = new Map<Entry | undefined, { waits: Entry[]; last: Entry[] }>([[undefined, { waits: [], last: [] }]]);
  for (const entry of entries) {
    if (entry.parent && !isOptional(entry)) wait(entry.parent, [entry]);
    const list = lists.get(entry.parent) as { waits: Entry[]; last: Entry[] };
    // The unfinished parts of a finished task take its place in the order.
    if (entry.item.status) {
      lists.set(entry, list);
      continue;
    }
    const [first] = list.last;
    const isAlongside =
      first !== undefined &&
      first.parent === entry.parent &&
      first.section === entry.section &&
      [first, entry].every(({ written }) => PARALLEL.test(written));
    const waits = isAlongside || !first ? list.waits : [...list.last];
    wait(entry, waits);
    lists.set(entry, { waits, last: [] });
    if (isOptional(entry)) continue;
    if (isAlongside) list.last.push(entry);
    else Object.assign(list, { waits, last: [entry] });
  }
}

async function read(file: string, context: Context): Promise<Reading> {
  const { entries, origin } = await readChecklist(file, context, MARKS);
  linkByNumber(entries);
  putInOrder(entries);
  const documents = DOCUMENTS.map((name) => join(dirname(file), name)).filter(isFile);
  const spec = documents.map((path) => portablePath(context.workspace, path)).join(", ");
  for (const entry of entries) {
    const { item } = entry;
    if (spec) addNote(item, `The spec is in ${spec}.`);
    if (!isOptional(entry) || item.status) continue;
    Object.assign(item, { text: item.text.replace(/^\*\s/, ""), priority: LOW_PRIORITY });
    context.report.odd(item.at, "this task is optional, so it has a low priority and nothing waits for it.");
  }
  return { items: entries.map(({ item }) => item), origin, title: `Finish the spec ${basename(dirname(file))}` };
}

/** The task lists of the specs in a folder. */
function listsIn(specs: string): string[] {
  if (!isFolder(specs)) return [];
  const folders = readdirSync(specs, { withFileTypes: true }).filter((entry) => entry.isDirectory());
  return folders
    .map(({ name }) => join(specs, name, "tasks.md"))
    .filter(isFile)
    .sort();
}

const hasText = (path: string, sign: RegExp): boolean =>
  /\.md$/i.test(path) && isFile(path) && sign.test(readText(path));
const isSpecKit = (path: string): boolean => /tasks\.md$/i.test(path) && hasText(path, /\[.\]\s{0,9}\**T\d{3,6}\b/);

export const kiro: Source = {
  name: "kiro",
  dialectOf: "markdown",
  find: (root) => listsIn(join(root, ".kiro/specs")),
  recognises: (path) => /[\\/]\.kiro[\\/].*\.md$/i.test(path) || hasText(path, /- _Requirements: /),
  read,
};

export const specKit: Source = {
  name: "spec-kit",
  dialectOf: "markdown",
  find: (root) => listsIn(join(root, "specs")),
  recognises: isSpecKit,
  read,
};
