// Worktrees that loopx owns. Nothing here is ever pointed at a user's checkout.

import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join, resolve } from "node:path";
import { LoopxError, unlessMissing } from "./errors.js";
import { git, type Place, tryGit } from "./git.js";
import { lentFolderOf } from "./git-guard.js";
import { noHooks } from "./platform/platform.js";
import { setAside } from "./set-aside.js";
import { requireUserPath } from "./user-state.js";

/** Settings that suit a person's own commits would stop these, and nobody is here to answer. */
const UNATTENDED_SETTINGS = [
  noHooks(),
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

/** By worktree. Asking git for the author takes two calls, and a turn makes several commits. */
const knownSettings = new Map<string, string[]>();

function committing(place: Place, hooks: "with hooks" | "no hooks" = "no hooks"): string[] {
  const known = knownSettings.get(place.root) ?? unattendedSettings(place);
  knownSettings.set(place.root, known);
  return settings(...known.filter((pair) => hooks === "no hooks" || pair !== noHooks()));
}

/** The command that commits what is staged, through the project's hooks. */
export function commitWithHooks(place: Place, message: string): string[] {
  return ["git", ...committing(place, "with hooks"), "commit", "--quiet", "--allow-empty", "--message", message];
}

/** Which of the hooks that can change or refuse a commit the project has. */
export function commitHooks(place: Place): string[] {
  // A set-up in the sandbox installs its hooks in the repository that it was lent.
  const lent = existsSync(join(lentFolderOf(place.root), "HEAD")) ? [`--git-dir=${lentFolderOf(place.root)}`] : [];
  const asked = tryGit(place, [...lent, "rev-parse", "--git-path", "hooks"]);
  const folder = resolve(
    place.root,
    (asked.ok ? asked.stdout : git(place, ["rev-parse", "--git-path", "hooks"])).trim(),
  );
  return ["pre-commit", "prepare-commit-msg", "commit-msg"].filter((name) => existsSync(join(folder, name)));
}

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

/** Beside each worktree is a copy of its `.git` file. */
const linkRecord = (root: string): string => `${root}.link`;

export const isOwnWorktree = (root: string): boolean => existsSync(linkRecord(root));

/** The folder in the repository that holds a worktree's index and HEAD. */
function gitFolderOf(root: string): string | undefined {
  const link = join(root, ".git");
  if (!lstatSync(link, { throwIfNoEntry: false })?.isFile()) return undefined;
  const folder = resolve(root, readFileSync(link, "utf8").replace("gitdir:", "").trim());
  return existsSync(join(folder, "commondir")) ? folder : undefined;
}

/** Removes the locks that killed git commands left in a folder. Call it only where no other command can be at work. */
function removeLocks(folder: string): void {
  for (const name of unlessMissing(() => readdirSync(folder)) ?? [])
    if (name.endsWith(".lock")) rmSync(join(folder, name), { force: true });
}

/** The same for one of loopx's own branches. Where a person may be moving it, give the age from which a lock is stale. */
export function unlockRef(root: string, ref: string, staleMs?: number): void {
  const folder = gitFolderOf(root);
  const common = folder ? resolve(folder, readFileSync(join(folder, "commondir"), "utf8").trim()) : join(root, ".git");
  const lock = join(common, `${ref}.lock`);
  const stats = unlessMissing(() => lstatSync(lock));
  if (stats && (staleMs === undefined || Date.now() - stats.mtimeMs > staleMs)) rmSync(lock, { force: true });
}

/**
 * Mends what a worker may have done to a worktree's place in git, and says whether it is sound now. A scaffold may
 * replace `.git`, and a killed command leaves its lock. Call it only between turns.
 */
export function mendWorktree(place: Place): boolean {
  const link = join(place.root, ".git");
  const stats = lstatSync(link, { throwIfNoEntry: false });
  // A sandbox on macOS swaps the file for the time of a command, and may have been killed meanwhile.
  const isSwapped = stats?.isFile() && readFileSync(link, "utf8").includes(lentFolderOf(place.root));
  if ((!stats?.isFile() || isSwapped) && existsSync(place.root) && isOwnWorktree(place.root)) {
    if (stats && !isSwapped) setAside(place, [".git"]);
    writeFileSync(link, readFileSync(linkRecord(place.root)));
  }
  const folder = gitFolderOf(place.root);
  if (folder) removeLocks(folder);
  return folder !== undefined;
}

/** A filter such as git-crypt keeps its key in a folder of its own name in the git folder, and each worktree has its own. */
function shareFilterKeys(repository: Place, root: string): void {
  const filters = tryGit(repository, ["config", "--name-only", "--get-regexp", "^filter\\..*\\.(smudge|process)$"]);
  if (!filters.ok) return;
  const from = git(repository, ["rev-parse", "--absolute-git-dir"]).trim();
  for (const name of readdirSync(from)) {
    const target = join(gitFolderOf(root) as string, name);
    const isFilters = [".", "-"].some((next) => filters.stdout.includes(`filter.${name}${next}`));
    if (isFilters && !existsSync(target)) symlinkSync(join(from, name), target, "junction");
  }
}

/** Makes the worktree without its files, unless it is there and sound. Gives the folder that a broken one was moved to. */
export function ensureWorktree(repository: Place, root: string, start: string): string | undefined {
  const place = { ...repository, root };
  let kept: string | undefined;
  if (!mendWorktree(place)) {
    kept = existsSync(root) ? setAside(place, ["."]) : undefined;
    knownSettings.delete(root);
    const flags = ["--quiet", "--force", "--force", "--no-checkout", "--detach"];
    git(repository, [...UNATTENDED, "worktree", "add", ...flags, root, start]);
    shareFilterKeys(repository, root);
  }
  writeFileSync(linkRecord(root), readFileSync(join(root, ".git")));
  return kept;
}

/** Leaves exactly the files of a commit, those that git ignores, and `kept`. No branch moves. */
export function resetTo(place: Place, start: string, kept: string[]): void {
  const { ok, stderr } = tryGit(place, [...UNATTENDED, "checkout", "--quiet", "--force", "--detach", start]);
  if (!ok) {
    const filter = /smudge filter '?(\S+?)'? failed/.exec(stderr)?.[1];
    const what = filter ? `The filter "${filter}" that .gitattributes names` : '"git checkout"';
    const hint = filter ? `git config --get-regexp filter.${filter}` : "git status";
    throw new LoopxError("git_failed", `${what} failed in ${place.root}: ${stderr}`, { hint });
  }
  git(place, ["clean", "-ffdq", ...kept.map((path) => `--exclude=/${path.replace(/[\\*?[]/g, "\\$&")}`)]);
}

export function pathsFrom(output: string): string[] {
  return output.split("\0").filter(Boolean);
}

/** Whether a path is one of `paths`, or lies in one that ends in a slash. */
export function isAmong(path: string, paths: string[]): boolean {
  return paths.some((other) => (other.endsWith("/") ? path.startsWith(other) : path === other));
}

export interface IndexEntry {
  /** Absent for an untracked file. An untracked repository is one entry, whose path ends in a slash. */
  mode?: string;
  id?: string;
  path: string;
}

const isSubmodule = ({ mode }: IndexEntry): boolean => mode === "160000";

export function indexOf(place: Place, ...flags: string[]): IndexEntry[] {
  return pathsFrom(git(place, ["ls-files", "--stage", "-z", ...flags])).map((line) => {
    const [, mode, id, path = line] = /^(\d{6}) (\w+) \d\t(.+)$/s.exec(line) ?? [];
    return { mode, id, path };
  });
}

/** Each untracked or ignored file. A folder is named instead where a pattern ignores it whole. */
export function untrackedIn(place: Place): string[] {
  const flags = ["--porcelain", "-z", "--untracked-files=all", "--ignored=matching", "--no-renames"];
  return pathsFrom(git(place, ["status", ...flags])).flatMap((line) => /^(?:\?\?|!!) (.+)$/s.exec(line)?.[1] ?? []);
}

/** The submodules with edits or commits that exist only in this worktree. */
export function submodulesWithWork(place: Place): string[] {
  if (!existsSync(join(place.root, ".gitmodules"))) return [];
  const questions = [
    ["status", "--porcelain", "--untracked-files=normal"],
    ["rev-list", "-1", "--reflog", "HEAD", "--not", "--remotes", "--tags"],
  ];
  return indexOf(place)
    .filter(isSubmodule)
    .map(({ path }) => path)
    .filter((path) => {
      const root = join(place.root, path);
      return existsSync(join(root, ".git")) && questions.some((args) => tryGit({ ...place, root }, args).stdout !== "");
    });
}

/**
 * Git would commit a nested repository as a bare pointer, without its files. So each one that is not a submodule
 * becomes a plain folder, and its history is set aside. Gives the submodules.
 */
function flattenRepositories(place: Place, leftOut: string[]): string[] {
  const entries = indexOf(place, "--others", "--exclude-standard");
  const folders = entries.filter((entry) => isSubmodule(entry) || entry.path.endsWith("/"));
  if (folders.length === 0) return [];
  const declared = pathsFrom(
    tryGit(place, ["config", "-z", "--file", ".gitmodules", "--get-regexp", "\\.path$"]).stdout,
  );
  const nested = folders
    .map(({ path }) => path.replace(/\/$/, ""))
    .filter((path) => existsSync(join(place.root, path, ".git")))
    .filter((path) => !declared.some((line) => line.endsWith(`\n${path}`)))
    .filter((path) => !isAmong(`${path}/`, leftOut));
  if (nested.length === 0) return folders.filter(isSubmodule).map(({ path }) => path);
  git(place, ["update-index", "--force-remove", "--", ...nested]);
  setAside(
    place,
    nested.map((path) => `${path}/.git`),
  );
  return flattenRepositories(place, leftOut);
}

/** Commits what is staged, and gives the commit that HEAD then names. */
function commitStaged(place: Place, message: string): string {
  const isMerging = existsSync(join(gitFolderOf(place.root) as string, "MERGE_HEAD"));
  if (isMerging || !tryGit(place, [...UNATTENDED, "diff", "--cached", "--quiet"]).ok)
    git(place, [...committing(place), "commit", "--quiet", "--message", message]);
  return commitOf(place, "HEAD") as string;
}

/** Stages the changes to tracked files. Git would enter a submodule to look at it. */
export function stageTracked(place: Place): void {
  const submodules = indexOf(place).filter(isSubmodule);
  git(place, ["add", "--update", "--sparse", "--", ".", ...submodules.map(({ path }) => `:(exclude,literal)${path}`)]);
}

/** Stages whatever has changed, apart from `leftOut`. */
function stageAll(place: Place, leftOut: string[]): void {
  // No checkout or merge moves a submodule's files, so adding one as it stands could take an update back.
  const submodules = flattenRepositories(place, leftOut).map((path) => `:(exclude,literal)${path}`);
  // A worktree is as sparse as the user's checkout, and work outside its folders is work too.
  git(place, [...UNATTENDED, "add", "--all", "--sparse", "--", ".", ...submodules]);
  if (leftOut.length > 0) git(place, [...UNATTENDED, "--literal-pathspecs", "reset", "--quiet", "--", ...leftOut]);
}

export function commitAll(place: Place, message: string, leftOut: string[]): string {
  stageAll(place, leftOut);
  return commitStaged(place, message);
}

/** Merges without committing, and gives the files in conflict. */
export function mergeIn(place: Place, ref: string, how: "--squash" | "--no-commit"): string[] {
  const args = [...committing(place), "merge", "--quiet", "--ff", "--no-verify-signatures", how, ref];
  if (tryGit(place, args).ok) return [];
  const conflicts = pathsFrom(
    git(place, ["diff", "--name-only", "-z", "--diff-filter=U", "--ignore-submodules=dirty"]),
  );
  // It failed for another reason, which this reports.
  if (conflicts.length === 0) git(place, args);
  return conflicts;
}

/** Files that still hold the markers from a merge of `ref`. */
export function markedFiles(place: Place, ref: string): string[] {
  return pathsFrom(tryGit(place, [...UNATTENDED, "grep", "--no-color", "-lzF", "-e", `>>>>>>> ${ref}`]).stdout);
}
