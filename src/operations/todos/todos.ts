// Planning: adding, changing and reading todos.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { decision } from "../../kernel/decision.js";
import { findTodo } from "../../kernel/lookup.js";
import type { BlockerCode } from "../../kernel/refusal.js";
import { isFinished, type Need } from "../../kernel/retention.js";
import type { NewTodo } from "../../kernel/todo/add.js";
import { blockers, byPriority } from "../../kernel/todo/board.js";
import { usageError } from "../../system/errors.js";
import { checkoutRootOf, portablePath } from "../../system/project.js";
import {
  count,
  duration,
  flag,
  glob,
  type InputOf,
  id,
  list,
  name,
  notes,
  object,
  optional,
  orNone,
  type ParsedOf,
  page,
  pageSize,
  parse,
  text,
  time,
} from "../core/input.js";
import { type Session, warn } from "../core/session.js";
import { accepted, commit, lookAt, namedGoal } from "../core/transact.js";
import { runClosingChecks } from "../goals/closing.js";
import { checkFrom } from "../goals/goals.js";
import { warnOfEmptyScope } from "../goals/warnings.js";
import { goalOf } from "../views/goal.js";
import { type TodoView, todoView, todoViewOf } from "../views/todo.js";
import { type TurnView, turnView } from "../views/turn.js";

export interface TodoResult {
  todo: TodoView;
}

export function workspaceFrom<T extends null | undefined>(session: Session, dir: string | T): string | T {
  if (typeof dir !== "string") return dir;
  // A worktree that is still to be made is taken at its word.
  const path = resolve(session.cwd, dir);
  if (!existsSync(path)) warn(session, `there is no folder "${dir}" yet, and the todo can run only there.`);
  return portablePath(session.project.root, checkoutRootOf(path) ?? path);
}

/** The records that adding these todos has to see, finished or not. */
function needForNew(todos: NewTodo[]): Need {
  const ids = todos.map((todo) => todo.id);
  return { todos: [...ids, ...todos.flatMap((todo) => [todo.reviews, ...(todo.after ?? [])])], gates: ids };
}

export async function addOne(session: Session, todo: NewTodo): Promise<TodoResult & { added: boolean }> {
  const { result, board } = await commit(
    session,
    { type: "addTodos", goal: session.goalId, todos: [todo] },
    { need: needForNew([todo]) },
  );
  warnOfEmptyScope(session, board, result.todos[0] as string);
  return { todo: todoViewOf(board, result.todos[0] as string), added: result.added > 0 };
}

export const todoFields = () => ({
  text: text(),
  id: optional(id()),
  check: optional(text()),
  checkTimeout: optional(duration()),
  priority: optional(count(0, 4)),
  after: optional(list(text())),
  reviews: optional(text()),
  needsApproval: optional(name()),
  pinRevision: flag(),
  requires: optional(list(name())),
  workspace: optional(text()),
  scope: optional(list(glob())),
  notBefore: optional(time()),
  every: optional(duration()),
  note: optional(notes()),
});
const addInput = () => object(todoFields());
export type AddTodoInput = InputOf<typeof addInput>;

export function todoFrom(session: Session, given: ParsedOf<typeof addInput>): NewTodo {
  const { check, checkTimeout, every, note, workspace, after, ...plan } = given;
  if (plan.pinRevision && plan.needsApproval === undefined)
    throw usageError("--pin-revision pins an approval, so it needs --needs-approval.");
  return {
    ...plan,
    pinRevision: plan.pinRevision || undefined,
    after: after?.length ? [...new Set(after)] : undefined,
    check: checkFrom(check, checkTimeout) ?? undefined,
    everyMs: every,
    notes: note === undefined ? undefined : [note],
    workspace: workspaceFrom(session, workspace),
  };
}

export async function addTodo(session: Session, input: AddTodoInput): Promise<TodoResult & { added: boolean }> {
  return addOne(session, todoFrom(session, parse(addInput(), input)));
}

const editInput = () =>
  object({
    todoId: text(),
    text: optional(text()),
    check: optional(orNone(text())),
    checkTimeout: optional(duration()),
    priority: optional(count(0, 4)),
    after: optional(list(text())),
    removeAfter: optional(list(text())),
    reviews: optional(orNone(text())),
    needsApproval: optional(orNone(name())),
    pinRevision: flag(),
    requires: optional(orNone(list(name()))),
    workspace: optional(orNone(text())),
    scope: optional(orNone(list(glob()))),
    notBefore: optional(orNone(time())),
    every: optional(orNone(duration())),
    note: optional(notes()),
  });
export type EditTodoInput = InputOf<typeof editInput>;

