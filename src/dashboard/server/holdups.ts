// What keeps a goal from going on, although it asks a person nothing.
import { decideGoal } from "../../kernel/decision.js";
import type { Goal } from "../../kernel/model.js";
import type { Board } from "../../kernel/todo/board.js";
import type { Session } from "../../operations/core/session.js";
import { forAnyone, type Question } from "../../operations/status/questions.js";
import { isAlive, type RunRecord } from "../../operations/status/runs.js";
import { strandedTurns } from "../../operations/turns/stranded.js";

/** The waits that are no part of ordinary work. */
const HALTS = ["quota_exhausted", "rate_limited", "not_eligible"];

function heldUp(board: Board, goal: Goal, isRunning: boolean): Question[] {
  const { decision, reason, message } = decideGoal(forAnyone(board), goal);
  if (decision !== "repair" && !HALTS.includes(reason)) return [];
  const failsToClose = goal.closing?.status === "failed";
  // A live run takes a repair on by itself, within moments.
  if (decision === "repair" && isRunning && !failsToClose) return [];
  return [{ goal_id: goal.id, reason: failsToClose ? "check_failed" : reason, question: message, gate: null }];
}

/** Each is in the words of `status`, for one goal at a time, so that a goal that runs hides no other. */
export function holdupsIn(session: Session, board: Board, goals: Goal[], runs: RunRecord[]): Question[] {
  const stranded = strandedTurns(session, board).filter(({ turn }) => goals.some(({ id }) => id === turn.goal));
  const running = new Set(runs.flatMap((run) => (isAlive(run) ? run.goal : [])));
  return [
    ...stranded.map(({ turn, message }) => ({
      ...{ goal_id: turn.goal, todo_id: turn.todo },
      ...{ reason: "runner_gone", question: message, gate: null },
    })),
    ...goals.flatMap((goal) => heldUp(board, goal, running.has(goal.id))),
  ];
}
