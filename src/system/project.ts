// Where a project's state lives. It reads git's own files, since starting git costs every command 8 ms.
import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { errnoOf, LoopxError, unlessMissing, usageError } from "./errors.js";

export const STATE_FOLDER = ".loopx";

/** In the state folder while an undo is under way. */
export const UNDOING_FOLDER = "undoing";

/** Any one of these files shows that `.loopx/` is this program's. The Python LoopX uses a folder of the same name. */
const STATE_FILES = ["journal.jsonl", "state.json", "index", "replaced", "store.json"];

export interface Project {
  /** The folder that holds, or would hold, `.loopx/`. */
  root: string;
  stateDir: string;
  connected: boolean;
  /** The root of the checkout that the command works in. */
  workspace: string;
}

interface Checkout {
  top: string;
  /** The folder that all worktrees of the repository share their state in. */
  home: string;
  /** It is a worktree whose repository is no longer where it was. */
  cutOff?: boolean;
}

function ancestors(start: string): string[] {
  const found = [start];
  for (let dir = start; dirname(dir) !== dir; dir = dirname(dir)) found.push(dirname(dir));
  return found;
}

function checkoutAround(start: string): Checkout | undefined {
  for (const top of ancestors(start)) {
    const dotGit = join(top, ".git");
    const stats = statSync(dotGit, { throwIfNoEntry: false });
    if (stats?.isDirectory() && existsSync(join(dotGit, "HEAD"))) return { top, home: top };
    if (!stats?.isFile()) continue;
    const gitDir = resolve(top, readFileSync(dotGit, "utf8").replace("gitdir:", "").trim());
    const common = unlessMissing(() =>
      realpathSync(resolve(gitDir, readFileSync(join(gitDir, "commondir"), "utf8").trim())),
    );
    return {
      top,
      home: common === undefined ? top : homeOf(common),
      cutOff: common === undefined && !existsSync(gitDir),
    };
  }
  return undefined;
}

/** The main checkout of a repository; a bare one has none, and keeps the state in its own folder. */
function homeOf(commonDir: string): string {
  if (basename(commonDir) === ".git") return dirname(commonDir);
  const parent = dirname(commonDir);
  const pointer =
    statSync(join(parent, ".git"), { throwIfNoEntry: false })?.isFile() && readFileSync(join(parent, ".git"), "utf8");
  if (pointer && resolve(parent, pointer.replace("gitdir:", "").trim()) === commonDir) return parent;
  const worktree = /^\s*worktree = (.+)$/m.exec(
    unlessMissing(() => readFileSync(join(commonDir, "config"), "utf8")) ?? "",
  )?.[1];
  return worktree === undefined ? commonDir : resolve(commonDir, worktree);
}

export function holdsState(root: string): boolean {
  return (
    unlessMissing(() => readdirSync(join(root, STATE_FOLDER)))?.some((name) => STATE_FILES.includes(name)) ?? false
  );
}

export function locateProject(cwd: string, named?: string): Project {
  const start = unlessMissing(() => realpathSync(resolve(cwd, named ?? ".")));
  if (start === undefined || !statSync(start).isDirectory()) throw usageError(`There is no folder "${named ?? cwd}".`);
  const checkout = checkoutAround(start);
  const upwards = checkout
    ? ancestors(start).filter((dir) => dir.length >= checkout.top.length)
    : named === undefined
      ? ancestors(start)
      : [start];
  const found = [...upwards, ...(checkout ? [checkout.home] : [])].find(holdsState);
  if (found === undefined && checkout?.cutOff) {
    const message = `The worktree ${checkout.top} has lost its repository. If that was moved, run "git worktree repair" in its new place.`;
    throw new LoopxError("not_connected", message);
  }
  const root = found ?? checkout?.home ?? start;
  // A named project is still worked on in the caller's own worktree, if the caller stands in one.
  const here = named === undefined ? checkout : checkoutAround(realpathSync(cwd));
  const workspace = here && here.home === (checkout?.home ?? root) ? here.top : (checkout?.top ?? root);
  return { root, stateDir: join(root, STATE_FOLDER), connected: found !== undefined, workspace };
}

/** False for a checkout that is gone, or that a move has cut off from its repository. */
export function canBeObserved(root: string): boolean {
  return existsSync(root) && !checkoutAround(root)?.cutOff;
}

/** Throws if the project's folder was moved or deleted while a command was running. */
export function refuseIfGone(folder: string): void {
  if (existsSync(folder)) return;
  const message = `${folder} was moved or deleted while loopx was running. If it was moved, run the command again in the new place.`;
  throw new LoopxError("not_connected", message);
}

/** Never makes its parents, which would bring back the path of a project that has just been moved. */
export function makeSubfolder(folder: string): void {
  try {
    mkdirSync(folder);
  } catch (error) {
    if (errnoOf(error) !== "EEXIST") throw error;
  }
}

/** The root of the checkout that holds a folder. */
export function checkoutRootOf(dir: string): string | undefined {
  const real = unlessMissing(() => realpathSync(dir));
  return real && (checkoutAround(real)?.top ?? real);
}

/** A path as the state keeps it: relative, with forward slashes. */
export function portablePath(from: string, to: string): string {
  return relative(from, to).split(sep).join("/") || ".";
}
