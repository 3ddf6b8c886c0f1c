// The one owner of changes out of scope. Its invariant: such a change stays on its goal's list until the file is seen
// to be back as it was, or until someone who may make that change takes it on. That is a person, or a later turn whose
// scope has the file. Nothing that happens to a todo takes a change off the list, and a goal closes as verified only
// when no checkout has one.

import { sameWorkspace } from "../checkouts/clone.js";
import { KEPT } from "../limits.js";
import type { Goal, Stray, Todo, Turn } from "../model.js";
import type { State } from "../state.js";
import { patched } from "../state.js";
import type { Transition } from "../transition.js";
import type { FileChange } from "./scope.js";
import { checkFilesAmong, testsAmong } from "./scope.js";

/** Paths of one stray that were seen to be back as they were before it. */
export interface PutBack extends Pick<Stray, "todo" | "at"> {
  paths: string[];
}

type Selection = (stray: Stray, path: string) => boolean;

/** The first release kept strays on their todos. */
function straysOnTodo(state: State, todo: Todo): Stray[] {
  const team = state.turns.get(todo.turn ?? "")?.team && true;
  return (todo.strays ?? []).map((stray) => ({ ...stray, todo: todo.id, ...(team && { team }) }));
}

/** A goal's strays, oldest first. */
export function straysOf(state: State, goalId: string): Stray[] {
  const found = [...(state.goals.get(goalId)?.strays ?? [])];
  for (const todo of state.todos.values())
    if (todo.strays && todo.goal === goalId) found.push(...straysOnTodo(state, todo));
  return found.sort((a, b) => a.at - b.at);
}

export function moveStraysToGoal(tx: Transition, todo: Todo): void {
  tx.append("goals", todo.goal, "strays", straysOnTodo(tx.state, todo));
  tx.patch("todos", todo.id, { strays: null });
}

/** Whether the files that a turn works on have the stray. */
export function isInReach(stray: Stray, turn: Pick<Turn, "todo" | "workspace" | "clone" | "team">): boolean {
  return stray.team ? Boolean(turn.team) && stray.todo === turn.todo : sameWorkspace(stray, turn);
}

/** The strays that keep a goal from closing as verified. A team never merges work that has any. */
export function straysInCheckouts(goal: Goal): Stray[] {
  return (goal.strays ?? []).filter(({ team }) => !team);
}

export function among(putBack: PutBack[] = []): Selection {
  const keys = new Set(putBack.flatMap(({ todo, at, paths }) => paths.map((path) => `${todo} ${at} ${path}`)));
  return ({ todo, at }, path) => keys.has(`${todo} ${at} ${path}`);
}

/** Takes the selected paths off a goal's list, and gives them. */
export function dropStrays(tx: Transition, goalId: string, isSelected: Selection): Stray[] {
  const strays = straysOf(tx.state, goalId);
  const narrowed = (wanted: boolean): Stray[] =>
    strays.flatMap((stray) => {
      const only = (paths?: string[]): string[] | null => {
        const left = paths?.filter((path) => isSelected(stray, path) === wanted);
        return left?.length ? left : null;
      };
      const paths = only(stray.paths);
      return paths ? patched(stray, { paths, tests: only(stray.tests), checkFiles: only(stray.checkFiles) }) : [];
    });
  const [dropped, left] = [narrowed(true), narrowed(false)];
  if (dropped.length === 0) return [];
  for (const todo of [...tx.state.todos.values()])
    if (todo.strays && todo.goal === goalId) tx.patch("todos", todo.id, { strays: null });
  tx.patch("goals", goalId, { strays: left.length > 0 ? left : null });
  return dropped;
}

/** The selected changes stay in the files, and from now on count as the goal's own. */
export function keepStrays(tx: Transition, goalId: string, isSelected: Selection): void {
  for (const { tests = [], checkFiles = [] } of dropStrays(tx, goalId, isSelected)) {
    tx.include("goals", goalId, "testsChanged", tests, KEPT.testPaths);
    tx.include("goals", goalId, "checkFilesChanged", checkFiles, KEPT.testPaths);
  }
}

export function addStray(tx: Transition, turn: Turn, changes: FileChange[]): void {
  if (changes.length === 0) return;
  const { todo, clone, workspace, checkpoint, manifestBlob, head } = turn;
  const some = (paths: string[]): string[] | undefined => (paths.length > 0 ? paths : undefined);
  const stray = patched<Stray>(
    { todo, workspace, paths: changes.map(({ path }) => path), at: tx.now },
    {
      clone,
      team: turn.team && true,
      checkpoint,
      manifestBlob,
      head,
      tests: some(testsAmong(changes)),
      checkFiles: some(checkFilesAmong(changes)),
    },
  );
  tx.append("goals", turn.goal, "strays", [stray]);
}
