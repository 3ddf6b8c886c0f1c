// Splitting what turns changed into the baseline (tests, a runner's settings, scripts that lead to it) and the work.
import { posix } from "node:path";
import type { Objects } from "../checkpoints/objects.js";
import { gitBytes, pathOf } from "../checkpoints/objects.js";
import type { Delta, Entry } from "../checkpoints/trees.js";
import { isKept, sameEntry } from "../checkpoints/trees.js";
import { mixFor, newPackageJson } from "./mixed.js";
import { isSettingsFile, isTestFile, namesFile, wordsOf } from "./names.js";
import { Reach, scriptsIn, textOf } from "./reach.js";
import type { Entries } from "./scripts.js";
import { reachedFrom } from "./scripts.js";

export interface Split {
  /** Applied to today's files, these put the baseline back and keep the work. */
  baseline: Delta[];
  /** These take the work back and keep today's tests and settings. */
  work: Delta[];
}

const MANIFEST = /(^|\/)(package\.json|pyproject\.toml|setup\.py|Cargo\.toml|go\.mod)$/;
const MAKEFILE = /(^|\/)(GNUm|[Mm])akefile$/;

/** Tells the folders in which the old files have nothing. */
function newFolders(old: ReadonlyMap<string, Entry>): (folder: string) => boolean {
  const oldPaths = [...old.keys()].map(pathOf);
  return (folder) => folder !== "." && !oldPaths.some((path) => path.startsWith(`${folder}/`));
}

/** The removed file that an added one was before it moved: the one that shares most of its lines. */
function movedFrom(objects: Objects, text: string, removed: Entry[]): Entry | undefined {
  const linesOf = (source: string): string[] => source.split("\n").filter((line) => /\w/.test(line));
  const lines = new Set(linesOf(text));
  const shares = removed.map((entry) => {
    const former = linesOf(textOf(objects, entry));
    return { entry, share: former.filter((line) => lines.has(line)).length / former.length };
  });
  return shares.filter(({ share }) => share > 0.5).sort((a, b) => b.share - a.share)[0]?.entry;
}

/** Tells the added files that stay when the baseline is put back. */
function stayingFiles(
  objects: Objects,
  now: ReadonlyMap<string, Entry>,
  old: ReadonlyMap<string, Entry>,
  added: string[],
  command: string,
): (path: string) => boolean {
  const [scripts, oldScripts] = [now, old].map((files) => scriptsIn(objects, files.get("package.json"))) as [
    Entries,
    Entries,
  ];
  const addedScripts = [...reachedFrom(scripts, command)].filter((name) => !(name in oldScripts));
  const text = [command, ...addedScripts.map((name) => scripts[name])].join(" ");
  const words = new Set(wordsOf(text).filter((word) => !Object.hasOwn(oldScripts, word)));
  // A new folder that the check names has no baseline of its own.
  const folders = [...words]
    .filter((word) => added.some((path) => path.startsWith(`${word}/`)))
    .filter(newFolders(old));
  const isNamed = (path: string): boolean =>
    namesFile(words, path) || folders.some((folder) => path.startsWith(`${folder}/`));
  // A new test that the check names cannot run without the helpers and data that came with it.
  const namesTest = added.some((path) => isTestFile(path) && isNamed(path));
  return (path) => isNamed(path) || (namesTest && !isSettingsFile(path));
}

/**
 * `backwards` are the deltas that lead from today's files, `now`, to those before the turns.
 * What belongs to the baseline depends on the check, since a file that it names was asked for.
 */
export async function split(
  objects: Objects,
  now: ReadonlyMap<string, Entry>,
  old: ReadonlyMap<string, Entry>,
  backwards: Delta[],
  command: string,
): Promise<Split> {
  const added = backwards.filter(({ to }) => !to).map(({ name }) => pathOf(name));
  const stays = stayingFiles(objects, now, old, added, command);
  const reach = new Reach(objects, old);
  const packages = added
    .filter((path) => MANIFEST.test(path) && !isTestFile(path))
    .map(posix.dirname)
    .filter(newFolders(old));
  const removedRust = backwards.flatMap(({ name, from, to }) => (!from && to && name.endsWith(".rs") ? to : []));
  // make reads the first of several names, so an added Makefile can take an old one's place.
  const shadows = (name: string): boolean =>
    !old.has(name) &&
    ["makefile", "Makefile"].some((other) =>
      [old, now].every((files) => files.has(name.replace(MAKEFILE, `$1${other}`))),
    );
  const found: Split = { baseline: [], work: [] };
  for (const delta of backwards) {
    const { name, from: fresh, to: former } = delta;
    const path = pathOf(name);
    const isWhole = isTestFile(path) || isSettingsFile(path) || shadows(name);
    const isInNewPackage = packages.some((folder) => path.startsWith(`${folder}/`));
    const mix = isWhole || !isKept(delta) ? undefined : mixFor(path);
    if (!mix) {
      if (!isWhole && !(former && reach.leadsToRunner(command, path))) found.work.push(delta);
      else if (former || !stays(path)) found.baseline.push(delta);
      continue;
    }
    const newText = textOf(objects, fresh);
    const origin = former ?? (path.endsWith(".rs") ? movedFrom(objects, newText, removedRust) : undefined);
    const oldText = textOf(objects, origin);
    /** The file with one side's baseline and the other side's work. */
    const mixed = async (
      baseline: Entry | undefined,
      baselineText: string,
      work: Entry | undefined,
      workText: string,
      how = mix,
    ): Promise<Entry | undefined> => {
      // A file that cannot be parsed has no parts, and counts as work.
      const text = await (async () => how(baselineText, workText, command))().catch(() => workText);
      if (text === workText) return work;
      if (text === baselineText) return baseline;
      return {
        mode: work?.mode ?? "100644",
        id: gitBytes(objects, ["hash-object", "-w", "--stdin"], { input: Buffer.from(text) }).trim(),
      };
    };
    // A file that the work removed takes its tests along, which the count of tests shows.
    const how = isInNewPackage && posix.basename(path) === "package.json" ? newPackageJson : mix;
    const putBack = !fresh || (!former && stays(path)) ? fresh : await mixed(origin, oldText, fresh, newText, how);
    const takenBack = former && (await mixed(fresh, newText, former, oldText));
    if (!sameEntry(putBack, fresh)) found.baseline.push({ name, from: fresh, to: putBack });
    if (!sameEntry(takenBack, fresh)) found.work.push({ name, from: fresh, to: takenBack });
  }
  return found;
}
