// Arranging turns into commits. However they are grouped, the files end as if the turns were replayed in order.
import { Clash, fitted } from "../../system/checkpoints/commits.js";
import type { Objects } from "../../system/checkpoints/objects.js";
import { type Entry, sameEntry } from "../../system/checkpoints/trees.js";
import { groupBy } from "../../system/groups.js";
import type { TurnWork } from "../checkpoints/steps.js";

type Files = ReadonlyMap<string, Entry>;

/** Someone may have committed a file with some of the turns' changes in it. Those changes need no second commit. */
function lessCommitted(steps: TurnWork[], files: Files, names: string[]): TurnWork[] {
  const reached = (name: string): number =>
    steps.findLastIndex(({ deltas }) =>
      deltas.some((delta) => delta.name === name && sameEntry(delta.to, files.get(name))),
    );
  const last = new Map(names.map((name) => [name, reached(name)]));
  return steps.map(({ turn, deltas }, index) => ({
    turn,
    deltas: deltas.filter(({ name }) => index > (last.get(name) ?? -1)),
  }));
}

function byTodo(steps: TurnWork[], order: TurnWork[]): TurnWork[][] {
  const groups = groupBy(steps, ({ turn }) => turn.todo);
  return [...new Set(order.map(({ turn }) => turn.todo))].map((todo) => groups.get(todo) ?? []);
}

function runsOf(steps: TurnWork[]): TurnWork[][] {
  const starts = steps.flatMap(({ turn }, index) => (turn.todo === steps[index - 1]?.turn.todo ? [] : index));
  return starts.map((start, index) => steps.slice(start, starts[index + 1]));
}

/**
 * The turns of each commit to make on these files. A todo gets one commit, unless its turns and another's alternate and
 * build on each other.
 */
export function arranged(repository: Objects, files: Files, given: TurnWork[]): TurnWork[][] | Clash {
  const resultOf = (order: TurnWork[]): ReturnType<typeof fitted> =>
    fitted(
      repository,
      files,
      order.flatMap(({ deltas }) => deltas),
    );
  const first = resultOf(given);
  const steps = first instanceof Clash ? lessCommitted(given, files, first.names) : given;
  const result = first instanceof Clash ? resultOf(steps) : first;
  if (result instanceof Clash) return result;
  const groupings = [byTodo(steps, steps.toReversed()).reverse(), byTodo(steps, steps)];
  return (
    groupings.find((groups) => JSON.stringify(resultOf(groups.flat())) === JSON.stringify(result)) ?? runsOf(steps)
  );
}
