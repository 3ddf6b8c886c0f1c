// `store move`. At most one place takes writes at any moment: the old one is sealed against writes first, and the
// seal is lifted only when the new one is known not to have opened.
import { personOnly } from "../../kernel/refusal.js";
import { addressOf, connectLine, storeMoved } from "../../store/address.js";
import { catchUp, recoveryFolder, restartCopy } from "../../store/file/recovery.js";
import { type FoundProject, filePlace, type Place, postgresPlace } from "../../store/place.js";
import type { Remote } from "../../store/postgres/remote.js";
import { PostgresStore } from "../../store/postgres/store.js";
import type { Store } from "../../store/store.js";
import { counted, emptyTally, NOWHERE, piecesOf, portable, type Tally } from "../../store/transfer.js";
import { verifyCopy } from "../../store/verify.js";
import { LoopxError, refused, usageError } from "../../system/errors.js";
import { closeSession, openStore, refuseIfShortened, remoteOf, type Session, storeOf, warn } from "../core/session.js";
import { accepted } from "../core/transact.js";
import { namedRemote, remember } from "./remote.js";

export interface MoveInput {
  /** A PostgreSQL URL, or "file". */
  to: string;
  storeProject?: string;
}

export interface Move {
  from: string;
  to: string;
  commits: number;
  blobs: number;
  /** False in a dry run. */
  verified: boolean;
  /** Where what an earlier move had left at the destination is kept. */
  kept: string | null;
  /** The command for other checkouts. */
  others_run: string | null;
}

async function endOf(place: Place, order: "oldest_first" | "newest_first"): Promise<{ seq: number; text: string }> {
  for await (const commit of place.history(order)) return { seq: commit.seq, text: JSON.stringify(portable(commit)) };
  return { seq: 0, text: "" };
}

async function sameProject(a: Place, b: Place): Promise<boolean> {
  return (await endOf(a, "oldest_first")).text === (await endOf(b, "oldest_first")).text;
}

/**
 * Whether an earlier run has finished the move. Throws if it has not, and the destination holds something that must not
 * be replaced.
 */
async function isMoveFinished(from: Place, sealed: boolean, to: Place, there: FoundProject): Promise<boolean> {
  const same = await sameProject(from, to);
  if (same && there.movedTo === undefined && sealed) return true;
  if (same && there.movedTo !== undefined) {
    if (!sealed) return false;
    // Both are sealed: either a move back was interrupted, or the project has gone on from there.
    const ahead = (await endOf(from, "newest_first")).seq - (await endOf(to, "newest_first")).seq;
    if (ahead > 0 || (ahead === 0 && there.movedTo === from.address)) return false;
    throw storeMoved(there.movedTo);
  }
  const message = `The destination, ${to.label}, holds ${same ? "a live copy of this project" : "another project"}. Nothing was changed. Name another place; in a database, --store-project does that.`;
  throw refused("state_exists", message);
}

async function moveHistory(session: Session, from: Place, to: Place, tally: Tally): Promise<string | undefined> {
  const author = { id: session.actor.id, person: true };
  const sealedTo = (await from.look())?.movedTo;
  if (sealedTo !== undefined && sealedTo !== to.address) throw storeMoved(sealedTo);
  const there = await to.look();
  const finished = there !== undefined && (await isMoveFinished(from, sealedTo !== undefined, to, there));
  const pieces = counted(piecesOf(from), tally);
  if (finished || session.dryRun) return NOWHERE.install(pieces, { replace: false });
  const ours = await from.setSeal(author, to.address);
  let publishing = false;
  const check = async (staged: Store): Promise<void> => {
    await verifyCopy(from, staged);
    if ((await from.look())?.movedTo !== to.address)
      throw new LoopxError("state_changed", "Another move got in first.", { hint: "loopx status" });
    publishing = true;
  };
  try {
    return await to.destination(there).install(pieces, { replace: there !== undefined, check });
  } catch (error) {
    const lost = error instanceof LoopxError && error.code === "state_exists" && !(await sameProject(from, to));
    if (ours && (!publishing || lost)) await from.setSeal(author, undefined);
    else warn(session, "The old place stays sealed. Run the same command again to finish the move.");
    throw error;
  }
}

/** Where the project is now. The environment may name the destination already, while the state is still in files. */
async function sourceOf(session: Session, target: Remote | undefined): Promise<Remote | undefined> {
  const selected = remoteOf(session);
  if ((selected && addressOf(selected)) !== (target && addressOf(target))) return selected;
  const local = target && (await filePlace(session.project.stateDir, session.actor.machine).look());
  if (local && (local.movedTo === undefined || local.movedTo === addressOf(target))) return undefined;
  await (await storeOf(session)).read();
  throw usageError("The project is there already.", "loopx doctor");
}

export async function moveStore(session: Session, input: MoveInput): Promise<Move> {
  const { root, stateDir } = session.project;
  if (input?.to === "file" && input.storeProject !== undefined)
    throw usageError("--store-project names a project in a database, and files have none.");
  const target = input?.to === "file" ? undefined : namedRemote(session, input?.to, input?.storeProject);
  accepted(personOnly(session.actor, "move the project's state"));
  const source = await sourceOf(session, target);
  const placeOf = (remote?: Remote): Place =>
    remote ? postgresPlace(remote, session.env) : filePlace(stateDir, session.actor.machine);
  const [from, to] = [placeOf(source), placeOf(target)];
  const copy = session.dryRun ? undefined : recoveryFolder(root, session.env);
  const tally = emptyTally();
  let kept: string | undefined;
  try {
    const here = await from.look();
    if (here?.movedTo === undefined)
      await refuseIfShortened(session, source || !here ? await storeOf(session) : openStore(session));
    kept = await moveHistory(session, from, to, tally);
  } finally {
    // The recovery copy gets the seal too, so that it is not offered for a restore of a project that has moved.
    if (copy && !source) catchUp(stateDir, copy);
    await Promise.all([from.close(), to.close()]);
  }
  if (!session.dryRun) {
    if (copy && !target) restartCopy(stateDir, copy);
    await remember(session, target);
    await closeSession(session);
    session.connection.store = target ? new PostgresStore(target, session.env) : openStore(session);
  }
  const { commits, blobs } = tally;
  const others_run = target ? connectLine(target) : null;
  return { from: from.label, to: to.label, commits, blobs, verified: !session.dryRun, kept: kept ?? null, others_run };
}
