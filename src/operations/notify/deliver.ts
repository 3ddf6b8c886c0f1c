// The detached process. It sends what each target is owed, under that target's lock, so a slow one delays no other.

import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import lockfile from "proper-lockfile";
import { requireUserPath } from "../../system/user-state.js";
import { type Session, storeOf } from "../core/session.js";
import { lookAt } from "../core/transact.js";
import { send, TIMEOUT_MS } from "./channels.js";
import { type Notice, noticesOn } from "./notices.js";
import {
  type Ledger,
  owed,
  readLedger,
  readTarget,
  readTargets,
  recordOutcome,
  type Target,
  writeLedger,
} from "./targets.js";

/**
 * How long this process waits after each failure in a row. When these are used up, a later writer starts the next
 * attempt.
 */
const RETRY_MS = [1000, 5000, 30_000];
const LONGEST_WAIT_MS = 60_000;
/**
 * The wait after a round that sent something. It doubles while each round finds more to send, as when a target's own
 * command causes new notices.
 */
const PAUSE_MS = 1000;
/** More than this at once, as after an import, become one message. */
const BURST = 10;
const LOCK = { realpath: false, stale: 20_000, retries: { retries: 300, factor: 1, minTimeout: 100 } };

function messagesFor(unsent: Notice[]): [message: Notice, covers: Notice[]][] {
  if (unsent.length <= BURST) return unsent.map((notice) => [notice, [notice]]);
  const last = unsent.at(-1) as Notice;
  const message = `${unsent.length} things to look at. The latest: ${last.message}`;
  return [[{ ...last, reason: "several", message }, unsent]];
}

/** Sends what is owed. Gives how long to wait before the next round, or nothing if there is to be none. */
async function round(
  session: Session,
  folder: string,
  target: Target,
  pauseMs: number,
): Promise<{ delivered: boolean; waitMs: number } | undefined> {
  if (readTarget(folder, target.id)?.addedAt !== target.addedAt) return undefined;
  const ledger = readLedger(folder, target);
  const save = (change: Partial<Ledger>): Promise<void> => writeLedger(folder, target, Object.assign(ledger, change));
  const { unsent, over } = owed(target, ledger, noticesOn(session, await lookAt(session)));
  for (const key of over) delete ledger.sent[key];
  if (over.length > 0) await save({});
  if (unsent.length === 0 || (ledger.notBefore ?? 0) > Date.now()) return undefined;
  for (const [message, covers] of messagesFor(unsent)) {
    // Writers start no other delivery until this time. The next round finds the notices that they cause.
    await save({ notBefore: Date.now() + 2 * TIMEOUT_MS });
    const error = await send(session, target.channel, message);
    await recordOutcome(folder, target, error);
    if (error !== undefined) {
      const failures = ledger.failures ?? 0;
      const waitMs = RETRY_MS[failures];
      await save({ failures: failures + 1, notBefore: Date.now() + (waitMs ?? LONGEST_WAIT_MS) });
      return waitMs === undefined ? undefined : { delivered: false, waitMs };
    }
    for (const { key, quietMs } of covers) ledger.sent[key] = quietMs ? Date.now() + quietMs : 0;
    await save({ failures: undefined, notBefore: Date.now() + pauseMs });
  }
  return { delivered: true, waitMs: pauseMs };
}

/**
 * Delivers to one target in rounds. A wait follows every round, and after a successful round only a new commit causes
 * another, so the loop cannot spin.
 */
async function serve(session: Session, folder: string, target: Target): Promise<void> {
  let pauseMs = PAUSE_MS;
  let deliveredSeq: number | undefined;
  for (;;) {
    const { seq } = await (await storeOf(session)).read();
    if (seq === deliveredSeq || !readTarget(folder, target.id)) return;
    const unlock = await lockfile.lock(join(folder, target.id), { ...LOCK, onCompromised: () => {} });
    const result = await round(session, folder, target, pauseMs).finally(unlock);
    if (!result) return;
    if (result.delivered) {
      deliveredSeq = seq;
      pauseMs = Math.min(2 * pauseMs, LONGEST_WAIT_MS);
    }
    // A timer may fire a moment before the clock agrees.
    await sleep(result.waitMs + 20);
  }
}

export async function deliver(session: Session): Promise<object> {
  const folder = requireUserPath("notify", { root: session.project.root, env: session.env });
  const served = await Promise.allSettled(readTargets(folder).map((target) => serve(session, folder, target)));
  for (const result of served) if (result.status === "rejected") throw result.reason;
  return {};
}
