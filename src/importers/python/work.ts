// A goal's entries as our todos and gates.

import type { Step } from "../../kernel/decide.js";
import type { ImportGate } from "../../kernel/goal/imported.js";
import { HOUR_MS } from "../../kernel/limits.js";
import type { NewTodo } from "../../kernel/todo/add.js";
import { brief } from "../../kernel/words.js";
import { iso } from "../../operations/views/time.js";
import { awaitedBy, cadenceOf, type Entry } from "./state-file.js";

export interface Work {
  goal: string;
  /** By their ids in the source. */
  entries: Map<string, Entry>;
  /** Where each entry goes, and whether an earlier import brought it. */
  placeOf(entry: Entry): { id: string; held: boolean };
  person: boolean;
  now: number;
  skip(entry: Entry, what: string): void;
}

const OUTCOMES: Record<string, ImportGate["status"]> = { approve: "approved", reject: "rejected", cancel: "withdrawn" };

const isMonitor = (entry: Entry): boolean => entry.task_class === "continuous_monitor";

function endOf(entry: Entry, now: number): NewTodo["status"] {
  if (entry.status === "done") return "done";
  return isMonitor(entry) && (entry.expires_at ?? Infinity) <= now ? "cancelled" : undefined;
}

function notesOf(entry: Entry): string[] | undefined {
  const { note, reason, evidence, superseded_by, target_key, claimed_by, excluded_agents, expires_at } = entry;
  const notes = [
    note,
    reason && `Reason: ${reason}`,
    evidence && `Evidence: ${evidence}`,
    superseded_by && `Superseded by ${superseded_by}.`,
    target_key && `Watches ${target_key}.`,
    expires_at !== undefined && `Not needed after ${iso(expires_at)}.`,
    claimed_by && `Was claimed by ${claimed_by}.`,
    excluded_agents && `Not for ${excluded_agents}.`,
  ].filter((line) => typeof line === "string");
  return notes.length > 0 ? notes : undefined;
}

function todoOf(work: Work, entry: Entry): NewTodo {
  const status = endOf(entry, work.now);
  const awaited = work.entries.get(awaitedBy(entry) ?? "");
  const priority = /^\[P([0-4])\]/i.exec(entry.text)?.[1];
  if (!status) {
    if (entry.claimed_by) work.skip(entry, `the claim of ${entry.claimed_by} is only a note; it has to claim again`);
    if (entry.excluded_agents) work.skip(entry, `that it is not for ${entry.excluded_agents} is only a note`);
    if (entry.expires_at) work.skip(entry, `its end at ${iso(entry.expires_at)} is only a note; cancel it then`);
    if (isMonitor(entry) && !cadenceOf(entry)) work.skip(entry, "it has no cadence such as 30m, so it recurs hourly");
  }
  return {
    id: work.placeOf(entry).id,
    text: entry.text,
    status,
    priority: priority === undefined ? undefined : Number(priority),
    after: awaited?.role === "agent" ? [work.placeOf(awaited).id] : undefined,
    scope: entry.required_write_scopes,
    requires: entry.required_capabilities,
    needsApproval: status ? undefined : entry.required_decision_scopes?.join(","),
    check: entry.validation_command === undefined ? undefined : { command: entry.validation_command },
    unaccepted: true,
    everyMs: isMonitor(entry) ? (cadenceOf(entry) ?? HOUR_MS) : undefined,
    notBefore: entry.next_due_at,
    notes: notesOf(entry),
  };
}

/** Why a todo has to stay blocked, if no imported dependency or gate would block it. */
function reasonToBlock(entry: Entry, gates: Entry[]): string | undefined {
  const rejected = gates.find((gate) => gate.decision_outcome === "reject");
  if (rejected) return `was refused (${brief(rejected.text, 200)})`;
  if (gates.some((gate) => gate.status !== "done")) return undefined;
  if (entry.status === "blocked" || entry.task_class === "blocker") return "was blocked";
  if (entry.status !== "deferred" || awaitedBy(entry)) return undefined;
  return entry.resume_when ? `was put off until ${entry.resume_when}` : "was put off";
}

