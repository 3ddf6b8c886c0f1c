// What a turn did to the workspace, as the rules see it.

import { KEPT } from "../limits.js";
import type { Goal, ProofFiles, Stray, Turn } from "../model.js";
import type { State } from "../state.js";
import { patched } from "../state.js";
import type { Transition } from "../transition.js";
import type { FileChange } from "./scope.js";
import { checkFilesAmong, outOfScope, ownChanges, testsAmong } from "./scope.js";
import type { PutBack } from "./strays.js";
import { addStray, among, dropStrays, isInReach, keepStrays, straysOf } from "./strays.js";

/** Observed by comparing the workspace with the turn's first checkpoint. */
export interface Work {
  /** Everything that differs from the claim. */
  changes: FileChange[];
  /** The first checkpoint with the turn's own changes. */
  checkpoint?: string;
  /** The checkpoint of the whole workspace, with everyone's changes. */
  seen?: string;
  /** Earlier changes out of scope that these files no longer have. */
  putBack?: PutBack[];
  /** The turn's starting point is gone, so `changes` is a guess. */
  uncompared?: boolean;
}

export interface Assessment {
  /** The turn's own changes, apart from those that only put a stray back. */
  own: FileChange[];
  /** The todo's paths that are out of scope, whether this turn or an earlier one changed them. */
  violations: string[];
}

export function assess(state: State, turn: Turn, work: Work): Assessment {
  const [goal, todo] = [state.goals.get(turn.goal), state.todos.get(turn.todo)];
  if (!goal || !todo) return { own: work.changes, violations: [] };
  const restored = new Set(work.putBack?.flatMap(({ paths }) => paths));
  const own = ownChanges(turn, todo, work.changes).filter(({ path }) => !restored.has(path));
  const isBack = among(work.putBack);
  const earlier = straysOf(state, goal.id)
    .filter((stray) => stray.todo === todo.id && isInReach(stray, turn))
    .flatMap((stray) => stray.paths.filter((path) => !isBack(stray, path)));
  return { own, violations: outOfScope(goal, todo, [...new Set([...earlier, ...own.map(({ path }) => path)])]) };
}

export function proofFilesAmong(own: FileChange[]): ProofFiles {
  const some = (paths: string[]): string[] | undefined =>
    paths.length > 0 ? paths.slice(0, KEPT.testPaths) : undefined;
  return patched<ProofFiles>(
    {},
    { testsChanged: some(testsAmong(own)), checkFilesChanged: some(checkFilesAmong(own)) },
  );
}

/** The first release kept nothing of a turn that ended without a writeback, but its todo remembers the tests. */
export function proofFilesOf({ todos }: State, turn: Turn): ProofFiles {
  return turn.evidence ?? turn.unreported ?? (turn.checkpoint ? undefined : todos.get(turn.todo)) ?? {};
}

/**
 * Records what a turn changed, however the turn ends. `accepted` says that nothing of its todo is out of scope, or that a
 * person keeps what is. Gives the turn's own changes.
 */
export function recordWork(tx: Transition, turn: Turn, work: Work, accepted = false): FileChange[] {
  const { own, violations } = assess(tx.state, turn, work);
  const isOut = new Set(accepted ? [] : violations);
  const rightful = own.filter(({ path }) => !isOut.has(path));
  const changed = new Set(rightful.map(({ path }) => path));
  tx.patch("turns", turn.id, { endCheckpoint: work.checkpoint });
  const { workspace, clone } = turn;
  const lastSeen = patched<NonNullable<Goal["lastSeen"]>>(
    { workspace, at: tx.now },
    { clone, checkpoint: work.seen, head: tx.checkout?.head },
  );
  if (work.seen && !turn.team) tx.patch("goals", turn.goal, { lastSeen });
  if (work.uncompared) tx.include("goals", turn.goal, "uncompared", [turn.id], KEPT.recentTurns);
  const unreported = proofFilesAmong(own);
  if (!tx.state.turns.get(turn.id)?.evidence && (unreported.testsChanged || unreported.checkFilesChanged))
    tx.patch("turns", turn.id, { unreported });
  tx.include("todos", turn.todo, "testsChanged", testsAmong(own), KEPT.testPaths);
  // A team's work may never reach the branch, so the goal lists it only at its merge.
  if (turn.team) tx.include("todos", turn.todo, "checkFilesChanged", checkFilesAmong(own), KEPT.testPaths);
  else {
    tx.include("goals", turn.goal, "testsChanged", testsAmong(rightful), KEPT.testPaths);
    tx.include("goals", turn.goal, "checkFilesChanged", checkFilesAmong(rightful), KEPT.testPaths);
  }
  dropStrays(tx, turn.goal, among(work.putBack));
  // To a turn that was open already, a stray only looks like its own change.
  const isTakenOn = (stray: Stray, path: string): boolean =>
    stray.todo === turn.todo ? !isOut.has(path) : stray.at <= turn.claimedAt && changed.has(path);
  keepStrays(tx, turn.goal, (stray, path) => isInReach(stray, turn) && isTakenOn(stray, path));
  const known = new Set(
    straysOf(tx.state, turn.goal).flatMap((stray) =>
      stray.todo === turn.todo && isInReach(stray, turn) ? stray.paths : [],
    ),
  );
  addStray(
    tx,
    turn,
    own.filter(({ path }) => isOut.has(path) && !known.has(path)),
  );
  return own;
}
