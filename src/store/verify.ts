// Checks that a history which was copied to another store equals the original.
import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { applyInPlace, emptyState, type State, TABLES } from "../kernel/state.js";
import { LoopxError } from "../system/errors.js";
import { EVERYTHING, type Store } from "./store.js";
import { type Origin, piecesOf } from "./transfer.js";

async function replay(store: Origin): Promise<{ digest: string; state: State }> {
  const hash = createHash("sha256");
  const state = emptyState();
  for await (const piece of piecesOf(store)) {
    hash.update(JSON.stringify(piece));
    if ("commit" in piece) applyInPlace(state, piece.commit.events);
  }
  return { digest: hash.digest("hex"), state };
}

export function differingTables(a: State, b: State): string[] {
  return TABLES.filter((table) => !isDeepStrictEqual(a[table], b[table]));
}

/** Throws unless `copy` gives back every commit and blob of `source`, and reads as their replay. */
export async function verifyCopy(source: Origin, copy: Store): Promise<void> {
  const expected = await replay(source);
  const { state } = await copy.read(EVERYTHING);
  const differing = differingTables(state, expected.state);
  if ((await replay(copy)).digest !== expected.digest) differing.unshift("history");
  if (differing.length === 0) return;
  const message = `The copy differs from the project in its ${differing.join(", ")}, so it was not put to use.`;
  throw new LoopxError("move_failed", message, { hint: "loopx doctor --deep" });
}
