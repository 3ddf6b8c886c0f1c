// state.json is a readable cache of the live state at one commit. If it fails any check, it is rebuilt from the
// journal.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Records, type State, stateOf, TABLES, type Table } from "../../kernel/state.js";
import { parseChecked, withChecksum } from "../../system/checksum.js";
import { unlessMissing } from "../../system/errors.js";
import { replaceFile } from "../../system/replace-file.js";
import { FORMAT, refuseNewerFormat } from "../store.js";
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

type Stored = Omit<Snapshot, "state"> & { format: number; live: { [T in Table]: Records[T][] } };

export function readSnapshot(dir: string): (Snapshot & { bytes: number }) | undefined {
  const bytes = unlessMissing(() => readFileSync(join(dir, SNAPSHOT)));
  const stored = bytes && parseChecked<Stored>(bytes);
  refuseNewerFormat(stored ? stored.format : bytes && claimedFormat(bytes));
  if (!bytes || stored?.format !== FORMAT) return undefined;
  return {
    project: stored.project,
    head: stored.head,
    index: stored.index,
    state: stateOf(stored.live),
    bytes: bytes.length,
  };
}

/** Writes the snapshot, and returns its size in bytes. */
export async function writeSnapshot(dir: string, { state, ...position }: Snapshot): Promise<number> {
  const tables = TABLES.map(
    (table) => `\n"${table}":[${[...state[table].values()].map((record) => `\n${JSON.stringify(record)}`)}]`,
  );
  const { bytes } = withChecksum(
    `${JSON.stringify({ format: FORMAT, ...position }).slice(0, -1)},"live":{${tables}}}\n`,
  );
  await replaceFile(join(dir, SNAPSHOT), bytes, { fsync: false });
  return bytes.length;
}
