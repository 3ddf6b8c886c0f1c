// The JSONL export of beads: one issue a line.
import { existsSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import * as z from "zod/mini";
import { count, time } from "../operations/core/input.js";
import { fieldsOf, isRecord, label, labels, otherFields, prose, stateNamed, word } from "./fields.js";
import type { Task } from "./links.js";
import type { Location, Report } from "./report.js";
import { type Context, faultAt, type Reading, readText, type Source } from "./source.js";
import { itemsOf } from "./tracker.js";

const ISSUE = z.object({
  id: label,
  title: label,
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
  created_at: label,
  updated_at: label,
  labels,
  comments: z.nullish(z.array(z.object({ author: prose, text: prose }))),
  dependencies: z.nullish(z.array(z.object({ depends_on_id: label, type: word }))),
});
const BOOKKEEPING = /^(_type|owner|content_hash|source_repo|(created|updated|started|closed)_(at|by)|\w+_count)$/;

function recordIn(line: string): Record<string, unknown> | undefined {
  try {
    return [JSON.parse(line)].find(isRecord);
  } catch {
    return undefined;
  }
}

/** What a record is, if it is not work. */
function otherKind(record: Record<string, unknown>): string | undefined {
  const [status, type] = [record.status, record.issue_type].map((value) => word.safeParse(value).data);
  if (record._type !== undefined && record._type !== "issue")
    return `records of the type ${JSON.stringify(record._type)}`;
  if (status === "tombstone") return "deleted issues";
  if (record.pinned || status === "pinned") return "pinned issues";
  if (record.is_template) return "templates";
  if (record.ephemeral) return "ephemeral issues";
  return /^(message|event|agent|role|rig)$/.test(type ?? "") ? `records of the type "${type}"` : undefined;
}

function taskOf(record: Record<string, unknown>, at: Location, report: Report): Task {
  const issue = fieldsOf(ISSUE, record, at, report);
  const status = issue.status || "open";
  const omit = (kind: string): void => report.omit(at.file, kind, issue.id || `line ${at.line}`);
  for (const field of otherFields(ISSUE, record, BOOKKEEPING)) omit(`the field "${field}" was left out`);
  const updated = Date.parse(issue.updated_at ?? "");
  const task: Task = {
    id: issue.id,
    title: issue.title,
    at,
    created: issue.created_at,
    updated: updated ? new Date(updated).toISOString() : undefined,
    state: status === "deferred" && issue.defer_until ? "open" : stateNamed(status, at, report),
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
      Labels: issue.labels.join(", "),
      Assignee: issue.assignee,
      Due: issue.due_at,
      Reference: issue.external_ref,
    },
  };
  // A gate waits for something outside, and a conditional issue for a failure: a person can tell when either has come.
  let isConditional = issue.issue_type === "gate";
  for (const { depends_on_id: other, type } of issue.dependencies ?? []) {
    if (!other) report.odd(at, "a link that names no issue was left out.");
    else if (other.startsWith("external:")) omit("links to other projects were left out");
    else if (type === "parent-child" && task.parent === undefined) task.parent = other;
    else if (!type || ["blocks", "waits-for", "conditional-blocks"].includes(type)) task.after.push(other);
    else omit(`"${type}" links were left out`);
    isConditional ||= type === "conditional-blocks";
  }
  if (isConditional && task.state === "open") {
    task.state = "held";
    report.odd(at, "this is a gate or has a condition, so it needs an approval.");
  }
  return task;
}

function exportIn(folder: string): string | undefined {
  const home = basename(resolve(folder)) === ".beads" ? folder : join(folder, ".beads");
  if (!existsSync(home)) return undefined;
  return ["issues.jsonl", "beads.jsonl"].map((name) => join(home, name)).find(existsSync) ?? home;
}

async function read(path: string, { report }: Context): Promise<Reading> {
  const file = exportIn(path) ?? path;
  if (basename(resolve(file)) === ".beads")
    throw faultAt({ file }, 'there is no export here. Run "bd export -o .beads/issues.jsonl" first.');
  const lines = readText(file).split("\n");
  const tasks: Task[] = [];
  let hasRecords = false;
  for (const [index, line] of lines.entries()) {
    if (line.trim() === "") continue;
    const at = { file, line: index + 1 };
    const record = recordIn(line);
    const kind = record && otherKind(record);
    hasRecords ||= record !== undefined;
    if (!record) report.odd(at, "this line is not a JSON object, and was left out.");
    else if (kind) report.omit(file, `${kind} were left out`, label.safeParse(record.id).data || `line ${at.line}`);
    else tasks.push(taskOf(record, at, report));
  }
  if (!hasRecords && lines.some((line) => line.trim()))
    throw faultAt({ file }, 'no line is a JSON object. "bd export" writes one issue a line.');
  return { items: itemsOf(tasks, report) };
}

export const beads: Source = {
  name: "beads",
  find: exportIn,
  recognises: (path) => /\.(jsonl|ndjson)$/i.test(path) || exportIn(path) !== undefined,
  read,
};
