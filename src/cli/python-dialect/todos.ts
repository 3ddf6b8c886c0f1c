// Todos. What the Python LoopX calls a user's todo is a gate here.

import { type Session, warn } from "../../operations/core/session.js";
import { approveGate, askGate, listGates, rejectGate, withdrawGate } from "../../operations/gates/gates.js";
import { editTodo, listTodos, reopenTodo, showTodo, type TodoResult } from "../../operations/todos/todos.js";
import type { WriteBackResult } from "../../operations/turns/writeback.js";
import type { GateView } from "../../operations/views/gate.js";
import type { TodoView } from "../../operations/views/todo.js";
import { usageError } from "../../system/errors.js";
import { type Call, type Input, listOf, type Translation, translation, valued } from "./translation.js";

function todoFields(todo: TodoView): object {
  const task_class = todo.kind === "work" ? "advancement_task" : "continuous_monitor";
  const done = todo.status === "done" || todo.status === "cancelled";
  const status = done ? "done" : todo.status === "claimed" ? "open" : todo.status;
  return { todo_id: todo.id, role: "agent", text: todo.text, status, done, task_class, claimed_by: todo.claimed_by };
}

function gateFields({ id, question, status }: GateView): object {
  const done = status !== "pending";
  const state = { status: done ? "done" : "open", done };
  return { todo_id: id, role: "user", text: question, ...state, task_class: "user_gate", claimed_by: null };
}

/** Dropping a condition would let work run early, so one that cannot be kept is refused. */
function conditions({ resumeWhen, requiredDecisionScope }: Input): { after?: string[]; needsApproval?: string } {
  if (resumeWhen !== undefined && !resumeWhen.startsWith("todo_done:"))
    throw usageError(
      "--resume-when takes todo_done:ID. A monitor waits for anything else.",
      "loopx monitor add --help",
    );
  return {
    after: resumeWhen === undefined ? undefined : [resumeWhen.slice("todo_done:".length)],
    needsApproval: requiredDecisionScope,
  };
}

async function addGate(session: Session, input: Input): Promise<object> {
  const { text: question = "", unblocksTodoId, decisionScope: grants } = input;
  const same = (await listGates(session, { limit: 0 })).gates.find(
    (gate) => gate.question === question && (unblocksTodoId === undefined || gate.blocks.includes(unblocksTodoId)),
  );
  const blocks = unblocksTodoId === undefined || input.globalGate ? { blocksGoal: true } : { blocks: [unblocksTodoId] };
  const gate = same ?? (await askGate(session, { question, grants, ...blocks })).gate;
  return { gate, ...gateFields(gate), added: !same, already_exists: Boolean(same) };
}

async function add({ session, input, native }: Call<TodoResult & { added: boolean }>): Promise<object> {
  const { role = "agent", text, status = "open" } = input;
  if (role !== "agent" && role !== "user") throw usageError("--role is agent or user.");
  if (role === "user") return addGate(session, input);
  if (status !== "open" && !(status === "deferred" && input.resumeWhen))
    throw usageError("A new todo is open, or deferred with --resume-when.");
  if (input.taskClass === "continuous_monitor" && !input.cadence) throw usageError("A monitor needs --cadence.");
  if (input.unblocksTodoId ?? input.decisionScope ?? input.globalGate)
    warn(session, "--unblocks-todo-id, --decision-scope and --global-gate have no effect on an agent's todo.");
  const { todos } = input.id === undefined ? await listTodos(session, { limit: 0 }) : { todos: [] };
  const same = todos.find((todo) => todo.text === text?.trim());
  const { todo, added } = same
    ? { todo: same, added: false }
    : await native({
        text,
        priority: input.priority ?? /^\[P([0-4])\]/.exec(text ?? "")?.[1],
        requires: input.requiredCapability,
        check: input.validationCommand,
        every: input.cadence,
        notBefore: input.nextDueAt,
        ...conditions(input),
      });
  return { todo, ...todoFields(todo), added, already_exists: !added };
}

