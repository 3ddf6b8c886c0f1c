// A history on its way between stores. Backup, restore and repair all move it in this form.
import { type LoopxError, refused } from "../system/errors.js";
import type { Commit, Store } from "./store.js";

/** Commits come oldest first, each after the blobs that it names. */
export type Piece = { commit: Commit } | { blob: string };

export interface Tally {
  commits: number;
  blobs: number;
  /** When the latest commit was made. */
  latestAt: number;
}

/** Where a history can be put. Each kind of store has one. */
export interface Destination {
  /**
   * Makes `pieces` the whole history, or changes nothing if they throw. Without `replace` it throws
   * `state_exists` when there is a history already. Gives where the one that it replaced is kept.
   */
  install(pieces: AsyncIterable<Piece>, options: InstallOptions): Promise<string | undefined>;
}

export interface InstallOptions {
  replace: boolean;
  /** Inspects the stored history before anyone else can see it. If this throws, nothing is changed. */
  check?: (staged: Store) => Promise<void>;
}

/** A field whose name ends in "Blob" holds a blob's hash. */
const BLOB_FIELD = /[a-z]Blob":"([0-9a-f]{64})"/g;

/** The fields that every store keeps, without those that one store adds for itself. */
export function portable({ format, seq, eventsBefore, at, actor, events }: Commit): Commit {
  return { format, seq, eventsBefore, at, actor, events };
}

export type Origin = Pick<Store, "history" | "getBlob">;

export async function* piecesOf(store: Origin): AsyncGenerator<Piece> {
  const seen = new Set<string>();
  for await (const commit of store.history("oldest_first")) {
    for (const [, hash = ""] of JSON.stringify(commit.events).matchAll(BLOB_FIELD)) {
      if (seen.has(hash)) continue;
      seen.add(hash);
      const blob = await store.getBlob(hash);
      if (blob !== undefined) yield { blob };
    }
    yield { commit: portable(commit) };
  }
}

export function emptyTally(): Tally {
  return { commits: 0, blobs: 0, latestAt: 0 };
}

/** Passes the pieces on, and counts them into `tally`. */
export async function* counted(pieces: AsyncIterable<Piece>, tally: Tally): AsyncGenerator<Piece> {
  for await (const piece of pieces) {
    if ("commit" in piece) {
      tally.commits++;
      tally.latestAt = piece.commit.at;
    } else tally.blobs++;
    yield piece;
  }
}

/** Reads a history to its end and keeps nothing, for a dry run. */
export const NOWHERE: Destination = {
  async install(pieces) {
    for await (const _ of pieces);
    return undefined;
  },
};

export function stateExists(where: string): LoopxError {
  const message = `${where} holds a project's state already. A person can replace it with --force, which keeps what it replaces.`;
  return refused("state_exists", message, "loopx status");
}
