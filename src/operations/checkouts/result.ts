// Whether the person's checkout has a goal's result. Only git knows, since a person merges without telling loopx.

import { wholeBranchOf } from "../../kernel/lookup.js";
import type { Goal, GoalBranch } from "../../kernel/model.js";
import { count } from "../../kernel/words.js";
import { tryGit } from "../../system/git.js";
import { placeOf, type Session } from "../core/session.js";
import { refOf } from "./worktrees.js";

/** Has `git log` print what `git diff-tree -r` would for each commit, whatever the person's settings. */
const EVERY_CHANGE = [
  "--format=",
  "--raw",
  "--diff-merges=separate",
  "--no-abbrev",
  "--no-renames",
  "--no-relative",
  "--no-color",
  "--no-show-signature",
];

/** The mode, content and path that each line of a raw diff leaves. */
const versionsIn = (raw: string): string[] =>
  [...raw.matchAll(/^:\d+ (\d+) \w+ (\w+) \w+\t(.*)$/gm)].map(([, ...version]) => version.join(" "));

/**
 * How many commits the branch has that the checkout lacks. None if its history has had each of their files, as after a
 * squash or a rebase, whatever was edited since.
 */
export function commitsToMerge(session: Session, branch: GoalBranch): number {
  const ask = (...args: string[]): string => tryGit(placeOf(session), [...args, "--"]).stdout;
  const ref = refOf(branch);
  const commits = Number(ask("rev-list", "--count", `HEAD..${ref}`));
  if (commits === 0) return 0;
  const changed = versionsIn(ask("diff-tree", "-r", "--merge-base", "HEAD", ref));
  const had = new Set(versionsIn(ask("log", ...EVERY_CHANGE, `${ref}..HEAD`)));
  return changed.length > 0 && changed.every((version) => had.has(version)) ? 0 : commits;
}

/** A line for as long as the result awaits the person's merge. */
export function awaitedMerge(session: Session, goal: Goal): string[] {
  const branch = wholeBranchOf(goal);
  const commits = branch ? commitsToMerge(session, branch) : 0;
  return commits > 0
    ? [`Your checkout lacks the result: "git merge ${branch?.name}" brings its ${count(commits, "commit")}.`]
    : [];
}

/**
 * How many commits of the checkout the branch lacks, so that neither a worker nor a check sees them. None if the two hold
 * the same files, as after a squash.
 */
export function commitsBeside(session: Session, branch: GoalBranch): number {
  const [place, ref] = [placeOf(session), refOf(branch)];
  const commits = Number(tryGit(place, ["rev-list", "--count", "--no-merges", `${ref}..HEAD`, "--"]).stdout);
  return commits > 0 && !tryGit(place, ["diff-tree", "--quiet", "-r", ref, "HEAD", "--"]).ok ? commits : 0;
}

/** What someone who closes a goal has to know of the merge: that it is still to do, and that no check has seen its result. */
export function mergeCaveats(session: Session, goal: Goal): string[] {
  const branch = wholeBranchOf(goal);
  const commits = branch ? commitsBeside(session, branch) : 0;
  const unchecked = `Checks run on ${branch?.name}, which lacks ${count(commits, "commit")} of yours. Run your tests on the merged files too.`;
  return [...awaitedMerge(session, goal), ...(commits > 0 ? [unchecked] : [])];
}
