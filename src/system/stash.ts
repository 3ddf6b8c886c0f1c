// All worktrees of a repository share one stash, so a worker's `git stash pop` would take the person's entry.
// Git pops only a commit with two parents, and a worktree can be given replacements for commits that it alone sees.
import { git, type Place, tryGit } from "./git.js";

const REPLACEMENTS = "refs/worktree/loopx-replace/";

/** Under this variable git refuses to apply, pop or drop an entry that `hideStash` has seen. */
export const HIDING_STASH = { GIT_REPLACE_REF_BASE: REPLACEMENTS };

/** Replaces each entry with its second parent, which has only one. The stash itself is not changed. */
export function hideStash({ root, env }: Place): void {
  const place = { root, env: { ...env, GIT_NO_REPLACE_OBJECTS: "1" } };
  const entries = tryGit(place, ["rev-list", "--walk-reflogs", "--parents", "refs/stash", "--"]).stdout.split("\n");
  if (!entries[0]) return;
  const hidden = git(place, ["for-each-ref", "--format=%(refname)", REPLACEMENTS]);
  for (const [entry = "", , index] of entries.map((line) => line.split(" ")))
    if (index && !hidden.includes(entry)) git(place, ["update-ref", REPLACEMENTS + entry, index]);
}
