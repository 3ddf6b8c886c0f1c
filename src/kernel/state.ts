import type { EventType } from "./events.js";
import type { Agent, Effect, Fact, Gate, Goal, Note, Spend, Todo, Turn } from "./model.js";

export interface Counter {
  id: string;
  value: number;
  /** Of "clock": the times from which it was set back. Of "days": the latest days of use, counted from 1970. */
  earlier?: number[];
}

/** The counter that holds the time of the latest commit, to within a minute. */
export const CLOCK = "clock";

export interface Records {
  counters: Counter;
  goals: Goal;
  todos: Todo;
  turns: Turn;
  gates: Gate;
  agents: Agent;
  effects: Effect;
  spends: Spend;
  notes: Note;
  facts: Fact;
}

export type Table = keyof Records;
export type State = { [T in Table]: Map<string, Records[T]> };

export const TABLES: readonly Table[] = [
  "counters",
  "goals",
  "todos",
  "turns",
  "gates",
  "agents",
  "effects",
  "spends",
  "notes",
  "facts",
];

/** New values for some fields; null removes a field. */
export type Patch<T> = { [K in keyof T]?: T[K] | (undefined extends T[K] ? null : never) };

export type Change =
  | { put: Table; value: { id: string } }
  | { patch: Table; id: string; set: object }
  | { append: Table; id: string; field: string; items: unknown[]; keep?: number }
  | { drop: Table; id: string };

/**
 * One thing that happened. It names the fact for readers and holds its own changes, so replay
 * needs no rule, and a later change of rule cannot reinterpret it.
 */
export interface Event {
  type: EventType;
  goal?: string;
  todo?: string;
  turn?: string;
  gate?: string;
  effect?: string;
  text?: string;
  /** Something that loopx saw, as opposed to a transition that it accepted. */
  observed?: boolean;
  /** It followed from the rules or from time, not from the command's own request. */
  automatic?: boolean;
  changes: Change[];
}

export function emptyState(): State {
  return stateOf({});
}

export function stateOf(records: { [T in Table]?: readonly Records[T][] }): State {
  const tables = TABLES.map((table) => {
    const rows = new Map<string, unknown>();
    records[table]?.forEach((row) => {
      rows.set(row.id, row);
    });
    return [table, rows];
  });
  return Object.fromEntries(tables) as State;
}

export function copyState(state: State): State {
  const tables = TABLES.map((table) => [table, new Map<string, unknown>(state[table])]);
  return Object.fromEntries(tables) as State;
}

export function patched<T extends object>(record: T, set: Patch<T>): T {
  const next = { ...record } as Record<string, unknown>;
  for (const [field, value] of Object.entries(set)) {
    if (value === null) delete next[field];
    else if (value !== undefined) next[field] = value;
  }
  return next as T;
}

export function tableOf(change: Change): Table {
  if ("put" in change) return change.put;
  if ("patch" in change) return change.patch;
  return "append" in change ? change.append : change.drop;
}

/** Changes a state that the caller owns. Records are replaced, never modified. */
export function applyChange(state: State, change: Change): void {
  const rows = state[tableOf(change)] as Map<string, object>;
  if ("put" in change) {
    rows.set(change.value.id, change.value);
    return;
  }
  const record = rows.get(change.id) as Record<string, unknown> | undefined;
  if (!record) return;
  if ("drop" in change) rows.delete(change.id);
  else if ("patch" in change) rows.set(change.id, patched<object>(record, change.set));
  else {
    const items = [...((record[change.field] as unknown[] | undefined) ?? []), ...change.items];
    rows.set(change.id, { ...record, [change.field]: items.slice(-(change.keep ?? 0)) });
  }
}

/** The state after some events. It cannot fail, and leaves its argument as it was. */
export function apply(state: State, events: Iterable<Event>): State {
  const next = copyState(state);
  applyInPlace(next, events);
  return next;
}

/** For a replay, whose state nobody else holds. */
export function applyInPlace(state: State, events: Iterable<Event>): void {
  for (const event of events) for (const change of event.changes) applyChange(state, change);
}
