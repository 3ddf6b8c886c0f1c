// Incoming changes are those that a pull, a merge, a rebase or a switch of branch brought, and that the turn did not
// make. When git cannot tell, a change counts as the turn's own.
import type { FileChange } from "../../kernel/scope/scope.js";
import { type Place, tryGit } from "../git.js";
import { type Difference, type Manifest, treeDifferences } from "./manifest.js";

const KEPT_TIPS = 100;
/** A reflog entry that names a commit which existed already. Any other kind may have made it, or pushed it. */
const ONLY_MOVED =
  /^(?:checkout|reset|clone|branch|fetch)\b|^(?:pull|merge)\b[^:]*: (?:fast-forward|forced-update|storing \w+)|^(?:pull|rebase)\b[^:]*\((?:start|finish|abort)\):/i;

const FETCHED = /^(?:fetch|pull)\b[^:]*: (?:fast-forward|forced-update|storing \w+)/i;
const LOG = ["log", "--no-show-signature"];

class Unknown extends Error {}

function ask(place: Place, args: string[], separator = "\n"): string[] {
  const { ok, stdout } = tryGit(place, args);
  if (!ok) throw new Unknown();
  return stdout.split(separator).filter(Boolean);
}

/** The newest branches' commits. Kept at a claim, they say what existed then, whatever any clock says. */
export function branchTips(place: Place, head: string | undefined): string[] {
  if (head === undefined) return [];
  const newest = ["--sort=-committerdate", `--count=${KEPT_TIPS}`, "--format=%(objectname)"];
  const tips = tryGit(place, ["for-each-ref", ...newest, "refs/heads", "refs/remotes"]).stdout.split("\n");
  return [...new Set(tips)].filter((tip) => tip && tip !== head);
}

/** The newest commits in the history of `to` that `from` lacks, and that existed before or are on a remote. */
function takenIn(place: Place, from: string, to: string, tips: string[]): string[] {
  const lines = ask(place, ["rev-list", "--ignore-missing", "--boundary", to, "--not", from, ...tips, "--remotes"]);
  const edges = lines.length === 0 ? [to] : lines.filter((line) => line.startsWith("-")).map((line) => line.slice(1));
  const newest = edges.length > 1 ? ask(place, ["merge-base", "--independent", ...edges]) : edges;
  return newest.filter((commit) => commit !== from);
}

/** Whether a turn was open in the second that git dates a commit with. */
export type WasInTurn = (atMs: number) => boolean;

interface Logged {
  commit: string;
  atMs: number;
  /** What the reflog says happened. */
  what: string;
}

function logged(place: Place, args: string[]): Logged[] {
  return ask(place, [...LOG, "--format=%H %ct %gs", ...args, "--"]).map((line) => {
    const [commit = "", seconds, ...what] = line.split(" ");
    return { commit, atMs: Number(seconds) * 1000, what: what.join(" ") };
  });
}

/** A push logs only its last commit, and the reflog that named the others goes with its worktree or branch. */
function pushedWith(place: Place, last: string, from: string, entries: Logged[]): Logged[] {
  const below = new Set(ask(place, ["rev-list", `${last}^@`, "--not", from]));
  const fetched = entries.flatMap(({ commit, what }) => (below.has(commit) && FETCHED.test(what) ? commit : []));
  return logged(place, [last, "--not", from, ...new Set(fetched)]);
}

/** Files in commits that a turn may have made here, on any branch. They may come back pushed, or squashed. */
async function committedHere(
  place: Place,
  from: string,
  to: string,
  tips: string[],
  turns: () => Promise<WasInTurn>,
): Promise<Set<string>> {
  const entries = logged(place, ["--walk-reflogs", "--all"]);
  // Without reflogs, nothing tells a commit that was fetched from one that was pushed.
  if (!entries.some(({ commit }) => commit === to)) throw new Unknown();
  const fresh = new Set(ask(place, ["rev-list", "--ignore-missing", to, "--not", from, ...tips]));
  const unmerged = new Set(ask(place, ["rev-list", "--reflog", "--not", from]));
  const written = entries.filter(({ commit, what }) => unmerged.has(commit) && !ONLY_MOVED.test(what));
  // A commit that no remote has was made here, also when its reflog went with a worktree.
  written.push(...logged(place, [to, "--not", from, "--remotes"]));
  const wasInTurn = written.length > 0 ? await turns() : () => false;
  const isOurs = ({ commit, atMs }: Logged): boolean => fresh.has(commit) || wasInTurn(atMs);
  const made = written
    .filter(isOurs)
    .flatMap((entry) =>
      entry.what === "update by push" ? pushedWith(place, entry.commit, from, entries).filter(isOurs) : entry,
    )
    .map(({ commit }) => commit);
  if (made.length === 0) return new Set();
  const names = ["--no-walk", "-c", "--name-only", "--no-renames", "--format=", "-z"];
  return new Set(ask(place, [...LOG, ...names, ...new Set(made), "--"], "\0"));
}

/**
 * The paths among `changes` that differ exactly as a commit from before or from elsewhere changed them. What a move
 * of HEAD takes away is never among them, so going back to before a test was written is still a change to it.
 */
export async function incomingAmong(
  place: Place,
  changes: readonly FileChange[],
  before: Manifest,
  to: string | undefined,
  turns: () => Promise<WasInTurn>,
): Promise<Set<string>> {
  const { head: from, tips } = before;
  if (!from || !to || !tips || from === to || changes.length === 0) return new Set();
  try {
    const brought = takenIn(place, from, to, tips).flatMap((commit): Difference[] => {
      const [fork] = ask(place, ["merge-base", from, commit]);
      const lost = new Set(treeDifferences(place, fork, from)?.map(([path]) => path));
      return treeDifferences(place, fork, commit)?.filter(([path]) => !lost.has(path)) ?? [];
    });
    const now = new Map(changes.map(({ path, id }) => [path, id]));
    const uncommitted = new Set(before.edited ?? before.dirty.map(([path]) => path));
    const paths = brought.flatMap(([path, , id]) => (now.get(path) === id && !uncommitted.has(path) ? path : []));
    if (paths.length === 0) return new Set();
    const own = await committedHere(place, from, to, tips, turns);
    return new Set(paths.filter((path) => !own.has(path)));
  } catch (error) {
    if (error instanceof Unknown) return new Set();
    throw error;
  }
}
