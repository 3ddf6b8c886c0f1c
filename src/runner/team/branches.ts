// Where a todo's work is kept between turns: on a branch of its own, whichever worker takes it next.
import { writeFileSync } from "node:fs";
import type { GoalBranch, Todo } from "../../kernel/model.js";
import { refuseIfCheckedOut, saveWork, workPrefix, workRefOf } from "../../operations/checkouts/branch.js";
import type { GoalOnBranch } from "../../operations/checkouts/setup.js";
import { refOf, workRecord, worktreesIn } from "../../operations/checkouts/worktrees.js";
import { placeOf, type Session } from "../../operations/core/session.js";
import { git, type Place } from "../../system/git.js";
import { STALE_LOCK_MS } from "../../system/lock.js";
import { commitOf, unlockRef } from "../../system/worktree.js";
import type { Crew } from "../crew.js";

export interface Team {
  /** The session in the user's own checkout, whose files a team never changes. */
  session: Session;
  goalId: string;
  /** The goal as it was when the team began. */
  goal: GoalOnBranch;
  branch: GoalBranch;
  crew: Crew;
  folder: string;
  /** Todos with a worker still running, or with work that is not committed yet. */
  held: Set<string>;
}

export function workRef(team: Team, todoId: string): string {
  return workRefOf(team.goalId, todoId);
}

/** The commit that holds a todo's unmerged work, or the work that it reviews or repairs. */
export function workOn(team: Team, todo: Todo): string | undefined {
  const ids = todo.reviews ? [todo.reviews] : [todo.id, todo.repairs];
  return ids.map((id) => id && commitOf(placeOf(team.session), workRef(team, id))).find(Boolean);
}

export function moveBranch(place: Place, branch: GoalBranch, commit: string): void {
  refuseIfCheckedOut(place, branch);
  unlockRef(place.root, refOf(branch), STALE_LOCK_MS);
  // Unlike update-ref, this also refuses a branch that someone is rebasing.
  git(place, ["branch", "--force", "--no-track", branch.name, commit]);
}

/** From now until they are saved, a worktree's files are that todo's work, even after a crash. */
export function attach(place: Place, ref: string): void {
  unlockRef(place.root, ref);
  git(place, ["update-ref", ref, "HEAD"]);
  git(place, ["symbolic-ref", "HEAD", ref]);
  writeFileSync(workRecord(place.root), ref);
}

/** Commits what the workers of a killed run left in their worktrees. */
export function saveLeftovers(team: Team): void {
  for (const { place, ref } of worktreesIn(team.session, team.folder)) {
    if (ref.startsWith(workPrefix(team.goalId))) saveWork(place, ref);
  }
}
