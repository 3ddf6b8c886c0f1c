// Puts a few files into a tree by writing only the folders above them. Git would write its whole index twice for that.
import { posix } from "node:path";
import { parentOf, statsIn } from "./files.js";
import { gitBytes, nulEnded, type Objects } from "./objects.js";

/** These files are read again at every checkpoint, until they are too many and the index is brought up to date. */
const MOST = { files: 32, bytes: 1024 * 1024 };

/** Names that cannot be given one to a line, or that git's index refuses. */
const ODD_NAME = /["\r\n]|(^|\/)\.git(\/|$)/i;

const depthOf = (folder: string): number => (folder === "" ? 0 : folder.split("/").length);

/**
 * The tree `base` with these files of `root` as they are now. None of them may take the place of a folder, or lie below
 * a file of `base`. It gives nothing unless they are a few small, plain files.
 */
export function graft(objects: Objects, base: string, root: string, names: string[]): string | undefined {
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

  for (let depth = Math.max(...[...folders.keys()].map(depthOf)); ; depth--) {
    const level = [...folders].filter(([folder]) => depthOf(folder) === depth);
    const records = level.flatMap(([, entries]) => [...[...entries].map(([name, entry]) => `${entry}\t${name}`), ""]);
    const trees = gitBytes(objects, ["mktree", "-z", "--batch"], { input: nulEnded(records) }).split("\n");
    if (depth === 0) return trees[0];
    for (const [n, [folder]] of level.entries()) set(folder, `040000 tree ${trees[n]}`);
  }
}
