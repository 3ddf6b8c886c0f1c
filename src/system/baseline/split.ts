// Splitting what turns changed into the baseline (tests, a runner's settings, scripts that lead to it) and the work.
import { posix } from "node:path";
import type { Objects } from "../checkpoints/objects.js";
import { gitBytes, pathOf } from "../checkpoints/objects.js";
import type { Delta, Entry } from "../checkpoints/trees.js";
import { isKept, sameEntry } from "../checkpoints/trees.js";
import { mixFor } from "./mixed.js";
import { isSettingsFile, isTestFile, namesFile, wordsOf } from "./names.js";
import type { Entries } from "./scripts.js";
import { reachedFrom, startsRunner } from "./scripts.js";

export interface Split {
  /** Applied to today's files, these put the baseline back and keep the work. */
  baseline: Delta[];
  /** These take the work back and keep today's tests and settings. */
  work: Delta[];
}

const MANIFEST = /(^|\/)(package\.json|pyproject\.toml|setup\.py|Cargo\.toml|go\.mod)$/;
const SHELL_SCRIPT = /\.(sh|bash|zsh|ps1|bat|cmd)$|(^|\/)[^./]+$/;
const MAX_SCRIPT_CHARS = 256 * 1024;

function textOf(objects: Objects, entry: Entry | undefined): string {
  return entry?.mode.startsWith("100") ? pathOf(gitBytes(objects, ["cat-file", "blob", entry.id])) : "";
}

function scriptsIn(objects: Objects, entry: Entry | undefined): Entries {
  try {
    return { ...JSON.parse(textOf(objects, entry).trim()).scripts };
  } catch {
    return {};
  }
}

/** The check's command, with the entries of package.json and the Makefile that it starts. */
export function commandText(objects: Objects, files: ReadonlyMap<string, Entry>, command: string): string {
  const scripts = scriptsIn(objects, files.get("package.json"));
  const started = [command, ...[...reachedFrom(scripts, command)].map((name) => scripts[name])].join("\n");
  return /\bmake\b/.test(started) ? `${started}\n${textOf(objects, files.get("Makefile"))}` : started;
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
  const words = new Set(wordsOf([command, ...addedScripts.map((name) => scripts[name])].join(" ")));
  const oldPaths = [...old.keys()].map(pathOf);
  const isNewFolder = (folder: string): boolean =>
    folder !== "." && !oldPaths.some((path) => path.startsWith(`${folder}/`));
  // A new package, or a new folder that the check names, has no baseline of its own.
  const folders = [
    ...words,
    ...added.filter((path) => MANIFEST.test(path) && !isTestFile(path)).map(posix.dirname),
  ].filter((folder) => added.some((path) => path.startsWith(`${folder}/`)) && isNewFolder(folder));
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
  const started = new Set(wordsOf(commandText(objects, old, command)));
  const leadsToRunner = (path: string, entry: Entry | undefined): boolean => {
    if (!entry || !(SHELL_SCRIPT.test(path) || started.has(path))) return false;
    const text = textOf(objects, entry);
    return (
      text.length < MAX_SCRIPT_CHARS &&
      (started.has(path) || path.includes(".") || text.startsWith("#!")) &&
      startsRunner(text)
    );
  };
  const found: Split = { baseline: [], work: [] };
  for (const delta of backwards) {
    const { name, from: fresh, to: former } = delta;
    const path = pathOf(name);
    const isWhole = isTestFile(path) || isSettingsFile(path);
    const mix = isWhole || !isKept(delta) ? undefined : mixFor(path);
    if (!mix) {
      const isBaseline = isWhole || leadsToRunner(path, former);
      if (!isBaseline) found.work.push(delta);
      else if (former || !stays(path)) found.baseline.push(delta);
      continue;
    }
    const [oldText, newText] = [textOf(objects, former), textOf(objects, fresh)];
    /** The file with one side's baseline and the other side's work. */
    const mixed = async (
      baseline: Entry | undefined,
      baselineText: string,
      work: Entry | undefined,
      workText: string,
    ): Promise<Entry | undefined> => {
      // A file that cannot be parsed has no parts, and counts as work.
      const text = await (async () => mix(baselineText, workText, command))().catch(() => workText);
      if (text === workText) return work;
      if (text === baselineText) return baseline;
      return {
        mode: work?.mode ?? "100644",
        id: gitBytes(objects, ["hash-object", "-w", "--stdin"], { input: Buffer.from(text) }).trim(),
      };
    };
    // A file that the work removed takes its tests along, which the count of tests shows.
    const putBack = !fresh || (!former && stays(path)) ? fresh : await mixed(former, oldText, fresh, newText);
    const takenBack = former && (await mixed(fresh, newText, former, oldText));
    if (!sameEntry(putBack, fresh)) found.baseline.push({ name, from: fresh, to: putBack });
    if (!sameEntry(takenBack, fresh)) found.work.push({ name, from: fresh, to: takenBack });
  }
  return found;
}
