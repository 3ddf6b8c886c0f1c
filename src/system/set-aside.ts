// What loopx does instead of deleting something in a workspace that no commit or checkpoint holds.
import { cpSync, existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { errnoOf } from "./errors.js";
import type { Place } from "./git.js";
import { userFolder } from "./user-state.js";

function move(from: string, to: string): void {
  try {
    renameSync(from, to);
  } catch (error) {
    if (errnoOf(error) !== "EXDEV") throw error;
    cpSync(from, to, { recursive: true, verbatimSymlinks: true });
    rmSync(from, { recursive: true });
  }
}

/** Moves paths of a workspace into a new folder in the user's state folder, and gives that folder. "." is all of it. */
export function setAside({ root, env }: Place, paths: string[]): string {
  const goal = dirname(root);
  const parent = join(userFolder("kept", env) as string, basename(dirname(goal)), basename(goal));
  mkdirSync(parent, { recursive: true, mode: 0o700 });
  const folder = mkdtempSync(join(parent, `${basename(root)}-`));
  for (const path of paths) {
    const target = join(folder, path === "." ? basename(root) : path);
    mkdirSync(dirname(target), { recursive: true });
    move(join(root, path).replace(/[\\/]$/, ""), target.replace(/[\\/]$/, ""));
  }
  return folder;
}

const CACHE_NAME = /^(?:node_modules|__pycache__|\.DS_Store|.+\.egg-info|.+\.tsbuildinfo)$/;

/** Whether a tool has made this path of a workspace, or a folder that it is in, and would make it again. */
export function isCache(root: string, path: string): boolean {
  if (path === ".") return false;
  const isTagged = ["CACHEDIR.TAG", "pyvenv.cfg"].some((tag) => existsSync(join(root, path, tag)));
  return CACHE_NAME.test(basename(path)) || isTagged || isCache(root, dirname(path));
}
