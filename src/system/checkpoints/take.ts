// Taking a checkpoint: a git tree with the bytes, executable bit and links of a workspace's files.
// Each workspace has an index of its own among the checkpoints, so only files that have changed are read again.
import { createHash } from "node:crypto";
import {
  accessSync,
  constants,
  copyFileSync,
  existsSync,
  fstatSync,
  linkSync,
  readdirSync,
  readFileSync,
  readSync,
  renameSync,
  rmSync,
  type Stats,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join, resolve } from "node:path";
import { parseChecked, withChecksum } from "../checksum.js";
import { digestFile, sha256 } from "../digest.js";
import { draftOf, withFile } from "../durable.js";
import { errnoOf, LoopxError, unlessMissing } from "../errors.js";
import { type Place, tryGit } from "../git.js";
import { makeSubfolder } from "../project.js";
import { fileLists, namesIn, statsIn } from "./files.js";
import { graft } from "./graft.js";
import { listsBetween, packLongLists } from "./long-lists.js";
import { share } from "./mirror.js";
import { type Checkpoints, fileAt, type GitCall, gitBytes, looseFileOf, nulEnded, withScratch } from "./objects.js";
import { touch } from "./stamp.js";
import { FINGERPRINT_ONLY, indexRecord } from "./trees.js";

/** A larger file is only fingerprinted. */
export const MAX_KEPT_BYTES = 32 * 1024 * 1024;

/** With this many new files, the project's packs probably have most of them already. */
const MANY_FILES = 200;

/** From this size, which is some 4,000 files, writing the index takes longer than going round it. */
const LARGE_INDEX_BYTES = 256 * 1024;

/** A smaller index has no room for a folder whose list is worth packing. */
const WIDE_INDEX_BYTES = 40 * 1024;

export const WORKSPACES_FOLDER = "workspaces";

/** Holds an empty file for each tree that was used lately. The journal may not name such a tree yet. */
export const RECENT_FOLDER = "recent";

/** What the last checkpoint of a workspace found. It holds only for the index that ends in `indexSum`. */
interface Last {
  indexSum: string;
  root: string;
  tree: string;
  /** The tree has a file of its own, so it is cheap to see that nobody has deleted it. */
  isLoose: boolean;
  /** A digest of the list of tracked files. While it stays the same, only untracked names can have come or gone. */
  listed: string;
  untracked: string[];
  /** Listed names that are not files on disk. */
  absent: string[];
  fingerprints: [name: string, stamp: string, id: string][];
}

/** An index ends in its own checksum. */
function sumOf(index: string): string {
  const sum = Buffer.alloc(20);
  withFile(index, "r", (fd) => readSync(fd, sum, 0, sum.length, Math.max(0, fstatSync(fd).size - sum.length)));
  return sum.toString("hex");
}

/** `home` is the path of a workspace's index and note, without their endings. */
export const lastOf = (home: string): Last | undefined =>
  parseChecked<Last>(unlessMissing(() => readFileSync(`${home}.json`)) ?? Buffer.alloc(0));

function noteUse({ folder, readOnly }: Checkpoints, tree: string): void {
  if (readOnly) return;
  makeSubfolder(join(folder, RECENT_FOLDER));
  touch(join(folder, RECENT_FOLDER, tree));
}

/**
 * Gives `draft` the workspace's index, so that commands beside each other never share one. A hard link is enough, since
 * git replaces an index and never writes into it.
 */
function resume({ readOnly }: Checkpoints, home: string, draft: string): Last | undefined {
  const last = lastOf(home);
  if (!last || !borrow(`${home}.index`, draft, readOnly)) return undefined;
  if (last.indexSum === sumOf(draft)) return last;
  // Pruning keeps the objects of the note's tree, so an index that does not match its note may name some that are gone.
  rmSync(draft);
  return undefined;
}

