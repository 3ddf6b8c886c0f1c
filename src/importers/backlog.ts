// A Backlog.md folder: one Markdown file a task, with YAML front matter.
import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, join, resolve, sep } from "node:path";
import * as z from "zod/mini";
import { asLoopxError, LoopxError } from "../system/errors.js";
import {
  fieldsOf,
  isRecord,
  label,
  labels,
  otherFields,
  priorityNamed,
  stateNamed,
  type TaskState,
  usualState,
} from "./fields.js";
import type { Task } from "./links.js";
import { inQuotes, type Location, type Report } from "./report.js";
import { type Context, isFile, isFolder, type Reading, readText, type Source } from "./source.js";
import { itemsOf } from "./tracker.js";

const FRONT_MATTER = z.object({
  id: label,
  title: label,
  status: label,
  priority: label,
  parent_task_id: label,
  milestone: label,
  ordinal: label,
  updated_date: label,
  dependencies: labels,
  assignee: labels,
  labels,
  references: labels,
  documentation: labels,
});
const CONFIG = z.object({ project_name: label, task_prefix: label, statuses: labels });
const BOOKKEEPING = /^(created_date|subtasks)$/;
const PLACES = ["completed", "tasks", "drafts"];
/** Backlog.md names a file "task-12 - Its-title.md". */
const FILE_NAME = /^([a-z]+-\d[\d.]*) - (.+)\.md$/i;
const BY_NUMBER = new Intl.Collator("en", { numeric: true });
const MAX_ALIASES = 100;

/**
 * Every value is read as text, so that the id 1.10 does not become 1.1. Where the whole is not valid YAML, as with a
 * colon in a title, each field is read by itself, and a broken one is taken as it stands.
 */
async function readYaml(text: string, at: Location, report: Report): Promise<object> {
  const { parse } = await import("yaml");
  const fieldsIn = (yaml: string): object | undefined => {
    try {
      const options = { schema: "failsafe", customTags: ["null" as const], maxAliasCount: MAX_ALIASES };
      return [parse(yaml, { ...options, logLevel: "error", prettyErrors: false }) ?? {}].find(isRecord);
    } catch {
      return undefined;
    }
  };
  // Backlog.md accepts @name without quotes, which YAML does not.
  const quoted = text.replace(/^(?:assignee:|reporter:|[ \t]*- +@).*$/gm, (line) =>
    line.replace(/(^|[\s[,])(@[\w./-]+)(?=\s*(?:[,\]]|$))/g, '$1"$2"'),
  );
  const whole = fieldsIn(quoted);
  if (whole) return whole;
  report.odd(at, "this is not valid YAML, so each field was read by itself.");
  const fields = quoted.split(/\n(?=[\w-]+:)/).flatMap((field) => {
    const [, name, value = ""] = /^([\w-]+):(.*)/s.exec(field) ?? [];
    return Object.entries(fieldsIn(field) ?? (name ? { [name]: value.trim() } : {}));
  });
  return Object.fromEntries(fields);
}

/** Every file below a folder that is not hidden, by its path from there. Only the folders of tasks may be links. */
function filesIn(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => !name.startsWith("."))
    .sort((a, b) => BY_NUMBER.compare(a.name, b.name))
    .flatMap((entry) =>
      entry.isDirectory() || (PLACES.includes(entry.name) && isBacklog(folder) && isFolder(join(folder, entry.name)))
        ? filesIn(join(folder, entry.name)).map((path) => join(entry.name, path))
        : [entry.name],
    );
}

function isBacklog(folder: string): boolean {
  const isMarked = existsSync(join(folder, "config.yml")) || /^\.?backlog$/.test(basename(resolve(folder)));
  return isMarked && PLACES.some((name) => existsSync(join(folder, name)));
}

const find = (root: string): string | undefined => [join(root, "backlog"), join(root, ".backlog")].find(isBacklog);

function folderOf(path: string): string | undefined {
  if (isBacklog(path)) return path;
  return /^(tasks|config\.yml)$/.test(basename(path)) && isBacklog(dirname(path)) ? dirname(path) : find(path);
}

/** The body without the comments that mark its sections for Backlog.md. */
function withoutMarkers(body: string): string {
  return body.replace(/^<!-- [A-Z_:]+:(BEGIN|END) -->[ \t]*(\n|$)/gm, "");
}

interface Board {
  folder: string;
  report: Report;
  /** The last column, if no other is known as the finished one. */
  finishedColumn?: string;
}

type Card = Task & { ordinal: number };

