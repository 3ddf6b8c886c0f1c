import { spawnSync } from "node:child_process";
import type { Environment } from "./caller.js";
import { LoopxError } from "./errors.js";

/** A folder and the environment that programs run with there. */
export interface Place {
  root: string;
  env: Environment;
}

/** Git sets these for its hooks. They would point our calls at another index or repository. */
const HOOK_VARIABLES = {
  GIT_DIR: undefined,
  GIT_WORK_TREE: undefined,
  GIT_INDEX_FILE: undefined,
  GIT_PREFIX: undefined,
};

export function tryGit(place: Place, args: string[]): { ok: boolean; stdout: string; stderr: string } {
  // Codex's sandbox refuses a stdin pipe, and has .git read-only: hence "ignore" and no optional locks.
  const { status, stdout, stderr, error } = spawnSync("git", args, {
    cwd: place.root,
    env: { ...place.env, ...HOOK_VARIABLES, GIT_OPTIONAL_LOCKS: "0" },
    stdio: ["ignore", "pipe", "pipe"],
    encoding: "utf8",
    maxBuffer: 1 << 30,
  });
  return { ok: status === 0, stdout: stdout ?? "", stderr: stderr?.trim() || (error?.message ?? "") };
}

export function git(place: Place, args: string[]): string {
  const { ok, stdout, stderr } = tryGit(place, args);
  if (!ok)
    throw new LoopxError("git_failed", `"git ${args[0]}" failed in ${place.root}: ${stderr}`, { hint: "git status" });
  return stdout;
}
