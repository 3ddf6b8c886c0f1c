import type { Turn } from "../../kernel/model.js";
import { asLoopxError } from "../../system/errors.js";
import { commit } from "../core/commit.js";
import { actingAs, type Session } from "../core/session.js";

const LONGEST_BEAT_MS = 60 * 60 * 1000;

/** Renews a turn's lease for as long as `work` runs. `onLost` hears when another agent has taken the todo, or the project is gone. */
export async function keepingLease<T>(
  session: Session,
  turn: Turn,
  now: number,
  work: () => Promise<T>,
  onLost?: () => void,
): Promise<T> {
  const holder = actingAs(session, { turn: turn.id });
  const beatMs = Math.min(turn.leaseTtlMs / 3, LONGEST_BEAT_MS);
  let renewing: Promise<unknown> = Promise.resolve();
  const renew = (): void => {
    renewing = renewing
      .then(() => commit(holder, { type: "renew" }))
      .catch((error: unknown) => {
        // The writeback that follows meets the same refusal or failure, and reports it.
        const known = asLoopxError(error);
        if (known?.code === "lease_lost" || known?.code === "not_connected") onLost?.();
        if (!known) session.log(`warning: the claim could not be renewed: ${String(error)}\n`);
      });
  };
  if (turn.leaseExpiresAt - now < 2 * beatMs) renew();
  const timer = setInterval(renew, beatMs);
  try {
    return await work();
  } finally {
    clearInterval(timer);
    await renewing;
  }
}
