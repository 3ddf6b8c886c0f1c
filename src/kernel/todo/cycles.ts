import type { Todo } from "../model.js";
import { Refusal } from "../refusal.js";
import { dependenciesOf, isFinished } from "../retention.js";
import type { State } from "../state.js";

/** What a todo waits for: its dependencies, and the reviews of those. */
function waitsOf(state: State): (id: string) => string[] {
  const reviews = new Map<string, Todo[]>();
  for (const todo of state.todos.values()) {
    if (todo.reviews && !isFinished(todo)) reviews.set(todo.reviews, [...(reviews.get(todo.reviews) ?? []), todo]);
  }
  return (id) => {
    const todo = state.todos.get(id);
    // A review or a stale result can reopen a todo, and then its own waits count again.
    const mayReturn = reviews.has(id) || (todo?.status === "done" && todo.monitor && todo.pinRevision);
    if (!todo || (isFinished(todo) && !mayReturn)) return [];
    const reviewed = (todo.after ?? []).filter((dependency) => dependency !== todo.reviews);
    const awaited = reviewed.flatMap((dependency) => reviews.get(dependency) ?? []);
    return [
      ...dependenciesOf(todo),
      ...awaited.filter((review) => review.id !== id && !review.after?.includes(id)).map((review) => review.id),
    ];
  };
}

/** Refuses a cycle that can be reached from these todos. Iterative and linear, so chains may be long. */
export function refuseCycle(state: State, starts: Iterable<string>): Refusal | undefined {
  const waits = waitsOf(state);
  const cleared = new Set<string>();
  const onPath = new Set<string>();
  for (const start of starts) {
    const path = [{ id: start, left: waits(start) }];
    onPath.add(start);
    for (let top = path.at(-1); top; top = path.at(-1)) {
      const next = top.left.pop();
      if (next === undefined) {
        cleared.add(top.id);
        onPath.delete(top.id);
        path.pop();
      } else if (onPath.has(next)) {
        const ids = path.map((step) => step.id);
        const cycle = [...ids.slice(ids.indexOf(next)), next];
        const shown = cycle.length > 12 ? [...cycle.slice(0, 6), "…", ...cycle.slice(-5)] : cycle;
        return new Refusal("cycle", `These todos would wait for each other for ever: ${shown.join(" → ")}.`).about(
          cycle,
        );
      } else if (!cleared.has(next)) {
        onPath.add(next);
        path.push({ id: next, left: waits(next) });
      }
    }
  }
  return undefined;
}
