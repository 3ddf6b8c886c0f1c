// The JSONL export of beads: one issue a line.
import { existsSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import * as z from "zod/mini";
import { count, time } from "../operations/core/input.js";
import { faultAt, type Location, type Reading, readText, type Source, shapedAt } from "./source.js";
import { itemsOf, Losses, prose, required, type Task, word } from "./tracker.js";

const ISSUE = z.object({
  id: required,
  title: required,
  description: prose,
  design: prose,
  acceptance_criteria: prose,
  notes: prose,
  status: word,
  priority: z.nullish(count(0, 4)),
  issue_type: word,
  assignee: prose,
  close_reason: prose,
  external_ref: prose,
  due_at: prose,
  defer_until: z.nullish(time()),
  labels: z.nullish(z.array(z.string())),
  comments: z.nullish(z.array(z.object({ author: prose, text: z.string() }))),
  dependencies: z.nullish(z.array(z.object({ depends_on_id: required, type: word }))),
});
const RECORD = z.looseObject({});
const BOOKKEEPING = /^(_type|owner|content_hash|source_repo|(created|updated|started|closed)_(at|by)|\w+_count)$/;
const STATES = new Map<string, Task["state"]>([
  ["open", "open"],
  ["in_progress", "open"],
  ["hooked", "open"],
  ["blocked", "held"],
  ["deferred", "held"],
  ["closed", "done"],
]);

function recordAt(line: string, at: Location): Record<string, unknown> {
  try {
    return RECORD.parse(JSON.parse(line));
  } catch {
    throw faultAt(at, 'this line is not a JSON object. "bd export" writes one issue a line.');
  }
}

/** What a record is, if it is not work. */
function otherKind(record: Record<string, unknown>): string | undefined {
  const [status, type] = [record.status, record.issue_type].map((value) => word.safeParse(value).data);
  if (record._type !== undefined && record._type !== "issue") return `Records of the type "${record._type}"`;
  if (status === "tombstone") return "Deleted issues";
  if (record.pinned || status === "pinned") return "Pinned issues";
  if (record.is_template) return "Templates";
  if (record.ephemeral) return "Ephemeral issues";
  return /^(message|event|agent|role|rig)$/.test(type ?? "") ? `Records of the type "${type}"` : undefined;
}

function taskOf(record: Record<string, unknown>, at: Location, losses: Losses): Task {
  const issue = shapedAt(ISSUE, record, at);
  const status = issue.status || "open";
  if (!STATES.has(status)) losses.add(`The status "${status}" became open`, issue.id);
  losses.fields(record, (field) => Object.hasOwn(ISSUE.shape, field) || BOOKKEEPING.test(field), issue.id);
  const task: Task = {
    key: issue.id,
    title: issue.title,
    at,
    state: status === "deferred" && issue.defer_until ? "open" : (STATES.get(status) ?? "open"),
    priority: issue.priority ?? undefined,
    notBefore: issue.defer_until ?? undefined,
    after: [],
    notes: {
      "": issue.description,
      Design: issue.design,
      "Acceptance criteria": issue.acceptance_criteria,
      Notes: issue.notes,
      Comments: issue.comments?.map(({ author, text }) => (author ? `${author}: ${text}` : text)).join("\n"),
      Status: status === "open" || status === "closed" ? undefined : status,
      "Closed because": issue.close_reason,
      Type: issue.issue_type === "task" ? undefined : issue.issue_type,
      Labels: issue.labels?.join(", "),
      Assignee: issue.assignee,
      Due: issue.due_at,
      Reference: issue.external_ref,
    },
  };
  // A gate waits for something outside, and a conditional issue for a failure: a person can tell when either has come.
  let isConditional = issue.issue_type === "gate";
  for (const { depends_on_id: other, type } of issue.dependencies ?? []) {
    if (other.startsWith("external:")) losses.add("A link to another project was left out", issue.id);
    else if (type === "parent-child" && task.parent === undefined) task.parent = other;
    else if (!type || ["blocks", "waits-for", "conditional-blocks"].includes(type)) task.after.push(other);
    else losses.add(`A "${type}" link was left out`, issue.id);
    isConditional ||= type === "conditional-blocks";
  }
  if (isConditional && task.state === "open") {
    task.state = "held";
    losses.add("A gate or a condition became an approval", issue.id);
  }
  return task;
}

function exportIn(folder: string): string | undefined {
  const home = basename(resolve(folder)) === ".beads" ? folder : join(folder, ".beads");
  if (!existsSync(home)) return undefined;
  return ["issues.jsonl", "beads.jsonl"].map((name) => join(home, name)).find(existsSync) ?? home;
}

async function read(path: string): Promise<Reading> {
  const file = exportIn(path) ?? path;
  if (basename(resolve(file)) === ".beads")
    throw faultAt({ file }, 'there is no export here. Run "bd export -o .beads/issues.jsonl" first.');
  const losses = new Losses();
  const tasks: Task[] = [];
  const leftOut = new Set<unknown>();
  for (const [index, line] of readText(file).split("\n").entries()) {
    if (line.trim() === "") continue;
    const at = { file, line: index + 1 };
    const record = recordAt(line, at);
    const kind = otherKind(record);
    if (kind === undefined) tasks.push(taskOf(record, at, losses));
    else {
      leftOut.add(record.id);
      losses.add(`${kind} were left out`, String(record.id ?? `line ${at.line}`));
    }
  }
  for (const task of tasks) {
    const after = task.after.filter((key) => !leftOut.has(key));
    if (after.length < task.after.length) losses.add("A wait for a record that was left out was dropped", task.key);
    task.after = after;
  }
  return { items: itemsOf(tasks, losses), skipped: losses.sentences() };
}

export const beads: Source = {
  name: "beads",
  find: exportIn,
  recognises: (path) => /\.(jsonl|ndjson)$/i.test(path) || exportIn(path) !== undefined,
  read,
};
