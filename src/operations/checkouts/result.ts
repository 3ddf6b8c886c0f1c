// Whether the person's checkout has a goal's result. Only git knows, since a person merges without telling loopx.

import { wholeBranchOf } from "../../kernel/lookup.js";
import type { Goal, GoalBranch } from "../../kernel/model.js";
import { count } from "../../kernel/words.js";
import { tryGit } from "../../system/git.js";
import { mergeBase, pathsFrom } from "../../system/worktree.js";
import { placeOf, type Session } from "../core/session.js";
import { refOf } from "./worktrees.js";

/** Has git print each change between its two neighbouring lines, whatever the person's settings. */
const BARE_PATCH = [
  "--patch",
  "--unified=1",
  "--inter-hunk-context=0",
  "--diff-algorithm=myers",
  "--submodule=short",
  "--full-index",
  "--no-prefix",
  "--no-renames",
  "--no-relative",
  "--no-color",
  "--no-ext-diff",
  "--no-textconv",
];

const EVERY_COMMIT = ["--format=", "--full-history", "--diff-merges=separate", "--no-show-signature", "--no-follow"];

/** A command line has a limit on its length. */
const FILES_PER_CALL = 100;

/** What a patch does to one file. Each entry begins with the file's name. */
interface Change {
  /** The content and the mode that it is left with. */
  version: string;
  /** Its hunks without their line numbers, and a new mode. */
  edits: string[];
}

function changesIn(patch: string): Change[] {
  return patch
    .split(/^diff --git /m)
    .slice(1)
    .map((part) => {
      const [head = "", ...hunks] = part.split(/^@@ .*\n/m);
      const named = (text: string): string => `${head.slice(0, head.indexOf("\n"))}\n${text}`;
      const content = /^index \w+\.\.(\w+)/m.exec(head)?.[1];
      const mode = /^(?:new (?:file )?mode|index \S+) (\d+)$/m.exec(head)?.[1];
      const edits = [...hunks, ...(head.match(/^new mode .*/m) ?? [])];
      return { version: named(`${content} ${mode}`), edits: edits.map((edit) => named(edit.trimEnd())) };
    });
}

/**
 * Whether commits of the checkout made the changes that lead from one commit to another, as a squash or a rebase does,
 * whatever was edited since. A file counts if it once had the same content, or got all of the same edits.
 */
export function hasChanges(session: Session, from: string, to: string): boolean {
  const ask = (...args: string[]): string => tryGit(placeOf(session), ["--literal-pathspecs", ...args]).stdout;
  const files = pathsFrom(ask("diff-tree", "-r", "-z", "--name-only", from, to, "--"));
  for (let at = 0; at < files.length; at += FILES_PER_CALL) {
    const paths = ["--", ...files.slice(at, at + FILES_PER_CALL)];
    const made = changesIn(ask("log", ...EVERY_COMMIT, ...BARE_PATCH, `${to}..HEAD`, ...paths));
    const had = new Set(made.flatMap(({ version, edits }) => [version, ...edits]));
    const isHad = ({ version, edits }: Change): boolean =>
      had.has(version) || (edits.length > 0 && edits.every((edit) => had.has(edit)));
    if (had.size === 0 || !changesIn(ask("diff-tree", "-r", ...BARE_PATCH, from, to, ...paths)).every(isHad))
      return false;
  }
  return files.length > 0;
}

/** How many commits the branch has that the checkout lacks. None after a squash or a rebase. */
export function commitsToMerge(session: Session, branch: GoalBranch): number {
  const [place, ref] = [placeOf(session), refOf(branch)];
  const commits = Number(tryGit(place, ["rev-list", "--count", `HEAD..${ref}`, "--"]).stdout);
  const base = commits > 0 && mergeBase(place, "HEAD", ref);
  return base && hasChanges(session, base, ref) ? 0 : commits;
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
