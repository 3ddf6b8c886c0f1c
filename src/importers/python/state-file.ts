// ACTIVE_GOAL_STATE.md: the objective and the todos. It is read by lines, as its own tool reads it, since the id of a
// todo that was typed by hand depends on that reading.
import { createHash } from "node:crypto";
import * as z from "zod/mini";
import { duration, glob, id, list, name, oneOf, optional, text, time } from "../../operations/core/input.js";
import { faultAt, type Location, readText, shapedAt } from "../source.js";

const LISTS = ["required_write_scopes", "required_capabilities", "required_decision_scopes", "decision_scope_outcomes"];

const entrySchema = () =>
  z.object({
    text: text(),
    todo_id: id(),
    status: oneOf(["open", "done", "blocked", "deferred"]),
    task_class: optional(text()),
    claimed_by: optional(text()),
    excluded_agents: optional(text()),
    resume_when: optional(text()),
    superseded_by: optional(text()),
    unblocks_todo_id: optional(text()),
    required_write_scopes: optional(list(glob())),
    required_capabilities: optional(list(name())),
    required_decision_scopes: optional(list(name())),
    decision_scope_outcomes: optional(list(text())),
    decision_scope: optional(name()),
    decision_outcome: optional(oneOf(["approve", "reject", "cancel"])),
    blocks_agent: optional(text()),
    global_gate: optional(text()),
    evidence: optional(text()),
    note: optional(text()),
    reason: optional(text()),
    validation_command: optional(text()),
    completed_at: optional(time()),
    target_key: optional(text()),
    cadence: optional(text()),
    next_due_at: optional(time()),
    expires_at: optional(time()),
  });

type Role = "user" | "agent";
export type Entry = z.output<ReturnType<typeof entrySchema>> & { role: Role; at: Location };

export interface StateFile {
  objective: string;
  entries: Entry[];
  /** The lines of each section that holds no todos, by its heading in lower case. */
  prose: Map<string, string[]>;
}

interface Draft {
  role: Role | "archive";
  heading: string;
  position: number;
  box: string;
  words: string[];
  fields: Record<string, string | string[]>;
  at: Location;
}

const SECTIONS: [Draft["role"], RegExp][] = [
  ["archive", /todo archive|work archive|completed archive|completed work|完成归档|待办归档/i],
  ["user", /user todo|owner (review )?reading queue/i],
  ["agent", /agent todo|codex todo/i],
];

export function cadenceOf({ cadence }: Entry): number | undefined {
  return duration().safeParse(cadence).data;
}

function fieldsOf(comment: string, at: Location): Draft["fields"] {
  const pairs = comment.split(/\s+/).filter(Boolean);
  return Object.fromEntries(
    pairs.flatMap((pair) => {
      const [, key, encoded] = /^(\w+)=(.*)$/.exec(pair) ?? [];
      if (key === undefined) throw faultAt(at, `"${pair}" is not key=value. Write a space in a value as %20.`);
      // This decoder leaves a "%" that starts no escape as it is, as Python's does. It would read "+" as a space, which
      // Python's does not.
      const value = new URLSearchParams(`v=${encoded?.replace(/[+&]/g, encodeURIComponent)}`).get("v")?.trim();
      return value ? [[key, LISTS.includes(key) ? value.split(",").filter(Boolean) : value]] : [];
    }),
  );
}

function entryOf(draft: Draft, schema: ReturnType<typeof entrySchema>): Entry {
  const { fields, heading, position, box, at } = draft;
  const role =
    draft.role === "archive" ? (String(fields.task_class).startsWith("user_") ? "user" : "agent") : draft.role;
  const words = draft.words.join(" ").trim();
  const digest = createHash("sha1").update(`${role}|${heading}|${position}|${words}`).digest("hex");
  const status = box.toLowerCase() === "x" ? "done" : box === "-" ? "deferred" : "open";
  return {
    ...shapedAt(schema, { todo_id: `todo_${digest.slice(0, 12)}`, status, ...fields, text: words }, at),
    role,
    at,
  };
}

