// Git starts programs: hooks, filters, and more of itself in a nested repository, under that repository's settings.
// On the files of a confined worker, none of them may run with the person's rights.
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { delimiter, dirname, isAbsolute, join, relative, sep } from "node:path";
import which from "which";
import type { Environment, Place } from "./caller.js";
import { unlessMissing } from "./errors.js";
import { isWithin } from "./paths.js";
import { STATE_FOLDER } from "./project.js";
import { userFolder } from "./user-state.js";

export interface GitGuard {
  workspace: string;
  /** The workspace's real git folder, which no worker can write. Absent if it has none. */
  gitDir?: string;
  /** The path of git itself. */
  git: string;
  /** The words that start a program in a sandbox where it can only read. */
  inside: string[];
  /** Settings that switch hooks off, and send each filter into that sandbox. */
  settings: string[];
}

/** Holds the guard while a confined worker has the person's own checkout. A worktree has its guard beside it. */
export const GUARD_VARIABLE = "LOOPX_GIT_GUARD";

export const guardRecordOf = (root: string): string => `${root}.guard`;

/** Beside a worktree are the repository that a sandbox is lent, a `.git` file that leads there, and what it was lent. */
export const lentFolderOf = (root: string): string => `${root}.git`;
export const lentLinkOf = (root: string): string => `${root}.git-link`;
export const lentRecordOf = (root: string): string => `${root}.lent`;

/** A worktree lies three folders below the one for all worktrees. Any record further down is the worker's own file. */
function guardOf({ root, env }: Place): GitGuard | undefined {
  const all = userFolder("worktrees", env);
  const real = all && unlessMissing(() => realpathSync(all));
  const worktree = real && isWithin(real, root) && join(real, ...relative(real, root).split(sep).slice(0, 3));
  const kept = worktree && unlessMissing(() => readFileSync(guardRecordOf(worktree.replace(/\.git$/, "")), "utf8"));
  const text = kept || env[GUARD_VARIABLE];
  return text ? JSON.parse(text) : undefined;
}

/** The first word that is neither an option nor a setting. */
const subcommandOf = (args: string[]): string | undefined =>
  args.find((arg, at) => !arg.startsWith("-") && !/^-[cC]$/.test(args[at - 1] ?? ""));

const programs = new Map<string, string>();

const liesInProject = (path: string): boolean =>
  dirname(path) !== path && (existsSync(join(path, STATE_FOLDER)) || liesInProject(dirname(path)));

/** A worker's files outlast its run, so git is not taken from a project's folder, where a worker could have put one. */
function gitOn(PATH = ""): string {
  const outside = (): string[] =>
    PATH.split(delimiter).filter((folder) => isAbsolute(folder) && !liesInProject(folder));
  const found = programs.get(PATH) ?? which.sync("git", { path: outside().join(delimiter) || "/", nothrow: true });
  if (found) programs.set(PATH, found);
  return found ?? "git";
}

/** How to start git at a place: its program, all of its arguments, and any variables to add. */
export function gitCommand(place: Place, args: string[]): { program: string; args: string[]; env?: Environment } {
  const guard = guardOf(place);
  if (!guard) return { program: gitOn(place.env.PATH), args };
  const { workspace, gitDir, git, inside, settings } = guard;
  const isOurs = place.env.GIT_DIR !== undefined;
  const isTrusted = place.root === workspace && gitDir !== undefined;
  const isWorkers = isWithin(workspace, place.root) || place.root === lentFolderOf(workspace);
  const env = isTrusted && !isOurs ? { GIT_DIR: gitDir } : undefined;
  // `status` enters nested repositories, so it goes inside as they do. `rev-parse` starts nothing, and has to see the real settings.
  if (subcommandOf(args) === "rev-parse") return { program: git, args, env };
  if (isOurs || !isWorkers || (isTrusted && subcommandOf(args) !== "status"))
    return { program: git, args: [...settings.flatMap((setting) => ["-c", setting]), ...args], env };
  const [program = "", ...words] = inside;
  return { program, args: [...words, git, "-c", "core.fsmonitor=false", ...args], env };
}
