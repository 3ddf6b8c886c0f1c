// Building a branch's commits without a checkout. Each function gives a new tip, and moving the ref is the caller's job.
import { git } from "../git.js";
import { isAncestor, mergeBase } from "../worktree.js";
import { parentOf } from "./files.js";
import { gitBytes, type Objects, pathOf } from "./objects.js";
import { replay } from "./replay.js";
import { emptyTree } from "./repository.js";
import { type Delta, deltasBetween, type Entry, entriesOf, reversed, treeWith } from "./trees.js";

/** Refs under this name only keep undone commits from git's garbage collection. */
export const KEPT_REFS = "refs/loopx/undone/";

/** Refs that keep what an undo's moves take away, so that it can be undone for as long as its checkpoints stay. */
export function keptRefs(plan: string, moves: { from?: string }[]): { ref: string; to: string }[] {
  return moves.flatMap(({ from }, index) => (from ? { ref: `${KEPT_REFS}${plan}-${index}`, to: from } : []));
}

export interface Commit {
  sha: string;
  parents: string[];
  message: string;
  /** The variables that give a copy the same author and times. */
  signature: Record<string, string | undefined>;
}

/** The files on which a change does not fit. */
export class Clash {
  constructor(readonly names: string[]) {}
}

const SIGNATURE = {
  GIT_AUTHOR_NAME: "%an",
  GIT_AUTHOR_EMAIL: "%ae",
  GIT_AUTHOR_DATE: "%aI",
  GIT_COMMITTER_DATE: "%cI",
};

/** The commits that `tip` has and `base` lacks, oldest first. */
export function commitsAfter(repository: Objects, base: string | undefined, tip: string): Commit[] {
  const format = `--format=%x00${["%H", "%P", ...Object.values(SIGNATURE)].join("%n")}%n%B`;
  const range = [tip, ...(base ? [`^${base}`] : []), "--"];
  const output = git(repository, ["rev-list", "--topo-order", "--reverse", "--encoding=UTF-8", format, ...range]);
  return output
    .split(/^commit \w+\n\0/m)
    .slice(1)
    .map((record) => {
      const [sha = "", parents = "", ...lines] = record.split("\n");
      const signature = Object.fromEntries(Object.keys(SIGNATURE).map((name) => [name, lines.shift()]));
      return { sha, parents: parents.split(" ").filter(Boolean), signature, message: lines.join("\n").trimEnd() };
    });
}

export function changesBetweenCommits(repository: Objects, from: string | undefined, to: string): Delta[] {
  return deltasBetween(repository, from ?? emptyTree(repository), to) as Delta[];
}

export const filesAt = (repository: Objects, tip: string | undefined): Map<string, Entry> =>
  tip ? entriesOf(repository, tip) : new Map();

/** The net change that these deltas make to `files`. */
export function fitted(repository: Objects, files: ReadonlyMap<string, Entry>, deltas: Delta[]): Delta[] | Clash {
  const { deltas: net, conflicts } = replay(repository, deltas, files);
  if (conflicts.length > 0) return new Clash(conflicts);
  // Git would let a file and a folder of one name replace each other silently.
  const names = new Set(files.keys());
  for (const { name, to } of net) to ? names.add(name) : names.delete(name);
  const folders = new Set<string>();
  for (const name of names)
    for (let folder = parentOf(name); folder !== "" && !folders.has(folder); folder = parentOf(folder))
      folders.add(folder);
  const both = [...folders].filter((folder) => names.has(folder));
  return both.length > 0 ? new Clash(both) : net;
}

export interface Draft extends Pick<Commit, "message"> {
  signature?: Commit["signature"];
  /** A second parent. */
  merges?: string;
  /** The commit is made even if it changes no file. */
  evenIfEmpty?: boolean;
}

export function signedAt(atMs: number): Commit["signature"] {
  const date = `${Math.floor(atMs / 1000)} +0000`;
  return { GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date };
}

/** Makes a change on top of `tip`, which is absent before a branch's first commit. */
export function append<Tip extends string | undefined>(
  repository: Objects,
  tip: Tip,
  deltas: Delta[],
  { message, signature, merges, evenIfEmpty }: Draft,
): string | Tip | Clash {
  const net = fitted(repository, filesAt(repository, tip), deltas);
  if (net instanceof Clash) return net;
  if (net.length === 0 && !merges && !evenIfEmpty) return tip;
  const tree = treeWith(repository, tip ?? emptyTree(repository), net);
  const parents = [tip, merges].flatMap((parent) => (parent ? ["-p", parent] : []));
  const args = ["-c", "i18n.commitEncoding=UTF-8", "commit-tree", tree, ...parents];
  return gitBytes(repository, args, { input: Buffer.from(`${message}\n`), env: signature }).trim();
}

/** Whether the caller's HEAD or any ref but `ref` contains a commit. Such a commit must not be rewritten. */
export function isShared(repository: Objects, ref: string, sha: string): boolean {
  const holders = git(repository, ["for-each-ref", "--format=%(refname)", "--contains", sha]).split("\n");
  const isOther = (name: string): boolean => name !== "" && name !== ref && !name.startsWith(KEPT_REFS);
  return holders.some(isOther) || isAncestor(repository, sha, "HEAD");
}

/** Makes these commits again on another base. Gives nothing if one is a merge, or does not fit. */
function replayedOnto(repository: Objects, commits: Commit[], onto: string | undefined): string | undefined {
  let tip = onto;
  for (const { sha, parents, message, signature } of commits) {
    if (parents.length > 1) return undefined;
    const deltas = changesBetweenCommits(repository, parents[0], sha);
    const next = append(repository, tip, deltas, { message, signature, evenIfEmpty: true });
    if (next instanceof Clash) return undefined;
    tip = next;
  }
  return tip;
}

/** The branch as if these commits, oldest first, had never been made. Gives nothing where history has to stay. */
export function dropped(repository: Objects, ref: string, tip: string, commits: Commit[]): string | undefined {
  const [first] = commits;
  if (!first) return tip;
  if (isShared(repository, ref, first.sha)) return undefined;
  const going = new Set(commits.map(({ sha }) => sha));
  const others = commitsAfter(repository, first.sha, tip).filter(({ sha }) => !going.has(sha));
  return replayedOnto(repository, others, first.parents[0]);
}

/** Takes commits, oldest first, off a branch: drops them where it can, and otherwise reverts them. */
export function without(
  repository: Objects,
  ref: string,
  tip: string,
  commits: Commit[],
  revert: Draft,
): string | Clash {
  const backwards = (): Delta[] =>
    commits
      .toReversed()
      .flatMap(({ sha, parents }) => changesBetweenCommits(repository, parents[0], sha).map(reversed));
  return (
    dropped(repository, ref, tip, commits) ?? append(repository, tip, backwards(), { ...revert, evenIfEmpty: true })
  );
}

/** The branch with all that `head` has: rebased if nothing else contains its commits, and otherwise merged. */
export function caughtUp(repository: Objects, ref: string, tip: string, head: string): string | Clash {
  if (isAncestor(repository, head, tip)) return tip;
  const own = commitsAfter(repository, head, tip);
  const rebased = own[0] && isShared(repository, ref, own[0].sha) ? undefined : replayedOnto(repository, own, head);
  if (rebased) return rebased;
  const common = mergeBase(repository, tip, head);
  const message = `Merge commit ${head.slice(0, 12)}, which later work builds on`;
  return append(repository, tip, changesBetweenCommits(repository, common, head), { message, merges: head });
}

export const pathsOf = ({ names }: Clash): string[] => names.map(pathOf);
