// Work is counted as reads of the records' fields, so these tests depend on no clock.
import { expect, test } from "vitest";
import { type Command, decide, look } from "../../src/kernel/decide.js";
import type { Todo, Turn } from "../../src/kernel/model.js";
import { Refusal } from "../../src/kernel/refusal.js";
import { emptyState, type State, stateOf, TABLES } from "../../src/kernel/state.js";
import type { NewTodo } from "../../src/kernel/todo/add.js";
import { stampsOf } from "../../src/operations/deliver/message.js";
import { graphOf } from "../../src/operations/status/graph.js";
import { sortTodos } from "../../src/operations/status/status.js";
import { owner, START } from "./world.js";

const caller = { actor: owner };
const goals = new Set(["goal"]);

function give(state: State, command: Command): State {
  const outcome = decide(state, command, caller, START);
  expect(outcome.result).not.toBeInstanceOf(Refusal);
  return outcome.state;
}

/** The first gate blocks every todo of the first half. Every second one of the others has a gate of its own. */
function gated(size: number): State {
  const todos = Array.from(
    { length: size },
    (_, n): NewTodo => ({ id: `n${n}`, text: "Do it", ...(n >= size / 2 && n % 2 && { needsApproval: "publish" }) }),
  );
  return give(emptyState(), {
    type: "batch",
    steps: [
      { type: "startGoal", id: "goal", objective: "Grow", bare: true },
      { type: "addTodos", todos },
      { type: "askGate", question: "Which?", blocks: todos.slice(0, size / 2).map(({ id }) => id as string) },
    ],
  });
}

function readsOf(work: (state: State) => unknown, state: State): number {
  let reads = 0;
  const counting: ProxyHandler<object> = {
    get(record, field) {
      reads++;
      return Reflect.get(record, field);
    },
  };
  const tables = TABLES.map((table) => [table, [...state[table].values()].map((row) => new Proxy(row, counting))]);
  work(stateOf(Object.fromEntries(tables)));
  return reads;
}

const WORK: Record<string, (state: State) => unknown> = {
  "goal abandon": (state) => give(state, { type: "abandonGoal", note: "Enough" }),
  "goal close --force": (state) => give(state, { type: "closeGoal", force: true }),
  "gate approve": (state) => give(state, { type: "answerGate", gate: "g1", verdict: "approved" }),
  "gate reject": (state) => give(state, { type: "answerGate", gate: "g1", verdict: "rejected" }),
  "gate withdraw": (state) => give(state, { type: "withdrawGate", gate: "g1" }),
  status: (state) => sortTodos(look(state, caller, START), goals),
  graph: (state) => graphOf(look(state, caller, START), goals, 0),
};

test.each(Object.entries(WORK))("%s does ten times the work for ten times the gated todos", (_, work) => {
  expect(readsOf(work, gated(1000)) / readsOf(work, gated(100))).toBeLessThan(11);
});

test("naming the turns to deliver takes ten times the work for ten times the finished todos", () => {
  const finished = (size: number): State => {
    const todos = Array.from({ length: size }, (_, n) => ({ id: `n${n}` }) as Todo);
    return stateOf({ todos, turns: todos.map(({ id }, n) => ({ id: `turn-${n}`, todo: id }) as Turn) });
  };
  const stamp = (state: State): void => {
    for (const todo of state.todos.values()) expect(stampsOf(state, todo).size).toBe(1);
  };
  expect(readsOf(stamp, finished(1000)) / readsOf(stamp, finished(100))).toBeLessThan(11);
});
