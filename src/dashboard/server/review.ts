// The reads behind a review. They need finished records, so they run in the archive's process.

import { caveats } from "../../kernel/goal/closing-question.js";
import { callersGoal } from "../../kernel/lookup.js";
import type { Goal, Todo } from "../../kernel/model.js";
import { canBeAccepted } from "../../kernel/proof/doubts.js";
import { standingDoubts } from "../../kernel/proof/standing.js";
import type { State } from "../../kernel/state.js";
import { listed } from "../../kernel/words.js";
import { mergeCaveats } from "../../operations/checkouts/result.js";
import { diff } from "../../operations/checkpoints/diff.js";
import { byFile } from "../../operations/checkpoints/file-diffs.js";
import { undosIn } from "../../operations/checkpoints/steps.js";
import type { Session } from "../../operations/core/session.js";
import { accepted, lookAt } from "../../operations/core/transact.js";
import { goalView } from "../../operations/views/goal.js";
import { todoView } from "../../operations/views/todo.js";
import type { ChangedFiles, GoalReview } from "../api.js";
import { closingOutput } from "./questions.js";

export async function changedFiles(session: Session, id: string | undefined): Promise<ChangedFiles> {
  const warnings: string[] = [];
  return { files: byFile(await diff({ ...session, warnings }, { id })), warnings };
}

/** Taking a done todo's work out of a goal that has ended leaves the goal unverified. */
function undoneSinceEnd(state: State, { id: goal, ending }: Goal): string[] {
  const late = undosIn(state).filter(({ id, ended }) => {
    const fact = state.facts.get(id);
    return ended && ending && fact?.goal === goal && fact.at >= ending.at;
  });
  const todos = listed([...new Set(late.map(({ todo }) => todo))]);
  return todos ? [`The work of ${todos} was undone after the goal had ended, and no check has run since.`] : [];
}

export async function goalReview(session: Session): Promise<GoalReview> {
  const board = await lookAt(session, { need: { todos: "all", facts: "all" } });
  const goal = accepted(callersGoal(board, session.goalId));
  const worked = [...board.state.todos.values()].filter((todo) => todo.goal === goal.id && todo.turn && !todo.monitor);
  const rank = ({ status }: Todo): number => Number(status === "cancelled");
  return {
    goal: goalView(board, goal),
    todos: worked.sort((a, b) => rank(a) - rank(b) || a.order - b.order).map((todo) => todoView(board, todo)),
    caveats: [...undoneSinceEnd(board.state, goal), ...caveats(goal), ...mergeCaveats(session, goal)],
    failure_output: await closingOutput(session, board, goal.id),
    has_tests_to_accept: standingDoubts(goal).some(canBeAccepted) || goal.acceptedTodos !== undefined,
    uncompared_turns: goal.uncompared ?? [],
  };
}
