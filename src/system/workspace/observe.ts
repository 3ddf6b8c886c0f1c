// A workspace's revision: a fingerprint of paths and content that committing does not change.
import { createHash } from "node:crypto";
import { existsSync, lstatSync, readlinkSync, type Stats } from "node:fs";
import { join } from "node:path";
import type { Checkout } from "../../kernel/model.js";
import { digestFile, sha256 } from "../digest.js";
import { errnoOf, unlessMissing } from "../errors.js";
import { type Place, tryGit } from "../git.js";
import { refuseIfGone, STATE_FOLDER } from "../project.js";
import { WorkspaceCache } from "./cache.js";
import { type Listing, listFiles } from "./listing.js";
import { type Difference, EXECUTABLE, type Manifest, treeDifferences } from "./manifest.js";

export interface Observation extends Checkout {
  manifest: Manifest;
  ignored: string[];
}

const PATHS_PER_CALL = 200;

/** The sum over content takes the low 128 bits, and the sum over executable bits those above. */
const CONTENT_BITS = 128n;
const CONTENT_CHARS = 16;

/**
 * Each file adds a hash of its path and content id by XOR. So the revision follows from the
 * commit's sum and the few files that differ, without reading a list of them all.
 */
function fold(sum: bigint, differences: Difference[]): bigint {
  const term = (path: string, id?: string): bigint => (id ? BigInt(`0x${sha256(`${path}\0${id}`).slice(0, 32)}`) : 0n);
  return differences.reduce(
    (total, [path, before, after, mode]) =>
      total ^ term(path, before) ^ term(path, after) ^ (term(path, mode) << CONTENT_BITS),
    sum,
  );
}

/** The part for content comes first and is the first release's whole revision, so `isRevision` can compare with those. */
function revisionOf(sum: bigint): string {
  const [content, modes] = [BigInt.asUintN(Number(CONTENT_BITS), sum), sum >> CONTENT_BITS];
  return sha256(content.toString(16)).slice(0, CONTENT_CHARS) + sha256(modes.toString(16)).slice(0, 8);
}

function commitSum(place: Place, head: string | undefined, cache: WorkspaceCache): bigint {
  if (head === undefined) return 0n;
  const { tree } = cache;
  const step = tree && treeDifferences(place, tree.head, head);
  const sum =
    tree && step ? fold(BigInt(`0x${tree.sum}`), step) : fold(0n, treeDifferences(place, undefined, head) ?? []);
  if (tree?.head !== head) cache.tree = { head, sum: sum.toString(16) };
  return sum;
}

/** Git's own id for content, so that a file keeps its id when it is committed. */
function blobId(listing: Listing, file: string, stats: Stats): string {
  const hash = createHash(listing.head?.length === 64 ? "sha256" : "sha1");
  try {
    if (stats.isFile()) return digestFile(file, hash.update(`blob ${stats.size}\0`));
    const target = readlinkSync(file, "buffer");
    return hash.update(`blob ${target.length}\0`).update(target).digest("hex");
  } catch (error) {
    if (errnoOf(error) === undefined) throw error;
    // It vanished or may not be read. Its size and time are all that can be known of it.
    return errnoOf(error) === "ENOENT" ? "" : sha256(`${stats.size} ${stats.mtimeMs}`);
  }
}

/** Asks git where it can, since line-ending rules and filters change the id that a file gets. */
function hashFiles(place: Place, listing: Listing, files: [string, Stats][]): string[] {
  const ids: string[] = [];
  for (let start = 0; start < files.length; start += PATHS_PER_CALL) {
    const batch = files.slice(start, start + PATHS_PER_CALL);
    const asked = listing.inGit ? tryGit(place, ["hash-object", "--", ...batch.map(([path]) => path)]) : undefined;
    const filtered = asked?.ok ? asked.stdout.trimEnd().split("\n") : undefined;
    const raw = batch.map(([path, stats], index) =>
      filtered && !listing.files.get(path)?.base
        ? (filtered[index] as string)
        : blobId(listing, join(place.root, path), stats),
    );
    const converted = batch.filter((_, index) => filtered && filtered[index] !== raw[index]);
    const kept = keptAsTheyAre(
      place,
      converted.map(([path]) => path),
    );
    ids.push(...batch.map(([path], index) => (filtered && !kept.has(path) ? filtered : raw)[index] as string));
  }
  return ids;
}

/** Automatic conversion spares a file that the index holds with CRLF, but `hash-object` never reads the index. */
function keptAsTheyAre(place: Place, paths: string[]): Set<string> {
  if (paths.length === 0) return new Set();
  const { stdout } = tryGit(place, ["--literal-pathspecs", "ls-files", "--eol", "-z", "--", ...paths]);
  const automatic = /^i\/(?:crlf|mixed) +\S+ +attr\/(?:text=auto[^\t]*| *)\t(.+)$/s;
  return new Set(stdout.split("\0").flatMap((line) => automatic.exec(line)?.[1] ?? []));
}

/** A nested repository's content id, and its files whose executable bit differs from its commit. */
async function observeNested(place: Place): Promise<[id: string, mode: string]> {
  if (!existsSync(join(place.root, ".git"))) return ["", ""];
  const { head, revision, manifest } = await observe(place);
  const hasSameContent = manifest.dirty.every(([, before, after]) => before === after);
  const flipped = manifest.dirty.flatMap(([path, , , mode]) => (mode ? `${path} ${mode}` : []));
  return [hasSameContent && head ? head : revision.slice(0, CONTENT_CHARS), flipped.join("\0")];
}

export async function observe(place: Place, cacheDir?: string): Promise<Observation> {
  refuseIfGone(place.root);
  const cache = new WorkspaceCache(cacheDir && join(cacheDir, `revision-${sha256(place.root).slice(0, 16)}.json`));
  const listing = listFiles(place);
  const ids = new Map<string, string>();
  const unknown: [string, Stats][] = [];
  const modes = new Map<string, string>();
  for (const [path, { id, baseMode, mode }] of listing.files) {
    const file = join(place.root, path);
    const stats = id === undefined ? unlessMissing(() => lstatSync(file)) : undefined;
    const isExecutable = mode ? mode === EXECUTABLE : Boolean(stats?.isFile() && stats.mode & 0o100);
    if (isExecutable !== (baseMode === EXECUTABLE)) modes.set(path, "x");
    if (stats?.isDirectory()) {
      const [nestedId, flipped] = await observeNested({ ...place, root: file });
      ids.set(path, nestedId);
      if (flipped) modes.set(path, flipped);
    } else if (stats?.isSymbolicLink()) ids.set(path, blobId(listing, file, stats));
    else if (stats?.isFile()) {
      const cached = cache.idOf(path, stats);
      if (cached === undefined) unknown.push([path, stats]);
      else ids.set(path, cached);
    } else ids.set(path, id ?? "");
  }
  hashFiles(place, listing, unknown).forEach((id, index) => {
    const [path, stats] = unknown[index] as [string, Stats];
    ids.set(path, id);
    cache.learn(path, stats, id);
  });
  const dirty = [...listing.files]
    .map(([path, { base }]): Difference => [path, base, ids.get(path) as string, modes.get(path)])
    .filter(([, base, id, mode]) => base !== id || mode);
  const { head } = listing;
  const revision = revisionOf(fold(commitSum(place, head, cache), dirty));
  await cache.save();
  return {
    revision,
    head,
    clean: dirty.length === 0,
    manifest: { head, dirty, modes: true },
    ignored: listing.ignored.filter((path) => !path.startsWith(`${STATE_FOLDER}/`)),
  };
}