function borrow(index: string, draft: string, readOnly: boolean): boolean {
  const stats = unlessMissing(() => statSync(index));
  if (!stats) return false;
  // A new link would change the original's times, and a dry run changes nothing.
  if (readOnly) unlessMissing(() => copyFileSync(index, draft));
  else share(index, draft);
  if (!existsSync(draft)) return false;
  // Git trusts a file's times only if they are older than the index, so a copy must not look younger.
  if (statSync(draft).nlink === 1) utimesSync(draft, stats.atime, Math.floor(stats.mtimeMs / 1000));
  return true;
}

function publish(home: string, draft: string, last: Omit<Last, "indexSum">): void {
  if (!existsSync(draft)) return;
  const note = draftOf(home);
  writeFileSync(note, withChecksum(JSON.stringify({ ...last, indexSum: sumOf(draft) })).bytes);
  renameSync(draft, `${home}.index`);
  renameSync(note, `${home}.json`);
}

/** Hard links to the project's packs cost no space, and outlast its `git gc`. Where they fail, git writes copies. */
function linkPacks({ root: folder }: Checkpoints, place: Place): void {
  if (!existsSync(join(place.root, ".git"))) return;
  const [format, path] = tryGit(place, [
    "rev-parse",
    "--show-object-format",
    "--git-path",
    "objects/pack",
  ]).stdout.split("\n");
  if (format !== "sha1" || !path) return;
  const packs = resolve(place.root, path);
  try {
    for (const index of readdirSync(packs).filter((name) => name.endsWith(".idx"))) {
      for (const name of [index.replace(/idx$/, "pack"), index]) {
        const target = join(folder, "objects", "pack", name);
        if (!existsSync(target)) linkSync(join(packs, name), target);
      }
    }
  } catch (error) {
    if (errnoOf(error) === undefined) throw error;
  }
}

function isReadable(file: Buffer): boolean {
  try {
    accessSync(file, constants.R_OK);
    return true;
  } catch {
    return false;
  }
}

function fingerprintOf(file: Buffer, { size, mtimeMs }: Stats): string {
  const hash = createHash("sha1").update(`blob ${size}\0`);
  return isReadable(file) ? digestFile(file, hash) : hash.update(String(mtimeMs)).digest("hex");
}

/** Sorts the names that need a look into files to keep, files to fingerprint, and names that are no file. */
function examine(
  root: string,
  names: Iterable<string>,
  last: Last | undefined,
): Pick<Last, "absent" | "fingerprints"> & { kept: string[] } {
  const statsOf = statsIn(root);
  const known = new Map(last?.fingerprints.map((entry) => [entry[0], entry]));
  const found: ReturnType<typeof examine> = { kept: [], absent: [], fingerprints: [] };
  for (const name of names) {
    const [stats, file] = [statsOf(name), fileAt(root, name)];
    if (!stats?.isFile()) (stats?.isSymbolicLink() ? found.kept : found.absent).push(name);
    else if (stats.size <= MAX_KEPT_BYTES && isReadable(file)) found.kept.push(name);
    else {
      const stamp = `${stats.size} ${stats.mtimeMs} ${stats.ctimeMs} ${stats.ino}`;
      const before = known.get(name);
      found.fingerprints.push(before?.[1] === stamp ? before : [name, stamp, fingerprintOf(file, stats)]);
    }
  }
  return found;
}

function difference(before: string[], after: Set<string>): { added: string[]; dropped: string[] } {
  const rest = new Set(after);
  const dropped = before.filter((name) => !rest.delete(name));
  return { added: [...rest], dropped };
}

