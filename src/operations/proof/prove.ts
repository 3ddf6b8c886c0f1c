// What a todo's or a goal's passing checks leave in doubt.

import { KEPT } from "../../kernel/limits.js";
import type { Check, Doubt, Goal, KnownRun, Todo, Turn } from "../../kernel/model.js";
import type { Trial } from "../../kernel/proof/doubts.js";
import { doubtsFrom, mustHaveFailed, neverFailed, unprovedGoal, wroteCheck } from "../../kernel/proof/doubts.js";
import { checkFilesAmong, testsAmong } from "../../kernel/scope/scope.js";
import type { Work } from "../../kernel/scope/work.js";
import type { Board } from "../../kernel/todo/board.js";
import { mixFor } from "../../system/baseline/mixed.js";
import { isSettingsFile, isTestFile } from "../../system/baseline/names.js";
import { pathOf } from "../../system/checkpoints/objects.js";
import type { Delta } from "../../system/checkpoints/trees.js";
import { deltasBetween, sameEntry } from "../../system/checkpoints/trees.js";
import type { Snapshot } from "../checkpoints/snapshot.js";
import { checkpointsOf } from "../checkpoints/snapshot.js";
import { isInResult, stepsOf, turnsWhere, WHOLE_PAST, wasKeptHere } from "../checkpoints/steps.js";
import type { Session } from "../core/session.js";
import { lookAt } from "../core/transact.js";
import { goalOf } from "../views/goal.js";
import type { Memo, Subject } from "./compare.js";
import { Comparison } from "./compare.js";

/** The tests and settings that differ after a run of a check, which a turn may have had it rewrite. */
export function rewrittenTests(session: Session, before: Snapshot, after: Snapshot): Delta[] {
  if (!before.checkpoint || !after.checkpoint) return [];
  const holdsTests = (path: string): boolean => isTestFile(path) || isSettingsFile(path) || mixFor(path) !== undefined;
  return (deltasBetween(checkpointsOf(session), before.checkpoint, after.checkpoint) ?? [])
    .filter(({ name, from }) => from && holdsTests(pathOf(name)))
    .slice(0, KEPT.changedPaths);
}

/** A turn's own changes, and then what its checks rewrote, unless the turn changed that file again. */
function withRewrites(own: Delta[], turn: Turn | undefined): Delta[] {
  const latest = new Map(own.map(({ name, to }) => [name, to]));
  const rewrites = (turn?.checkRewrote ?? []).filter(({ name, from, to }) => {
    const follows = !latest.has(name) || sameEntry(latest.get(name), from);
    if (follows) latest.set(name, to);
    return follows;
  });
  return [...own, ...rewrites];
}

type Changes = Pick<Subject, "deltas" | "unkept" | "unseen">;

/** What these turns changed, as far as their files are here. */
async function changesOf(session: Session, board: Board, turns: Turn[]): Promise<Changes> {
  const { todos } = board.state;
  const { steps, unkept, missing } = await stepsOf(session, board, turns);
  const stepOf = new Map(steps.map(({ turn, deltas }) => [turn, deltas]));
  const namesTests = ({ evidence, todo }: Turn): boolean =>
    Boolean(evidence ? (evidence.testsChanged ?? evidence.checkFilesChanged) : todos.get(todo)?.testsChanged);
  // Files that were never here, or that were pruned with an old round, matter only if their turn's evidence says so.
  const lost = new Set(missing.filter((turn) => wasKeptHere(session, turn) && !todos.get(turn.todo)?.everyMs));
  return {
    deltas: turns.flatMap((turn) => withRewrites(stepOf.get(turn) ?? [], turn)),
    unkept: unkept.map(({ id }) => id),
    unseen: unkept.filter((turn) => lost.has(turn) || namesTests(turn)).map(({ id }) => id),
  };
}

function subjectOf(goal: Goal, id: string, now: Snapshot, turns: Turn[], memo: Memo, changes: Changes): Subject {
  const since = turns.reduce((first, { claimedAt }) => Math.min(first, claimedAt), Infinity);
  return { goal, id, now, memo, since, parallel: turns.some(({ team }) => team), ...changes };
}

/** Without git nothing can be put back, and only the check's own output and the names of the files are left to go by. */
function withoutComparison(check: Check, id: string, now: Trial, unseen: string[]): Doubt[] {
  return doubtsFrom({
    command: check.command,
    subject: id,
    now,
    changed: [],
    edited: false,
    settingsChanged: false,
    unseen: unseen.length > 0 ? unseen : undefined,
  });
}

