// How a goal ends: its checks run once more, and a person confirms.
import { acceptedCheck } from "../gate/allowance.js";
import { pendingGates, withdraw } from "../gate/gate.js";
import { DEFAULTS, KEPT, MINUTE_MS } from "../limits.js";
import { findGoal, isEnded, refuseIfEnded } from "../lookup.js";
import { COMMAND, SAY } from "../messages.js";
import type { Check, CheckResult, Doubt, Goal, KnownRun, Todo } from "../model.js";
import { canBeAccepted, recordRuns } from "../proof/doubts.js";
import { askAboutHiddenCheck, HIDDEN_CHECK_FAILED, withdrawHiddenQuestion } from "../proof/hidden.js";
import { personOnly, Refusal } from "../refusal.js";
import { isFinished } from "../retention.js";
import type { PutBack } from "../scope/strays.js";
import { among, dropStrays, keepStrays, straysInCheckouts } from "../scope/strays.js";
import type { State } from "../state.js";
import { insertTodo } from "../todo/add.js";
import { cancel } from "../todo/lifecycle.js";
import type { Transition } from "../transition.js";
import { FLAKY, recordCheckRun } from "../turn/flaky.js";
import { brief, count, listed } from "../words.js";

/** A closing check may run on today's files, on the old ones, with the baseline put back, and in a plain copy. */
const RUNS_PER_CHECK = 4;

function distinct(checks: (Check | undefined)[]): Check[] {
  return [...new Map(checks.flatMap((check) => (check ? [[check.command, check] as const] : []))).values()];
}

/** What runs when the last todo ends. */
export function closingChecks(goal: Goal): Check[] {
  return distinct([goal.check, ...(goal.shedChecks ?? [])]);
}

/** What `goal close` runs. The state has to hold the goal's finished todos. */
export function finalChecks(state: State, goal: Goal): Check[] {
  const done = [...state.todos.values()].filter((todo) => todo.goal === goal.id && todo.status === "done");
  return distinct([...closingChecks(goal), ...done.sort((a, b) => a.order - b.order).map(acceptedCheck)]);
}

/** For a goal with no unfinished todo. Checks whose runner vanished have not passed. */
export function closingState(goal: Goal, now: number): "running" | "passed" | "failed" {
  if (goal.closing?.status === "running") return goal.closing.until > now ? "running" : "failed";
  return goal.closing?.status ?? "passed";
}

/** Starts the closing checks of goals whose last todo has ended, and forgets those of goals with new work. */
export function trackClosing(tx: Transition, busyGoals: Set<string>): void {
  for (const goal of [...tx.state.goals.values()]) {
    if (isEnded(goal)) continue;
    const checks = distinct([...closingChecks(goal), goal.hiddenCheck]);
    if (busyGoals.has(goal.id)) {
      if (!goal.closing && !goal.doubts) continue;
      tx.patch("goals", goal.id, { closing: null, doubts: null });
      withdrawHiddenQuestion(tx, goal, "the goal has new work");
    } else if (!goal.closing && checks.length > 0) {
      const longest = checks.reduce(
        (sum, check) => sum + RUNS_PER_CHECK * (check.timeoutMs ?? DEFAULTS.checkTimeoutMs),
        MINUTE_MS,
      );
      tx.patch("goals", goal.id, { closing: { status: "running", since: tx.now, until: tx.now + longest } });
    }
  }
}

export interface ClosingResult {
  revision: string;
  /** The commands that passed, and the first check that did not. */
  passed: string[];
  failed?: { check: Check; result: CheckResult };
  protectedChanged?: string[];
  putBack?: PutBack[];
  doubts?: Doubt[];
  runs?: KnownRun[];
  hiddenFailed?: boolean;
}

function unfinishedIn(state: State, goal: Goal): Todo[] {
  return [...state.todos.values()].filter((todo) => todo.goal === goal.id && !isFinished(todo));
}

