// The doubts that a person has to hear of now, and their words. Every front end shows these lines.

import { KEPT } from "../limits.js";
import { COMMAND } from "../messages.js";
import type { Doubt, Goal, Todo } from "../model.js";
import type { Transition } from "../transition.js";
import { brief } from "../words.js";
import { canBeAccepted } from "./doubts.js";

export interface StandingDoubt extends Doubt {
  /** Null for a doubt about the whole goal. */
  todo_id: string | null;
}

export interface TodoDoubt extends Doubt {
  todo_id: string;
}

export interface TestReason {
  todo_id: string;
  reason: string;
}

/** A done todo leaves the live state, so its goal keeps its doubts for as long as it stays done. */
export function trackDoubts(tx: Transition, todo: Todo, isDone: boolean): void {
  const { doubtedTodos = [] } = tx.goal(todo.goal);
  const { id, check, doubts } = todo;
  const others = doubtedTodos.filter((each) => each.todo !== id);
  const own = isDone && check && doubts ? [{ todo: id, check: check.command, doubts }] : [];
  if (own.length === 0 && others.length === doubtedTodos.length) return;
  const all = [...others, ...own].slice(-KEPT.notes);
  tx.patch("goals", todo.goal, { doubtedTodos: all.length > 0 ? all : null });
}

/** In the same way, a goal keeps the ids of its done todos whose changed tests were accepted. */
export function trackAcceptance(tx: Transition, todo: Todo, isDone: boolean): void {
  if (!todo.acceptedDoubts) return;
  const others = (tx.goal(todo.goal).acceptedTodos ?? []).filter((id) => id !== todo.id);
  const all = [...others, ...(isDone ? [todo.id] : [])].slice(-KEPT.notes);
  tx.patch("goals", todo.goal, { acceptedTodos: all.length > 0 ? all : null });
}

/** The doubts of a goal's closing checks, parted by whether a person accepted them when it closed. */
export function doubtsOfGoal({ ending, doubts = [] }: Goal): { doubts: Doubt[]; accepted_doubts: Doubt[] } {
  const accepted = ending?.acceptedTests ? doubts.filter(canBeAccepted) : [];
  return { doubts: doubts.filter((doubt) => !accepted.includes(doubt)), accepted_doubts: accepted };
}

/** The doubts of a goal's done todos that no comparison of the whole goal has replaced. */
export function doubtsOfTodos(goal: Goal): TodoDoubt[] {
  const { ending, closing, doubts = [], doubtedTodos = [] } = goal;
  if (ending?.verified) return [];
  const wasCompared = (check: string): boolean =>
    ending?.revision !== undefined || (closing?.status === "passed" && check === goal.check?.command);
  const isReplaced = (doubt: Doubt, check: string): boolean =>
    canBeAccepted(doubt) ? wasCompared(check) : doubts.some(({ code }) => code === doubt.code);
  return doubtedTodos.flatMap(({ todo, check, doubts: own }) =>
    own.filter((doubt) => !isReplaced(doubt, check)).map((doubt) => ({ ...doubt, todo_id: todo })),
  );
}

/** All that stands against a goal's work: its own doubts, then its todos'. */
export function allDoubts(goal: { doubts: Doubt[]; todo_doubts: TodoDoubt[] }): StandingDoubt[] {
  return [...goal.doubts.map((doubt) => ({ ...doubt, todo_id: null })), ...goal.todo_doubts];
}

export const standingDoubts = (goal: Goal): StandingDoubt[] =>
  allDoubts({ ...doubtsOfGoal(goal), todo_doubts: doubtsOfTodos(goal) });

export const testReasonsOf = ({ testReasons = [] }: Goal): TestReason[] =>
  testReasons.map(({ todo, why }) => ({ todo_id: todo, reason: why }));

export const doubtLine = ({ todo_id, message }: StandingDoubt): string =>
  todo_id ? `${todo_id}: ${message}` : message;

export const reasonLine = ({ todo_id, reason }: TestReason): string =>
  `${todo_id} changed tests, and says why: "${brief(reason, 200)}"`;

/** The first `most` doubts and the latest `most` reasons, a line each. A last line says where the others are. */
export function doubtLines(goalId: string, doubts: StandingDoubt[], reasons: TestReason[], most = Infinity): string[] {
  const shown = [...doubts.slice(0, most).map(doubtLine), ...reasons.slice(-most).map(reasonLine)];
  const left = doubts.length + reasons.length - shown.length;
  return left > 0 ? [...shown, `… and ${left} more in "${COMMAND.showGoal(goalId)}".`] : shown;
}

const IN_BRIEF: Record<Doubt["code"], string> = {
  tests_weakened: "the old tests fail",
  tests_missing: "not every test runs and passes",
  never_failed: "its check never failed",
  not_compared: "the tests could not be compared",
  hidden_check_failed: "the hidden check fails",
};

/** Doubts in a few words, for a list or a label. */
export const doubtsInBrief = (doubts: Doubt[]): string =>
  [...new Set(doubts.map(({ code }) => IN_BRIEF[code]))].join(", ");
