// What the page's charts draw, summed here from every turn.
import { isEnded } from "../../kernel/lookup.js";
import type { Board } from "../../kernel/todo/board.js";
import { costOf, isCharged } from "../../operations/report/cost.js";
import { quotaView } from "../../operations/views/goal.js";
import type { TurnCharts } from "../api.js";
import { lanesOf } from "../charts/lanes.js";
import { spendingOf } from "../charts/series.js";
import { reported } from "../format.js";

/** The board has to hold all turns. Goals that have ended are one sum, unless there is no other goal to draw. */
export function chartsOf(board: Board, goalId: string | undefined): TurnCharts {
  const goals = [...board.state.goals.values()].filter(({ id }) => id === (goalId ?? id));
  const turns = [...board.state.turns.values()].filter(({ goal }) => goal === (goalId ?? goal));
  const going = goals.filter((goal) => !isEnded(goal));
  const drawn = going.length > 0 ? going : goals.slice(-1);
  const others = goals.filter((goal) => !drawn.includes(goal) && goal.spent.turns > 0).map(({ spent }) => spent);
  const undrawn = turns.filter((turn) => isCharged(turn) && !drawn.some(({ id }) => id === turn.goal));
  return {
    timeline: lanesOf(turns),
    spend: drawn.flatMap((goal) => spendingOf(turns, quotaView(board, goal)) ?? []),
    ended: {
      goals: others.length,
      turns: others.reduce((sum, spent) => sum + spent.turns, 0),
      cost_usd: reported(others.map(({ costUsd }) => costUsd ?? null)),
      turns_without_cost: costOf(undrawn).turns_without_cost,
    },
  };
}
