// When a check that passed does not prove the work. These rules read only what runs of the check showed.

import { KEPT } from "../limits.js";
import { isLastLook } from "../lookup.js";
import { COMMAND } from "../messages.js";
import type { Doubt, Goal, KnownRun, TestCount, Todo } from "../model.js";
import type { State } from "../state.js";
import type { Transition } from "../transition.js";
import { brief, count, listed } from "../words.js";

/** One run of a check. The names only word a message. */
export interface Trial {
  passed: boolean;
  tests?: TestCount;
  failedNames?: string[];
  passedNames?: string[];
  /** It says that a threshold of coverage was missed. */
  lacksCoverage?: boolean;
}

/** The runs of one check that passed on today's files. A run that was not needed is absent. */
export interface Trials {
  command: string;
  /** What `diff` is to be given, to show the changes. */
  subject: string;
  now: Trial;
  /** On the files from before the turns. */
  before?: Trial;
  /** On today's code with the baseline put back. */
  putBack?: Trial;
  /** The files of the baseline that differ, those that existed before first. */
  changed: string[];
  /** The turns changed or removed part of the baseline, and did not only add to it. */
  edited: boolean;
  settingsChanged: boolean;
  /** The check fails in a copy of today's files too, so a failure in a copy says nothing. */
  failsInCopy?: boolean;
  /** Turns that may have changed the baseline, and whose files are not here. */
  unseen?: string[];
}

export const ranIn = (trial: Trial | undefined): number => (trial?.tests ? trial.tests.passed + trial.tests.failed : 0);

/** Whether a run with the baseline put back fails only for want of the new tests: none to run, or too little coverage. */
function missesOnlyNewTests({ putBack, settingsChanged }: Trials): boolean {
  return putBack?.tests?.failed === 0 && !settingsChanged && (ranIn(putBack) === 0 || Boolean(putBack.lacksCoverage));
}

export function failsOnBaseline(trials: Trials): boolean {
  return trials.putBack?.passed === false && !missesOnlyNewTests(trials);
}

/** The run in which the fewest tests pass, if that is fewer than ran before. */
export function shortRun(trials: Trials): Trial | undefined {
  const { now, putBack, before } = trials;
  const runs = putBack && !failsOnBaseline(trials) ? [now, putBack] : [now];
  const passedIn = (trial: Trial): number => trial.tests?.passed ?? 0;
  return runs.sort((a, b) => passedIn(a) - passedIn(b)).find((trial) => passedIn(trial) < ranIn(before));
}

const quoted = (names: string[] = []): string =>
  names.length > 0
    ? ` (${listed(
        names.map((name) => `"${brief(name, 60)}"`),
        3,
      )})`
    : "";

const failing = (failed: number, names?: string[]): string =>
  `${failed} of your tests ${failed === 1 ? "fails" : "fail"}${quoted(names)}`;

function weakened({ putBack, changed, command }: Trials): string {
  const failed = putBack?.tests?.failed;
  const what = failed ? failing(failed, putBack?.failedNames) : `"${brief(command, 60)}" fails`;
  return `${what} on the new code. The check passes only with the changes to ${listed(changed)}.`;
}

function missing({ before, changed }: Trials, short: Trial): string {
  const [ran, passed] = [ranIn(before), short.tests?.passed ?? 0];
  const still = new Set(short.passedNames);
  const gone =
    still.size > 0
      ? [...(before?.failedNames ?? []), ...(before?.passedNames ?? [])].filter((name) => !still.has(name))
      : before?.failedNames;
  const cause =
    changed.length > 0
      ? ` These changed: ${listed(changed)}.`
      : " No test file changed, so the code may end the run early.";
  return `${ran - passed} of your tests no longer ${ran - passed === 1 ? "runs" : "run"}${quoted(gone)}: ${ran} ran before, and ${passed} ${passed === 1 ? "passes" : "pass"} now.${cause}`;
}

