// Steps that are based on loopx's own observations. Only a workflow proposes them, and no command accepts one from its
// caller.

import { findTodo } from "./lookup.js";
import { Refusal } from "./refusal.js";
import { isFinished } from "./retention.js";
import { cancel, finish } from "./todo/lifecycle.js";
import type { Transition } from "./transition.js";

/**
 * Records that loopx has confirmed a todo's work, as by running its `proof`. The todo may then be finished, and counts
 * as verified.
 */
export function recordProof(
  tx: Transition,
  command: {
    todo: string;
    text: string;
    /** The command only took an agent's word, so the todo may be done but is not verified. */
    unseen?: boolean;
  },
): { todo: string } | Refusal {
  const todo = findTodo(tx.state, command.todo);
  if (todo instanceof Refusal) return todo;
  if (isFinished(todo)) return { todo: todo.id };
  tx.emit({ type: "proof_recorded", goal: todo.goal, todo: todo.id, text: command.text, observed: true });
  tx.patch("todos", todo.id, { proof: null, verified: !command.unseen || undefined });
  return { todo: todo.id };
}

export interface OvertakeTodos {
  todos: string[];
  status: "done" | "cancelled";
  note: string;
}

/** Ends todos that the outside world has settled. Their gates go with them, and nothing is granted. */
export function overtakeTodos(tx: Transition, { todos, status, note }: OvertakeTodos): { todos: string[] } {
  const open = todos.flatMap((id) => tx.state.todos.get(id) ?? []).filter((todo) => !isFinished(todo));
  for (const todo of open) {
    if (status === "cancelled") cancel(tx, todo, note);
    else {
      tx.emit({ type: "todo_done", goal: todo.goal, todo: todo.id, text: note, automatic: true });
      finish(tx, todo.id, "done", true);
    }
    tx.append("todos", todo.id, "notes", [note]);
  }
  return { todos: open.map((todo) => todo.id) };
}
