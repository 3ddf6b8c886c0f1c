// Changing a workspace's files, all or nothing. The new files are first written to a folder in the state, with a plan.
// Once the journal has the undo, `applyPlan` moves them into place. It can be repeated, so any later command finishes
// what a killed one began.
import { createHash } from "node:crypto";
import {
  accessSync,
  chmodSync,
  constants,
  copyFileSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmdirSync,
  rmSync,
  type Stats,
  symlinkSync,
  unlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join, resolve } from "node:path";
import type { Environment } from "../caller.js";
import { digestFile } from "../digest.js";
import { errnoOf, unlessMissing } from "../errors.js";
import { tryGit } from "../git.js";
import { parentOf, statsIn } from "./files.js";
import { fileAt, type Objects } from "./objects.js";
import { type Delta, writeOut } from "./trees.js";

export interface RestorePlan {
  /** Each workspace is named from the project's root. */
  workspaces: { workspace: string; deltas: Delta[] }[];
  /** Refs of the project's repository to move. One without `from` is made, and one without `to` is deleted. */
  refs: { ref: string; from?: string; to?: string }[];
}

const PLAN = "plan.json";

/** Every file below a folder, by name. */
function filesBelow(root: string, folder: string): string[] {
  return readdirSync(fileAt(root, folder), "latin1").flatMap((entry) => {
    const name = `${folder}/${entry}`;
    return lstatSync(fileAt(root, name)).isDirectory() ? filesBelow(root, name) : name;
  });
}

/**
 * The names that cannot be written without losing a file that no delta removes: one in a folder where a file is to go,
 * or one that stands where a folder is to go. It throws if a folder may not be written to.
 */
export function obstaclesTo(root: string, deltas: Delta[]): string[] {
  const statsOf = statsIn(root);
  const going = new Set(deltas.filter(({ to }) => !to).map(({ name }) => name));
  const isBlocked = ({ name, to }: Delta): boolean => {
    let folder = parentOf(name);
    while (folder !== "" && !statsOf(folder)?.isDirectory()) {
      if (statsOf(folder) && !going.has(folder)) return true;
      folder = parentOf(folder);
    }
    accessSync(fileAt(root, folder), constants.W_OK);
    return Boolean(to && statsOf(name)?.isDirectory() && filesBelow(root, name).some((file) => !going.has(file)));
  };
  return deltas.filter(isBlocked).map(({ name }) => name);
}

/** Writes the new files and the plan. A full disk fails here, before any file of the workspace has changed. */
export function stagePlan(objects: Objects, folder: string, plan: RestorePlan): void {
  mkdirSync(folder, { recursive: true });
  for (const [index, { deltas }] of plan.workspaces.entries()) writeOut(objects, deltas, join(folder, String(index)));
  writeFileSync(join(folder, PLAN), JSON.stringify(plan), { flush: true });
  // A plan is dropped by its age, so its time has to come from our clock. The file system's may be another.
  utimesSync(folder, Date.now() / 1000, Date.now() / 1000);
}

function blobIdOf(file: Buffer, stats: Stats | undefined): string | undefined {
  if (!stats || stats.isDirectory()) return undefined;
  const target = stats.isSymbolicLink() ? readlinkSync(file, "buffer") : undefined;
  const hash = createHash("sha1").update(`blob ${target?.length ?? stats.size}\0`);
  return target ? hash.update(target).digest("hex") : digestFile(file, hash);
}

function removeEmptyFolders(root: string, name: string): void {
  try {
    for (let folder = parentOf(name); folder !== ""; folder = parentOf(folder))
      unlessMissing(() => rmdirSync(fileAt(root, folder)));
  } catch (error) {
    if (errnoOf(error) === undefined) throw error;
  }
}

/** A worktree may be on another file system than the state, and there a rename needs a copy beside its target. */
function move(staged: Buffer, file: Buffer): void {
  try {
    renameSync(staged, file);
  } catch (error) {
    if (errnoOf(error) !== "EXDEV") throw error;
    const beside = Buffer.concat([file, Buffer.from(".loopx-undo")]);
    rmSync(beside, { force: true });
    if (lstatSync(staged).isSymbolicLink()) symlinkSync(readlinkSync(staged, "buffer"), beside);
    else copyFileSync(staged, beside);
    renameSync(beside, file);
    unlinkSync(staged);
  }
}

function putInPlace(root: string, staging: string, { name, from }: Delta): void {
  const [staged, file] = [fileAt(staging, name), fileAt(root, name)];
  const [fresh, old] = [unlessMissing(() => lstatSync(staged)), statsIn(root)(name)];
  // The file is in place already, or someone has written to it since and keeps what they wrote.
  if (!fresh || blobIdOf(file, old) !== from?.id || obstaclesTo(root, [{ name, to: { mode: "", id: "" } }]).length > 0)
    return;
  if (old?.isDirectory()) rmSync(file, { recursive: true });
  // A checkpoint knows only the executable bit, so a private file stays private.
  if (old?.isFile() && fresh.isFile())
    chmodSync(staged, (old.mode & 0o666) | (fresh.mode & 0o100 ? (old.mode & 0o444) >> 2 : 0));
  mkdirSync(fileAt(root, parentOf(name)), { recursive: true });
  // Another command may be finishing the same plan.
  unlessMissing(() => move(staged, file));
}

function remove(root: string, { name, from }: Delta): void {
  const [file, statsOf] = [fileAt(root, name), statsIn(root)];
  if (blobIdOf(file, statsOf(name)) === from?.id) unlessMissing(() => unlinkSync(file));
  if (statsOf(parentOf(name))?.isDirectory()) removeEmptyFolders(root, name);
}

export function applyPlan(folder: string, projectRoot: string, env: Environment): void {
  const text = unlessMissing(() => readFileSync(join(folder, PLAN), "utf8"));
  const { workspaces, refs }: RestorePlan = text ? JSON.parse(text) : { workspaces: [], refs: [] };
  for (const [index, { workspace, deltas }] of workspaces.entries()) {
    const root = resolve(projectRoot, workspace);
    for (const delta of deltas) if (!delta.to) remove(root, delta);
    for (const delta of deltas) if (delta.to) putInPlace(root, join(folder, String(index)), delta);
  }
  // Git moves a ref only from the value that it is given, so a second attempt does nothing.
  for (const { ref, from = "", to } of refs)
    tryGit({ root: projectRoot, env }, [
      "update-ref",
      "-m",
      "loopx undo",
      ...(to ? [ref, to, from] : ["-d", ref, from]),
    ]);
  rmSync(join(folder, PLAN), { force: true });
  rmSync(folder, { recursive: true, force: true });
}
