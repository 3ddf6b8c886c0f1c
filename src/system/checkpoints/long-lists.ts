// Git writes a folder's whole list again when one of its files changes. Long lists are therefore moved into a pack, where
// each version takes only its difference. A copy is removed only once a finished pack has the same object.
import { readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { unlessMissing } from "../errors.js";
import { type Checkpoints, callGit, gitBytes, looseFileOf } from "./objects.js";

/** Some 600 names. */
const LONG_BYTES = 16 * 1024;

/** A pack is written again to add to it, and is pruned as a whole, so a full one is left alone. */
const FULL = { objects: 100, bytes: 2 * 1024 * 1024 };

const PREFIX = "pack-lists";

interface Pack {
  /** Without its ending. */
  path: string;
  ids: string[];
}

/** A pack's index has 8 bytes of header, 256 running totals of 4 bytes, and then its objects' ids. */
function packsIn(objects: string): Pack[] {
  const folder = join(objects, "pack");
  const names = (unlessMissing(() => readdirSync(folder)) ?? []).filter((name) => name.startsWith(PREFIX));
  return names.flatMap((name) => {
    const stem = name.replace(/\.idx$/, "");
    const index =
      stem !== name && names.includes(`${stem}.pack`) && unlessMissing(() => readFileSync(join(folder, name)));
    if (!index || index.length < 1032) return [];
    const ids = index.toString("hex", 1032, 1032 + 20 * index.readUInt32BE(1028)).match(/.{40}/g) ?? [];
    return { path: join(folder, stem), ids };
  });
}

/** Removes each pack of lists whose objects are all in a larger one. */
export function dropOutgrownPacks(objects: string): void {
  const packs = packsIn(objects);
  for (const { path, ids } of packs) {
    if (packs.some((other) => other.ids.length > ids.length && ids.every((id) => other.ids.includes(id))))
      for (const ending of [".idx", ".pack"]) rmSync(path + ending, { force: true });
  }
}

/** The ids of the folders in which two trees differ, on both sides. */
export function listsBetween(checkpoints: Checkpoints, from: string, to: string): string[] {
  const changes = gitBytes(checkpoints, ["diff-tree", "-r", "-t", "--no-renames", from, to]);
  return [from, to, ...[...changes.matchAll(/^:040000 040000 (\w+) (\w+)/gm)].flatMap((match) => match.slice(1))];
}

/** Packs those of the lists that are long. If git fails at that, they stay as they are. */
export function packLongLists(checkpoints: Checkpoints, lists: string[]): void {
  const objects = join(checkpoints.folder, "objects");
  const sizeOf = (file: string): number => unlessMissing(() => statSync(file).size) ?? 0;
  const long = lists.filter((id) => sizeOf(looseFileOf(checkpoints, id)) > LONG_BYTES);
  if (long.length === 0) return;
  const open = packsIn(objects).find(
    ({ path, ids }) => ids.length < FULL.objects && sizeOf(`${path}.pack`) < FULL.bytes,
  );
  const input = Buffer.from([...new Set([...(open?.ids ?? []), ...long]), ""].join("\n"));
  const args = ["-c", "pack.writeReverseIndex=false", "pack-objects", "--quiet", join(objects, "pack", PREFIX)];
  if (callGit(checkpoints, args, { input }).status !== 0) return;
  for (const id of long) rmSync(looseFileOf(checkpoints, id), { force: true });
  dropOutgrownPacks(objects);
}
