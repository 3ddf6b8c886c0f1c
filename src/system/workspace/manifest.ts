import type { FileChange } from "../../kernel/scope/scope.js";
import { type Place, tryGit } from "../git.js";

/**
 * A path with its content id before and after. An empty id means that the file is absent. `mode` is set when the
 * executable bit differs too; for a nested repository it names the files in which it does.
 */
export type Difference = [path: string, before: string, after: string, mode?: string];

export const EXECUTABLE = "100755";

export function difference(path: string, before: string, after: string, bitDiffers: boolean): Difference {
  return bitDiffers ? [path, before, after, "x"] : [path, before, after];
}

/** All of a workspace's files, as a commit and what differs from it. Without git, every file differs. */
export interface Manifest {
  head?: string;
  dirty: Difference[];
  /** In a claim's manifest: the commits that other branches were at. */
  tips?: string[];
  /** In the manifest of a claim that has a checkpoint, these stand for `dirty`: the committed files that had changed. */
  edited?: string[];
  /** Likewise: the blob that lists what git ignored. It is a blob of its own, since it is long and seldom changes. */
  ignoredBlob?: string;
  /** Set when `dirty` covers the executable bit, which the first release's manifests do not. */
  modes?: true;
}

export function presentId(id: string | undefined): string {
  return id === undefined || /^0+$/.test(id) ? "" : id;
}

/** What differs between two commits; nothing if git no longer has one of them. */
export function treeDifferences(
  place: Place,
  from: string | undefined,
  to: string | undefined,
): Difference[] | undefined {
  if (from === to) return [];
  if (from === undefined || to === undefined) {
    const { ok, stdout } = tryGit(place, ["ls-tree", "-r", "-z", (from ?? to) as string]);
    if (!ok) return undefined;
    return [...stdout.matchAll(/(\d+) \w+ (\w+)\t([^\0]+)\0/g)].map(([, mode, id = "", path = ""]) =>
      difference(path, from ? id : "", from ? "" : id, mode === EXECUTABLE),
    );
  }
  const { ok, stdout } = tryGit(place, ["diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", from, to]);
  if (!ok) return undefined;
  return [...stdout.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]+)\0/g)].map(
    ([, was, is, before, after, path = ""]) =>
      difference(path, presentId(before), presentId(after), (was === EXECUTABLE) !== (is === EXECUTABLE)),
  );
}

export function changesBetween(place: Place, before: Manifest, after: Manifest): FileChange[] {
  const ids = new Map<string, { before: string; after: string }>();
  const committed =
    treeDifferences(place, before.head, after.head) ?? treeDifferences(place, undefined, after.head) ?? [];
  for (const [path, old, now] of committed) ids.set(path, { before: old, after: now });
  for (const [path, base, id] of before.dirty) ids.set(path, { before: id, after: ids.get(path)?.after ?? base });
  for (const [path, base, id] of after.dirty) ids.set(path, { before: ids.get(path)?.before ?? base, after: id });
  const flipped = new Set<string>();
  for (const [path, , , mode] of before.modes && after.modes ? [...committed, ...before.dirty, ...after.dirty] : [])
    if (mode && !flipped.delete(path)) flipped.add(path);
  return [...ids]
    .filter(([path, id]) => id.before !== id.after || flipped.has(path))
    .map(
      ([path, id]): FileChange => ({
        path,
        kind: !id.before ? "added" : !id.after ? "removed" : "changed",
        id: id.after,
      }),
    )
    .sort((a, b) => (a.path < b.path ? -1 : 1));
}
