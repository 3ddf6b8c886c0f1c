// What a turn did to the workspace, as the rules see it.
import { sameWorkspace } from "../checkouts/clone.js";
import { KEPT } from "../limits.js";
import type { Turn } from "../model.js";
import type { State } from "../state.js";
import type { Transition } from "../transition.js";
import { checkFilesAmong, type FileChange, outOfScope, ownChanges, testsAmong } from "./scope.js";
import { settleStrays, takeOverStrays, todosWithStrays } from "./undo.js";

/** Observed by comparing the workspace with earlier manifests. */
export interface Work {
  /** Everything that differs from the claim. */
  changes: FileChange[];
  /** Those of the todo's strays that have not been undone. */
  strays: string[];
}

export interface Assessment {
  own: FileChange[];
  /** Out of scope, whether this turn or an earlier one changed them. */
  violations: string[];
  newViolations: string[];
}

export function assess(state: State, turn: Turn, work: Work): Assessment {
  const [goal, todo] = [state.goals.get(turn.goal), state.todos.get(turn.todo)];
  if (!goal || !todo) return { own: work.changes, violations: [], newViolations: [] };
  // A stray is judged against the manifest from before it, so undoing it is not a new change.
  const earlier = new Set(todo.strays?.flatMap((strays) => (sameWorkspace(strays, turn) ? strays.paths : [])));
  const own = ownChanges(turn, todo, work.changes).filter(({ path }) => !earlier.has(path));
  const newViolations = outOfScope(
    goal,
    todo,
    own.map(({ path }) => path),
  );
  return { own, newViolations, violations: [...outOfScope(goal, todo, work.strays), ...newViolations] };
}

/** Gives the paths that the goal did not name before. */
function noteChangedTests(tx: Transition, turn: Turn, own: FileChange[]): string[] {
  const { testsChanged = [], checkFilesChanged = [] } = tx.goal(turn.goal);
  const tests = testsAmong(own);
  const checkFiles = checkFilesAmong(own);
  tx.include("todos", turn.todo, "testsChanged", tests, KEPT.testPaths);
  tx.include("goals", turn.goal, "testsChanged", tests, KEPT.testPaths);
  tx.include("goals", turn.goal, "checkFilesChanged", checkFiles, KEPT.testPaths);
  const noted = new Set([...tests, ...checkFiles]);
  // These are now named for another reason too, which undoing an earlier stray does not take away.
  for (const { id, strays = [] } of noted.size > 0 ? todosWithStrays(tx) : []) {
    if (!strays.some(({ named }) => named?.some((path) => noted.has(path)))) continue;
    const rest = strays.map((left) => ({ ...left, named: left.named?.filter((path) => !noted.has(path)) ?? [] }));
    tx.patch("todos", id, { strays: rest });
  }
  return [...noted].filter((path) => !testsChanged.includes(path) && !checkFilesChanged.includes(path));
}

/** Records the changes of a turn whose writeback is accepted. */
export function acceptWork(tx: Transition, turn: Turn, work: Work, own: FileChange[]): void {
  noteChangedTests(tx, turn, own);
  takeOverStrays(tx, turn, own);
  settleStrays(tx, turn, work.strays);
}

/** Keeps what a turn that was not accepted did wrong, so that claiming again does not clear it. */
export function recordUnacceptedWork(tx: Transition, turn: Turn, work: Work): Assessment {
  const assessed = assess(tx.state, turn, work);
  const { own, newViolations: paths } = assessed;
  const { workspace, clone, manifestBlob } = turn;
  const isStray = new Set(paths);
  const named = noteChangedTests(tx, turn, own).filter((path) => isStray.has(path));
  if (manifestBlob && paths.length > 0) {
    tx.append("todos", turn.todo, "strays", [
      { workspace, ...(clone && { clone }), manifestBlob, paths, ...(named.length > 0 && { named }), at: tx.now },
    ]);
  }
  takeOverStrays(
    tx,
    turn,
    own.filter(({ path }) => !isStray.has(path)),
  );
  return assessed;
}
