// Which files a checkpoint has: all that git does not ignore, also inside submodules and nested repositories.
import { existsSync, lstatSync, type Stats } from "node:fs";
import { join } from "node:path";
import { LoopxError, unlessMissing } from "../errors.js";
import { type Place, withoutRepository } from "../git.js";
import { STATE_FOLDER } from "../project.js";
import { namesBelow } from "../workspace/listing.js";
import { callGit, fileAt, pathOf } from "./objects.js";

/** What git printed for one repository, whose files lie under `prefix`. The long part is parsed only when it has changed. */
export interface FileList {
  prefix: string;
  untracked: string;
  tracked: string;
}

const STAGED = /^\d{6} \w+ \d\t/;
const FIRST_STAGED = /(?<=^|\0)\d{6} \w{40,} \d\t/;
const NESTED = /(?<=^|\0)160000 \w+ \d\t([^\0]+)/g;

function askGit(place: Place, isNested: boolean): string | undefined {
  if (!existsSync(join(place.root, ".git"))) return undefined;
  const args = ["-c", "core.fsmonitor=false", "ls-files", "-z", "--stage", "--others", "--exclude-standard"];
  const { status, stdout, stderr } = callGit({ root: place.root, env: withoutRepository(place.env) }, args);
  if (status === 0 || isNested) return status === 0 ? stdout.toString("latin1") : undefined;
  throw new LoopxError("git_failed", `"git ls-files" failed in ${place.root}: ${stderr}`, { hint: "git status" });
}

/** Git names a submodule by its mode, and an untracked repository by a slash at its end. */
function nestedIn(output: string): string[] {
  const submodules = output.includes("160000 ") ? [...output.matchAll(NESTED)].map(([, name]) => name as string) : [];
  const untracked = output.includes("/\0") ? output.split("\0").filter((name) => name.endsWith("/")) : [];
  return [...new Set([...submodules, ...untracked.map((name) => name.slice(0, -1))])];
}

export function fileLists(place: Place, prefix = ""): FileList[] {
  const output = askGit(place, prefix !== "") ?? namesBelow(place.root).join("\0");
  const statsOf = statsIn(place.root);
  const nested = nestedIn(output).filter((name) => statsOf(name)?.isDirectory());
  // Git prints the untracked files first.
  const split = FIRST_STAGED.exec(output)?.index ?? output.length;
  return [
    { prefix, untracked: output.slice(0, split), tracked: output.slice(split) },
    ...nested.flatMap((name) => fileLists({ ...place, root: join(place.root, pathOf(name)) }, `${prefix}${name}/`)),
  ];
}

export function namesIn(lists: FileList[], part: "untracked" | "all"): Set<string> {
  const names = new Set<string>();
  for (const { prefix, untracked, tracked } of lists) {
    for (const record of (part === "all" ? untracked + tracked : untracked).split("\0")) {
      const name = record.replace(STAGED, "");
      if (name && !name.endsWith("/") && !name.startsWith(`${STATE_FOLDER}/`)) names.add(prefix + name);
    }
  }
  return names;
}

export const parentOf = (name: string): string => name.slice(0, Math.max(0, name.lastIndexOf("/")));

/** Looks files up by name. One whose folder has become a link counts as absent, since it lies somewhere else. */
export function statsIn(root: string): (name: string) => Stats | undefined {
  const folders = new Map([["", true]]);
  const isFolder = (name: string): boolean => {
    if (!folders.has(name)) folders.set(name, statsOf(name)?.isDirectory() ?? false);
    return folders.get(name) as boolean;
  };
  const statsOf = (name: string): Stats | undefined =>
    isFolder(parentOf(name))
      ? unlessMissing(() => lstatSync(fileAt(root, name), { throwIfNoEntry: false }))
      : undefined;
  return statsOf;
}
