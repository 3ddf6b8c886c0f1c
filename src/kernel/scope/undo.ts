// Changes out of scope outlast their todo: only undoing them, a person, or a todo that may change the file clears them.
import { sameWorkspace } from "../checkouts/clone.js";
import { pendingGates } from "../gate/gate.js";
import { isEnded } from "../lookup.js";
import type { Strays, Todo, Turn } from "../model.js";
import { isFinished } from "../retention.js";
import { insertTodo } from "../todo/add.js";
import { cancel } from "../todo/lifecycle.js";
import type { Transition } from "../transition.js";
import { listed } from "../words.js";
import type { FileChange } from "./scope.js";

const pathsOf = (strays: Strays[]): string => listed(strays.flatMap(({ paths }) => paths));

/** Hands what cancelled todos left behind to new ones, which only a person can cancel. */
export function passOnStrays(tx: Transition): void {
  for (const todo of todosWithStrays(tx)) if (todo.status === "cancelled") passOn(tx, todo);
}

function passOn(tx: Transition, cancelled: Todo): void {
  const { id, strays = [], scope } = cancelled;
  const goal = tx.goal(cancelled.goal);
  // A team never merges the worktree of a cancelled todo.
  if (isEnded(goal) || (goal.branch && !goal.branch.bypassed)) return;
  for (const workspace of new Set(strays.map((left) => left.workspace))) {
    const here = strays.filter((left) => left.workspace === workspace);
    const text = `Undo what ${id} changed out of scope: ${pathsOf(here)}`;
    const heir = insertTodo(tx, goal.id, { text, priority: 0, scope, workspace }, "undo");
    tx.patch("todos", heir, { strays: here });
  }
  tx.patch("todos", id, { strays: null });
}

export function todosWithStrays({ state }: Transition): Todo[] {
  const found: Todo[] = [];
  for (const todo of state.todos.values()) if (todo.strays) found.push(todo);
  return found;
}

/** Takes files off the strays of other todos in the turn's workspace, where `applies`. */
function excuse(
  tx: Transition,
  turn: Turn,
  applies: (left: Strays, path: string) => boolean,
  why: (paths: string) => string,
): void {
  for (const todo of todosWithStrays(tx)) {
    const { id, goal, text, origin, strays = [] } = todo;
    if (id === turn.todo || isFinished(todo)) continue;
    const isExcused = (left: Strays, path: string): boolean => sameWorkspace(left, turn) && applies(left, path);
    const excused = strays.flatMap((left) => left.paths.filter((path) => isExcused(left, path)));
    if (excused.length === 0) continue;
    const rest = strays
      .map((left) => ({ ...left, paths: left.paths.filter((path) => !isExcused(left, path)) }))
      .filter(({ paths }) => paths.length > 0);
    const reason = why(listed(excused));
    tx.emit({ type: "todo_edited", goal, todo: id, text: reason, automatic: true });
    tx.patch("todos", id, { strays: rest.length > 0 ? rest : null });
    for (const gate of pendingGates(tx, ({ kind, blocks }) => kind === "scope" && blocks.includes(id)))
      tx.patch("gates", gate.id, { lapsed: reason });
    if (origin !== "undo") continue;
    if (rest.length === 0) cancel(tx, todo, reason);
    else tx.patch("todos", id, { text: text.replace(pathsOf(strays), () => pathsOf(rest)) });
  }
}

/** A file that a turn has rightly changed since is that turn's. Undoing the stray would take its work along. */
export function takeOverStrays(tx: Transition, turn: Turn, rightful: FileChange[]): void {
  const changed = new Set(rightful.map(({ path }) => path));
  // To a turn that was open already, the stray itself looks like its own change.
  const isTaken = (left: Strays, path: string): boolean => left.at <= turn.claimedAt && changed.has(path);
  excuse(
    tx,
    turn,
    isTaken,
    (paths) => `${turn.todo} has since changed ${paths} within its scope, so that will not be undone`,
  );
}

/** Clears the strays of an accepted turn's workspace. Those that still differ were kept, and the rest undone. */
export function settleStrays(tx: Transition, turn: Turn, differing: string[]): void {
  const { strays = [], goal } = tx.todo(turn.todo);
  const kept = new Set(differing);
  for (const left of strays.filter((each) => sameWorkspace(each, turn))) {
    const undone = new Set(left.paths.filter((path) => !kept.has(path)));
    // Undoing a later stray on the same file would bring this one back.
    const isGone = (later: Strays, path: string): boolean => later.at > left.at && undone.has(path);
    excuse(tx, turn, isGone, (paths) => `${turn.todo} has since put ${paths} back`);
    const unnamed = new Set(left.named?.filter((path) => undone.has(path)));
    for (const field of ["testsChanged", "checkFilesChanged"] as const) {
      const before = tx.goal(goal)[field] ?? [];
      const after = before.filter((path) => !unnamed.has(path));
      if (after.length < before.length) tx.patch("goals", goal, { [field]: after.length > 0 ? after : null });
    }
  }
  const elsewhere = strays.filter((left) => !sameWorkspace(left, turn));
  tx.patch("todos", turn.todo, { strays: elsewhere.length > 0 ? elsewhere : null });
}
