// Reading, comparing and writing git trees. A name here has one character for each byte; `pathOf` makes it text.

import { mkdirSync } from "node:fs";
import type { FileChange } from "../../kernel/scope/scope.js";
import { callGit, gitBytes, nulEnded, type Objects, pathOf, withScratch } from "./objects.js";

export interface Entry {
  mode: string;
  id: string;
}

/** One file before and after a change. An absent side means that there is no such file. */
export interface Delta {
  name: string;
  from?: Entry;
  to?: Entry;
}

/**
 * The mode of a file that was too large to keep, or could not be read. Its id is a fingerprint and names no object.
 * Git uses this mode for submodules, which a checkpoint holds as plain folders.
 */
export const FINGERPRINT_ONLY = "160000";

export const sameEntry = (a?: Entry, b?: Entry): boolean => a?.id === b?.id && a?.mode === b?.mode;

export const reversed = ({ name, from, to }: Delta): Delta => ({ name, from: to, to: from });

export const isKept = ({ from, to }: Delta): boolean =>
  from?.mode !== FINGERPRINT_ONLY && to?.mode !== FINGERPRINT_ONLY;

export function changeOf({ name, from, to }: Delta): FileChange {
  return { path: pathOf(name), kind: !from ? "added" : !to ? "removed" : "changed", id: to?.id ?? "" };
}

const RAW_CHANGE = /:(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]+)\0/g;

/** What differs between two trees, or nothing if one of them is gone. */
export function deltasBetween(objects: Objects, from: string, to: string): Delta[] | undefined {
  if (from === to) return [];
  const { status, stdout } = callGit(objects, [
    "diff-tree",
    "-r",
    "-z",
    "--no-renames",
    "--ignore-submodules=none",
    from,
    to,
  ]);
  if (status !== 0) return undefined;
  const entry = (mode = "", id = ""): Entry | undefined => (Number(mode) === 0 ? undefined : { mode, id });
  return [...stdout.toString("latin1").matchAll(RAW_CHANGE)].map(([, fromMode, toMode, fromId, toId, name = ""]) => ({
    name,
    from: entry(fromMode, fromId),
    to: entry(toMode, toId),
  }));
}

/** Every file of a tree, by name. */
export function entriesOf(objects: Objects, tree: string): Map<string, Entry> {
  const records = gitBytes(objects, ["ls-tree", "-r", "-z", "--full-tree", tree]).matchAll(
    /(\d+) \w+ (\w+)\t([^\0]+)\0/g,
  );
  return new Map([...records].map(([, mode = "", id = "", name = ""]) => [name, { mode, id }]));
}

/** A line for `git update-index --index-info` that sets a file, or removes it. */
export function indexRecord(name: string, entry: Entry | undefined, idLength = 40): string {
  return `${entry?.mode ?? 0} ${entry?.id ?? "0".repeat(idLength)}\t${name}`;
}

/** Calls `use` with the environment of a temporary index that holds `base` after these deltas. */
export function withIndex<T>(
  objects: Objects,
  base: string | undefined,
  deltas: Delta[],
  use: (env: { GIT_INDEX_FILE: string }) => T,
): T {
  return withScratch(objects, (index) => {
    const env = { GIT_INDEX_FILE: index };
    if (base) gitBytes(objects, ["read-tree", base], { env });
    // Removals come first, since a file may be taking the place of a folder.
    const ordered = [...deltas.filter(({ to }) => !to), ...deltas.filter(({ to }) => to)];
    const input = nulEnded(ordered.map(({ name, to }) => indexRecord(name, to, base?.length)));
    gitBytes(objects, ["update-index", "-z", "--index-info"], { env, input });
    return use(env);
  });
}

/** The tree that `base` becomes with these deltas. Without a base, it has only their files. */
export function treeWith(objects: Objects, base: string | undefined, deltas: Delta[]): string {
  return withIndex(objects, base, deltas, (env) => gitBytes(objects, ["write-tree"], { env }).trim());
}

/** Writes the files that these deltas lead to into a folder, under their names. */
export function writeOut(objects: Objects, deltas: Delta[], folder: string): void {
  mkdirSync(folder, { recursive: true });
  withIndex(objects, undefined, deltas, (env) =>
    gitBytes(objects, ["checkout-index", "--all", "--force"], { cwd: folder, env: { ...env, GIT_WORK_TREE: folder } }),
  );
}
