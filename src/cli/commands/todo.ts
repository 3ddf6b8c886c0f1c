import { brief, count } from "../../kernel/words.js";
import type { Dashed } from "../../operations/todos/fields.js";
import type { AddTodoInput } from "../../operations/todos/todos.js";
import type { WriteBackResult } from "../../operations/turns/writeback.js";
import { howDone } from "../../operations/views/todo.js";
import { type Command, command, type Flags, LIMIT_FLAG, lazy } from "../../terminal/command.js";
import { fields, lines, next, relative, table } from "../../terminal/layout.js";
import { style } from "../../terminal/style.js";
import { renderGate } from "../render/gate.js";
import { evidenceLine, renderTodo, todoDetails, todoList } from "../render/todo.js";
import { USAGE_FLAGS } from "./quota.js";

const planning = () => import("../../operations/todos/todos.js");
const turns = () => import("../../operations/turns/turns.js");
const writeback = () => import("../../operations/turns/writeback.js");

/** A flag and its help for each key of the input, so that a key without a flag does not compile. */
type FlagTable<Key extends string> = { [K in Key]: [flag: `--${Dashed<K>}${"" | ` <${string}`}`, help: string] };

const PLAN_FLAG_TABLE: FlagTable<Exclude<keyof AddTodoInput, "text" | "id">> = {
  check: ["--check <command>", "the command that proves it done"],
  checkTimeout: ["--check-timeout <duration>", "how long the check may take (default 10m)"],
  priority: ["--priority <0-4>", "0 goes first (default 2)"],
  after: ["--after <id>…", "a todo that has to be done first"],
  reviews: ["--reviews <id>", "it reviews that todo, whose authors may not claim it"],
  needsApproval: ["--needs-approval <authority>", "a person has to grant this first"],
  pinRevision: ["--pin-revision", "the approval covers the files only as they were"],
  requires: ["--requires <capability>…", "what the agent has to have"],
  workspace: ["--workspace <dir>", "the checkout that it belongs in"],
  scope: ["--scope <glob>…", "where it may change files"],
  notBefore: ["--not-before <time>", "when it falls due"],
  every: ["--every <duration>", "it recurs at this interval"],
  note: ["--note <text>…", "a note for whoever takes it"],
};
const PLAN_FLAGS: Flags = Object.fromEntries(Object.values(PLAN_FLAG_TABLE));

const WRITEBACK_FLAGS: Flags = {
  "--note <text>…": "the handoff for the next turn",
  "--evidence-path <file>…": "a file that shows the work; only its path, size and hash are kept",
  "--evidence <text>…": "evidence in words",
  "--follow-up <text>…": "a new todo",
  ...USAGE_FLAGS,
  "--check-timeout <duration>": "how long the check may take this time",
  "--tests-changed <why>…": "why existing tests had to change; a person reads it",
  "--accept-scope": "keep changes that are out of scope (a person only, in a turn of their own)",
};

const TODO_ID = { todoId: "<id>" };
const OPTIONAL_TODO_ID = { todoId: "[id]" };
const TTL: Flags = { "--ttl <duration>": "how long the claim lasts (default 30m)" };

function renderWriteBack({ todo, turn, progress, evidence, follow_ups, gate }: WriteBackResult): string {
  const done = `done, ${(todo.verified && !todo.flaky ? style.green : style.yellow)(howDone(todo))}`;
  const couldFinish = todo.status === "open" && todo.kind === "work" && evidence.check?.passed && !turn.launched;
  const stalled = todo.stalled_turns > 1 ? ` for ${count(todo.stalled_turns, "turn")}` : "";
  const outcome = progress
    ? style.green("progress")
    : todo.kind === "recurring"
      ? "nothing new"
      : style.yellow(gate && !stalled ? "it waits for a person" : `no progress${stalled}`);
  return lines(
    todo.status === "done" ? `${todo.id} is ${done}.` : `Wrote back ${todo.id}: ${outcome}.`,
    fields({
      "reason given": todo.doubts.length > 0 && todo.test_reason,
      evidence: evidenceLine(evidence),
      failure: evidence.check?.summary,
      "follow-ups": follow_ups,
      "tests changed": evidence.tests_changed,
    }),
    gate && renderGate(gate),
    couldFinish && `Its check passes. If the work is done, "loopx todo complete ${todo.id}" finishes it.`,
    // The runner accounts for the turns that it launched.
    !turn.launched && next("loopx quota spend-slot"),
  );
}

