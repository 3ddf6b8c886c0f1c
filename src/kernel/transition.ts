import type { Actor, Checkout, Goal, Todo } from "./model.js";
import { mayBeRetired } from "./retention.js";
import {
  applyChange,
  type Change,
  type Event,
  type Patch,
  patched,
  type Records,
  type State,
  type Table,
  tableOf,
} from "./state.js";

/** The state as one caller sees it at one moment. */
export interface View {
  readonly state: State;
  readonly now: number;
  readonly actor: Actor;
  readonly checkout?: Checkout;
}

type ListField<T> = { [K in keyof T]-?: NonNullable<T[K]> extends unknown[] ? K : never }[keyof T];

/**
 * The events of one command, as they are decided. Each change shows in `state` at once, so a later
 * rule sees an earlier one's result; the state that it started from stays as it was.
 */
export class Transition implements View {
  readonly state: State;
  readonly events: Event[] = [];
  /** True while the rules record consequences, as opposed to what the command asked for. */
  automatic = false;
  /** While a change that time alone caused is being recorded, this is the time at which it fell due. */
  fellDueAt?: number;
  private readonly copied = new Set<Table>();
  private readonly written = new Set<string>();

  constructor(
    state: State,
    readonly now: number,
    readonly actor: Actor,
    readonly checkout?: Checkout,
  ) {
    this.state = { ...state };
  }

  /** Starts an event. The changes that follow belong to it. */
  emit(event: Omit<Event, "changes">): void {
    this.events.push({ ...(this.automatic && { automatic: true }), ...event, changes: [] });
  }

  put<T extends Table>(table: T, value: Records[T]): void {
    this.written.add(`${table} ${value.id}`);
    this.change({ put: table, value: patched({} as Records[T], value) });
  }

  patch<T extends Table>(table: T, id: string, set: Patch<Records[T]>): void {
    const record = this.recall(table, id) as unknown as Record<string, unknown>;
    const differing = Object.entries(set).filter(
      ([field, value]) => value !== undefined && (value ?? undefined) !== record[field],
    );
    if (differing.length > 0) this.change({ patch: table, id, set: Object.fromEntries(differing) });
  }

  append<T extends Table>(table: T, id: string, field: ListField<Records[T]>, items: unknown[], keep?: number): void {
    if (items.length === 0) return;
    this.recall(table, id);
    this.change({ append: table, id, field: field as string, items, keep });
  }

  /** Appends the items that the list does not hold yet. */
  include<T extends Table>(table: T, id: string, field: ListField<Records[T]>, items: string[], keep?: number): void {
    const held = new Set(this.state[table].get(id)?.[field] as string[] | undefined);
    const fresh = [...new Set(items)].filter((item) => !held.has(item));
    this.append(table, id, field, fresh, keep);
  }

  drop(table: Table, id: string): void {
    this.recall(table, id);
    this.change({ drop: table, id });
  }

  /**
   * Writes a finished record into the event whole. A reader that starts from a snapshot no longer
   * holds it, and could not otherwise follow a change to it or a new reference to it.
   */
  recall<T extends Table>(table: T, id: string): Records[T] {
    const record = this.state[table].get(id);
    if (!record) throw new Error(`${table} has no record ${id}`);
    if (!this.written.has(`${table} ${id}`) && mayBeRetired(table, record, this.state)) this.put(table, record);
    return record;
  }

  /** The next number in a series; `atLeast` skips numbers that a user picked. */
  next(counter: string, atLeast = 0): number {
    const value = Math.max(atLeast, (this.state.counters.get(counter)?.value ?? 0) + 1);
    this.put("counters", { id: counter, value });
    return value;
  }

  goal(id: string): Goal {
    return this.state.goals.get(id) as Goal;
  }

  todo(id: string): Todo {
    return this.state.todos.get(id) as Todo;
  }

  private change(change: Change): void {
    const table = tableOf(change);
    if (!this.copied.has(table)) {
      this.copied.add(table);
      Object.assign(this.state, { [table]: new Map<string, unknown>(this.state[table]) });
    }
    applyChange(this.state, change);
    (this.events.at(-1) as Event).changes.push(change);
  }
}
