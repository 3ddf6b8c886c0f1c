import type { FileChange } from "../../kernel/scope/scope.js";
import { type Place, tryGit } from "../git.js";

/** A path with its content id before and after. An empty id means that the file is absent. */
export type Difference = [path: string, before: string, after: string];

/** All of a workspace's files, as a commit and what differs from it. Without git, every file differs. */
export interface Manifest {
  head?: string;
  dirty: Difference[];
  /** In a claim's manifest: the commits that other branches were at. */
  tips?: string[];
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
    return [...stdout.matchAll(/\d+ \w+ (\w+)\t([^\0]+)\0/g)].map(([, id = "", path = ""]) =>
      from ? [path, id, ""] : [path, "", id],
    );
  }
  const { ok, stdout } = tryGit(place, ["diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", from, to]);
  if (!ok) return undefined;
  return [...stdout.matchAll(/:\d+ \d+ (\w+) (\w+) \w+\0([^\0]+)\0/g)].map(([, before, after, path = ""]) => [
    path,
    presentId(before),
    presentId(after),
  ]);
}

export function changesBetween(place: Place, before: Manifest, after: Manifest): FileChange[] {
  const ids = new Map<string, { before: string; after: string }>();
  const committed =
    treeDifferences(place, before.head, after.head) ?? treeDifferences(place, undefined, after.head) ?? [];
  for (const [path, old, now] of committed) ids.set(path, { before: old, after: now });
  for (const [path, base, id] of before.dirty) ids.set(path, { before: id, after: ids.get(path)?.after ?? base });
  for (const [path, base, id] of after.dirty) ids.set(path, { before: ids.get(path)?.before ?? base, after: id });
  return [...ids]
    .filter(([, id]) => id.before !== id.after)
    .map(
      ([path, id]): FileChange => ({
        path,
        kind: !id.before ? "added" : !id.after ? "removed" : "changed",
        id: id.after,
      }),
    )
    .sort((a, b) => (a.path < b.path ? -1 : 1));
}
