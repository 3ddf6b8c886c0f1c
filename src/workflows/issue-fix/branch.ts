// The fix's branch in the person's checkout. A confined worker cannot write to the repository, so loopx commits and merges for it.
import { lstatSync } from "node:fs";
import { join } from "node:path";
import { DEFAULTS } from "../../kernel/limits.js";
import { listed } from "../../kernel/words.js";
import { placeOf, type Session } from "../../operations/core/session.js";
import { keptOutput, runCommand } from "../../operations/core/shell.js";
import { lookAt, observeWorkspace } from "../../operations/core/transact.js";
import { privateMatcher } from "../../operations/publish-check/boundary.js";
import { LoopxError, refused } from "../../system/errors.js";
import { git, type Place, tryGit } from "../../system/git.js";
import { WITHOUT_HOOKS } from "../../system/remote.js";
import type { Difference } from "../../system/workspace/manifest.js";
import { commitOf, isAncestor, markedFiles, pathsFrom, unattendedSettings } from "../../system/worktree.js";
import { gitSays } from "./record.js";
import type { Fix } from "./rules/model.js";

const PATHS_PER_CALL = 200;

const unattended = (place: Place): string[] => unattendedSettings(place).flatMap((setting) => ["-c", setting]);

export function requireBranch(session: Session, { branch }: Fix): void {
  if (gitSays(session, "branch", "--show-current") !== branch)
    throw refused("wrong_workspace", `The fix belongs on ${branch}, which is not checked out.`, "git status");
}

async function refuseUnfit(
  session: Session,
  fix: Fix,
  dirty: Difference[],
  merging: string | undefined,
): Promise<void> {
  const place = placeOf(session);
  const isPrivate = privateMatcher((await lookAt(session)).state);
  const isFolder = (path: string): boolean =>
    lstatSync(join(place.root, path), { throwIfNoEntry: false })?.isDirectory() ?? false;
  const unfit = {
    "were changed before the goal began, so a person has to commit them or put them away": dirty
      .filter(([path, , id]) => fix.foreign?.[path] === id)
      .map(([path]) => path),
    "are repositories of their own, which a person has to commit": dirty
      .filter(([path, , id]) => id && isFolder(path))
      .map(([path]) => path),
    "are private, so remove them or have git ignore them": dirty
      .filter(([path, , id]) => id && isPrivate(path))
      .map(([path]) => path),
    "still have the markers of a conflict": merging ? markedFiles(place, merging) : [],
  };
  for (const [why, paths] of Object.entries(unfit))
    if (paths.length > 0)
      throw refused("stale_evidence", `Nothing was committed. These ${why}: ${listed(paths, 20)}`, "git status");
}

/** Commits every file that git does not ignore, which also ends a merge. No hook runs, and no file changes. */
export async function commitFiles(session: Session, fix: Fix, message: string): Promise<void> {
  const place = placeOf(session);
  const { head, manifest } = await observeWorkspace(session);
  const merging = commitOf(place, "MERGE_HEAD");
  if (head === undefined || (manifest.dirty.length === 0 && !merging)) return;
  await refuseUnfit(session, fix, manifest.dirty, merging);
  const settings = unattended(place);
  const run = (...args: string[]): string => git(place, [...settings, ...args]).trim();
  // `git add` and `git commit` would enter nested repositories, whose settings the worker may have written.
  run("read-tree", "--reset", head);
  for (const [flags, isPresent] of [
    [["--force-remove"], false],
    [["--add", "--replace"], true],
  ] as const) {
    const paths = manifest.dirty.filter(([, , id]) => Boolean(id) === isPresent).map(([path]) => path);
    for (let at = 0; at < paths.length; at += PATHS_PER_CALL)
      run("update-index", ...flags, "--", ...paths.slice(at, at + PATHS_PER_CALL));
  }
  const parents = [head, ...(merging ? [merging] : [])].flatMap((parent) => ["-p", parent]);
  const made = run("commit-tree", run("write-tree"), ...parents, "-m", message);
  run("update-ref", "-m", "loopx issue-fix", `refs/heads/${fix.branch}`, made, head);
  if (merging) run("merge", "--quit");
}

/** Fetches these branches with the caller's credentials, and gives their names as the checkout knows them. */
async function fetchBranches(session: Session, remote: string, branches: string[]): Promise<string[]> {
  const specs = branches.map((branch) => `+refs/heads/${branch}:refs/remotes/${remote}/${branch}`);
  const command = ["git", ...WITHOUT_HOOKS, "fetch", "--quiet", "--no-tags", "--no-recurse-submodules", remote];
  const { exitCode, output } = await runCommand(session, [...command, ...specs], {
    within: "person",
    timeoutMs: DEFAULTS.effectTimeoutMs,
  });
  if (exitCode !== 0)
    throw new LoopxError("git_failed", `Fetching from ${remote} failed: ${await keptOutput(session, output, 400)}`, {
      hint: "git remote -v",
    });
  return branches.map((branch) => `${remote}/${branch}`);
}

interface Merged {
  merged: string[];
  /** The merge that is left open, for the worker to settle in the files. */
  conflict?: { name: string; paths: string[] };
}

/** Merges what others pushed to the branch, and then the base. It stops at the first conflict. */
export async function mergeRemote(session: Session, fix: Fix, message: string): Promise<Merged> {
  const place = placeOf(session);
  const merged: string[] = [];
  for (const name of await fetchBranches(session, fix.remote, [...(fix.pushed ? [fix.branch] : []), fix.base])) {
    const theirs = commitOf(place, `refs/remotes/${name}`) as string;
    if (isAncestor(place, theirs, "HEAD")) continue;
    await commitFiles(session, fix, message);
    if (isAncestor(place, theirs, "HEAD")) continue;
    const flags = ["--quiet", "--ff", "--commit", "--no-squash", "--no-verify-signatures", "--no-autostash"];
    const { ok, stderr } = tryGit(place, [...unattended(place), "merge", ...flags, "-m", `Merge ${name}`, theirs]);
    if (ok) {
      merged.push(name);
      continue;
    }
    const entries = pathsFrom(git(place, ["ls-files", "--unmerged", "-z"]));
    const paths = [...new Set(entries.map((entry) => entry.slice(entry.indexOf("\t") + 1)))];
    if (paths.length > 0) return { merged, conflict: { name, paths } };
    throw new LoopxError("git_failed", `Merging ${name} failed: ${stderr}`, { hint: "git status" });
  }
  return { merged };
}
