// Whether the person's checkout has a goal's result. Only git knows, since a person merges without telling loopx.

import type { Goal, GoalBranch } from "../../kernel/model.js";
import { count } from "../../kernel/words.js";
import { tryGit } from "../../system/git.js";
import type { Session } from "../core/session.js";

/** How many commits the branch has that the checkout lacks. None if it has their files, as after a squash or a rebase. */
export function commitsToMerge({ project, env }: Session, { name }: GoalBranch): number {
  const ask = (...args: string[]): string => tryGit({ root: project.workspace, env }, [...args, "--"]).stdout;
  const ref = `refs/heads/${name}`;
  const commits = Number(ask("rev-list", "--count", `HEAD..${ref}`));
  if (commits === 0) return 0;
  const differing = (...range: string[]): string[] =>
    ask("diff-tree", "-r", "--name-only", ...range)
      .split("\n")
      .filter(Boolean);
  const [changed, lacking] = [differing("--merge-base", "HEAD", ref), new Set(differing("HEAD", ref))];
  return changed.length > 0 && !changed.some((path) => lacking.has(path)) ? 0 : commits;
}

/** A line for as long as the result awaits the person's merge. */
export function awaitedMerge(session: Session, { branch }: Goal): string[] {
  const commits = branch && !branch.bypassed ? commitsToMerge(session, branch) : 0;
  return commits > 0
    ? [`Your checkout lacks the result: "git merge ${branch?.name}" brings its ${count(commits, "commit")}.`]
    : [];
}