function unmergedIn(state: State, goal: Goal): string[] {
  return [...state.todos.values()].filter((todo) => todo.goal === goal.id && todo.unmerged).map((todo) => todo.id);
}

function noteResult(
  tx: Transition,
  goal: Goal,
  { revision, passed, failed, protectedChanged = [], putBack, doubts = [], runs: known, hiddenFailed }: ClosingResult,
): void {
  const all = hiddenFailed ? [HIDDEN_CHECK_FAILED, ...doubts] : doubts;
  tx.patch("goals", goal.id, { doubts: all.length > 0 ? all : null });
  recordRuns(tx, goal.id, known);
  dropStrays(tx, goal.id, among(putBack));
  tx.patch("goals", goal.id, {
    protectedChanged: protectedChanged.length > 0 ? protectedChanged.slice(0, KEPT.testPaths) : null,
  });
  const runs = [
    ...passed.map((command) => ({ command, outcome: "passed" as const })),
    ...(failed ? [failed.result] : []),
  ];
  for (const run of runs) recordCheckRun(tx, goal.id, run, [revision]);
}

export function recordClosing(tx: Transition, command: { goal: string; result: ClosingResult }): { goal: string } {
  const goal = tx.goal(command.goal);
  const { revision, passed, failed } = command.result;
  const complete = failed || closingChecks(goal).every((check) => passed.includes(check.command));
  if (isEnded(goal) || !complete || unfinishedIn(tx.state, goal).length + unmergedIn(tx.state, goal).length > 0)
    return { goal: goal.id };
  tx.emit({
    type: failed ? "closing_check_failed" : "closing_checks_passed",
    goal: goal.id,
    text: failed?.check.command,
    observed: true,
  });
  noteResult(tx, goal, command.result);
  tx.patch("goals", goal.id, {
    closing: failed ? { status: "failed", revision, ...failed } : { status: "passed", revision },
  });
  if (command.result.hiddenFailed) askAboutHiddenCheck(tx, goal);
  else withdrawHiddenQuestion(tx, goal, "the hidden check no longer fails");
  return { goal: goal.id };
}

/** Adds a todo whose job is to make the failed closing check pass. */
export function addClosureTodo(tx: Transition, goal: Goal): Todo {
  const failed = goal.closing?.status === "failed" ? goal.closing : undefined;
  const check = failed?.check ?? closingChecks(goal)[0];
  // The hidden check never finished. It runs again when this todo ends.
  if (!check)
    return tx.todo(insertTodo(tx, goal.id, { text: `See that nothing is missing: ${goal.objective}` }, "closure"));
  const id = insertTodo(
    tx,
    goal.id,
    { text: `Make this closing check pass: ${brief(check.command, 200)}`, check },
    "closure",
  );
  tx.patch("todos", id, { passedAtFirst: false, lastCheck: failed?.result });
  return tx.todo(id);
}

type Ending = Omit<NonNullable<Goal["ending"]>, "at">;

/** `conclude` runs inside the event that ends the goal. */
function end(
  tx: Transition,
  goal: Goal,
  status: "closed" | "abandoned",
  note: string | undefined,
  conclude = (): Ending => ({ verified: false }),
): { goal: string } {
  for (const todo of unfinishedIn(tx.state, goal)) cancel(tx, todo, `the goal was ${status}`);
  for (const gate of pendingGates(tx, (pending) => pending.goal === goal.id))
    withdraw(tx, gate, `the goal was ${status}`);
  tx.emit({ type: `goal_${status}`, goal: goal.id, text: note });
  for (const id of unmergedIn(tx.state, goal)) tx.patch("todos", id, { unmerged: null });
  tx.patch("goals", goal.id, { status, ending: { at: tx.now, ...conclude(), note }, closing: null });
  return { goal: goal.id };
}

