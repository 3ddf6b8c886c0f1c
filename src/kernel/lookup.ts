// Finding the goal, todo or turn that a command means.

import { COMMAND, SAY } from "./messages.js";
import type { Actor, Goal, Todo, Turn } from "./model.js";
import { Refusal, unknownId } from "./refusal.js";
import type { State } from "./state.js";
import type { View } from "./transition.js";
import { listed } from "./words.js";

export function isEnded(goal: Goal): boolean {
  return goal.status === "closed" || goal.status === "abandoned";
}

/** The goals meant when none is named: the active ones, else the paused ones, else the newest. */
export function currentGoals(state: State): Goal[] {
  const goals = [...state.goals.values()].sort((a, b) => a.createdAt - b.createdAt);
  for (const status of ["active", "paused"]) {
    const found = goals.filter((goal) => goal.status === status);
    if (found.length > 0) return found;
  }
  return goals.slice(-1);
}

export function findGoal(state: State, id: string | undefined): Goal | Refusal {
  if (id !== undefined) return state.goals.get(id) ?? unknownId("goal", id);
  const goals = currentGoals(state);
  if (goals.length > 1) {
    const choices = listed(
      goals.map((goal) => goal.id),
      20,
    );
    return new Refusal("usage", SAY.severalGoals(choices), COMMAND.listGoals);
  }
  return goals[0] ?? new Refusal("no_goal", "This project has no goal yet.", COMMAND.startGoal);
}

/** Whether a command has to name this goal to mean it. */
export function isOneOfSeveral(state: State, goal: Goal): boolean {
  return currentGoals(state).some(({ id }) => id !== goal.id);
}

/** As `findGoal`, but a caller in a turn means that turn's goal. */
export function callersGoal(view: View, id: string | undefined): Goal | Refusal {
  const named = view.state.turns.get(view.actor.turn ?? "");
  return findGoal(view.state, id ?? (named ?? openTurnOf(view))?.goal);
}

/** The goal's branch, for as long as all of its finished work is there. */
export function wholeBranchOf({ branch }: Goal): Goal["branch"] {
  return branch?.bypassed ? undefined : branch;
}

export function refuseIfEnded(goal: Goal): Refusal | undefined {
  return isEnded(goal)
    ? new Refusal("goal_closed", `The goal ${goal.id} is ${goal.status}.`, COMMAND.startGoal)
    : undefined;
}

export function findTodo(state: State, id: string): Todo | Refusal {
  return state.todos.get(id) ?? unknownId("todo", id);
}

/** Whether a todo is the goal's first, back after the others to compare the result with the objective. */
export function isLastLook(goal: Goal, todo: Todo): boolean {
  return goal.starter === todo.id && goal.finished.done > 0;
}

/** The turn that holds a todo's lease now. */
export function liveTurnOn(state: State, todo: Todo): Turn | undefined {
  const turn = todo.turn === undefined ? undefined : state.turns.get(todo.turn);
  return turn?.status === "open" ? turn : undefined;
}

/** An expired turn may write back until its todo is claimed again. */
export function mayWriteLate(state: State, turn: Turn): boolean {
  return turn.status === "expired" && state.todos.get(turn.todo)?.turn === turn.id;
}

/** Whether a turn may still write back, on time or late. */
export function mayWrite(state: State, turn: Turn): boolean {
  return turn.status === "open" || mayWriteLate(state, turn);
}

/**
 * After a restore, a new turn can get the id of a turn that the backup lacked. The time of the claim tells the two
 * apart.
 */
export function claimOf({ id, claimedAt }: Turn): string {
  return `${id}@${claimedAt}`;
}

/** For a caller that knows which claim opened its turn: a refusal if this history does not hold that claim. */
export function refuseIfForgotten(state: State, { turn: id, claim }: Actor): Refusal | undefined {
  if (id === undefined || !claim?.startsWith(`${id}@`)) return undefined;
  const turn = state.turns.get(id);
  if (turn && claimOf(turn) === claim) return undefined;
  const message = `The project's state was replaced after ${id} was claimed, and no longer holds that turn. Stop working on it. Its files are untouched.`;
  return new Refusal("lease_lost", message);
}

export function openTurnOf({ state, actor }: View): Turn | undefined {
  const turn = state.turns.get(actor.turn ?? state.agents.get(actor.id)?.turn ?? "");
  return turn?.status === "open" ? turn : undefined;
}

/** The turn that the caller may write to: the one that it names, else its latest. */
export function callersTurn({ state, actor }: View, todoId?: string): Turn | Refusal {
  if (todoId !== undefined && !state.todos.has(todoId)) return unknownId("todo", todoId);
  if (actor.turn !== undefined && !state.turns.has(actor.turn)) return unknownId("turn", actor.turn);
  const turn = state.turns.get(actor.turn ?? state.agents.get(actor.id)?.turn ?? "");
  if (!turn || turn.status === "written_back" || turn.status === "released") {
    const message = actor.turn ? `${actor.turn} has already ended.` : `${actor.id} has no open turn.`;
    return new Refusal("no_turn", message, turn?.launched && actor.turn ? undefined : COMMAND.claim);
  }
  if (todoId !== undefined && turn.todo !== todoId) {
    return new Refusal(
      "no_turn",
      `${actor.id} has no turn on ${todoId}; its turn is on ${turn.todo}.`,
      COMMAND.showTodo(turn.todo),
    );
  }
  if (turn.status === "lost") {
    const message = `The time of ${turn.id} ran out and ${turn.todo} was claimed again, so this turn can no longer write. Its files are untouched.`;
    return new Refusal("lease_lost", message, COMMAND.shouldRun);
  }
  return turn;
}