function update(checkpoints: Checkpoints, place: Place, home: string, draft: string, last: Last | undefined): string {
  const call: GitCall = { cwd: place.root, env: { GIT_WORK_TREE: place.root, GIT_INDEX_FILE: draft } };
  const names = (args: string[]): string[] =>
    existsSync(draft) ? gitBytes(checkpoints, args, call).split("\0").filter(Boolean) : [];
  if (last) noteUse(checkpoints, last.tree);
  const lists = fileLists(place);
  const listed = lists
    .reduce((hash, { prefix, tracked }) => hash.update(`${prefix}\0\0`).update(tracked, "latin1"), createHash("sha1"))
    .digest("hex");
  const suspects = new Set(names(["diff-files", "--name-only", "-z", "--ignore-submodules=none"]));
  const untracked = namesIn(lists, "untracked");
  let { added, dropped } = difference(last?.untracked ?? [], untracked);
  const statsOf = statsIn(place.root);
  // A file that has left the untracked ones but is still there may be ignored now, or tracked by a repository around it.
  if (last?.listed === listed && !dropped.some(statsOf)) for (const name of last.absent) suspects.add(name);
  else ({ added, dropped } = difference(names(["ls-files", "-z"]), namesIn(lists, "all")));
  for (const name of dropped) suspects.delete(name);
  for (const name of added) suspects.add(name);
  const { kept, absent, fingerprints } = examine(place.root, suspects, last);
  const [wasAbsent, wasPrinted] = [new Set(last?.absent), new Set(last?.fingerprints)];
  const records = [
    ...[...dropped, ...absent.filter((name) => !wasAbsent.has(name))].map((name) => indexRecord(name, undefined)),
    ...fingerprints
      .filter((entry) => !wasPrinted.has(entry))
      .map(([name, , id]) => indexRecord(name, { mode: FINGERPRINT_ONLY, id })),
  ];
  const indexBytes = last ? statSync(draft).size : 0;
  const noteNew = (tree: string, lists?: string[]): void => {
    noteUse(checkpoints, tree);
    if (last && indexBytes > WIDE_INDEX_BYTES && !checkpoints.readOnly)
      packLongLists(checkpoints, lists ?? listsBetween(checkpoints, last.tree, tree));
  };
  const isSmallStep = last?.listed === listed && records.length === 0 && kept.length > 0;
  // The index and its note stay as they are, so the next checkpoint finds these files changed again.
  const grafted = isSmallStep && indexBytes > LARGE_INDEX_BYTES && graft(checkpoints, last.tree, place.root, kept);
  if (grafted) {
    noteNew(grafted.tree, grafted.lists);
    return grafted.tree;
  }
  if (kept.length >= MANY_FILES && !checkpoints.readOnly) linkPacks(checkpoints, place);
  if (records.length > 0)
    gitBytes(checkpoints, ["update-index", "-z", "--index-info"], { ...call, input: nulEnded(records) });
  if (kept.length > 0)
    gitBytes(checkpoints, ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], {
      ...call,
      input: nulEnded(kept),
    });
  const hasFile = (id: string): boolean => existsSync(looseFileOf(checkpoints, id));
  const isSame = last !== undefined && records.length + kept.length === 0 && (!last.isLoose || hasFile(last.tree));
  const tree = isSame ? last.tree : gitBytes(checkpoints, ["write-tree"], call).trim();
  if (tree !== last?.tree) noteNew(tree);
  if (!checkpoints.readOnly && !(isSame && last.listed === listed && added.length + dropped.length === 0))
    publish(home, draft, {
      root: place.root,
      tree,
      isLoose: hasFile(tree),
      listed,
      untracked: [...untracked],
      absent,
      fingerprints,
    });
  return tree;
}

/** Keeps the workspace's files, and gives the id of their tree. */
export function takeCheckpoint(checkpoints: Checkpoints, place: Place): string {
  const home = join(checkpoints.folder, WORKSPACES_FOLDER, sha256(place.root).slice(0, 16));
  try {
    return withScratch(checkpoints, (draft) =>
      update(checkpoints, place, home, draft, resume(checkpoints, home, draft)),
    );
  } catch (error) {
    if (!(error instanceof LoopxError) || error.code === "io_error") throw error;
    // The index may be damaged, or name objects that are gone. It is only a cache, so start without it.
    return withScratch(checkpoints, (draft) => update(checkpoints, place, home, draft, undefined));
  }
}
