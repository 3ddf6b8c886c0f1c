// A session in one of a goal's worktrees, set up and at a known commit.
import { existsSync, readdirSync, readFileSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import lockfile from "proper-lockfile";
import { DEFAULTS } from "../../kernel/limits.js";
import type { Goal, GoalBranch } from "../../kernel/model.js";
import { bestEffort, LoopxError, unlessMissing } from "../../system/errors.js";
import { git, type Place, tryGit, withoutRepository } from "../../system/git.js";
import { portablePath } from "../../system/project.js";
import { userFolder } from "../../system/user-state.js";
import { commitOf, ensureWorktree, isAncestor, pathsFrom, resetTo, worktreesFolder } from "../../system/worktree.js";
import type { Session } from "../core/session.js";
import { interruption, runCommand } from "../core/shell.js";

const MERGED = "merged";
export const STALE_LOCK_MS = 6000;

export function placeOf({ project, env }: Session): Place {
  return { root: project.workspace, env };
}

export function folderOf(session: Session, goalId: string): string {
  return worktreesFolder({ root: session.project.root, env: session.env }, goalId);
}

export function sessionIn(session: Session, root: string): Session {
  const actor = { ...session.actor, workspace: portablePath(session.project.root, root) };
  const env = withoutRepository(session.env);
  return { ...session, env, cwd: root, project: { ...session.project, workspace: root }, actor };
}

export function refOf(branch: GoalBranch): string {
  return `refs/heads/${branch.name}`;
}

/** The set-up command that last ran in a worktree, then the paths that it made. */
function setupRecord(root: string): string[] {
  return pathsFrom(unlessMissing(() => readFileSync(`${root}.setup`, "utf8")) ?? "");
}

/** What set-up made is nobody's work, so it is neither committed nor cleaned away. */
export function madeBySetup(root: string): string[] {
  return setupRecord(root).slice(1);
}

/** Puts a worktree at `start`. It is made again if it is gone, and set up again if that was undone. */
export async function prepareWorktree(session: Session, root: string, start: string, setup?: string): Promise<void> {
  const place = { root, env: session.env };
  if (!existsSync(root)) rmSync(`${root}.setup`, { force: true });
  ensureWorktree({ root: session.project.root, env: session.env }, root, start);
  const [ranBefore, ...made] = setupRecord(root);
  const intact = ranBefore === setup && made.every((path) => existsSync(join(root, path)));
  resetTo(place, start, intact ? made : []);
  if (intact || !setup) return;
  git(place, ["clean", "-ffdxq"]);
  const ran = await runCommand(sessionIn(session, root), setup, { timeoutMs: DEFAULTS.checkTimeoutMs, echo: true });
  if (ran.ending === "aborted") throw interruption(session);
  if (ran.exitCode !== 0) {
    const how = ran.exitCode === undefined ? ran.ending.replace("_", " ") : `exit ${ran.exitCode}`;
    throw new LoopxError("setup_failed", `The --setup command failed in ${root} (${how}).`);
  }
  const others = pathsFrom(git(place, ["ls-files", "-z", "--others", "--directory"]));
  writeFileSync(`${root}.setup`, [setup, ...others].join("\0"));
  resetTo(place, start, others);
}

/** The worktree in which a goal's branch is merged and checked, at the branch's tip. */
export async function onGoalBranch(session: Session, goalId: string, branch: GoalBranch): Promise<Session> {
  const root = join(folderOf(session, goalId), MERGED);
  await prepareWorktree(session, root, refOf(branch), branch.setup);
  return sessionIn(session, root);
}

/** Takes a goal's worktrees for this process and gives the way to release them, unless another has them. */
export function tryLock(folder: string): (() => void) | undefined {
  try {
    return lockfile.lockSync(folder, { realpath: false, stale: STALE_LOCK_MS, update: 1000, onCompromised: () => {} });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ELOCKED") throw error;
    return undefined;
  }
}

/** Beside a worktree whose files are a todo's work, this names that todo's branch. HEAD cannot: a worker may move it. */
export function workRecord(root: string): string {
  return `${root}.work`;
}

/** The worktrees in a goal's folder, each with the branch that its files belong to, or "". */
export function worktreesIn({ env }: Session, folder: string): { name: string; place: Place; ref: string }[] {
  return readdirSync(folder)
    .filter((name) => name === MERGED || /^worker-\d+$/.test(name))
    .map((name) => {
      const place = { root: join(folder, name), env };
      const head = existsSync(join(place.root, ".git")) && tryGit(place, ["symbolic-ref", "--quiet", "HEAD"]);
      const recorded = unlessMissing(() => readFileSync(workRecord(place.root), "utf8"));
      return { name, place, ref: recorded || (head ? head.stdout.trim() : "") };
    });
}

/** Call it under the team's lock. A worktree that has a branch may hold uncommitted work, and stays. */
export async function removeWorktrees(session: Session, folder: string, which: "all" | "workers"): Promise<void> {
  for (const { name, place, ref } of worktreesIn(session, folder)) {
    if (ref || (name === MERGED && which === "workers")) continue;
    await bestEffort(() => {
      for (const path of [`${place.root}.setup`, place.root]) rmSync(path, { recursive: true, force: true });
      // Not "worktree prune", which would also forget a worktree of the user's on a disk that is not mounted.
      tryGit(placeOf(session), ["worktree", "remove", "--force", place.root]);
    });
  }
  await bestEffort(() => rmdirSync(folder));
}

/** For a goal that has ended. A team that is still running does this itself when it stops. */
export function dropWorktrees(session: Session, goalId: string): Promise<void> {
  return bestEffort(async () => {
    if (!userFolder("worktrees", session.env)) return;
    const folder = folderOf(session, goalId);
    const release = tryLock(folder);
    if (release) await removeWorktrees(session, folder, "all").finally(release);
  });
}

/** Where a goal's result is: on its branch, unless that was taken and then deleted or built upon. */
export async function whereResultIs(session: Session, { id, branch }: Goal): Promise<Session> {
  const here = placeOf(session);
  if (!branch || !commitOf(here, refOf(branch))) return session;
  return branch.bypassed && isAncestor(here, refOf(branch), "HEAD") ? session : onGoalBranch(session, id, branch);
}
