import picomatch from "picomatch/posix.js";
import type { Goal, Todo, Turn } from "../model.js";
import { listed } from "../words.js";

/** A file that differs between two revisions. */
export interface FileChange {
  path: string;
  kind: "added" | "changed" | "removed";
  /** Its content id now; empty when it was removed. */
  id: string;
  isTest?: boolean;
  /** The file is a script that a check names, or the settings of its tool. */
  decidesCheck?: boolean;
}

/** In picomatch's expression: a star and plain text, with another star after them. */
const STAR_THEN_TEXT = /\[\^\/\]\*\?((?:[\w-]|\\[.-])+)(?=\[\^\/\]\*\?)/g;

/**
 * Matches what picomatch matches. Text between two stars is looked for at its first place only, since the second star
 * covers the rest. Trying every place would make `*-*-*-*-*.json` take seconds on one long name.
 */
function compile(glob: string): (path: string) => boolean {
  const { source } = picomatch.makeRe(glob, { dot: true });
  const expression = new RegExp(source.replace(STAR_THEN_TEXT, "(?:(?!$1)[^/])*$1"));
  return (path) => path !== "" && (path === glob || expression.test(path));
}

/** A glob that names a folder covers what is inside it. */
export function matcher(globs: readonly string[] | undefined): (path: string) => boolean {
  if (!globs?.length) return () => false;
  const tests = globs.flatMap((glob) => [glob, `${glob}/**`]).map(compile);
  return (path) => tests.some((matches) => matches(path));
}

/** Whether some path could match both lists. In doubt it says yes. */
export function scopesOverlap(a: readonly string[] = [], b: readonly string[] = []): boolean {
  return a.some((left) => b.some((right) => segmentsOverlap(segments(left), segments(right))));
}

const WILDCARD = /[*?[\]{}()!+@]/;

function segments(glob: string): string[] {
  // Alternatives that span folders cannot be compared piece by piece.
  return glob.replace(/[^/]*[{(][^})]*\/.*$/, "**").split("/");
}

function segmentsOverlap(a: string[], b: string[]): boolean {
  for (let i = 0; i < Math.min(a.length, b.length); i++) {
    const [left, right] = [a[i] as string, b[i] as string];
    if (left === "**" || right === "**") {
      const names = [a.at(-1) as string, b.at(-1) as string] as const;
      return !names.every((name) => /\.\w+$/.test(name)) || namesOverlap(...names);
    }
    if (!namesOverlap(left, right)) return false;
  }
  return true;
}

function namesOverlap(a: string, b: string): boolean {
  if (!WILDCARD.test(a)) return compile(b)(a);
  if (!WILDCARD.test(b)) return compile(a)(b);
  const [left, right] = [a.split(WILDCARD), b.split(WILDCARD)];
  const [startA = "", endA = "", startB = "", endB = ""] = [left[0], left.at(-1), right[0], right.at(-1)];
  return (startA.startsWith(startB) || startB.startsWith(startA)) && (endA.endsWith(endB) || endB.endsWith(endA));
}

/** The changes that are this turn's own: not a peer's, and not what a check wrote. */
export function ownChanges(
  turn: Pick<Turn, "peerScope" | "checkWrote">,
  todo: Todo,
  changes: readonly FileChange[],
): FileChange[] {
  const [isPeers, isMine] = [matcher(turn.peerScope), matcher(todo.scope)];
  const byCheck = new Map(turn.checkWrote);
  return changes.filter(({ path, id }) => byCheck.get(path) !== id && (isMine(path) || !isPeers(path)));
}

export function outOfScope(goal: Goal, todo: Todo, paths: readonly string[]): string[] {
  const isProtected = matcher(goal.protect);
  const bounds = [goal.scope, todo.scope].filter((scope) => scope?.length).map(matcher);
  return paths.filter((path) => isProtected(path) || bounds.some((isInside) => !isInside(path)));
}

/** What `outOfScope` goes by, in words. */
export function boundsOf(goal: Goal, todo: Todo): string {
  return Object.entries({ "the goal's scope": goal.scope, "the todo's scope": todo.scope, protected: goal.protect })
    .flatMap(([name, globs]) => (globs?.length ? `${name}: ${listed(globs.map((glob) => `"${glob}"`))}` : []))
    .join("; ");
}

/** Tests that existed before and were changed or removed. Adding a test weakens nothing. */
export function testsAmong(changes: readonly FileChange[]): string[] {
  return changes.filter(({ kind, isTest }) => kind !== "added" && isTest).map(({ path }) => path);
}

/** Files that decide what a check runs, and that existed before and were changed or removed. */
export function checkFilesAmong(changes: readonly FileChange[]): string[] {
  return changes.filter(({ kind, decidesCheck }) => kind !== "added" && decidesCheck).map(({ path }) => path);
}

/** Whether `after` could let in a path that `before` keeps out. No scope at all lets in everything. */
export function widensScope(before: readonly string[] | undefined, after: readonly string[] | undefined): boolean {
  if (!before) return false;
  const folders = before.map((glob) => glob.replace(/\/\*\*$/, "")).filter((folder) => !WILDCARD.test(folder));
  const isInside = (glob: string): boolean =>
    before.includes(glob) ||
    folders.some((folder) => glob === folder || glob.startsWith(`${folder}/`)) ||
    (!WILDCARD.test(glob) && matcher(before)(glob));
  return !after?.every(isInside);
}