async function objectiveOf(lines: string[], prose: StateFile["prose"], file: string): Promise<string> {
  const firstHeading = lines.findIndex((line) => /^##\s/.test(line));
  const index = lines.slice(0, Math.max(0, firstHeading)).findIndex((line) => line.startsWith("objective:"));
  const { parseDocument } = await import("yaml");
  const document = parseDocument(lines[index] ?? "", { schema: "failsafe" });
  const at = { file, line: index < 0 ? undefined : index + 1 };
  if (document.errors.length > 0) throw faultAt(at, "the objective is not a quoted string.");
  const objective = document.get("objective") || prose.get("objective")?.join("\n");
  return shapedAt(z.object({ objective: text() }), { objective }, at).objective;
}

export async function readStateFile(file: string): Promise<StateFile> {
  const lines = readText(file).split("\n");
  const prose: StateFile["prose"] = new Map();
  const drafts: Draft[] = [];
  let [heading, position] = ["", 0];
  let role: Draft["role"] | undefined;
  let current: Draft | undefined;
  let fence: { mark: string; at: Location } | undefined;
  for (const [index, whole] of lines.entries()) {
    const [line, at] = [whole.trim(), { file, line: index + 1 }];
    const mark = /^(`{3,}(?!.*`)|~{3,})/.exec(line)?.[0];
    if (fence || mark) {
      if (!fence) fence = { mark: mark as string, at };
      else if (line.startsWith(fence.mark)) fence = undefined;
      continue;
    }
    if (line === "") continue;
    const title = /^##\s+(.+)$/.exec(line)?.[1];
    const item = /^(?:[-*+]|\d+[.)])\s+\[([\sxX-]?)\]\s+(.*)$/.exec(line);
    const comment = /^<!--\s*loopx:todo\s(.*)$/.exec(line)?.[1];
    if (title) {
      [heading, position, current] = [title, 0, undefined];
      role = SECTIONS.find(([, words]) => words.test(title.replace(/\s+/g, " ")))?.[0];
    } else if (comment !== undefined) {
      if (!current) throw faultAt(at, 'this comment follows no todo under a heading such as "## Agent Todo".');
      if (!comment.endsWith("-->")) throw faultAt(at, 'this comment does not end with "-->" on its line.');
      Object.assign(current.fields, fieldsOf(comment.slice(0, -3), at));
    } else if (role && item) {
      current = { role, heading, position: ++position, box: item[1] ?? "", words: [item[2] ?? ""], fields: {}, at };
      drafts.push(current);
    } else if (line.startsWith("<!--")) continue;
    else if (current && /^\s/.test(whole)) current.words.push(line);
    else {
      current = undefined;
      const key = heading.toLowerCase();
      if (!prose.get(key)?.push(line)) prose.set(key, [line]);
    }
  }
  if (fence) throw faultAt(fence.at, "this code block never ends, so it hides the rest of the file.");
  const schema = entrySchema();
  const entries = drafts.map((draft) => entryOf(draft, schema));
  refuseBrokenLinks(entries);
  return { objective: await objectiveOf(lines, prose, file), entries, prose };
}

/** The id of the todo that has to be done first. */
export function awaitedBy({ resume_when, status }: Entry): string | undefined {
  return status === "done" ? undefined : /^todo_done:(.+)$/.exec(resume_when ?? "")?.[1];
}

function refuseBrokenLinks(entries: Entry[]): void {
  const byId = new Map<string, Entry>();
  for (const entry of entries) {
    const first = byId.get(entry.todo_id);
    if (first) throw faultAt(entry.at, `the id ${entry.todo_id} is used on line ${first.at.line} too.`);
    byId.set(entry.todo_id, entry);
  }
  const reachedFrom = new Map<Entry, Entry>();
  for (const start of entries) {
    for (let entry = start; !reachedFrom.has(entry); ) {
      reachedFrom.set(entry, start);
      const awaited = awaitedBy(entry);
      if (awaited === undefined) break;
      const next = byId.get(awaited);
      if (!next) throw faultAt(entry.at, `${entry.todo_id} waits for ${awaited}, which is not in this file.`);
      if (reachedFrom.get(next) === start)
        throw faultAt(entry.at, `${entry.todo_id} waits for ${awaited}, which closes a cycle.`);
      entry = next;
    }
  }
}
