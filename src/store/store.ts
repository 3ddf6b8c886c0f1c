import type { Outcome } from "../kernel/decide.js";
import { missing, type Need } from "../kernel/retention.js";
import { copyState, type Event, type State, TABLES, type Table } from "../kernel/state.js";
import { LoopxError } from "../system/errors.js";

/** The version of everything that a store keeps. docs/state-format.md describes it. */
export const FORMAT = 1;

export interface Author {
  id: string;
  person: boolean;
}

/** The events of one command, accepted together. */
export interface Commit {
  format: number;
  seq: number;
  /** How many events came before these, so that a shortened list can say how many it left out without reading them. */
  eventsBefore: number;
  at: number;
  actor: Author;
  events: Event[];
}

export interface Reading {
  /** The live records, and the retired records that the caller's `Need` named. The object never changes afterwards. */
  state: State;
  /** The current time by the store's clock, which decides leases and windows. */
  now: number;
  /** The number of the latest commit. */
  seq: number;
}

export interface Store {
  read(need?: Need): Promise<Reading>;
  /**
   * Commits the events that `decide` gives for the latest state, and resolves once they are durable.
   * `decide` is called again if another writer got in first, so it must be pure.
   */
  transact<R>(
    need: Need,
    author: Author,
    decide: (state: State, now: number) => Outcome<R>,
  ): Promise<Outcome<R> & { now: number }>;
  history(order: "newest_first" | "oldest_first"): AsyncIterable<Commit>;
  /** Keeps output or a file list under its hash. Blobs may be pruned, so every reader has to handle a missing one. */
  putBlob(text: string): Promise<string>;
  getBlob(hash: string): Promise<string | undefined>;
  close(): Promise<void>;
}

/** The commit that follows one with this number, after this many events in all. */
export function commitAfter(head: { seq: number; events: number }, at: number, actor: Author, events: Event[]): Commit {
  return { format: FORMAT, seq: head.seq + 1, eventsBefore: head.events, at, actor, events };
}

export function firstCommit(at: number, actor: Author): Commit {
  return commitAfter({ seq: 0, events: 0 }, at, actor, [{ type: "project_connected", changes: [] }]);
}

export function refuseNewerFormat(format: unknown): void {
  if (typeof format !== "number" || format <= FORMAT) return;
  const message = `This project was written by a newer loopx (format ${format}; this one reads up to ${FORMAT}). Nothing was changed. Upgrade loopx to use it.`;
  throw new LoopxError("newer_format", message, { hint: "loopx --version" });
}

/** Finds retired records of one table: those with the given ids, or all of them. */
export type Lookup = (
  table: Table,
  ids: Set<string> | "all",
) => Promise<Iterable<{ id: string }>> | Iterable<{ id: string }>;

/** Adds to the live state the retired records that a need names. */
export async function withRetired(live: State, need: Need, lookup: Lookup): Promise<State> {
  let state = live;
  const load = async (table: Table, ids: Set<string> | "all"): Promise<void> => {
    for (const record of await lookup(table, ids)) {
      if (state === live) state = copyState(live);
      if (!state[table].has(record.id)) (state[table] as Map<string, unknown>).set(record.id, record);
    }
  };
  for (const table of TABLES) if (need[table] === "all") await load(table, "all");
  const asked = new Set<string>();
  for (;;) {
    const wanted = missing(state, need).filter(([table, id]) => need[table] !== "all" && !asked.has(`${table} ${id}`));
    if (wanted.length === 0) return state;
    for (const [table, id] of wanted) asked.add(`${table} ${id}`);
    for (const table of new Set(wanted.map(([name]) => name))) {
      await load(table, new Set(wanted.filter(([name]) => name === table).map(([, id]) => id)));
    }
  }
}

export const EVERYTHING: Need = Object.fromEntries(TABLES.map((table) => [table, "all"]));