export const commands: Command[] = [
  command({
    name: "todo add",
    summary: "Add a todo",
    args: { text: "<text>" },
    flags: { "--id <name>": "pick its id, which makes the add repeatable", ...PLAN_FLAGS },
    examples: [
      'loopx todo add "Split the charge path" --check "npm test" --scope "src/**"',
      'loopx todo add "Publish" --after t2 --needs-approval publish --pin-revision',
    ],
    writes: true,
    run: lazy(planning, "addTodo"),
    text: ({ todo, added }) => `${added ? "Added" : "Already there:"} ${style.bold(todo.id)}  ${brief(todo.text)}`,
  }),
  command({
    name: "todo list",
    summary: "List unfinished todos",
    flags: { "--all": "finished ones too", ...LIMIT_FLAG },
    run: lazy(planning, "listTodos"),
    text: (result) => todoList(result, "No todo is unfinished."),
  }),
  command({
    name: "todo show",
    summary: "Show a todo and its turns",
    args: TODO_ID,
    run: lazy(planning, "showTodo"),
    text: renderTodo,
  }),
  command({
    name: "todo why",
    summary: "Say why a todo cannot run",
    args: TODO_ID,
    run: lazy(planning, "explainTodo"),
    text: ({ todo, blockers, held_by }) =>
      table([...blockers, ...(held_by ? [held_by] : [])].map(({ code, message }) => [style.yellow(code), message])) ||
      `${todo.id} is runnable.`,
  }),
  command({
    name: "todo claim",
    summary: "Open a turn on the best runnable todo, or the one named",
    args: OPTIONAL_TODO_ID,
    flags: TTL,
    writes: true,
    run: lazy(turns, "claimTodo"),
    text: ({ todo, turn }) =>
      lines(
        `Claimed ${style.bold(todo.id)} as ${turn.id}; the claim ends ${relative(turn.lease_expires_at)}.`,
        todo.text,
        todoDetails({ ...todo, claimed_by: null, due_at: null, notes: todo.notes.slice(-3) }),
        next(
          todo.kind === "recurring" ? "loopx todo update" : "loopx todo update, or loopx todo complete when it is done",
        ),
      ),
  }),
  command({
    name: "todo update",
    summary: "Write the turn back, with evidence that loopx captures",
    args: OPTIONAL_TODO_ID,
    flags: { "--status <status>": "done, blocked (with a --note that asks) or changes-requested", ...WRITEBACK_FLAGS },
    examples: [
      'loopx todo update --note "refunds still use the old path"',
      'loopx todo update --status blocked --note "Which currency wins?"',
    ],
    writes: true,
    run: lazy(writeback, "updateTodo"),
    text: renderWriteBack,
  }),
  command({
    name: "todo complete",
    summary: "Write the turn back as done; its check has to pass",
    args: OPTIONAL_TODO_ID,
    flags: WRITEBACK_FLAGS,
    writes: true,
    run: lazy(writeback, "completeTodo"),
    text: renderWriteBack,
  }),
  command({
    name: "todo handoff",
    summary: "Write back, and keep the todo for another agent",
    args: OPTIONAL_TODO_ID,
    flags: { "--to <agent>": "who takes it next", ...WRITEBACK_FLAGS },
    writes: true,
    run: lazy(writeback, "handOffTodo"),
    text: renderWriteBack,
  }),
  command({
    name: "todo renew",
    summary: "Extend the claim",
    args: OPTIONAL_TODO_ID,
    flags: TTL,
    writes: true,
    run: lazy(turns, "renewLease"),
    text: ({ turn }) => `The claim on ${turn.todo_id} now ends ${relative(turn.lease_expires_at)}.`,
  }),
  command({
    name: "todo release",
    summary: "End a turn without writing back; a person may release anyone's",
    args: OPTIONAL_TODO_ID,
    flags: { "--note <text>…": "why" },
    writes: true,
    run: lazy(turns, "releaseTodo"),
    text: ({ turn }) =>
      `Released ${turn.todo_id}. ${turn.slots ? "The turn is charged, since work may have been done in it." : "The turn is not charged."}`,
  }),
  command({
    name: "todo edit",
    summary: 'Change a todo; "none" removes a setting',
    args: { ...TODO_ID, text: "[text]" },
    flags: {
      "--text <text>": "its new text",
      ...PLAN_FLAGS,
      "--no-pin-revision": "unpin its approval",
      "--remove-after <id>…": "stop waiting for that todo",
      "--accept-tests": "you have read this done todo's changes to the tests, and they are right",
    },
    writes: true,
    run: lazy(planning, "editTodo"),
    text: ({ todo }) => renderTodo({ todo, turns: [] }),
  }),
  command({
    name: "todo split",
    summary: "Add parts, and make the todo wait for them",
    args: { ...TODO_ID, parts: "<text...>" },
    examples: ['loopx todo split t2 "Extract the client" "Move the refunds"'],
    writes: true,
    run: lazy(planning, "splitTodo"),
    text: ({ todo, parts }) => lines(`${todo.id} now waits for:`, todoList({ todos: parts, remaining: 0 }, "")),
  }),
  command({
    name: "todo cancel",
    summary: "Cancel a todo",
    args: TODO_ID,
    flags: { "--note <text>…": "why" },
    writes: true,
    run: lazy(planning, "cancelTodo"),
    text: ({ todo }) => `${todo.id} is cancelled.`,
  }),
  command({
    name: "todo arrived",
    summary: "Say that a commit holds a todo's work from another clone, after a squash or rebase",
    args: TODO_ID,
    flags: { "--commit <ref>": "the commit that holds it (default HEAD)" },
    writes: true,
    run: lazy(() => import("../../operations/checkouts/confirm-commit.js"), "confirmCommit"),
    text: ({ todo, commit }) =>
      `Checkouts with commit ${commit.slice(0, 12)} now count as having the work of ${todo.id}.`,
  }),
  command({
    name: "todo reopen",
    summary: "Open a finished todo again",
    args: TODO_ID,
    flags: { "--note <text>…": "why" },
    writes: true,
    run: lazy(planning, "reopenTodo"),
    text: ({ todo }) => `${todo.id} is ${todo.status}.`,
  }),
];