async function update({ session, input, native }: Call<WriteBackResult>): Promise<object> {
  const { todoId = "", status, reason } = input;
  const note = [...listOf(input.note), ...listOf(reason)];
  let result: TodoResult;
  if (input.resumeWhen ?? input.requiredDecisionScope) {
    const said = [...note, ...listOf(input.evidence)];
    result = await editTodo(session, { todoId, ...conditions(input), note: said.length > 0 ? said : undefined });
  } else if (status === "open" && todoId && (await showTodo(session, { todoId })).todo.status !== "claimed") {
    result = await reopenTodo(session, { todoId, note: reason });
  } else result = await native({ note: note.length > 0 ? note : undefined });
  return { ...result, ...todoFields(result.todo), changed: true };
}

const VERDICTS = new Map([
  ["approve", approveGate],
  ["reject", rejectGate],
  ["cancel", withdrawGate],
]);

async function complete({ session, input, native }: Call<WriteBackResult>): Promise<object> {
  if (input.decisionOutcome !== undefined) {
    const decide = VERDICTS.get(input.decisionOutcome);
    if (!decide) throw usageError("--decision-outcome is approve, reject or cancel.");
    if (input.nextAgentTodo) throw usageError('An answer adds no todo; use "todo add" for it.');
    const { gate } = await decide(session, { gateId: input.todoId ?? "", note: input.evidence ?? input.note });
    return { gate, ...gateFields(gate), changed: true, no_followup: true, next_todos: [] };
  }
  const followUp = [...listOf(input.followUp || undefined), ...listOf(input.nextAgentTodo)];
  const result = await native({ followUp });
  if (input.nextExcludedAgent && !session.dryRun)
    for (const todoId of result.follow_ups) await editTodo(session, { todoId, reviews: result.todo.id });
  const next_todos = result.follow_ups.map((todo_id) => ({ todo_id }));
  return { ...result, ...todoFields(result.todo), changed: true, no_followup: followUp.length === 0, next_todos };
}

export const TODOS: Translation[] = [
  translation({
    name: "todo add",
    flags: [
      ...valued("text role status task-class decision-scope unblocks-todo-id cadence next-due-at resume-when"),
      ...valued("required-decision-scope validation-command"),
      "--required-capability <name>…",
      "--global-gate",
    ],
    idle: [...valued("action-kind claimed-by blocks-agent target-key expires-at replan-obligation-id"), "--watch-only"],
    ownShape: true,
    run: add,
  }),
  translation<TodoResult>({
    name: "todo claim",
    flags: valued("claimed-by"),
    ownShape: true,
    run: async ({ session, input: { todoId, claimedBy }, native }) => {
      if (claimedBy !== undefined && claimedBy !== session.actor.id)
        throw usageError("--claimed-by and --agent-id differ, and an agent claims only for itself.");
      const shown = todoId === undefined ? undefined : await showTodo(session, { todoId });
      const held = shown?.todo.claimed_by === session.actor.id;
      const result = held ? { todo: shown.todo, turn: shown.turns.at(-1) } : await native();
      return { ...result, ...todoFields(result.todo), changed: !held };
    },
  }),
  translation({
    name: "todo update",
    flags: valued("reason resume-when required-decision-scope claimed-by"),
    idle: valued("role"),
    ownShape: true,
    run: update,
  }),
  translation({
    name: "todo complete",
    flags: [...valued("claimed-by next-agent-todo next-excluded-agent decision-outcome"), "--no-follow-up"],
    idle: [
      ...valued("role next-claimed-by next-continuation-policy successor-todo-id"),
      ...valued("task-lease-idempotency-key task-lease-expected-version"),
      "--self-merged",
    ],
    ownShape: true,
    run: complete,
  }),
  translation({
    name: "todo list",
    fields: async (_, session) => {
      const everything = { all: true, limit: 0 };
      const todos = [
        ...(await listTodos(session, everything)).todos.map((todo) => ({ ...todo, ...todoFields(todo) })),
        ...(await listGates(session, everything)).gates.map(gateFields),
      ];
      return { todos, todo_count: todos.length, remaining: 0 };
    },
  }),
  translation({
    name: "todo archive-completed",
    previews: true,
    run: async ({ session }) => {
      warn(session, "archive-completed has no effect here: finished todos leave the list by themselves.");
      return { changed: false };
    },
  }),
];