function stateOf(place: string, status: string, at: Location, { report, finishedColumn }: Board): TaskState {
  const usual = usualState(status);
  if (place === "completed" && usual !== "cancelled") {
    if (usual !== "done") report.odd(at, `the status ${inQuotes(status)} became done, as the task is in completed.`);
    return "done";
  }
  const state = stateNamed(
    status,
    at,
    report,
    status.toLowerCase() === finishedColumn ? "done" : place === "drafts" ? "held" : "open",
  );
  return place === "drafts" && state === "open" ? "held" : state;
}

async function readCard(file: string, place: string, board: Board): Promise<Card | undefined> {
  const { report } = board;
  const at = { file };
  const text = /\.md$/i.test(file) && isFile(file) ? readText(file) : "";
  const [, yaml = "", body = text] = /^\s*---[ \t]*\n(.*?)^---[ \t]*$(.*)/msy.exec(text) ?? [];
  const raw = await readYaml(yaml, at, report);
  const task = fieldsOf(FRONT_MATTER, raw, at, report);
  const [, idInName, titleInName] = FILE_NAME.exec(basename(file)) ?? [];
  const id = task.id || idInName;
  if (!id && !(task.title && task.status)) {
    report.odd(at, "this file is not a task, and was left out.");
    return undefined;
  }
  if (!task.id) report.odd(at, `this task has no id in its front matter${task.status ? "" : ", and no status"}.`);
  for (const field of otherFields(FRONT_MATTER, raw, BOOKKEEPING))
    report.omit(board.folder, `the field "${field}" was left out`, id ?? basename(file));
  const state = stateOf(place, task.status ?? "", at, board);
  return {
    id,
    title: task.title || titleInName,
    at,
    state,
    updated: task.updated_date,
    ordinal: Number.parseFloat(task.ordinal ?? "") || Number.MAX_VALUE,
    priority: priorityNamed(task.priority, at, report),
    after: task.dependencies,
    parent: task.parent_task_id || undefined,
    notes: {
      "": withoutMarkers(body),
      Status: state === "done" || task.status?.toLowerCase() === "to do" ? undefined : task.status,
      Milestone: task.milestone,
      Labels: task.labels.join(", "),
      Assignee: task.assignee.join(", "),
      References: [...task.references, ...task.documentation].join(", "),
    },
  };
}

/** Gives all the spellings of an id the same one: TASK-7, task-007 and 7 are one task. */
function spellAlike(cards: Card[], prefix: string): void {
  const normal = (id: string): string =>
    (/^\d/.test(id) ? `${prefix}-${id}` : id).toLowerCase().replace(/(?<=[-.])0+(?=\d)/g, "");
  const spellings = new Map(cards.flatMap(({ id }) => (id ? [[normal(id), id] as const] : [])));
  const spelled = (id: string): string => spellings.get(normal(id)) ?? id;
  for (const card of cards) {
    const { id, after, parent } = card;
    Object.assign(card, { id: id && spelled(id), after: after.map(spelled), parent: parent && spelled(parent) });
  }
}

async function read(path: string, { report }: Context): Promise<Reading> {
  const folder = folderOf(path) ?? path;
  const at = { file: [join(folder, "config.yml"), join(folder, "../backlog.config.yml")].find(existsSync) ?? "" };
  const config = fieldsOf(CONFIG, at.file ? await readYaml(readText(at.file), at, report) : {}, at, report);
  const hasDone = config.statuses.some((status) => usualState(status) === "done");
  const board = { folder, report, finishedColumn: hasDone ? undefined : config.statuses.at(-1)?.toLowerCase() };

  const cards: Card[] = [];
  const refusals: LoopxError[] = [];
  for (const name of filesIn(folder)) {
    const [place = "", ...rest] = name.split(sep);
    if (!PLACES.includes(place)) {
      if (rest.length > 0) report.omit(join(folder, place), "these files were left out", rest.join("/"));
      else if (place !== "config.yml") report.omit(folder, "these files were left out", place);
      continue;
    }
    try {
      const card = await readCard(join(folder, name), place, board);
      if (card) cards.push(card);
    } catch (error) {
      const refusal = asLoopxError(error);
      if (!refusal) throw error;
      refusals.push(refusal);
    }
  }
  if (refusals[0]) throw new LoopxError(refusals[0].code, refusals.map(({ message }) => message).join("\n"));
  spellAlike(cards, config.task_prefix || "task");
  cards.sort((a, b) => a.ordinal - b.ordinal);
  return { items: itemsOf(cards, report), title: config.project_name || undefined };
}

export const backlog: Source = { name: "backlog", find, recognises: (path) => folderOf(path) !== undefined, read };
