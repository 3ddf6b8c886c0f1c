// A vague goal gets a plan: a first turn that only splits the objective into todos with checks.

import type { Goal, Todo } from "../../kernel/model.js";
import type { Board } from "../../kernel/todo/board.js";
import type { Line } from "./fit.js";
import type { Memory } from "./memory.js";

export interface Planner {
  /** The commands that the worker may have loopx run, if a host confines it. */
  allowed?: string[];
  /** Whether a goal begins with a planning turn. By default it does for an agent host, if the goal has no check. */
  planning?: boolean;
}

/** Only a starter todo plans, and only while it is the goal's one todo. */
export function mayPlan(board: Board, goal: Goal, todo: Todo, { allowed, planning }: Planner): boolean {
  const alone =
    goal.finished.done === 0 && board.unfinished.every((other) => other.goal !== goal.id || other.id === todo.id);
  return (planning ?? (allowed !== undefined && !todo.check)) && goal.starter === todo.id && !todo.everyMs && alone;
}

/** Under `go`, a worker that has begun on the objective itself goes on with that. */
export function needsPlan({ board, goal, todo, changed }: Memory, planner: Planner): boolean {
  return mayPlan(board, goal, todo, planner) && !(planner.planning && changed.length > 0);
}

export function planningTask({ goal }: Memory, { allowed }: Planner): Line[] {
  return [
    "This is a planning turn. Read the project and see how it runs its tests, but change no file yet.",
    "Split the objective into as few todos as will do, and one if it is small: `loopx todo add TEXT --id ID --check COMMAND [--after ID] [--note DETAILS]`.",
    "- Each todo fits one turn, becomes one commit and leaves the project working. Its code and its tests belong together, so add none that only reads, only tests or only looks things over.",
    "- A fresh agent does each one and has not seen what you have read. TEXT is one line. In DETAILS, name the files, the behaviour that is wanted and the cases to cover.",
    "- Give `--after` wherever a todo builds on another. The others may run side by side.",
    "- A check is a shell command, run at the project's root, that fails now and passes once the todo is done. The best one runs a new test file that the todo has to write, since loopx also runs it with the new tests on the old code, where it has to fail. A check that passes already proves nothing.",
    "- If one todo needs a person's decision, ask now, and the others go on: `loopx gate ask QUESTION --blocks ID`.",
    goal.check && `- The goal's own check runs at the end in any case: ${goal.check.command}`,
    allowed &&
      !allowed.includes("*") &&
      `- Checks made of these run at once, and any other waits for a person: ${allowed.join(", ")}.`,
  ];
}

export const PLANNING_ENDINGS = [
  "- Planned: `loopx todo update --note THE_PLAN_IN_BRIEF`. Every later turn reads that note. Do not complete this todo: it comes back at the end, for a last look at the result.",
  "- The objective is unclear, or only a person can decide: `loopx todo update --status blocked --note QUESTION`",
  "Before that, `loopx note add TEXT` keeps what every turn should know, such as how to build and test.",
];
