// Which files git ignored when a checkpoint was taken. A turn that edits .gitignore, or adds a file by force, makes such
// a file look new, and taking that turn back must not delete it.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Place, tryGit } from "../git.js";
import { type Checkpoints, callGit, nulEnded, withScratch } from "./objects.js";
import { entriesOf, writeOut } from "./trees.js";

export function ignoredAt(checkpoints: Checkpoints, place: Place, tree: string, names: string[]): string[] {
  if (names.length === 0 || !existsSync(join(place.root, ".git"))) return [];
  const rules = [...entriesOf(checkpoints, tree)].filter(([name]) => /(^|\/)\.gitignore$/.test(name));
  const repository = tryGit(place, ["rev-parse", "--absolute-git-dir"]).stdout.trim();
  return withScratch(checkpoints, (folder) => {
    writeOut(
      checkpoints,
      rules.map(([name, to]) => ({ name, to })),
      folder,
    );
    const env = { GIT_DIR: repository, GIT_WORK_TREE: folder };
    // The "./" keeps a name that starts with a colon from being read as a pattern.
    const input = nulEnded(names.map((name) => `./${name}`));
    const { stdout } = callGit({ root: folder, env: place.env }, ["check-ignore", "--no-index", "-z", "--stdin"], {
      env,
      input,
    });
    return stdout
      .toString("latin1")
      .split("\0")
      .filter(Boolean)
      .map((name) => name.slice(2));
  });
}
