// Making a change again on files that may have changed since. Showing a todo, undoing it and delivering it all do this.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { callGit, gitBytes, type Objects, withScratch } from "./objects.js";
import { type Delta, type Entry, sameEntry } from "./trees.js";

const isFile = (entry: Entry | undefined): entry is Entry => entry?.mode.startsWith("100") === true;

/** Git's three-way merge of lines. Gives nothing for a conflict, which a binary file always is. */
function mergeContent(objects: Objects, ids: [current: string, from: string, to: string]): string | undefined {
  return withScratch(objects, (folder) => {
    mkdirSync(folder);
    const files = ids.map((id, index) => {
      const file = join(folder, String(index));
      writeFileSync(file, gitBytes(objects, ["cat-file", "blob", id]), "latin1");
      return file;
    });
    const { status, stdout } = callGit(objects, ["merge-file", "--stdout", "--quiet", ...files]);
    return status === 0 ? gitBytes(objects, ["hash-object", "-w", "--stdin"], { input: stdout }).trim() : undefined;
  });
}

/** What a file that is now `current` becomes with the delta's change. */
function merged(objects: Objects, current: Entry | undefined, { from, to }: Delta): Entry | undefined | "conflict" {
  if (sameEntry(current, from) || sameEntry(current, to)) return to;
  if (!isFile(current) || !isFile(from) || !isFile(to)) return "conflict";
  const mode = from.mode === to.mode ? current.mode : to.mode;
  if (from.id === to.id || current.id === to.id) return { mode, id: current.id };
  const id = current.id === from.id ? to.id : mergeContent(objects, [current.id, from.id, to.id]);
  return id === undefined ? "conflict" : { mode, id };
}

export interface Replayed {
  /** The net change to each file that ends up different. */
  deltas: Delta[];
  /** The files on which a delta did not fit. In `deltas` they have that delta's result. */
  conflicts: string[];
}

/** Applies deltas in order. `start` gives each file as it is before them; without it, the file's first delta says. */
export function replay(objects: Objects, deltas: Iterable<Delta>, start?: ReadonlyMap<string, Entry>): Replayed {
  const net = new Map<string, Delta>();
  const conflicts = new Set<string>();
  for (const delta of deltas) {
    const { name } = delta;
    const first = start ? start.get(name) : delta.from;
    const { from, to: current } = net.get(name) ?? { from: first, to: first };
    const next = merged(objects, current, delta);
    if (next === "conflict") conflicts.add(name);
    net.set(name, { name, from, to: next === "conflict" ? delta.to : next });
  }
  const changed = [...net.values()].filter(({ from, to }) => !sameEntry(from, to));
  return { deltas: changed.sort((a, b) => (a.name < b.name ? -1 : 1)), conflicts: [...conflicts] };
}
