// Clones that share a store do not share files. These rules say whose work a checkout has.

import { canLapse } from "../gate/gate.js";
import { KEPT } from "../limits.js";
import { findTodo } from "../lookup.js";
import { COMMAND } from "../messages.js";
import type { Actor, Gate, Source, Todo, Turn } from "../model.js";
import type { Blocker } from "../refusal.js";
import { personOnly, Refusal } from "../refusal.js";
import { dependenciesOf, isFinished } from "../retention.js";
import { isRevision } from "../revision.js";
import type { FileChange } from "../scope/scope.js";
import type { State } from "../state.js";
import type { Transition, View } from "../transition.js";
import { listed } from "../words.js";

type Site = Pick<Actor, "workspace" | "clone">;

/** A record without a clone was written when the project had only one. */
export function sameClone(a: Pick<Site, "clone">, b: Pick<Site, "clone">): boolean {
  return a.clone === undefined || b.clone === undefined || a.clone === b.clone;
}

export function sameWorkspace(a: Site, b: Site): boolean {
  return a.workspace === b.workspace && sameClone(a, b);
}

/** Whether the turn works on the very files that the actor sees. */
export function sharesFiles(turn: Turn, actor: Actor): boolean {
  return turn.machine === actor.machine && sameWorkspace(turn, actor);
}

/**
 * Whether changed files in this clone end a pinned approval. A clone that is merely behind must not end it for
 * everyone.
 */
export function watchesPin({ state, actor }: View, gate: Gate, todo: Todo): boolean {
  if ((todo.workspace ?? actor.workspace) !== actor.workspace) return false;
  const turn = state.turns.get(todo.turn ?? "");
  return sameClone(gate, actor) || todo.monitor !== undefined || (turn !== undefined && sameClone(turn, actor));
}

/** In any other clone the approval stands, but does not cover the files there. */
export function pinnedElsewhere({ actor, checkout }: View, todo: Todo, gates: Gate[] = []): Blocker[] {
  return gates
    .filter((gate) => canLapse(gate) && gate.pinRevision && !sameClone(gate, actor))
    .filter((gate) => checkout && !isRevision(gate.revision, checkout.revision))
    .map((gate) => ({
      code: "wrong_workspace",
      message: `${gate.id} approved ${todo.id} for the files of another clone, and those here differ. Check out the same files, or have a person approve ${gate.id} from here.`,
      hint: COMMAND.gitStatus,
    }));
}

/** A key that is equal for two sources when a checkout that holds one also holds the other. */
export function sourceKey({ head, uncommitted = [] }: Source): string {
  return JSON.stringify([head, uncommitted]);
}

export function foreignSource(todo: Todo | undefined, actor: Actor): Source | undefined {
  return todo?.status === "done" && todo.source && !sameClone(todo.source, actor) ? todo.source : undefined;
}

/** Work from other clones that unfinished todos build on. */
export function awaitedSources(state: State, actor: Actor): Source[] {
  if (actor.clone === undefined) return [];
  const found = new Map<string, Source>();
  for (const todo of state.todos.values()) {
    for (const id of isFinished(todo) ? [] : dependenciesOf(todo)) {
      const source = foreignSource(state.todos.get(id), actor);
      if (source) found.set(sourceKey(source), source);
    }
  }
  return [...found.values()];
}

/** A source that appeared after the checkout was looked at counts as absent, so a race cannot let old code through. */
export function absentWork({ state, actor, checkout }: View, todo: Todo): Blocker[] {
  const present = checkout?.sources;
  if (!present) return [];
  return dependenciesOf(todo).flatMap((id): Blocker[] => {
    const source = foreignSource(state.todos.get(id), actor);
    if (!source || present.has(sourceKey(source))) return [];
    const commit = source.head.slice(0, 12);
    const paths = source.uncommitted?.map(([path]) => path);
    const what = paths
      ? `with uncommitted changes to ${listed(paths)} on top of ${commit}, which this checkout lacks. Commit and push them there, then pull here`
      : `at commit ${commit}, which this checkout lacks. Push it there, then fetch and merge it here`;
    const message = `${todo.id} builds on ${id}, finished in another clone on ${source.machine} ${what}. If it came by squash or rebase, a person can say so with "${COMMAND.confirmCommit(id)}".`;
    return [{ code: "commit_missing", message, hint: COMMAND.gitPull }];
  });
}

/** Notes where a todo's work now is. Of the files that differ from the commit, only those that its turns changed count. */
export function noteSource(tx: Transition, todo: Todo, own: FileChange[], dirty: Source["uncommitted"] = []): void {
  const { clone, machine } = tx.actor;
  const head = tx.checkout?.head;
  if (clone === undefined || head === undefined) {
    if (todo.source) tx.patch("todos", todo.id, { source: null });
    return;
  }
  const earlier = todo.source?.uncommitted ?? [];
  const touched = new Set([...own.map(({ path }) => path), ...earlier.map(([path]) => path)]);
  const uncommitted = dirty.filter(([path]) => touched.has(path)).slice(0, KEPT.changedPaths);
  tx.patch("todos", todo.id, { source: { clone, machine, head, ...(uncommitted.length > 0 && { uncommitted }) } });
}

/** A person says which commit holds a todo's work. Other checkouts then need that commit. */
export function confirmCommit(tx: Transition, command: { todo: string; head: string }): { todo: string } | Refusal {
  const todo = findTodo(tx.state, command.todo);
  if (todo instanceof Refusal) return todo;
  const refusal = personOnly(tx.actor, "say that a commit holds a todo's work");
  if (refusal) return refusal;
  if (todo.status !== "done" || !todo.source) {
    const why = todo.status === "done" ? "was not finished in a clone that shares its store" : "is not done";
    return new Refusal("usage", `${todo.id} ${why}, so no checkout waits for its work.`, COMMAND.showTodo(todo.id));
  }
  const source = { clone: todo.source.clone, machine: todo.source.machine, head: command.head };
  if (sourceKey(source) !== sourceKey(todo.source)) {
    tx.emit({ type: "todo_edited", goal: todo.goal, todo: todo.id, text: `Its work is in commit ${command.head}.` });
    tx.patch("todos", todo.id, { source });
  }
  return { todo: todo.id };
}
