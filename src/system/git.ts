import { spawnSync } from "node:child_process";
import which from "which";
import type { Environment, Place } from "./caller.js";
import { LoopxError } from "./errors.js";
import { gitCommand } from "./git-guard.js";

export type { Place };

/** Git sets these for its hooks and aliases. In another folder they would still name the first one's index and HEAD. */
export function withoutRepository(env: Environment): Environment {
  const { GIT_DIR, GIT_COMMON_DIR, GIT_WORK_TREE, GIT_INDEX_FILE, GIT_PREFIX, ...rest } = env;
  return rest;
}

export function tryGit(place: Place, args: string[]): { ok: boolean; stdout: string; stderr: string } {
  // Git gets no stdin and takes no optional locks, because Codex's sandbox refuses a pipe and keeps .git read-only.
  const env = withoutRepository(place.env);
  const command = gitCommand({ root: place.root, env }, args);
  const { status, stdout, stderr, error } = spawnSync(command.program, command.args, {
    cwd: place.root,
    env: { ...env, ...command.env, GIT_OPTIONAL_LOCKS: "0" },
    stdio: ["ignore", "pipe", "pipe"],
    encoding: "utf8",
    maxBuffer: 1 << 30,
  });
  return { ok: status === 0, stdout: stdout ?? "", stderr: stderr?.trim() || (error?.message ?? "") };
}

const installed = new Map<string | undefined, boolean>();

export function hasGit({ PATH }: Environment): boolean {
  if (!installed.has(PATH)) installed.set(PATH, which.sync("git", { path: PATH, nothrow: true }) !== null);
  return installed.get(PATH) as boolean;
}

/** A worktree's commit needs `git add --sparse`. */
const TEAMS_NEED = 34;

/** Says so if this git is too old for loopx's own worktrees. */
export function tooOldForWorktrees(place: Place): string | undefined {
  const [version, major, minor] = /(\d+)\.(\d+)/.exec(tryGit(place, ["version"]).stdout) ?? [];
  const isOld = Number(major) < 2 || (Number(major) === 2 && Number(minor) < TEAMS_NEED);
  return isOld ? `Working in worktrees needs git 2.${TEAMS_NEED} or newer, and this is git ${version}.` : undefined;
}

export function git(place: Place, args: string[]): string {
  const { ok, stdout, stderr } = tryGit(place, args);
  if (ok) return stdout;
  const command = args.find((arg) => /^[a-z][a-z-]*$/.test(arg));
  throw new LoopxError("git_failed", `"git ${command}" failed in ${place.root}: ${stderr}`, { hint: "git status" });
}
