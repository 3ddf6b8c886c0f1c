// state.json is a readable cache of the live state at one commit. If it fails any check, it is rebuilt from the
// journal.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Records, type State, stateOf, TABLES, type Table } from "../../kernel/state.js";
import { parseChecked, withChecksum } from "../../system/checksum.js";
import { unlessMissing } from "../../system/errors.js";
import { replaceFile } from "../../system/replace-file.js";
import { FORMAT, refuseNewerFormat } from "../store.js";
import { fromColumns, type TodoColumns, toColumns } from "./columns.js";
import { claimedFormat, type Head } from "./journal.js";
import type { IndexHeads } from "./retired.js";

export const SNAPSHOT = "state.json";

export interface Snapshot {
  /** The sum of the project's first commit. */
  project: string;
  head: Head;
  index: IndexHeads;
  state: State;
}

/** With more todos than this, reading them is most of a command's time, so they are stored in columns. */
const MOST_LISTED_TODOS = 500;

/** The `format` of a snapshot with columns. It is no number, so a loopx that knows no columns ignores the file. */
const WITH_COLUMNS = `${FORMAT}-columns`;

type Stored = Omit<Snapshot, "state"> & {
  format: number | string;
  live: { [T in Table]?: Records[T][] };
  todos?: TodoColumns;
};

export function readSnapshot(dir: string): (Snapshot & { bytes: number }) | undefined {
  const bytes = unlessMissing(() => readFileSync(join(dir, SNAPSHOT)));
  const stored = bytes && parseChecked<Stored>(bytes);
  refuseNewerFormat(stored ? stored.format : bytes && claimedFormat(bytes));
  if (!bytes || !stored || (stored.format !== FORMAT && stored.format !== WITH_COLUMNS)) return undefined;
  return {
    project: stored.project,
    head: stored.head,
    index: stored.index,
    state: { ...stateOf(stored.live), ...(stored.todos && { todos: fromColumns(stored.todos) }) },
    bytes: bytes.length,
  };
}

/** Writes the snapshot, and returns its size in bytes. */
export async function writeSnapshot(dir: string, { state, ...position }: Snapshot): Promise<number> {
  const list = (name: string, items: Iterable<object>): string =>
    `\n"${name}":[${[...items].map((item) => `\n${JSON.stringify(item)}`)}]`;
  const inColumns = state.todos.size > MOST_LISTED_TODOS;
  const opening = JSON.stringify({ format: inColumns ? WITH_COLUMNS : FORMAT, ...position }).slice(0, -1);
  const live = TABLES.filter((table) => !inColumns || table !== "todos").map((table) =>
    list(table, state[table].values()),
  );
  const todos = inColumns ? `,\n"todos":${JSON.stringify(toColumns([...state.todos.values()]))}` : "";
  const { bytes } = withChecksum(`${opening},"live":{${live}}${todos}}\n`);
  await replaceFile(join(dir, SNAPSHOT), bytes, { fsync: false });
  return bytes.length;
}
