// A vague goal gets a plan: a first turn that only splits the objective into todos with checks.

import { findGoal } from "../kernel/lookup.js";
import type { Goal, Todo } from "../kernel/model.js";
import { Refusal } from "../kernel/refusal.js";
import type { Board } from "../kernel/todo/board.js";
import { brief } from "../kernel/words.js";
import { commit } from "../operations/core/commit.js";
import type { Session } from "../operations/core/session.js";
import { lookAt } from "../operations/core/transact.js";

const SHOWN_TODOS = 40;

/** True for the starter todo of a goal that has neither a check nor any other todo. */
export function needsPlan(board: Board, goal: Goal, todo: Todo): boolean {
  const alone =
    goal.finished.done === 0 && board.unfinished.every((other) => other.goal !== goal.id || other.id === todo.id);
  return goal.starter === todo.id && !todo.everyMs && alone;
}

export function planningTask(allowed: readonly string[]): string {
  return [
    "This is a planning turn. Read the project, but change no file yet.",
    "Split the objective into a few todos that each fit one turn, in order: `loopx todo add TEXT --check COMMAND [--after ID]`.",
    "A check is a shell command that fails now and passes once the todo is done.",
    allowed.includes("*")
      ? ""
      : `Checks made of these run at once, and any other waits for a person: ${allowed.join(", ")}.`,
    "Then write back with `loopx todo update --note THE_PLAN_IN_ONE_LINE`. If the objective is unclear, ask instead.",
  ]
    .filter(Boolean)
    .join("\n");
}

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
