// Deleting what no checkpoint needs. Nothing is moved or rewritten, so a kill leaves every needed object where it was.
// No lock is held. A command beside this one is safe because nothing goes that was used since a given time: git renews
// the time of each object that it would have written, and `takeCheckpoint` notes each tree that it builds on or gives.
import { linkSync, lstatSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { unlessMissing } from "../errors.js";
import { canBeObserved } from "../project.js";
import { type Checkpoints, gitBytes, type Objects, presentAmong, withScratch } from "./objects.js";
import { lastOf, RECENT_FOLDER, WORKSPACES_FOLDER } from "./take.js";

const pathsIn = (folder: string): string[] =>
  (unlessMissing(() => readdirSync(folder)) ?? []).map((name) => join(folder, name));

const isDraft = (path: string): boolean => /\.tmp(\.lock)?$|^tmp_(pack|idx)_/.test(basename(path));

/** A scratch index has the time of the index that it came from, so a draft is as young as its latest change of any kind. */
const usedAt = (path: string): number =>
  unlessMissing(() => lstatSync(path)[isDraft(path) ? "ctimeMs" : "mtimeMs"]) ?? 0;

/** Gives whether the file or folder is gone. */
function removeIfIdle(path: string, since: number): boolean {
  if (usedAt(path) >= since) return false;
  rmSync(path, { recursive: true, force: true });
  return true;
}

/** Removes what killed commands left and the indexes of workspaces that are gone. Gives the trees that are in use. */
function tidy({ folder }: Checkpoints, since: number): string[] {
  for (const path of pathsIn(folder)) if (isDraft(path)) removeIfIdle(path, since);
  const indexed = pathsIn(join(folder, WORKSPACES_FOLDER)).flatMap((path) => {
    const last = isDraft(path) ? undefined : lastOf(path.replace(/\.(index|json)$/, ""));
    return (last?.root && canBeObserved(last.root)) || !removeIfIdle(path, since) ? (last?.tree ?? []) : [];
  });
  const recent = pathsIn(join(folder, RECENT_FOLDER)).filter((path) => !removeIfIdle(path, since));
  return [...indexed, ...recent.map((path) => basename(path))];
}

/** Every object that these trees hold. A tree may be absent, as one from another machine is. */
function reachable(objects: Objects, trees: string[]): Set<string> {
  const input = Buffer.from([...presentAmong(objects, trees), ""].join("\n"));
  const args = ["rev-list", "--objects", "--no-object-names", "--missing=allow-any", "--stdin"];
  return new Set(gitBytes(objects, args, { input }).match(/\w+/g));
}

/** Those of the ids that one pack has. Git is shown a folder with only that pack in it. */
function inPack(checkpoints: Checkpoints, folder: string, pack: string, ids: string[]): Set<string> {
  return withScratch({ ...checkpoints, scratch: folder }, (alone) => {
    mkdirSync(join(alone, "pack"), { recursive: true });
    for (const file of [`${pack}.pack`, `${pack}.idx`])
      unlessMissing(() => linkSync(file, join(alone, "pack", basename(file))));
    return presentAmong({ ...checkpoints, env: { ...checkpoints.env, GIT_OBJECT_DIRECTORY: alone } }, ids);
  });
}

function sweepObjects(checkpoints: Checkpoints, folder: string, needed: Set<string>, since: number): void {
  const unfound = new Set(needed);
  for (const part of pathsIn(folder)) {
    if (isDraft(part)) removeIfIdle(part, since);
    if (!/^[0-9a-f]{2}$/.test(basename(part))) continue;
    for (const file of pathsIn(part)) if (!unfound.delete(basename(part) + basename(file))) removeIfIdle(file, since);
  }
  // A pack stays if it has something that no newer one has. So one that the project has repacked since can go.
  const files = pathsIn(join(folder, "pack"));
  for (const file of files) if (isDraft(file)) removeIfIdle(file, since);
  const packs = [...new Set(files.flatMap((file) => /^(.+)\.(?:pack|idx)$/.exec(file)?.[1] ?? []))];
  for (const pack of packs.sort((a, b) => usedAt(`${b}.idx`) - usedAt(`${a}.idx`))) {
    const held = inPack(checkpoints, folder, pack, [...unfound]);
    for (const id of held) unfound.delete(id);
    if (held.size === 0 && removeIfIdle(`${pack}.pack`, since)) rmSync(`${pack}.idx`, { force: true });
  }
}

/** Keeps these trees, the workspaces' latest, and all that was used after `since`. The mirror keeps the same. */
export function sweep(checkpoints: Checkpoints, trees: string[], since: number, mirror: string | undefined): void {
  // Quoted, since the variable is a list. The mirror may have trees that a deleted state folder took with it.
  const lent = mirror ? { GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(mirror) } : {};
  const both = { ...checkpoints, env: { ...checkpoints.env, ...lent } };
  const needed = reachable(both, [...trees, ...tidy(checkpoints, since)]);
  sweepObjects(checkpoints, join(checkpoints.folder, "objects"), needed, since);
  if (mirror) sweepObjects(checkpoints, mirror, needed, since);
}

/** Bytes on disk in these folders. A file with several links counts once, and not at all if one of them lies elsewhere. */
export function bytesIn(folders: string[]): number {
  const linksSeen = new Map<string, number>();
  const sizeOf = (path: string): number => {
    const stats = unlessMissing(() => lstatSync(path));
    if (!stats) return 0;
    if (stats.isDirectory()) return pathsIn(path).reduce((sum, each) => sum + sizeOf(each), stats.blocks * 512);
    const file = `${stats.dev} ${stats.ino}`;
    linksSeen.set(file, (linksSeen.get(file) ?? 0) + 1);
    return linksSeen.get(file) === stats.nlink ? stats.blocks * 512 : 0;
  };
  return folders.reduce((sum, folder) => sum + sizeOf(folder), 0);
}
