// Deltas as lines: how many were added and removed, and a patch that `git apply` takes.
import { isUtf8 } from "node:buffer";
import { gitBytes, type Objects, pathOf } from "./objects.js";
import { type Delta, reversed, treeWith } from "./trees.js";

const DIFF = ["diff-tree", "-r", "--no-renames", "--no-ext-diff", "--no-textconv"];

/** Two trees that hold just the files of these deltas. */
function sides(objects: Objects, deltas: Delta[]): string[] {
  return [deltas.map(reversed), deltas].map((side) => treeWith(objects, undefined, side));
}

export interface LineCounts {
  added: number;
  removed: number;
}

/** By name. A binary file has no lines. */
export function lineCounts(objects: Objects, deltas: Delta[]): Map<string, LineCounts> {
  if (deltas.length === 0) return new Map();
  const records = gitBytes(objects, [...DIFF, "--numstat", "-z", ...sides(objects, deltas)]).matchAll(
    /([\d-]+)\t([\d-]+)\t([^\0]+)\0/g,
  );
  return new Map(
    [...records].map(([, added, removed, name = ""]) => [
      name,
      { added: Number(added) || 0, removed: Number(removed) || 0 },
    ]),
  );
}

export function patchOf(objects: Objects, deltas: Delta[]): string {
  if (deltas.length === 0) return "";
  const args = ["-c", "core.quotePath=true", ...DIFF, "--patch", "--binary", ...sides(objects, deltas)];
  const byFile = (settings: string[]): string[] =>
    gitBytes(objects, [...settings, ...args]).split(/(?<=\n)(?=diff --git )/);
  const isText = (part: string): boolean => isUtf8(Buffer.from(part, "latin1"));
  const parts = byFile([]);
  // JSON holds only Unicode, so a file in another encoding goes as a binary one.
  const binary = parts.every(isText) ? [] : byFile(["-c", "diff.kept.binary=true"]);
  return pathOf(parts.map((part, index) => (isText(part) ? part : binary[index])).join(""));
}