/** The todos that an entry for a person blocks, or blocked before it was answered. */
function targetsOf(gate: Entry, todos: Entry[]): Entry[] {
  return todos.filter(
    (todo) =>
      todo.todo_id === gate.unblocks_todo_id ||
      awaitedBy(todo) === gate.todo_id ||
      todo.required_decision_scopes?.includes(gate.decision_scope ?? "") ||
      todo.decision_scope_outcomes?.some((outcome) => outcome.endsWith(`|${gate.todo_id}`)),
  );
}

function gateStep(work: Work, entry: Entry, targets: Entry[]): Step | undefined {
  const { id, held } = work.placeOf(entry);
  const waiting = targets.filter((todo) => !endOf(todo, work.now) && !work.placeOf(todo).held);
  const blocks = waiting.map((todo) => work.placeOf(todo).id);
  const gate = { goal: work.goal, question: entry.text, blocks, grants: entry.decision_scope };
  if (held) return entry.status !== "done" && blocks.length > 0 ? { type: "askGate", ...gate } : undefined;
  if (entry.task_class !== "user_gate" && (entry.status === "done" || blocks.length === 0)) {
    if (entry.status !== "done") work.skip(entry, `"${brief(entry.text, 200)}" is a task for a person`);
    return undefined;
  }
  if (entry.status === "done") {
    const status = OUTCOMES[entry.decision_outcome ?? ""] ?? "answered";
    const note = entry.evidence ?? entry.note;
    if (work.person) return { type: "importGate", id, ...gate, status, note, decidedAt: entry.completed_at };
    const again = blocks.length > 0 && status !== "rejected";
    work.skip(entry, `only a person can import a gate as ${status}${again ? ", so it is asked again" : ""}`);
    return again ? { type: "askGate", id, ...gate } : undefined;
  }
  const blocksGoal = entry.global_gate === "true" || targets.length === 0;
  if (!blocksGoal && blocks.length === 0) {
    work.skip(entry, "the todos of this gate have ended or were imported earlier, so it is not asked");
    return undefined;
  }
  if (entry.blocks_agent)
    work.skip(
      entry,
      `it holds ${blocksGoal ? "the goal" : "its todos"} for every agent, not only ${entry.blocks_agent}`,
    );
  return { type: "askGate", id, ...gate, blocksGoal };
}

export function workSteps(work: Work): { steps: Step[]; added: number; held: number } {
  const entries = [...work.entries.values()];
  const todos = entries.filter(({ role }) => role === "agent");
  const fresh = todos.filter((todo) => !work.placeOf(todo).held);
  const steps: Step[] = [];
  if (fresh.length > 0)
    steps.push({ type: "addTodos", goal: work.goal, todos: fresh.map((todo) => todoOf(work, todo)) });
  const gatesOn = new Map<Entry, Entry[]>();
  for (const entry of entries.filter(({ role }) => role === "user")) {
    const targets = targetsOf(entry, todos);
    for (const todo of targets) gatesOn.set(todo, [...(gatesOn.get(todo) ?? []), entry]);
    const step = gateStep(work, entry, targets);
    if (step) steps.push(step);
  }
  for (const todo of fresh) {
    const hold = !endOf(todo, work.now) && reasonToBlock(todo, gatesOn.get(todo) ?? []);
    if (!hold) continue;
    const { id } = work.placeOf(todo);
    const question = `${id} ${hold}${todo.reason ? `: ${brief(todo.reason, 200)}` : ""}. May it go ahead? ${brief(todo.text, 200)}`;
    steps.push({ type: "askGate", goal: work.goal, question, blocks: [id] });
  }
  return { steps, added: fresh.length, held: todos.length - fresh.length };
}
