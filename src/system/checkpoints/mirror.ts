// A second copy of the checkpoints, outside the project, since `git clean -fdx` removes the state folder.
// Objects never change, so a copy is a hard link wherever the file system allows one.
import { copyFileSync, linkSync, mkdirSync, readdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { draftOf } from "../durable.js";
import { errnoOf, unlessMissing } from "../errors.js";
import { dropOutgrownPacks } from "./long-lists.js";

const OBJECT_FOLDER = /^([0-9a-f]{2}|pack)$/;
const OBJECT_FILE = /^([0-9a-f]{38}|pack-[\w-]+\.(pack|idx))$/;

/** A hard link, or else a copy. It does nothing if `from` is gone or `to` is there. */
export function share(from: string, to: string): void {
  try {
    linkSync(from, to);
  } catch (error) {
    if (errnoOf(error) === "EEXIST" || errnoOf(error) === "ENOENT") return;
    const draft = draftOf(to);
    copyFileSync(from, draft);
    renameSync(draft, to);
  }
}

/** Gives the folder `to` every object that `from` has. */
export function shareObjects(from: string, to: string): void {
  const list = (folder: string): string[] => unlessMissing(() => readdirSync(folder)) ?? [];
  for (const part of list(from).filter((name) => OBJECT_FOLDER.test(name))) {
    const held = new Set(list(join(to, part)));
    // In reverse order a pack comes before its index, which is how git finds it.
    const lacking = list(join(from, part))
      .filter((name) => OBJECT_FILE.test(name) && !held.has(name))
      .sort()
      .reverse();
    if (lacking.length > 0) mkdirSync(join(to, part), { recursive: true, mode: 0o700 });
    for (const name of lacking) share(join(from, part, name), join(to, part, name));
  }
  dropOutgrownPacks(to);
}
