// Running a goal's checks on its result, and comparing them with its baseline.

import { foreignSource, sourceKey } from "../../kernel/checkouts/clone.js";
import type { Step } from "../../kernel/decide.js";
import type { ClosingResult } from "../../kernel/goal/closure.js";
import { checkFailed, closingChecks } from "../../kernel/goal/closure.js";
import { COMMAND } from "../../kernel/messages.js";
import type { Check, CheckResult, Goal } from "../../kernel/model.js";
import type { Trial } from "../../kernel/proof/doubts.js";
import type { FileChange } from "../../kernel/scope/scope.js";
import { straysInCheckouts } from "../../kernel/scope/strays.js";
import type { State } from "../../kernel/state.js";
import { FLAKY } from "../../kernel/turn/flaky.js";
import { brief, listed } from "../../kernel/words.js";
import { refused } from "../../system/errors.js";
import { commitOf } from "../../system/worktree.js";
import { presentSources } from "../checkouts/sources.js";
import type { Snapshot } from "../checkpoints/snapshot.js";
import { changesFrom, snapshotOf } from "../checkpoints/snapshot.js";
import type { Session } from "../core/session.js";
import { placeOf, warn } from "../core/session.js";
import { accepted } from "../core/transact.js";
import type { Memo } from "../proof/compare.js";
import { proveGoal } from "../proof/prove.js";
import { runCheck } from "../proof/run-check.js";
import { putBackAnywhere } from "../turns/work.js";
import { protectedChanges } from "./protected.js";

/** What the command that ended the goal's last todo has run already. */
export interface EarlierRuns {
  /** The todo's check, which need not run again while the revision stands. */
  passed?: { command: string; revision: string; trial: Trial; snapshot: Snapshot };
  memo: Memo;
  /** No check runs twice on the same files, even to learn whether it can pass in a copy. */
  once?: boolean;
}

/** Runs checks on a goal's result, which a team keeps on a branch. It stops at the first that fails. */
async function checkResult(
  session: Session,
  goal: Goal,
  checks: Check[],
  earlier: EarlierRuns = { memo: new Map(), once: true },
  onSnapshot?: (there: Session, files: Snapshot) => void,
): Promise<ClosingResult> {
  const there = goal.branch ? await (await import("../checkouts/worktrees.js")).whereResultIs(session, goal) : session;
  const protectedChanged = goal.protect && (await protectedChanges(there, goal, there !== session));
  const putBack = await putBackAnywhere(session, straysInCheckouts(goal));
  const current = await snapshotOf(there);
  onSnapshot?.(there, current);
  const known = earlier.passed?.revision === current.revision ? earlier.passed : undefined;
  const passed: [Check, Trial][] = [];
  const seen = (): ClosingResult => ({
    revision: current.revision,
    passed: passed.map(([check]) => check.command),
    protectedChanged,
    putBack,
  });
  for (const check of checks) {
    const ran =
      known?.command === check.command ? { trial: known.trial, result: undefined } : await runCheck(there, goal, check);
    if (ran.result && !ran.trial.passed) return { ...seen(), failed: { check, result: ran.result } };
    passed.push([check, ran.trial]);
    // A writeback has said so already of the check that it ran.
    if (ran.result && goal.flakyChecks?.includes(check.command))
      warn(session, `the check "${brief(check.command)}" ${FLAKY}.`);
  }
  const isRepeat = passed.some(([check]) => check.command === goal.hiddenCheck?.command);
  const hidden =
    goal.hiddenCheck &&
    !isRepeat &&
    (await runCheck(there, goal, goal.hiddenCheck, { silent: !session.actor.person, unkept: true }));
  // What a check has just written is nobody's work, and would only make the same comparison look like another.
  const now = known && there === session ? known.snapshot : current;
  return {
    ...seen(),
    ...(await proveGoal(there, goal, now, passed, earlier)),
    hiddenFailed: hidden && !hidden.trial.passed,
  };
}

/**
 * The result on which a goal closes. It counts only for the files that the checks saw, so they run again if files
 * changed meanwhile. A file that changes both times is taken for one that the checks write.
 */
export async function checkAtClose(session: Session, goal: Goal, checks: Check[]): Promise<ClosingResult> {
  const run = async (): Promise<[ClosingResult, FileChange[]]> => {
    let changes = async (): Promise<FileChange[]> => [];
    const result = await checkResult(session, goal, checks, undefined, (there, before) => {
      changes = async () => changesFrom(there, before, await snapshotOf(there));
    });
    const hasPassed = !result.failed && !result.hiddenFailed && (checks.length > 0 || goal.hiddenCheck);
    return [result, hasPassed ? await changes() : []];
  };
  const [first, during] = await run();
  if (during.length === 0) return first;
  const paths = new Set(during.map(({ path }) => path));
  warn(session, `files changed while the checks ran, so they run again: ${listed([...paths])}.`);
  const [second, again] = await run();
  // Some checks add a report under a new name every time.
  const addsFiles = during.some(({ kind }) => kind === "added");
  const unseen = again.filter(({ path, kind }) => !paths.has(path) && !(addsFiles && kind === "added"));
  if (unseen.length > 0) {
    const message = `Files keep changing while the checks run, so the goal stays open: ${listed(unseen.map(({ path }) => path))}.`;
    throw refused("check_failed", message, COMMAND.closeGoal);
  }
  return { ...second, putBack: [...(first.putBack ?? []), ...(second.putBack ?? [])] };
}

/** A check that fails in a checkout without the goal's work says nothing of that work, so no turn is sent to mend it. */
export function refuseIfWorkIsAbsent(session: Session, state: State, goal: Goal, failure: CheckResult): void {
  const elsewhere = [...state.todos.values()].flatMap((todo) => {
    const source = todo.goal === goal.id && foreignSource(todo, session.actor);
    return source ? { id: todo.id, source } : [];
  });
  if (elsewhere.length === 0) return;
  const place = placeOf(session);
  const present = presentSources(
    place,
    commitOf(place, "HEAD"),
    elsewhere.map(({ source }) => source),
  );
  const absent = elsewhere.filter(({ source }) => !present.has(sourceKey(source))).map(({ id }) => id);
  if (absent[0] === undefined) return;
  const why = `This checkout lacks the work of ${listed(absent)}, which was done in another clone. Merge it first. If it came by squash or rebase, say so with "${COMMAND.confirmCommit(absent[0])}".`;
  accepted(checkFailed(failure, why, COMMAND.gitPull));
}

/** Runs a goal's closing checks, and gives the step that records the result. */
export async function observeClosing(session: Session, goal: Goal, earlier?: EarlierRuns): Promise<Step> {
  return {
    type: "recordClosing",
    goal: goal.id,
    result: await checkResult(session, goal, closingChecks(goal), earlier ?? { memo: new Map() }),
  };
}