export interface CloseGoal {
  goal?: string;
  force?: boolean;
  /** The person keeps what is out of scope, and what could not be compared. */
  acceptScope?: boolean;
  /** The person has read the changes to the tests, and finds them right. */
  acceptTests?: boolean;
  note?: string;
  result?: ClosingResult;
}

export function closeGoal(tx: Transition, command: CloseGoal): { goal: string } | Refusal {
  const { note, result } = command;
  const goal = findGoal(tx.state, command.goal);
  if (goal instanceof Refusal) return goal;
  const refusal = personOnly(tx.actor, "close a goal") ?? (goal.status === "closed" ? undefined : refuseIfEnded(goal));
  if (refusal || goal.status === "closed") return refusal ?? { goal: goal.id };
  if (command.force) return end(tx, goal, "closed", note);
  const open = unfinishedIn(tx.state, goal).map((todo) => todo.id);
  if (open.length > 0) {
    const message = SAY.todosOpen(count(open.length, "unfinished todo"), listed(open));
    return new Refusal("todos_open", message, COMMAND.listTodos);
  }
  const unmerged = unmergedIn(tx.state, goal);
  if (unmerged.length > 0) {
    const message = SAY.notMerged(listed(unmerged));
    return new Refusal("todos_open", message, COMMAND.status);
  }
  if (result?.failed) {
    recordClosing(tx, { goal: goal.id, result });
    return checkFailed(
      { ...result.failed.result, flaky: tx.goal(goal.id).flakyChecks?.includes(result.failed.check.command) },
      "The goal stays open, and the next turn takes this on.",
      COMMAND.shouldRun,
    ).keepingObservations();
  }
  if (result?.hiddenFailed) {
    recordClosing(tx, { goal: goal.id, result });
    return new Refusal("check_failed", SAY.hiddenCheckRefusal, COMMAND.listGates).keepingObservations();
  }
  const checks = finalChecks(tx.state, goal);
  const passed = new Set(result?.passed);
  if (checks.some((check) => !passed.has(check.command))) {
    return new Refusal("check_failed", "The goal's checks changed while they ran.", COMMAND.closeGoal);
  }
  return end(tx, goal, "closed", note, () => {
    if (result) noteResult(tx, goal, result);
    if (command.acceptScope) {
      keepStrays(tx, goal.id, () => true);
      tx.patch("goals", goal.id, { uncompared: null });
    }
    const isInScope = straysInCheckouts(tx.goal(goal.id)).length === 0 && !tx.goal(goal.id).uncompared;
    const { doubts = [] } = tx.goal(goal.id);
    const acceptedTests = (command.acceptTests && doubts.some(canBeAccepted)) || undefined;
    const isProved =
      (checks.length > 0 || goal.hiddenCheck !== undefined) &&
      doubts.every((doubt) => acceptedTests && canBeAccepted(doubt));
    return { verified: isProved && isInScope, revision: result?.revision, acceptedTests };
  });
}

export function abandonGoal(tx: Transition, command: { goal?: string; note: string }): { goal: string } | Refusal {
  const goal = findGoal(tx.state, command.goal);
  if (goal instanceof Refusal) return goal;
  const refusal =
    personOnly(tx.actor, "abandon a goal") ?? (goal.status === "abandoned" ? undefined : refuseIfEnded(goal));
  if (refusal || goal.status === "abandoned") return refusal ?? { goal: goal.id };
  return end(tx, goal, "abandoned", command.note);
}

export function checkFailed(result: CheckResult, consequence: string, hint: string): Refusal {
  const how =
    { timed_out: "timed out", cannot_start: "could not start" }[result.outcome as string] ??
    `failed${result.exitCode ? ` with exit ${result.exitCode}` : ""}`;
  const said = result.summary ? `: ${brief(result.summary, 300)}` : ".";
  const flaky = result.flaky ? `It ${FLAKY}. ` : "";
  return new Refusal(
    "check_failed",
    `The check "${brief(result.command)}" ${how}${said}\n${flaky}${consequence}`,
    hint,
  );
}
