// Small commits made without the kernel's rules, so that a store is tested alone.
import { apply, type Change, type State } from "../../src/kernel/state.js";
import type { Commit, Store } from "../../src/store/store.js";

export const AUTHOR = { id: "tester", person: false };

export function outcome<R>(state: State, result: R, changes: Change[], text?: string) {
  const events = [{ type: "tested", text, changes }];
  return { result, events, state: apply(state, events) };
}

export function write(store: Store, changes: Change[], text?: string) {
  return store.transact({}, AUTHOR, (state) => outcome(state, null, changes, text));
}

export function todo(id: string, fields: object = {}): Change {
  const value = { id, goal: "goal", text: `Do ${id}`, status: "open", ...fields };
  return { put: "todos", value };
}

/** Reads, adds one and writes, so a lost or doubled commit shows in the count. */
export async function increment(store: Store, text?: string, more: Change[] = []) {
  const { result } = await store.transact({}, AUTHOR, (state) => {
    const counter = { id: "count", value: (state.counters.get("count")?.value ?? 0) + 1 };
    return outcome(state, counter.value, [{ put: "counters", value: counter }, ...more], text);
  });
  return result as number;
}

export async function count(store: Store) {
  return (await store.read()).state.counters.get("count")?.value;
}

/** Finishes enough todos in one commit that any store sets them aside. */
export function finishMany(store: Store, prefix = "done") {
  return write(
    store,
    Array.from({ length: 600 }, (_, n) => todo(`${prefix}${n}`, { status: "done" })),
  );
}

export async function commitsOf(store: Store, order: "oldest_first" | "newest_first" = "oldest_first") {
  const commits: Commit[] = [];
  for await (const commit of store.history(order)) commits.push(commit);
  return commits;
}
