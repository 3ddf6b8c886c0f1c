// Puts a few files into a tree by writing only the folders above them. Git would write its whole index twice for that.
import { createHash } from "node:crypto";
import { posix } from "node:path";
import { parentOf, statsIn } from "./files.js";
import { gitBytes, nulEnded, type Objects } from "./objects.js";

/** These files are read again at every checkpoint, until they are too many and the index is brought up to date. */
const MOST = { files: 32, bytes: 1024 * 1024 };

/** Names that cannot be given one to a line, or that git's index refuses. */
const ODD_NAME = /["\r\n]|(^|\/)\.git(\/|$)/i;

const depthOf = (folder: string): number => (folder === "" ? 0 : folder.split("/").length);

/** Git's id for a folder with these entries. Names are bytes, and a folder's name sorts as if it ended in a slash. */
function treeIdOf(entries: Map<string, string>): string {
  const records = [...entries].map(([name, entry]) => {
    const [mode = "", type, id = ""] = entry.split(" ");
    const record = `${Number(mode)} ${name}\0${Buffer.from(id, "hex").toString("latin1")}`;
    return { key: type === "tree" ? `${name}/` : name, record };
  });
  const body = records
    .sort((a, b) => (a.key < b.key ? -1 : 1))
    .map(({ record }) => record)
    .join("");
  return createHash("sha1").update(`tree ${body.length}\0${body}`, "latin1").digest("hex");
}

interface Grafted {
  tree: string;
  /** The ids of the folders that were written, as they were and as they are. */
  lists: string[];
}

/**
 * The tree `base` with these files of `root` as they are now. None of them may take the place of a folder, or lie below
 * a file of `base`. It gives nothing unless they are a few small, plain files.
 */
export function graft(objects: Objects, base: string, root: string, names: string[]): Grafted | undefined {
  if (names.length > MOST.files || names.some((name) => ODD_NAME.test(name))) return undefined;
  const stats = names.map(statsIn(root));
  if (stats.reduce((sum, each) => sum + (each?.isFile() ? each.size : Infinity), 0) > MOST.bytes) return undefined;

  // For each folder above the files, its entries as `git mktree` reads them.
  const folders = new Map<string, Map<string, string>>();
  for (let name of names) {
    do {
      name = parentOf(name);
      folders.set(name, new Map());
    } while (name !== "");
  }
  const set = (name: string, entry: string): unknown => folders.get(parentOf(name))?.set(posix.basename(name), entry);
  // An argument is text, so a folder whose name is not ASCII is left to the index.
  if ([...folders.keys()].some((folder) => /[^ -~]/.test(folder))) return undefined;
  const paths = [...folders.keys()].map((folder) => `./${folder && `${folder}/`}`);
  const listing = gitBytes(objects, [
    "--literal-pathspecs",
    "ls-tree",
    "-z",
    "-t",
    "--full-tree",
    base,
    "--",
    ...paths,
  ]);
  for (const [, entry = "", name = ""] of listing.matchAll(/([^\t]+)\t([^\0]+)\0/g)) set(name, entry);

  const input = Buffer.from(`${names.join("\n")}\n`, "latin1");
  const call = { cwd: root, env: { GIT_WORK_TREE: root }, input };
  const blobs = gitBytes(objects, ["hash-object", "-w", "--no-filters", "--stdin-paths"], call).split("\n");
  for (const [n, name] of names.entries())
    set(name, `${(stats[n]?.mode ?? 0) & 0o100 ? "100755" : "100644"} blob ${blobs[n]}`);

  // With the ids known beforehand, one call of git writes all the folders, each after those that it holds.
  const deepestFirst = [...folders].sort(([a], [b]) => depthOf(b) - depthOf(a));
  const before = deepestFirst.flatMap(([folder]) =>
    folder === "" ? base : (folders.get(parentOf(folder))?.get(posix.basename(folder))?.split(" ")[2] ?? []),
  );
  for (const [folder, entries] of deepestFirst) if (folder !== "") set(folder, `040000 tree ${treeIdOf(entries)}`);
  const records = deepestFirst.flatMap(([, entries]) => [
    ...[...entries].map(([name, entry]) => `${entry}\t${name}`),
    "",
  ]);
  const trees = gitBytes(objects, ["mktree", "-z", "--batch"], { input: nulEnded(records) })
    .trim()
    .split("\n");
  return { tree: trees.at(-1) as string, lists: [...before, ...trees] };
}
