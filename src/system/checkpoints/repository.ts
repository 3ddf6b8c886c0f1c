// The project's own repository as a place to write objects. Nothing here touches its HEAD, index, files or refs.
import { existsSync, mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Environment } from "../caller.js";
import { git, type Place, withoutRepository } from "../git.js";
import { commitOf, unattendedSettings } from "../worktree.js";
import { parentOf } from "./files.js";
import { type Checkpoints, gitBytes, nulEnded, type Objects, pathOf, withScratch } from "./objects.js";
import { type Delta, type Entry, entriesOf, reversed, withIndex, writeOut } from "./trees.js";

/** These would tie a temporary index to the person's checkout. */
const PLAIN_INDEX = ["core.sparseCheckout=false", "core.splitIndex=false", "core.fsmonitor=false"];

function withSettings(env: Environment, settings: string[]): Environment {
  const given = Number(env.GIT_CONFIG_COUNT ?? 0);
  const pairs = settings.flatMap((setting, index) => {
    const [key, value] = setting.split("=");
    return [
      [`GIT_CONFIG_KEY_${given + index}`, key],
      [`GIT_CONFIG_VALUE_${given + index}`, value],
    ];
  });
  return { ...env, ...Object.fromEntries(pairs), GIT_CONFIG_COUNT: String(given + settings.length) };
}

/** In a dry run its new objects go to a temporary folder, as those of the checkpoints do. */
export function openRepository(place: Place, { scratch, readOnly }: Checkpoints): Objects {
  const env = withSettings(withoutRepository(place.env), [...unattendedSettings(place), ...PLAIN_INDEX]);
  if (!readOnly) return { root: place.root, scratch, env };
  const objects = resolve(place.root, git(place, ["rev-parse", "--git-path", "objects"]).trim());
  const own = join(scratch, "repository");
  mkdirSync(own, { recursive: true });
  const lent = { GIT_OBJECT_DIRECTORY: own, GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(objects) };
  return { root: place.root, scratch, env: { ...env, ...lent } };
}

export const emptyTree = (repository: Objects): string => gitBytes(repository, ["mktree"]).trim();

/** Tells the files of submodules and nested repositories, which a commit of the outer repository cannot hold. */
export function nestedMatcher(repository: Objects, head: string | undefined): (name: string) => boolean {
  const commit = head && commitOf(repository, head);
  const entries = commit ? entriesOf(repository, commit) : undefined;
  const isNested = (name: string): boolean => {
    const folder = parentOf(name);
    if (folder === "") return false;
    const isSubmodule = entries?.get(folder)?.mode === "160000";
    return isSubmodule || existsSync(join(repository.root, pathOf(folder), ".git")) || isNested(folder);
  };
  return isNested;
}

/** A checkpoint, and the commit that its workspace was at. */
interface Moment {
  checkpoint: string;
  head?: string;
}

/** What `git add` would then have made of the files that these deltas lead to. */
function added(checkpoints: Checkpoints, repository: Objects, moment: Moment, deltas: Delta[]): Map<string, Entry> {
  const files = deltas.filter(({ to }) => to);
  if (files.length === 0) return new Map();
  const rules = [...entriesOf(checkpoints, moment.checkpoint)].filter(([name]) => /(^|\/)\.gitattributes$/.test(name));
  const base = (moment.head && commitOf(repository, moment.head)) || emptyTree(repository);
  const GIT_DIR = git(repository, ["rev-parse", "--absolute-git-dir"]).trim();
  return withScratch(checkpoints, (folder) => {
    writeOut(checkpoints, [...rules.map(([name, to]) => ({ name, to })), ...files], folder);
    // The index matters, since git leaves the line endings of a file that was committed with CRLF.
    return withIndex(repository, base, [], (index) => {
      const call = { cwd: folder, env: { ...index, GIT_DIR, GIT_WORK_TREE: folder } };
      const run = (args: string[], names: Delta[]): string =>
        gitBytes(repository, args, { ...call, input: nulEnded(names.map(({ name }) => name)) });
      const attributes = run(["check-attr", "-z", "--stdin", "filter"], files).split("\0");
      const filtered = new Set(
        files.filter(
          ({ to }, at) => to?.mode !== "120000" && !/^un(set|specified)$/.test(attributes[at * 3 + 2] ?? ""),
        ),
      );
      const plain = files.filter((file) => !filtered.has(file));
      run(["update-index", "--add", "--replace", "-z", "--stdin"], plain);
      const entries = entriesOf(repository, gitBytes(repository, ["write-tree"], call).trim());
      // A filter's command may name a script of the project, so it has to run in the real checkout.
      for (const { name, to } of filtered) {
        const input = Buffer.from(gitBytes(checkpoints, ["cat-file", "blob", (to as Entry).id]), "latin1");
        const id = gitBytes(repository, ["hash-object", "-w", "--stdin", `--path=${pathOf(name)}`], { input }).trim();
        entries.set(name, { ...(to as Entry), id });
      }
      return entries;
    });
  });
}

/** Deltas between checkpoints as the repository stores them: with its filters, line endings and kind of id. */
export function converted(checkpoints: Checkpoints, repository: Objects, moment: Moment, deltas: Delta[]): Delta[] {
  const [before, after] = [deltas.map(reversed), deltas].map((side) => added(checkpoints, repository, moment, side));
  return deltas.map(({ name, from, to }) => ({
    name,
    from: from && { mode: from.mode, id: before?.get(name)?.id as string },
    to: to && { mode: to.mode, id: after?.get(name)?.id as string },
  }));
}
