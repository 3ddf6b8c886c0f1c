// Before a team's first turn: its branch, its lock, and whatever a killed run left behind.
import { setTimeout as sleep } from "node:timers/promises";
import type { Goal, GoalBranch } from "../../kernel/model.js";
import { branchOf, refuseIfCheckedOut, warnIfWorkWentWithBranch } from "../../operations/checkouts/branch.js";
import type { GoalOnBranch } from "../../operations/checkouts/setup.js";
import { refOf } from "../../operations/checkouts/worktrees.js";
import { commit, settle } from "../../operations/core/commit.js";
import { actingAs, placeOf, type Session, warn } from "../../operations/core/session.js";
import { lookAt } from "../../operations/core/transact.js";
import { visibleWork } from "../../operations/turns/turns.js";
import { goalOf } from "../../operations/views/goal.js";
import { LoopxError, usageError } from "../../system/errors.js";
import { git, tooOldForWorktrees, tryGit } from "../../system/git.js";
import { STALE_LOCK_MS, tryLock } from "../../system/lock.js";
import { commitOf, isAncestor } from "../../system/worktree.js";
import { moveBranch, saveLeftovers, type Team } from "./branches.js";

const RETRY_MS = 500;

export function refuseWithoutCommit(session: Session): void {
  if (!commitOf(placeOf(session), "HEAD"))
    throw usageError("A team works in git worktrees, so it needs a git repository with a commit.", "git status");
  const tooOld = tooOldForWorktrees(placeOf(session));
  if (tooOld) throw usageError(`${tooOld} Update git, or work in your own checkout.`);
}

/** Two runs would share worktrees. The wait outlasts the lock of one that was killed. */
export async function lockTeam(folder: string, goalId: string): Promise<() => Promise<void>> {
  for (let waitedMs = 0; waitedMs < STALE_LOCK_MS * 1.5; waitedMs += RETRY_MS) {
    const release = tryLock(folder);
    if (release) return async () => release();
    await sleep(RETRY_MS);
  }
  throw new LoopxError("team_running", `Another team is working on ${goalId}.`, { hint: "loopx status" });
}

export async function openTeam(
  session: Session,
  goal: Goal,
  folder: string,
  { setup, followsProject, crew }: Pick<GoalBranch, "setup" | "followsProject"> & Pick<Team, "crew">,
): Promise<Team> {
  const here = placeOf(session);
  const { name } = branchOf(goal.id);
  const ref = refOf({ name });
  const tip = commitOf(here, ref);
  if (!tip && (await lookAt(session)).unmerged.length === 0) warnIfWorkWentWithBranch(session, goal);
  if (!tip || isAncestor(here, ref, "HEAD")) moveBranch(here, { name }, "HEAD");
  else refuseIfCheckedOut(here, { name });
  if (!(setup ?? goal.branch?.setup) && tryGit(here, ["cat-file", "-e", `${ref}:.gitmodules`]).ok)
    warn(
      session,
      'submodules are empty in a new worktree. To fill them: --setup "git submodule update --init --recursive"',
    );
  // `go` says this among its opening lines.
  if (!followsProject && git(here, ["status", "--porcelain", "--untracked-files=normal"]) !== "")
    warn(session, `workers start from ${name}, and do not see your uncommitted changes.`);
  const { board } = await commit(session, {
    type: "openBranch",
    goal: goal.id,
    name,
    setup,
    followsProject,
    isNew: !tip,
  });
  const opened = goalOf(board, goal.id) as GoalOnBranch;
  return { session, goalId: goal.id, goal: opened, branch: opened.branch, crew, folder, held: new Set() };
}

/** Call it under the lock: any team turn that is still open on this machine has then lost its runner. */
export async function recover(team: Team): Promise<void> {
  const { session } = team;
  const board = await lookAt(session);
  for (const turn of board.openTurns) {
    if (!turn.team || turn.goal !== team.goalId || turn.machine !== session.actor.machine) continue;
    const holder = actingAs(session, { id: turn.agent, turn: turn.id, workspace: turn.workspace });
    await commit(holder, { type: "release", work: await visibleWork(holder, board, turn) });
  }
  saveLeftovers(team);
  const goal = goalOf(board, team.goalId);
  if (goal.closing?.status === "running") await settle(session, { work: "closing", goal });
}
