// All that the page shows of one todo, but for its changes.
import { remarksOn } from "../../kernel/gate/remarks.js";
import { isEnded } from "../../kernel/lookup.js";
import type { Goal, Todo } from "../../kernel/model.js";
import { hasStandingChanges, undoNeed, undoToReverse } from "../../operations/checkpoints/undo-choices.js";
import { type Session, storeOf } from "../../operations/core/session.js";
import { explainTodo, showTodo } from "../../operations/todos/todos.js";
import { lastFailureOf } from "../../operations/views/todo.js";
import type { TodoDetail } from "../api.js";

/** What the todo's latest check printed. */
async function checkOutput(session: Session, todo: Todo | undefined): Promise<string | null> {
  const blob = todo?.lastCheck?.outputBlob;
  return (blob && (await (await storeOf(session)).getBlob(blob))) || null;
}

export async function failureOutput(session: Session, todo: Todo | undefined): Promise<string | null> {
  const summary = todo ? lastFailureOf(todo) : null;
  return summary === null ? null : ((await checkOutput(session, todo)) ?? summary);
}

export async function todoDetail(session: Session, todoId: string): Promise<TodoDetail> {
  const explanation = await explainTodo(session, { todoId });
  const { turns } = await showTodo(session, { todoId });
  const store = await storeOf(session);
  const found = (await store.read({ todos: [todoId] })).state;
  const { state } = await store.read(undoNeed(found, found.todos.get(todoId) as Todo));
  const todo = state.todos.get(todoId) as Todo;
  const goal = state.goals.get(todo.goal) as Goal;
  return {
    ...explanation,
    turns,
    failure_output: await failureOutput(session, todo),
    passing_output: todo.lastCheck?.outcome === "passed" ? await checkOutput(session, todo) : null,
    personal_notes: explanation.todo.notes.filter((note) => remarksOn(todo).some(({ text }) => text === note)),
    goal_ended: isEnded(goal),
    goal_verified: goal.ending?.verified === true,
    has_changes: hasStandingChanges(state, todo),
    undone_by: undoToReverse(state, todo) ?? null,
  };
}
