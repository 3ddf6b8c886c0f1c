// The user's own state folder: what belongs to one person on one machine, out of reach of git and of a sandbox.
import { basename, isAbsolute, join } from "node:path";
import type { Environment, Place } from "./caller.js";
import { checksum } from "./checksum.js";
import { LoopxError } from "./errors.js";

type Part =
  | "recovery"
  | "nights"
  | "checkpoints"
  | "worktrees"
  | "kept"
  | "extensions"
  | "notify"
  | "projects"
  | "caches"
  | "machines"
  | "dashboard";

/** Nothing when the environment names no home. */
export function userFolder(part: Part, env: Environment): string | undefined {
  const home = env.HOME || env.USERPROFILE;
  const base = [env.XDG_STATE_HOME, home && join(home, ".local", "state")].find((dir) => dir && isAbsolute(dir));
  return base && join(base, "loopx", part);
}

/** A project's path in the user's state folder. Every write needs it, so it uses a checksum and avoids loading crypto. */
export function userPath(part: Part, { root, env }: Place): string | undefined {
  const folder = userFolder(part, env);
  return folder && join(folder, `${basename(root).slice(0, 48)}-${checksum(Buffer.from(root))}`);
}

export function requireUserPath(part: Part, project: Place): string {
  const path = userPath(part, project);
  if (path) return path;
  throw new LoopxError("no_home", "This needs your own state folder. Set HOME or XDG_STATE_HOME to an absolute path.");
}