export async function editTodo(session: Session, input: EditTodoInput): Promise<TodoResult> {
  const { todoId, ...given } = parse(editInput(), input);
  if (Object.values(given).every((value) => value === undefined))
    throw usageError("Say what to change.", "loopx todo edit --help");
  const { check, checkTimeout, every, note, workspace, after, removeAfter, pinRevision, ...plan } = given;
  const context = { need: { todos: [todoId, plan.reviews ?? undefined, ...(after ?? [])] } };
  const current = accepted(findTodo((await lookAt(session, context)).state, todoId));
  const set = {
    ...plan,
    check: checkFrom(check, checkTimeout, current.check),
    everyMs: every,
    workspace: workspaceFrom(session, workspace),
    pinRevision: pinRevision === false ? null : pinRevision,
  };
  const { board } = await commit(
    session,
    { type: "editTodo", todo: todoId, set, addAfter: after, removeAfter, note },
    context,
  );
  warnOfEmptyScope(session, board, todoId);
  return { todo: todoViewOf(board, todoId) };
}

const splitInput = () => object({ todoId: text(), parts: list(text()) });
export type SplitTodoInput = InputOf<typeof splitInput>;

export async function splitTodo(session: Session, input: SplitTodoInput): Promise<TodoResult & { parts: TodoView[] }> {
  const { todoId, parts } = parse(splitInput(), input);
  if (parts.length === 0) throw usageError("Name at least one part.");
  const { result, board } = await commit(
    session,
    { type: "splitTodo", todo: todoId, parts: parts.map((part) => ({ text: part })) },
    { need: { todos: [todoId] } },
  );
  return { todo: todoViewOf(board, todoId), parts: result.parts.map((part) => todoViewOf(board, part)) };
}

const noteInput = () => object({ todoId: text(), note: optional(notes()) });
export type TodoNoteInput = InputOf<typeof noteInput>;

async function change(session: Session, type: "cancelTodo" | "reopenTodo", input: TodoNoteInput): Promise<TodoResult> {
  const { todoId, note } = parse(noteInput(), input);
  const { board } = await commit(session, { type, todo: todoId, note }, { need: { todos: [todoId] } });
  await runClosingChecks(session, board);
  return { todo: todoViewOf(board, todoId) };
}

export function cancelTodo(session: Session, input: TodoNoteInput): Promise<TodoResult> {
  return change(session, "cancelTodo", input);
}

export function reopenTodo(session: Session, input: TodoNoteInput): Promise<TodoResult> {
  return change(session, "reopenTodo", input);
}

const listInput = () => object({ all: flag(), limit: pageSize(), monitors: flag() });
export type ListTodosInput = InputOf<typeof listInput>;

/** In the order of adding; a list that is cut keeps the unfinished todos that would be claimed first. */
export async function listTodos(
  session: Session,
  input: ListTodosInput = {},
): Promise<{ todos: TodoView[]; remaining: number }> {
  const { all, limit, monitors } = parse(listInput(), input);
  const board = await lookAt(session, { need: all ? { todos: "all" } : {} });
  const goal = namedGoal(session, board.state);
  const todos = (all ? [...board.state.todos.values()] : board.unfinished).filter(
    (todo) => (!goal || todo.goal === goal) && (!monitors || todo.monitor),
  );
  const { shown, remaining } = page(
    todos.sort((a, b) => Number(isFinished(a)) - Number(isFinished(b)) || byPriority(a, b)),
    limit,
  );
  return { todos: shown.sort((a, b) => a.order - b.order).map((todo) => todoView(board, todo)), remaining };
}

const idInput = () => object({ todoId: text() });
export type TodoIdInput = InputOf<typeof idInput>;

export async function showTodo(session: Session, input: TodoIdInput): Promise<TodoResult & { turns: TurnView[] }> {
  const { todoId } = parse(idInput(), input);
  const { recentTurns = [] } = accepted(findTodo((await lookAt(session, { need: { todos: [todoId] } })).state, todoId));
  const board = await lookAt(session, { need: { todos: [todoId], turns: recentTurns } });
  return {
    todo: todoViewOf(board, todoId),
    turns: recentTurns.flatMap((turn) => board.state.turns.get(turn) ?? []).map(turnView),
  };
}

export interface Explanation extends TodoResult {
  blockers: { code: BlockerCode; message: string }[];
  /** What would refuse a claim although nothing is wrong with the todo: a pause, the quota, an open turn. */
  held_by: { code: string; message: string } | null;
}

export async function explainTodo(session: Session, input: TodoIdInput): Promise<Explanation> {
  const { todoId } = parse(idInput(), input);
  const board = await lookAt(session, { need: { todos: [todoId] } });
  const todo = accepted(findTodo(board.state, todoId));
  const found = blockers(board, todo).map(({ code, message }) => ({ code, message }));
  const { reason, message } = decision(board, goalOf(board, todo.goal));
  const isFree = found.length > 0 || ["todo_ready", "replan", "self_repair"].includes(reason);
  return { todo: todoView(board, todo), blockers: found, held_by: isFree ? null : { code: reason, message } };
}
