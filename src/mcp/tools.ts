// The tools, as data. None of them answers a gate, loosens a limit, or runs an effect.

import type { Session } from "../operations/core/session.js";
import { askGate } from "../operations/gates/gates.js";
import { startGoal } from "../operations/goals/goals.js";
import { addNote } from "../operations/goals/notes.js";
import { spendSlot } from "../operations/goals/quota.js";
import { shouldRun } from "../operations/status/should-run.js";
import { status } from "../operations/status/status.js";
import { type AddTodoInput, addTodo, explainTodo, listTodos, showTodo, splitTodo } from "../operations/todos/todos.js";
import { claimTodo, releaseTodo, renewLease } from "../operations/turns/turns.js";
import { updateTodo } from "../operations/turns/writeback.js";
import { diffPage } from "./diff.js";

/** A JSON Schema. It tells the model the shape; the operation applies the rules. */
type Property = { type: "string" | "integer" | "number" | "boolean" | "array"; description: string } & Record<
  string,
  unknown
>;

export interface Tool {
  name: string;
  description: string;
  /** The operation's input keys, in snake case. Every tool also takes `goal_id`. */
  properties?: Record<string, Property>;
  required?: string[];
  readOnly?: boolean;
  run(session: Session, input: never): Promise<object>;
}

const text = (description: string): Property => ({ type: "string", description });
const texts = (description: string): Property => ({ type: "array", items: { type: "string" }, description });
const integer = (description: string): Property => ({ type: "integer", description });

/**
 * The properties of a tool, from a table with a row for each key of its operation's input.
 * A key whose row is null is not described to the model, which keeps the list of tools short.
 */
function propertiesOf<Input>(table: Record<keyof Input, Property | null>): Record<string, Property> {
  const snakeCase = (key: string): string => key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  const rows = Object.entries<Property | null>(table);
  return Object.fromEntries(rows.flatMap(([key, property]) => (property ? [[snakeCase(key), property]] : [])));
}

export const GOAL_ID = text("The goal; needed only when several are active");
const TODO_ID = text("The todo's id, such as t1");
const CHECK = text("A shell command that proves it done, such as npm test");
const SCOPE = texts("Globs of the files that may change");
const TTL = text("The length of the lease, such as 1h (default 30m)");

export const TOOLS: Tool[] = [
  {
    name: "status",
    description: "Show the goals, their todos, what waits for a person, and what was spent.",
    readOnly: true,
    run: status,
  },
  {
    name: "should_run",
    // It polls the monitors that are due, so it is not read-only.
    description:
      "Decide whether a turn may run, and on which todo. Call it before every turn. When should_run is false, do no work.",
    run: shouldRun,
  },
  {
    name: "start_goal",
    description: "Start a goal, creating the project's state if needed. The same text again gives the same goal.",
    properties: { goal_text: text("The objective"), check: CHECK, scope: SCOPE },
    required: ["goal_text"],
    run: startGoal,
  },
  {
    name: "todo_list",
    description: "List the unfinished todos.",
    properties: {
      all: { type: "boolean", description: "Finished ones too" },
      limit: integer("How many; 0 for all (default 50)"),
    },
    readOnly: true,
    run: listTodos,
  },
  {
    name: "todo_show",
    description: "Show a todo in full, with its turns and whatever keeps it from running.",
    properties: { todo_id: TODO_ID },
    required: ["todo_id"],
    readOnly: true,
    run: async (session, input) => ({ ...(await explainTodo(session, input)), ...(await showTodo(session, input)) }),
  },
  {
    name: "diff",
    description: "Show what a todo or a turn changed, as a patch. Without an id it shows the whole goal's changes.",
    properties: {
      id: text("The id of a todo or a turn"),
      stat: { type: "boolean", description: "Only the files, with their lines added and removed" },
      offset: { ...integer("The next_offset of a patch that was cut"), minimum: 0 },
    },
    readOnly: true,
    run: diffPage,
  },
  {
    name: "todo_add",
    description: "Add a todo. If no person has allowed its check, the todo waits until one accepts it.",
    properties: propertiesOf<AddTodoInput>({
      text: text("What to do"),
      check: CHECK,
      after: texts("Ids of the todos that have to be done first"),
      priority: integer("0 to 4; 0 goes first (default 2)"),
      scope: SCOPE,
      note: text("A note for whoever takes it"),
      id: text("Picks its id, which makes the call repeatable"),
      checkTimeout: null,
      reviews: null,
      needsApproval: null,
      pinRevision: null,
      requires: null,
      workspace: null,
      notBefore: null,
      every: null,
    }),
    required: ["text"],
    run: addTodo,
  },
  {
    name: "todo_split",
    description: "Add parts to a todo, and make it wait for them.",
    properties: { todo_id: TODO_ID, parts: texts("The text of each part") },
    required: ["todo_id", "parts"],
    run: splitTodo,
  },
  {
    name: "todo_claim",
    description: "Open a turn on the best runnable todo, or on the one named. End it with todo_update.",
    properties: { todo_id: TODO_ID, ttl: TTL },
    run: claimTodo,
  },
  {
    name: "todo_update",
    description:
      "Write your turn back and end it. Without a status the todo stays open. With done, loopx runs the check, and the turn stays open if it fails.",
    properties: {
      todo_id: TODO_ID,
      status: {
        ...text("blocked needs a note that asks the question; changes-requested is for reviews"),
        enum: ["done", "blocked", "changes-requested"],
      },
      note: text("The handoff for the next turn"),
      evidence: texts("Evidence in words"),
      evidence_path: texts("Files that show the work"),
      tests_changed: text("Why existing tests had to change; a person reads it"),
      follow_up: texts("The text of new todos"),
    },
    run: updateTodo,
  },
  { name: "todo_renew", description: "Extend the lease of your turn.", properties: { ttl: TTL }, run: renewLease },
  {
    name: "todo_release",
    description: "End your turn without writing back.",
    properties: { note: text("Why") },
    run: releaseTodo,
  },
  {
    name: "spend_slot",
    description: "Settle the turn that you wrote back. Give only usage that you measured.",
    properties: {
      tokens: integer("The turn's total tokens"),
      cost_usd: { type: "number", description: "The turn's total cost" },
    },
    run: spendSlot,
  },
  {
    name: "gate_ask",
    description:
      "Ask a person. It blocks your todo, or the goal when you have no turn. Only a person can answer, with loopx on a terminal.",
    properties: {
      question: text("The question"),
      option: texts("Possible answers"),
      blocks: texts("Ids of the todos that wait for the answer"),
    },
    required: ["question"],
    run: askGate,
  },
  {
    name: "note_add",
    description: "Keep a decision or a lesson for later turns.",
    properties: { text: text("What to keep") },
    required: ["text"],
    run: addNote,
  },
];
