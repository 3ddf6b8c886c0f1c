// A session in one of a goal's worktrees, set up and at a known commit.

import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { basename, join } from "node:path";
import type { Goal, GoalBranch } from "../../kernel/model.js";
import { listed } from "../../kernel/words.js";
import { bestEffort, unlessMissing } from "../../system/errors.js";
import { type Place, tryGit } from "../../system/git.js";
import { guardRecordOf, lentFolderOf, lentLinkOf, lentRecordOf } from "../../system/git-guard.js";
import { tryLock } from "../../system/lock.js";
import { checkoutRootOf, portablePath } from "../../system/project.js";
import { isCache, setAside } from "../../system/set-aside.js";
import { HIDING_STASH } from "../../system/stash.js";
import { inert } from "../../system/text.js";
import { userFolder } from "../../system/user-state.js";
import {
  commitOf,
  ensureWorktree,
  isAmong,
  isAncestor,
  mendWorktree,
  resetTo,
  submodulesWithWork,
  untrackedIn,
  worktreesFolder,
} from "../../system/worktree.js";
import { environmentFor } from "../../system/worktree-env.js";
import { placeOf, type Session, warn } from "../core/session.js";
import type { GoalOnBranch } from "./setup.js";
import { forgetSetupIfOutdated, madeBySetup, setUp, setupFailed } from "./setup.js";

const MERGED = "merged";

export function folderOf(session: Session, goalId: string): string {
  return worktreesFolder({ root: session.project.root, env: session.env }, goalId);
}

const portRecord = (root: string): string => `${root}.port`;

/** A port that is free now, and that the worktree keeps, since its set-up may write it into a file. */
async function givePort(root: string): Promise<void> {
  if (existsSync(portRecord(root))) return;
  const server = createServer().listen(0, "127.0.0.1");
  // A sandbox may forbid listening, and then no worker can use a port either.
  await bestEffort(async () => {
    await once(server, "listening");
    writeFileSync(portRecord(root), String((server.address() as AddressInfo).port));
  });
  server.close();
}

/** The session for a worktree. Its environment depends on the worktree's files, so ask again once they are set up. */
export function sessionIn(session: Session, root: string): Session {
  const { project } = session;
  const actor = { ...session.actor, workspace: portablePath(project.root, root) };
  const env = {
    ...environmentFor({ root, env: session.env }, [project.workspace, checkoutRootOf(project.root) ?? project.root]),
    ...HIDING_STASH,
    LOOPX_PORT: unlessMissing(() => readFileSync(portRecord(root), "utf8")),
  };
  return { ...session, env, cwd: root, project: { ...project, workspace: root }, actor };
}

export function refOf(branch: GoalBranch): string {
  return `refs/heads/${branch.name}`;
}

/** Puts a worktree at `start`, and makes it first if it is gone. It still has to be set up. */
export async function checkOut(session: Session, root: string, start: string, goal: GoalOnBranch): Promise<Place> {
  const place = { root, env: session.env };
  if (!existsSync(root)) rmSync(`${root}.setup`, { force: true });
  const kept = ensureWorktree({ root: session.project.root, env: session.env }, root, start);
  if (kept) warn(session, `git no longer knew the worktree ${root}, so it was made again. Its files are in ${kept}.`);
  if (goal.sandbox) await (await import("../sandbox/confined.js")).guarded(sessionIn(session, root));
  else rmSync(guardRecordOf(root), { force: true });
  await givePort(root);
  forgetSetupIfOutdated(session, root, goal.branch);
  resetTo(place, start, madeBySetup(root));
  return place;
}

/** The worktree in which a goal's branch is merged and checked. */
export const mergingRoot = (session: Session, goalId: string): string => join(folderOf(session, goalId), MERGED);

async function onGoalBranch(session: Session, goal: GoalOnBranch): Promise<Session> {
  const root = mergingRoot(session, goal.id);
  await checkOut(session, root, refOf(goal.branch), goal);
  const rejection = await setUp(sessionIn(session, root), goal);
  if (rejection) throw setupFailed(goal, root, rejection);
  return sessionIn(session, root);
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

/** Neither a branch nor a checkpoint holds what git ignores, so what a worker left of that is set aside first. */
function removeWorktree(session: Session, place: Place, isWorkers: boolean): void {
  const { root } = place;
  if (existsSync(root) && isWorkers) {
    const isSound = mendWorktree(place);
    const submodules = isSound ? submodulesWithWork(place) : [];
    if (submodules.length > 0) {
      warn(session, `${root} stays, since no branch has the work in its submodule ${listed(submodules)}.`);
      return;
    }
    const made = madeBySetup(root);
    const left = isSound ? untrackedIn(place).filter((path) => !isAmong(path, made) && !isCache(root, path)) : ["."];
    if (left.length > 0)
      session.log(inert(`No branch has ${listed(left)} from ${basename(root)}. See ${setAside(place, left)}\n`));
  }
  const ofSandbox = [guardRecordOf, lentFolderOf, lentLinkOf, lentRecordOf].map((pathOf) => pathOf(root));
  for (const path of [...[".setup", ".port", ".link", ""].map((ending) => root + ending), ...ofSandbox])
    rmSync(path, { recursive: true, force: true });
  // Not "worktree prune", which would also forget a worktree of the user's on a disk that is not mounted.
  tryGit(placeOf(session), ["worktree", "remove", "--force", root]);
}

/** Call it under the team's lock. A worktree that has a branch may hold uncommitted work, and stays. */
export async function removeWorktrees(session: Session, folder: string, which: "all" | "workers"): Promise<void> {
  for (const { name, place, ref } of worktreesIn(session, folder)) {
    if (!ref && (name !== MERGED || which === "all"))
      await bestEffort(() => removeWorktree(session, place, name !== MERGED));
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
export async function whereResultIs(session: Session, goal: Goal): Promise<Session> {
  const { branch } = goal;
  const here = placeOf(session);
  if (!branch || !commitOf(here, refOf(branch))) return session;
  return branch.bypassed && isAncestor(here, refOf(branch), "HEAD")
    ? session
    : onGoalBranch(session, { ...goal, branch });
}
