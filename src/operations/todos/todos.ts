// Planning: adding, changing and reading todos.

import type { Step } from "../../kernel/decide.js";
import { decision } from "../../kernel/decision.js";
import { findTodo } from "../../kernel/lookup.js";
import type { Todo } from "../../kernel/model.js";
import type { BlockerCode } from "../../kernel/refusal.js";
import { isFinished, type Need } from "../../kernel/retention.js";
import type { NewTodo } from "../../kernel/todo/add.js";
import type { Board } from "../../kernel/todo/board.js";
import { blockers, byPriority } from "../../kernel/todo/board.js";
import { usageError } from "../../system/errors.js";
import { commit } from "../core/commit.js";
import { flag, type InputOf, list, notes, object, optional, page, pageSize, parse, text } from "../core/input.js";
import type { Session } from "../core/session.js";
import { accepted, lookAt, namedGoal } from "../core/transact.js";
import { warnOfCheckInSubfolder, warnOfEmptyScope } from "../goals/warnings.js";
import { goalOf } from "../views/goal.js";
import { type TodoView, todoView, todoViewOf } from "../views/todo.js";
import { type TurnView, turnView } from "../views/turn.js";
import { editFields, planChanges, todoFields, todoFrom } from "./fields.js";

export interface TodoResult {
  todo: TodoView;
}

/** The records that the store has to load before these todos are added, even if they are finished. */
function needForNew(todos: NewTodo[]): Need {
  const ids = todos.map((todo) => todo.id);
  return { todos: [...ids, ...todos.flatMap((todo) => [todo.reviews, ...(todo.after ?? [])])], gates: ids };
}

export async function addOne(session: Session, todo: NewTodo): Promise<TodoResult & { added: boolean }> {
  const { result, board } = await commit(
    session,
    { type: "addTodos", goal: session.goalId, todos: [todo], ownNotes: true },
    { need: needForNew([todo]) },
  );
  warnOfEmptyScope(session, board, result.todos[0] as string);
  warnOfCheckInSubfolder(session, todo.check?.command);
  return { todo: todoViewOf(board, result.todos[0] as string), added: result.added > 0 };
}

const addInput = () => object(todoFields());
export type AddTodoInput = InputOf<typeof addInput>;

export async function addTodo(session: Session, input: AddTodoInput): Promise<TodoResult & { added: boolean }> {
  return addOne(session, todoFrom(session, parse(addInput(), input)));
}

const editInput = () =>
  object({
    todoId: text(),
    ...editFields(),
    removeAfter: optional(list(text())),
    acceptTests: flag(),
    turnId: optional(text()),
  });
export type EditTodoInput = InputOf<typeof editInput>;

export async function editTodo(session: Session, input: EditTodoInput): Promise<TodoResult> {
  const { todoId, turnId, ...given } = parse(editInput(), input);
  if (Object.values(given).every((value) => value === undefined))
    throw usageError("Say what to change.", "loopx todo edit --help");
  const { note, after, removeAfter, acceptTests, ...plan } = given;
  const context = { need: { todos: [todoId, plan.reviews ?? undefined, ...(after ?? [])] } };
  const current = accepted(findTodo((await lookAt(session, context)).state, todoId));
  const set = planChanges(session, plan, current);
  const steps: Step[] = [{ type: "editTodo", todo: todoId, set, addAfter: after, removeAfter, note }];
  if (acceptTests) steps.push({ type: "acceptTests", todo: todoId, turn: turnId });
  const { board } = await commit(session, { type: "batch", steps }, context);
  warnOfEmptyScope(session, board, todoId);
  warnOfCheckInSubfolder(session, plan.check);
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
  const changeFiles = async (decided: Board): Promise<void> => {
    const todo = decided.state.todos.get(todoId) as Todo;
    if (type === "cancelTodo" && todo.turn)
      await (await import("../checkpoints/leftovers.js")).seeToLeftovers(session, decided, todo, false);
  };
  const { board } = await commit(session, { type, todo: todoId, note }, { need: { todos: [todoId] }, changeFiles });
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

/** Lists todos in the order in which they were added. A limit keeps the unfinished todos that would be claimed first. */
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
