// A goal's refs: its branch, and a work branch for each todo that a team has not merged yet.
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { MINUTE_MS } from "../../kernel/limits.js";
import type { Goal, GoalBranch } from "../../kernel/model.js";
import { LoopxError, usageError } from "../../system/errors.js";
import { git, hasGit, type Place } from "../../system/git.js";
import { tryLock } from "../../system/lock.js";
import { commitAll, mendWorktree, safeName, unlockRef } from "../../system/worktree.js";
import { placeOf, type Session, storeOf, warn } from "../core/session.js";
import { madeBySetup } from "./setup.js";
import { refOf, workRecord } from "./worktrees.js";

const RETRY_MS = 25;

export const branchOf = (goalId: string): GoalBranch => ({ name: `loopx/${safeName(goalId)}` });

export const workPrefix = (goalId: string): string => `refs/heads/loopx-work/${safeName(goalId)}/`;

export const workRefOf = (goalId: string, todoId: string): string => workPrefix(goalId) + safeName(todoId);

export const isRepository = (session: Session): boolean =>
  hasGit(session.env) && existsSync(join(placeOf(session).root, ".git"));

/** For a goal whose branch is missing. What a team had merged was there alone, so HEAD is the best that is left. */
export function warnIfWorkWentWithBranch(session: Session, { branch, finished }: Goal): void {
  if (!branch || finished.done === 0) return;
  warn(
    session,
    `the branch ${branch.name} is gone, so it starts again from HEAD. It has the work of the done todos only if you merged that, which "loopx goal close" checks.`,
  );
}

export function refuseIfCheckedOut(place: Place, branch: GoalBranch): void {
  if (
    git(place, ["worktree", "list", "--porcelain"])
      .split("\n")
      .includes(`branch ${refOf(branch)}`)
  )
    throw usageError(`${branch.name} is checked out, and loopx has to move it. Switch to another branch first.`);
}

/**
 * Takes the right to move loopx's refs, and gives the way to release it, which may be called twice. A team's claims
 * and merges, `deliver` and `undo` each hold it from their last look at a ref until they have moved it.
 */
export async function lockRefs(session: Session): Promise<() => void> {
  if (session.dryRun) return () => {};
  await storeOf(session);
  for (let waitedMs = 0; waitedMs < 2 * MINUTE_MS; waitedMs += RETRY_MS) {
    let release = tryLock(join(session.project.stateDir, "refs"));
    if (release) {
      // This finishes an undo whose command was killed while it held the lock.
      await storeOf(session);
      return () => {
        release?.();
        release = undefined;
      };
    }
    await sleep(RETRY_MS);
  }
  throw new LoopxError(
    "team_running",
    "Another command is still moving the goal's branch. Try again when it has ended.",
  );
}

export async function withRefsLocked<T>(session: Session, use: () => Promise<T>): Promise<T> {
  const release = await lockRefs(session);
  return use().finally(release);
}

/** Commits a worktree's files to a todo's work branch, and frees the worktree for another todo. */
export function saveWork(place: Place, ref: string, message = "Keep the work of an interrupted turn"): void {
  if (mendWorktree(place)) {
    unlockRef(place.root, ref);
    const commit = commitAll(place, message, madeBySetup(place.root));
    git(place, ["update-ref", ref, commit]);
    git(place, ["update-ref", "--no-deref", "HEAD", commit]);
  }
  rmSync(workRecord(place.root), { force: true });
}
