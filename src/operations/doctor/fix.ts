// doctor --fix. Whatever it takes out of use is kept, and only a person may give up history.
import { statSync } from "node:fs";
import { join } from "node:path";
import { personOnly } from "../../kernel/refusal.js";
import { count, listed } from "../../kernel/words.js";
import { getBlob } from "../../store/file/blobs.js";
import { setCachesAside } from "../../store/file/destination.js";
import { JOURNAL } from "../../store/file/journal.js";
import { compareCopy, restartCopy } from "../../store/file/recovery.js";
import { type Salvage, salvage } from "../../store/file/salvage.js";
import { FileStore } from "../../store/file/store.js";
import { postgresDestination } from "../../store/postgres/destination.js";
import type { Remote } from "../../store/postgres/remote.js";
import { counted, emptyTally, type Piece, piecesOf } from "../../store/transfer.js";
import { LoopxError, refused } from "../../system/errors.js";
import {
  closeSession,
  isConnected,
  recoveryCopyOf,
  refuseIfMoved,
  remoteOf,
  type Session,
  storeOf,
} from "../core/session.js";
import { accepted } from "../core/transact.js";
import { install } from "../project/backup.js";
import { type Finding, finding } from "./finding.js";
import { replayFinding } from "./replay.js";

function lossOf({ saved, written, stranded }: Salvage): string {
  const range = written === saved + 1 ? `commit ${written}` : `commits ${saved + 1} to ${written}`;
  const legible = stranded.map(({ seq, at, actor }) => `${seq} by ${actor.id} at ${new Date(at).toISOString()}`);
  return `${range} (${legible.length > 0 ? `still legible: ${listed(legible)}` : "no longer legible"})`;
}

const SET_ASIDE = "set aside a recovery copy that does not match the journal";

const journalBytes = (dir: string): number => statSync(join(dir, JOURNAL), { throwIfNoEntry: false })?.size ?? 0;

async function rebuild(session: Session, copy: string | undefined): Promise<Finding> {
  const { stateDir } = session.project;
  const bytes = journalBytes(stateDir);
  const found = salvage(stateDir, copy);
  if (found.saved === 0) {
    const message = `No history can be read from ${stateDir} or from a recovery copy. Nothing was changed. A person can restore a backup with "loopx restore FILE --force", or move that folder away and start again.`;
    throw new LoopxError("damaged_state", message, { hint: "loopx restore --help" });
  }
  const loss = found.written > found.saved ? lossOf(found) : undefined;
  const refusal = loss && personOnly(session.actor, `give up ${loss} to repair the journal`);
  if (refusal) throw refused(refusal.code, refusal.message);
  if (found.copyDisagrees) accepted(personOnly(session.actor, SET_ASIDE));
  async function* pieces(): AsyncGenerator<Piece> {
    yield* piecesOf({
      history: async function* () {
        yield* found.commits();
      },
      getBlob: async (hash) => getBlob(stateDir, hash),
    });
    if (journalBytes(stateDir) === bytes) return;
    const message = "The journal was written to during the repair, so nothing was changed. Stop its writers first.";
    throw new LoopxError("state_changed", message, { hint: "loopx doctor --fix" });
  }
  const tally = emptyTally();
  const kept = await install(session, counted(pieces(), tally), isConnected(session));
  const late = kept !== undefined && journalBytes(kept) > bytes;
  const sentences = [
    `${session.dryRun ? "Would rebuild" : "Rebuilt"} the journal with ${count(found.saved, "commit")}${found.fromCopy > 0 ? ", using the recovery copy" : ""}.`,
    `The last is from ${new Date(tally.latestAt).toISOString()}.`,
    // The copy may have lacked the latest commits, so loopx cannot promise that nothing was lost.
    loss ? `Lost: ${loss}.` : !late && !found.copyDisagrees && "No later commit is known.",
    found.copyDisagrees && `The recovery copy holds another history, and is kept beside ${copy}.`,
    late && "What was written in the last moment of the repair is only at the end of the old journal.",
    kept && `The old files are in ${kept}.`,
  ];
  return finding("fix", loss || late || found.copyDisagrees ? "warn" : "ok", sentences.filter(Boolean).join(" "));
}

async function fixRemote(session: Session, remote: Remote): Promise<Finding | undefined> {
  const store = await storeOf(session);
  if ((await replayFinding(store)).status === "ok") return undefined;
  if (session.dryRun) return finding("fix", "ok", "Would rebuild the records from the history.");
  const destination = postgresDestination(remote, session.env, { movedTo: undefined, seq: (await store.read()).seq });
  const kept = await destination.install(piecesOf(store), { replace: true });
  return finding("fix", "ok", `Rebuilt the records from the history. The old ones are in ${kept}.`);
}

/** Repairs the store, and returns what was done, or in a dry run would be. Undefined if no repair is needed. */
export async function fix(session: Session): Promise<Finding | undefined> {
  const { stateDir } = session.project;
  const remote = remoteOf(session);
  if (remote) return fixRemote(session, remote);
  const copy = await recoveryCopyOf(session);
  // A repair rewrites the commits, and would drop the seal that marks a moved store.
  await refuseIfMoved(isConnected(session) ? stateDir : copy);
  if (!isConnected(session)) {
    if (!copy) return undefined;
    accepted(personOnly(session.actor, "restore a deleted project"));
    return rebuild(session, copy);
  }
  let replay: Finding;
  try {
    replay = await replayFinding(await storeOf(session));
  } catch (error) {
    if (error instanceof LoopxError && error.code === "damaged_state") return rebuild(session, copy);
    throw error;
  }
  const standing = copy && compareCopy(stateDir, copy);
  const parted = copy !== undefined && (standing === "ahead" || standing === "apart");
  if (parted && salvage(stateDir, copy).fromCopy > 0) return rebuild(session, copy);
  if (parted) accepted(personOnly(session.actor, SET_ASIDE));
  const done: string[] = [];
  if (replay.status === "fail") {
    if (session.dryRun) done.push("Would rebuild the caches from the journal.");
    else {
      done.push(`Rebuilt the caches from the journal. The old ones are in ${setCachesAside(stateDir)}.`);
      await closeSession(session);
      await new FileStore(stateDir).ensureSnapshot();
    }
  }
  if (parted) {
    if (session.dryRun) done.push("Would begin a new recovery copy.");
    else done.push(`Began a new recovery copy. The old one is in ${restartCopy(stateDir, copy) ?? copy}.`);
    if (standing === "ahead")
      done.push("The old copy has commits that the journal lacks, so their spending and effects are not counted.");
  }
  return done.length > 0 ? finding("fix", standing === "ahead" ? "warn" : "ok", done.join(" ")) : undefined;
}
