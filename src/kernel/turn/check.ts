// Recording what a run of a todo's check showed.

import { callersTurn, findTodo } from "../lookup.js";
import type { CheckResult, KnownRun, Rewrite, Todo, Turn } from "../model.js";
import { recordRuns } from "../proof/doubts.js";
import { Refusal } from "../refusal.js";
import type { FileChange } from "../scope/scope.js";
import type { Transition } from "../transition.js";
import { brief } from "../words.js";
import { recordCheckRun } from "./flaky.js";

export interface CheckRun {
  result: CheckResult;
  /** Files that the check wrote and that the turn had not touched. */
  wrote?: FileChange[];
  /** The tests and settings that it rewrote. */
  rewrote?: Rewrite[];
  /** The workspace's revision before it and after it. */
  revisions?: string[];
  /** The checkpoint of the files as it left them. */
  left?: string;
  /** This run and those of its comparison, for later comparisons. */
  runs?: KnownRun[];
}

/** The result, marked if the check is flaky. A recurring todo watches something outside the files, so its check may rightly change its mind. */
export function withFlakiness(tx: Transition, todo: Todo, { result, revisions }: CheckRun): CheckResult {
  return !todo.everyMs && recordCheckRun(tx, todo.goal, result, revisions) ? { ...result, flaky: true } : result;
}

function observeCheck(tx: Transition, todo: Todo, check: CheckRun, turn?: Turn): CheckResult {
  const { outcome, summary } = check.result;
  tx.emit({
    type: outcome === "passed" ? "check_passed" : "check_failed",
    goal: todo.goal,
    todo: todo.id,
    turn: turn?.id,
    text: summary && brief(summary, 200),
    observed: true,
  });
  recordRuns(tx, todo.goal, check.runs);
  return withFlakiness(tx, todo, check);
}

/** Keeps what a check showed while its turn stays open, or with `todo`, when its failure let no turn open. */
export function recordCheck(
  tx: Transition,
  command: { check: CheckRun; first?: boolean; todo?: string },
): CheckResult | Refusal {
  if (command.todo !== undefined) {
    const unclaimed = findTodo(tx.state, command.todo);
    return unclaimed instanceof Refusal ? unclaimed : observeCheck(tx, unclaimed, command.check);
  }
  const turn = callersTurn(tx);
  if (turn instanceof Refusal) return turn;
  const { wrote = [] } = command.check;
  const result = observeCheck(tx, tx.todo(turn.todo), command.check, turn);
  const passed = result.outcome === "passed";
  tx.append(
    "turns",
    turn.id,
    "checkWrote",
    wrote.map(({ path, id }) => [path, id]),
  );
  tx.append("turns", turn.id, "checkRewrote", command.check.rewrote ?? []);
  const todo = tx.todo(turn.todo);
  if (todo.check?.command === result.command) {
    tx.patch("todos", todo.id, {
      lastCheck: result,
      passedAtFirst: command.first ? (todo.passedAtFirst ?? passed) : undefined,
    });
  }
  return result;
}