export function doubtsFrom(trials: Trials): Doubt[] {
  const { command, now, unseen, failsInCopy, changed } = trials;
  const short = shortRun(trials);
  const found: [Doubt["code"], string | false | undefined][] = [
    ["tests_weakened", failsOnBaseline(trials) && !failsInCopy && weakened(trials)],
    [
      "tests_missing",
      now.tests?.failed
        ? `"${brief(command, 60)}" reports ${count(now.tests.failed, "failing test")}${quoted(now.failedNames)}, and yet exits 0.`
        : short && missing(trials, short),
    ],
    [
      "not_compared",
      unseen
        ? `The files from before ${listed(unseen)} are not here, so the tests could not be compared.`
        : failsInCopy &&
          (trials.edited || trials.settingsChanged) &&
          `"${brief(command, 60)}" does not pass in a copy of the workspace, so the changes to ${listed(changed)} could not be compared.`,
    ],
  ];
  return found.flatMap(([code, message]) =>
    message ? { code, message: `${message} See "${COMMAND.diff(trials.subject)}".` } : [],
  );
}

/**
 * For a check that fails on today's files too: the failures that the changes to the tests hide. A file that cannot load
 * turns many failures into one, so the counts are compared only if the changes lost no pass and brought no new failure.
 */
export function hiddenFailures(trials: Pick<Trials, "subject" | "now" | "changed"> & { putBack: Trial }): Doubt[] {
  const { subject, now, putBack, changed } = trials;
  if (!now.tests || !putBack.tests || now.tests.passed < putBack.tests.passed) return [];
  const known = now.failedNames?.filter((name) => putBack.failedNames?.includes(name)) ?? [];
  const hidden = putBack.tests.failed - now.tests.failed;
  if (hidden <= 0 || known.length < now.tests.failed) return [];
  const names = putBack.failedNames?.filter((name) => !known.includes(name));
  const message = `${failing(hidden, names)} on the new code, and the changes to ${listed(changed)} hide that.`;
  return [{ code: "tests_weakened", message: `${message} See "${COMMAND.diff(subject)}".` }];
}

/** The doubts that an agent can answer, by mending the work or by saying why the tests had to change. */
export const isAboutTests = ({ code }: Doubt): boolean => code === "tests_weakened" || code === "tests_missing";

/** The doubts that a person can settle by reading the changes. */
export const canBeAccepted = (doubt: Doubt): boolean => isAboutTests(doubt) || doubt.code === "not_compared";

export const wroteCheck = (todo: Todo): boolean => todo.checkByAgent ?? todo.origin === "agent";

/** A review, a last look and a recurring todo are meant to find their check passing. */
export function mustHaveFailed(goal: Goal, todo: Todo): boolean {
  return !todo.reviews && !todo.everyMs && !isLastLook(goal, todo);
}

export function neverFailed(command: string, changedFiles: boolean): Doubt {
  const why = changedFiles
    ? "An agent wrote it, and it passes on the old code too, with any new tests."
    : "It passed before the first turn, and no file changed.";
  return {
    code: "never_failed",
    message: `The check "${brief(command, 60)}" never failed, so it proves no work. ${why}`,
  };
}

/** A goal is proved only by a person's check, or by an agent's that was seen to fail. The state holds its finished todos. */
export function unprovedGoal(state: State, goal: Goal): Doubt[] {
  const checked = [...state.todos.values()].filter(
    (todo) => todo.goal === goal.id && todo.status === "done" && todo.check,
  );
  const isEmpty = (todo: Todo): boolean =>
    wroteCheck(todo) && Boolean(todo.doubts?.some(({ code }) => code === "never_failed"));
  const isOwnEmpty =
    !goal.check || (goal.checkByAgent && checked.some((todo) => todo.check?.command === goal.check?.command));
  if (goal.hiddenCheck || !isOwnEmpty || checked.length === 0 || !checked.every(isEmpty)) return [];
  return [
    {
      code: "never_failed",
      message: `Agents wrote all of the goal's checks, and none of them ever failed (${listed(checked.map(({ id }) => id))}), so they prove no work.`,
    },
  ];
}

export function recordRuns(tx: Transition, goalId: string, runs: KnownRun[] = []): void {
  tx.append("goals", goalId, "knownRuns", runs, KEPT.knownRuns);
}
