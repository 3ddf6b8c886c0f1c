// Worktrees that loopx owns. Nothing here is ever pointed at a user's checkout.

import { existsSync, mkdirSync, realpathSync, rmSync } from "node:fs";
import { join } from "node:path";
import { git, type Place, tryGit } from "./git.js";
import { requireUserPath } from "./user-state.js";

/** Settings that suit a person's own commits would stop these, and nobody is here to answer. */
const UNATTENDED_SETTINGS = [
  "core.hooksPath=/dev/null",
  "core.safecrlf=false",
  "commit.gpgSign=false",
  "commit.cleanup=whitespace",
  "diff.ignoreSubmodules=none",
  "submodule.recurse=false",
  "rerere.enabled=false",
  "gc.auto=0",
];
const UNATTENDED = settings(...UNATTENDED_SETTINGS);

function settings(...pairs: string[]): string[] {
  return pairs.flatMap((pair) => ["-c", pair]);
}

/** The settings for making a commit. Where git knows no author, loopx is the author. */
export function unattendedSettings(place: Place): string[] {
  const known = ["GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"].every(
    (who) => tryGit(place, [...settings("user.useConfigOnly=true"), "var", who]).ok,
  );
  return [...UNATTENDED_SETTINGS, ...(known ? [] : ["user.name=loopx", "user.email=loopx@localhost"])];
}

const committing = (place: Place): string[] => settings(...unattendedSettings(place));

/** An id as one part of a branch's or a folder's name. */
export function safeName(id: string): string {
  return id.replace(/[^\w.-]|^[.-]|\.(?=\.|$|lock$)/g, (char) => `%${char.charCodeAt(0).toString(16)}`);
}

/** Outside the repository, where neither `git clean` nor the project's own tools come across them. */
export function worktreesFolder(project: Place, goalId: string): string {
  const folder = join(requireUserPath("worktrees", project), safeName(goalId));
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return realpathSync(folder);
}

export function commitOf(place: Place, name: string): string | undefined {
  return tryGit(place, ["rev-parse", "--verify", "--quiet", `${name}^{commit}`]).stdout.trim() || undefined;
}

export function isAncestor(place: Place, older: string, newer: string): boolean {
  return tryGit(place, ["merge-base", "--is-ancestor", older, newer]).ok;
}

export function mergeBase(place: Place, a: string, b: string): string | undefined {
  return tryGit(place, ["merge-base", a, b]).stdout.trim() || undefined;
}

export function isWorktree(place: Place): boolean {
  return existsSync(join(place.root, ".git")) && commitOf(place, "HEAD") !== undefined;
}

/** Makes the worktree, unless it is there and sound. */
export function ensureWorktree(repository: Place, root: string, start: string): void {
  if (isWorktree({ ...repository, root })) return;
  rmSync(root, { recursive: true, force: true });
  git(repository, [...UNATTENDED, "worktree", "add", "--quiet", "--force", "--force", "--detach", root, start]);
}

/** Leaves exactly the files of a commit, those that git ignores, and `kept`. No branch moves. */
export function resetTo(place: Place, start: string, kept: string[]): void {
  git(place, [...UNATTENDED, "checkout", "--quiet", "--force", "--detach", start]);
  git(place, ["clean", "-ffdq", ...kept.map((path) => `--exclude=/${path.replace(/[\\*?[]/g, "\\$&")}`)]);
}

export function pathsFrom(output: string): string[] {
  return output.split("\0").filter(Boolean);
}

/** No checkout or merge moves a submodule's files, so adding one as it stands could take an update back. */
function submodules(place: Place): string[] {
  if (!existsSync(join(place.root, ".gitmodules"))) return [];
  const entries = pathsFrom(git(place, ["ls-files", "--stage", "-z"]));
  return entries.flatMap((entry) => /^160000 [^\t]+\t(.+)$/s.exec(entry)?.[1] ?? []);
}

/** Commits whatever has changed, apart from `leftOut`, and gives the commit that HEAD then names. */
export function commitAll(place: Place, message: string, leftOut: string[]): string {
  // A worktree is as sparse as the user's checkout, and work outside its folders is work too.
  git(place, [
    ...UNATTENDED,
    "add",
    "--all",
    "--sparse",
    "--",
    ".",
    ...submodules(place).map((path) => `:(exclude,literal)${path}`),
  ]);
  if (leftOut.length > 0) git(place, [...UNATTENDED, "--literal-pathspecs", "reset", "--quiet", "--", ...leftOut]);
  if (!tryGit(place, [...UNATTENDED, "diff", "--cached", "--quiet"]).ok || commitOf(place, "MERGE_HEAD"))
    git(place, [...committing(place), "commit", "--quiet", "--message", message]);
  return commitOf(place, "HEAD") as string;
}

/** Merges without committing, and gives the files in conflict. */
export function mergeIn(place: Place, ref: string, how: "--squash" | "--no-commit"): string[] {
  const args = [...committing(place), "merge", "--quiet", "--ff", "--no-verify-signatures", how, ref];
  if (tryGit(place, args).ok) return [];
  const conflicts = pathsFrom(git(place, ["diff", "--name-only", "-z", "--diff-filter=U"]));
  // It failed for another reason, which this reports.
  if (conflicts.length === 0) git(place, args);
  return conflicts;
}

/** Files that still hold the markers from a merge of `ref`. */
export function markedFiles(place: Place, ref: string): string[] {
  return pathsFrom(tryGit(place, [...UNATTENDED, "grep", "--no-color", "-lzF", "-e", `>>>>>>> ${ref}`]).stdout);
}
