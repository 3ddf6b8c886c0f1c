// A person's approval of the plan that a planning turn made.

import { findGoal } from "../kernel/lookup.js";
import type { Todo } from "../kernel/model.js";
import { Refusal } from "../kernel/refusal.js";
import { brief } from "../kernel/words.js";
import { commit } from "../operations/core/commit.js";
import type { Session } from "../operations/core/session.js";
import { lookAt } from "../operations/core/transact.js";

const SHOWN_TODOS = 40;

/**
 * For `run --plan`: once the goal has a plan, and before any of it is worked on, a gate shows it to a
 * person. It is asked once; an answer in words reaches every later prompt.
 */
export async function askToApprovePlan(session: Session, goalId: string | undefined): Promise<void> {
  const goal = findGoal((await lookAt(session)).state, goalId);
  if (goal instanceof Refusal || goal.status !== "active") return;
  const id = `plan-${goal.id}`.slice(0, 128);
  const need = { gates: [id] };
  const board = await lookAt(session, { need });
  const todos = board.unfinished
    .filter((todo) => todo.goal === goal.id && todo.id !== goal.starter)
    .sort((a, b) => a.order - b.order);
  if (todos.length === 0 || board.state.gates.has(id)) return;
  const line = (todo: Todo): string =>
    `${todo.id}  ${brief(todo.text, 120)}  (${todo.check ? `check: ${brief(todo.check.command, 120)}` : "no check"})`;
  const rest = todos.length > SHOWN_TODOS ? [`and ${todos.length - SHOWN_TODOS} more`] : [];
  const question = [
    "Is this the right plan? Approve it, or answer with what the workers should do differently.",
    ...todos.slice(0, SHOWN_TODOS).map(line),
    ...rest,
  ].join("\n");
  await commit(session, { type: "askGate", id, goal: goal.id, question, blocksGoal: true }, { need });
}
