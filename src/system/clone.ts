// Telling apart the clones that share a store.
import { statSync } from "node:fs";
import { join } from "node:path";
import type { Environment } from "./caller.js";
import { machineName } from "./platform/machine.js";

/** CI machines repeat host names, paths and inodes, and reset their checkouts, so each job is a clone of its own. */
const JOB_VARIABLES = ["GITHUB_RUN_ID", "GITHUB_RUN_ATTEMPT", "GITHUB_JOB", "RUNNER_NAME", "CI_JOB_ID"];

/** Names a clone with all its worktrees. The inode survives a rename of the folder, and not a new clone. */
export function cloneOf(root: string, env: Environment): string {
  const { ino } = statSync(join(root, ".git"), { throwIfNoEntry: false }) ?? statSync(root);
  return [machineName(env), ino, ...JOB_VARIABLES.map((name) => env[name])].filter(Boolean).join(":");
}
