// Everything in a project that waits for a person.

import { decideGoal } from "../../kernel/decision.js";
import { isEnded } from "../../kernel/lookup.js";
import type { Goal } from "../../kernel/model.js";
import type { Board } from "../../kernel/todo/board.js";
import { blockers } from "../../kernel/todo/board.js";
import { failingRounds } from "../../kernel/turn/progress.js";
import { brief } from "../../kernel/words.js";
import type { GateView } from "../views/gate.js";
import { gateView } from "../views/gate.js";

export interface Question {
  goal_id: string;
  /** The todo that a question without a gate is about, if it is about one. */
  todo_id?: string;
  reason: string;
  question: string;
  /** Null for a question that a command other than `gate` answers. */
  gate: GateView | null;
}

/** A question for each todo that waits for a cancelled one. The decision names just one, and only once nothing else can run. */
function orphansIn(board: Board, goals: Goal[]): Question[] {
  if (board.cancelled.length === 0) return [];
  const going = new Set(goals.filter((goal) => !isEnded(goal)).map((goal) => goal.id));
  return board.unfinished.flatMap((todo) => {
    if (!going.has(todo.goal) || !(todo.after || todo.reviews)) return [];
    const orphaned = blockers(board, todo).find(({ cancelled }) => cancelled !== undefined);
    return orphaned
      ? { goal_id: todo.goal, todo_id: todo.id, reason: "dependency_cancelled", question: orphaned.message, gate: null }
      : [];
  });
}

/** The board without the caller's identity, so that the reader's own open turn hides nothing from a decision. */
export function forAnyone(board: Board): Board {
  return { ...board, actor: { ...board.actor, id: "", turn: undefined } };
}

export function questionsIn(board: Board, goals: Goal[]): Question[] {
  const ids = new Set(goals.map((goal) => goal.id));
  const gates = board.pendingGates.filter((gate) => ids.has(gate.goal));
  const anyone = forAnyone(board);
  const others = goals
    .map((goal) => decideGoal(anyone, goal))
    .filter(
      ({ decision, reason }) => decision === "ask" && reason !== "gate_pending" && reason !== "dependency_cancelled",
    );
  return [
    ...gates.map((gate) => ({
      goal_id: gate.goal,
      reason: "gate_pending",
      question: gate.question,
      gate: gateView(gate),
    })),
    ...others.map(({ goal, reason, message }) => ({
      goal_id: goal?.id as string,
      reason,
      question: message,
      gate: null,
    })),
    ...orphansIn(board, goals),
    ...failingRounds(board)
      .filter(({ goal }) => ids.has(goal))
      .map(({ id, goal, text }) => ({
        goal_id: goal,
        todo_id: id,
        reason: "rounds_failing",
        // The same words each time, so that it is notified once.
        question: `The rounds of ${id} "${brief(text, 60)}" keep failing. It still runs when due; "loopx todo show ${id}" says why they fail.`,
        gate: null,
      })),
  ];
}
