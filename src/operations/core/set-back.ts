// The one write that a reader makes. It is a file of its own so that readers load the kernel's rules only for this.
import { decide, type Outcome } from "../../kernel/decide.js";
import type { State } from "../../kernel/state.js";
import { asLoopxError } from "../../system/errors.js";
import { lingeringIn } from "../effects/attempt.js";
import { type Session, storeOf } from "./session.js";

/** Records that the clock was set back. Leases and spends age from that commit, so without it they would never end. */
export async function recordSetBack(session: Session): Promise<void> {
  if (session.dryRun) return;
  const [store, { actor }] = [await storeOf(session), session];
  const rule = (state: State, now: number): Outcome<unknown> =>
    decide(state, { type: "catchUp" }, { actor, lingering: lingeringIn(session, state, now) }, now);
  await store.transact({ spends: "all" }, { id: actor.id, person: actor.person }, rule).catch((error: unknown) => {
    // A reader needs no right to write, and a writer meets the same failure in its own commit.
    if (!asLoopxError(error)) throw error;
  });
}
