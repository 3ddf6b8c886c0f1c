// Which records every command needs, and which a store may set aside until a command names them.
import { CLOCK_SLACK_MS, KEPT } from "./limits.js";
import type { Agent, Effect, Gate, Note, Spend, Todo, Turn } from "./model.js";
import { CLOCK, emptyState, type Records, type State, TABLES, type Table } from "./state.js";

export function isFinished(todo: Todo): boolean {
  return todo.status === "done" || todo.status === "cancelled";
}

export function dependenciesOf(todo: Todo): string[] {
  return todo.reviews ? [...(todo.after ?? []), todo.reviews] : (todo.after ?? []);
}

/** A review can reopen the todo that it reviews, which then needs its own dependencies again. */
export function restsOn(state: State, todo: Todo): string[] {
  const reviewed = state.todos.get(todo.reviews ?? "");
  return reviewed ? [...dependenciesOf(todo), ...dependenciesOf(reviewed)] : dependenciesOf(todo);
}

/** A live todo also needs its own latest turn, and the latest turn of the todo that it reviews. */
export function turnsOf(state: State, todo: Todo): string[] {
  return [todo.turn, state.todos.get(todo.reviews ?? "")?.turn].filter((id) => id !== undefined);
}

/** False when `splitLive` is sure to keep the record. */
export function mayBeRetired<T extends Table>(table: T, record: Records[T], state: State): boolean {
  switch (table) {
    case "todos":
      return isFinished(record as Todo);
    case "turns":
      return (record as Turn).status !== "open";
    case "gates":
      return (record as Gate).status !== "pending";
    case "effects":
      return !isUnsettled(record as Effect);
    case "agents":
      return state.turns.get((record as Agent).turn ?? "")?.status !== "open";
    default:
      return table === "spends" || table === "notes" || table === "facts";
  }
}

function isUnsettled(effect: Effect): boolean {
  return effect.status === "running" || effect.status === "unknown";
}

/** Whether a spend is in its goal's window at the noted time, or would be after a step backwards that is no jump. */
export function mayCount(state: State, spend: Spend, noted: number): boolean {
  return spend.at > noted - CLOCK_SLACK_MS - (state.goals.get(spend.goal)?.quota.windowMs ?? 0);
}

export function splitLive(state: State, now: number): { live: State; retired: State } {
  // Only a commit ages a spend, since only a commit lets a later command see that the clock was ahead.
  const noted = Math.min(now + CLOCK_SLACK_MS, state.counters.get(CLOCK)?.value ?? now);
  const todos = new Set<string>();
  const turns = new Set<string | undefined>();
  const agents = new Set(newest([...state.agents.values()], (agent) => agent.seenAt, KEPT.idleAgents));
  const looks = new Set([...state.goals.values()].map((goal) => !goal.ending && goal.lastLook));
  for (const todo of state.todos.values()) {
    if (isFinished(todo) && !todo.unmerged && !looks.has(todo.id)) continue;
    todos.add(todo.id);
    for (const id of restsOn(state, todo)) todos.add(id);
    if (todo.turn || todo.reviews) for (const id of turnsOf(state, todo)) turns.add(id);
  }
  for (const turn of state.turns.values()) {
    if (turn.status !== "open") continue;
    turns.add(turn.id);
    todos.add(turn.todo);
    agents.add(turn.agent);
  }
  for (const agent of state.agents.values()) {
    if (agent.capabilities) agents.add(agent.id);
    if (agents.has(agent.id)) turns.add(agent.turn).add(agent.writtenTurn);
  }
  const notes = new Set(
    [undefined, ...state.goals.keys()].flatMap((goal) => {
      const own = [...state.notes.values()].filter((note) => note.goal === goal);
      const age = (note: Note): number => Number(note.id.slice(1));
      const byPeople = own.filter((note) => note.byPerson);
      return [...newest(own, age, KEPT.notes), ...newest(byPeople, age, KEPT.remarks)];
    }),
  );
  const isLive: { [T in Table]: (record: Records[T]) => boolean } = {
    counters: () => true,
    goals: () => true,
    todos: (todo) => todos.has(todo.id),
    turns: (turn) => turns.has(turn.id),
    gates: (gate) =>
      gate.status === "pending" ||
      (gate.status === "approved" && !gate.used && gate.blocks.some((id) => todos.has(id))),
    agents: (agent) => agents.has(agent.id),
    effects: isUnsettled,
    spends: (spend) => mayCount(state, spend, noted),
    notes: (note) => notes.has(note.id),
    facts: () => false,
  };
  const parts = { live: emptyState(), retired: emptyState() };
  const divide = <T extends Table>(table: T): void => {
    for (const record of state[table].values()) {
      parts[isLive[table](record) ? "live" : "retired"][table].set(record.id, record);
    }
  };
  TABLES.forEach(divide);
  return parts;
}

function newest<T extends { id: string }>(records: T[], age: (record: T) => number, kept: number): string[] {
  return records
    .sort((a, b) => age(b) - age(a))
    .slice(0, kept)
    .map((record) => record.id);
}

/** Retired records that a command needs: some by id, or all of a table. */
export type Need = { [T in Table]?: readonly (string | undefined)[] | "all" };

/**
 * The ids that a need names and the state lacks. A todo brings its dependencies and its turn, a
 * turn its todo, and an agent its turns, so a store asks again until nothing new is missing.
 */
export function missing(state: State, need: Need): [Table, string][] {
  const named = (table: Table): string[] => {
    const ids = need[table];
    return ids === undefined || ids === "all" ? [] : ids.filter((id) => id !== undefined);
  };
  const wanted = Object.fromEntries(TABLES.map((table) => [table, named(table)])) as Record<Table, string[]>;
  for (const id of named("agents")) {
    const agent = state.agents.get(id);
    for (const turn of [agent?.turn, agent?.writtenTurn]) if (turn) wanted.turns.push(turn);
  }
  for (const id of wanted.turns) {
    const turn = state.turns.get(id);
    if (turn?.status === "expired" || (turn && named("turns").includes(id))) wanted.todos.push(turn.todo);
  }
  for (const id of named("todos")) {
    const todo = state.todos.get(id);
    if (!todo) continue;
    for (const dependency of restsOn(state, todo)) wanted.todos.push(dependency);
    wanted.turns.push(...turnsOf(state, todo));
  }
  return TABLES.flatMap((table) =>
    wanted[table].filter((id) => !state[table].has(id)).map((id): [Table, string] => [table, id]),
  );
}