export interface Finishing {
  todo: Todo;
  /** The turn that is being written back. Absent when the todo is claimed and completed in one step. */
  turn?: Turn;
  /** The checkpoint at which that turn began. */
  start?: string;
  work: Work;
  now: Snapshot;
  trial: Trial;
  memo: Memo;
}

export async function proveTodo(
  session: Session,
  check: Check,
  finishing: Finishing,
): Promise<{ doubts: Doubt[]; runs: KnownRun[] }> {
  const { todo, turn, start, work, now, trial, memo } = finishing;
  const { recentTurns = [] } = todo;
  const need = {
    todos: [todo.id],
    turns: recentTurns.length < KEPT.recentTurns ? recentTurns : ("all" as const),
    facts: "all" as const,
  };
  const board = await lookAt(session, { need, checkout: now });
  const goal = goalOf(board, todo.goal);
  const turns = turnsWhere(board.state, (each) => each.todo === todo.id);
  const earlier = await changesOf(
    session,
    board,
    turns.filter(({ id }) => id !== turn?.id),
  );
  const own = start && work.checkpoint ? deltasBetween(checkpointsOf(session), start, work.checkpoint) : undefined;
  const isUnseen = !own && testsAmong(work.changes).length + checkFilesAmong(work.changes).length > 0;
  const unseen = [...earlier.unseen, ...(isUnseen ? [turn?.id ?? todo.id] : [])];
  if (!now.checkpoint) return { doubts: withoutComparison(check, todo.id, trial, unseen), runs: [] };
  const deltas = [...earlier.deltas, ...withRewrites(own ?? [], turn)];
  const subject = subjectOf(goal, todo.id, now, turns, memo, { deltas, unkept: earlier.unkept, unseen });
  const comparison = new Comparison(session, {
    ...subject,
    since: Math.min(subject.since, turn ? Infinity : (goal.lastSeen?.at ?? goal.createdAt)),
  });
  const doubts = await comparison.doubts(check, trial);
  if (doubts.length === 0 && goal.check && !goal.checkByAgent && goal.check.command !== check.command)
    doubts.push(...(await comparison.doubtsOfWider(goal.check)));
  const changedFiles = deltas.length + work.changes.length > 0 || turns.some(({ evidence }) => evidence?.changedCount);
  // Nobody ran the check before a turn that was claimed by hand. On the same files it passed then too, unless it was seen to fail.
  const passedAtFirst =
    todo.passedAtFirst ?? (!session.actor.person && (todo.lastCheck?.outcome ?? "passed") === "passed");
  const isEmpty = async (): Promise<boolean> =>
    changedFiles
      ? wroteCheck(todo) &&
        deltas.length > 0 &&
        comparison.passesOnOldCode(check, todo.passedAtFirst, earlier.deltas.length > 0)
      : passedAtFirst;
  if (mustHaveFailed(goal, todo) && (await isEmpty())) doubts.push(neverFailed(check.command, changedFiles));
  return { doubts, runs: comparison.runs };
}

/** The same comparison for all of a goal's turns, for each check that passed on `now`. */
export async function proveGoal(
  session: Session,
  goal: Goal,
  now: Snapshot,
  passed: [Check, Trial][],
  { memo, once }: Pick<Subject, "memo" | "once">,
): Promise<{ doubts: Doubt[]; runs: KnownRun[] }> {
  const board = await lookAt(session, { need: WHOLE_PAST, checkout: now });
  const unproved = unprovedGoal(board.state, goal);
  if (passed.length === 0) return { doubts: unproved, runs: [] };
  const turns = turnsWhere(board.state, (turn) => turn.goal === goal.id && isInResult(board.state, turn));
  const changes = await changesOf(session, board, turns);
  const comparison =
    now.checkpoint && new Comparison(session, { ...subjectOf(goal, goal.id, now, turns, memo, changes), once });
  const doubts: Doubt[] = [];
  for (const [check, trial] of passed)
    doubts.push(
      ...(comparison
        ? await comparison.doubts(check, trial, true)
        : withoutComparison(check, goal.id, trial, changes.unseen)),
    );
  // Several checks often run the same tests, and would say the same of them.
  const distinct = [...new Map(doubts.map((doubt) => [doubt.message, doubt])).values()].slice(0, KEPT.provingChecks);
  return { doubts: [...distinct, ...unproved], runs: comparison ? comparison.runs : [] };
}
