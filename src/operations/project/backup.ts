import { existsSync, realpathSync, statSync } from "node:fs";
import { dirname, join, resolve, sep } from "node:path";
import { personOnly } from "../../kernel/refusal.js";
import { describeRemote, storeMoved } from "../../store/address.js";
import { lossByReplacing, readBackup, withBlobsOf, writeBackup } from "../../store/backup.js";
import { fileDestination } from "../../store/file/destination.js";
import { JOURNAL } from "../../store/file/journal.js";
import { recoveryFolder, restartCopy } from "../../store/file/recovery.js";
import { FileStore } from "../../store/file/store.js";
import { postgresPlace } from "../../store/place.js";
import type { Remote } from "../../store/postgres/remote.js";
import { counted, emptyTally, NOWHERE, type Piece, piecesOf, stateExists, type Tally } from "../../store/transfer.js";
import { LoopxError, usageError } from "../../system/errors.js";
import { holdsState } from "../../system/project.js";
import {
  closeSession,
  openStore,
  recoveryCopyOf,
  refuseIfMoved,
  refuseIfShortened,
  remoteOf,
  type Session,
  storeOf,
} from "../core/session.js";
import { accepted } from "../core/transact.js";

export interface BackupInput {
  file: string;
}

export interface Backup {
  file: string;
  commits: number;
  blobs: number;
  /** When the latest commit in it was made. */
  latest_at: string;
}

export interface RestoreInput {
  /** A backup, or a folder that holds a journal. By default the recovery copy. */
  file?: string;
  /** Replaces the project's state. Only a person may. */
  force?: boolean;
}

export interface Restored extends Backup {
  /** Where the state that was replaced is kept. */
  kept: string | null;
}

function pathOf(session: Session, file: unknown): string {
  if (typeof file !== "string" || file.trim() === "" || file === "-" || file.includes("\0"))
    throw usageError("Name the backup's file, such as ../project.loopx-backup.");
  return resolve(session.cwd, file);
}

function describe(file: string, { commits, blobs, latestAt }: Tally): Backup {
  return { file, commits, blobs, latest_at: new Date(latestAt).toISOString() };
}

export async function backup(session: Session, input: BackupInput): Promise<Backup> {
  const file = pathOf(session, input?.file);
  const store = await storeOf(session);
  if (!existsSync(dirname(file))) throw usageError(`There is no folder "${dirname(file)}".`);
  if ((realpathSync(dirname(file)) + sep).startsWith(session.project.stateDir + sep))
    throw usageError(`A backup in ${session.project.stateDir} would be lost with it. Name a file elsewhere.`);
  await refuseIfShortened(session, store);
  const loss = await lossByReplacing(file, store);
  if (loss) throw usageError(`${file} ${loss}, so it was left alone. Move it aside, or name another file.`);
  const tally = emptyTally();
  const pieces = counted(piecesOf(withBlobsOf(file, store)), tally);
  await (session.dryRun ? NOWHERE.install(pieces, { replace: false }) : writeBackup(file, pieces));
  return describe(file, tally);
}

/**
 * Reads a history from a folder. Damage is reported as that folder's, so that it is not mistaken for damage to the
 * project.
 */
async function* piecesInFolder(path: string, hint: string | undefined): AsyncGenerator<Piece> {
  try {
    yield* piecesOf(new FileStore(path));
  } catch (error) {
    if (!(error instanceof LoopxError) || error.code !== "damaged_state") throw error;
    throw new LoopxError("bad_backup", `The journal in ${path} is damaged. Nothing was changed.`, {
      hint,
      cause: error,
    });
  }
}

function piecesAt(path: string, isCopy: boolean): AsyncIterable<Piece> {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats?.isFile()) return readBackup(path);
  if (stats?.isDirectory() && existsSync(join(path, JOURNAL)))
    return piecesInFolder(path, isCopy ? "loopx doctor --fix" : undefined);
  throw usageError(stats ? `${path} is neither a backup nor a folder with a journal.` : `There is no file "${path}".`);
}

/** Makes `pieces` the project's history, and begins a new recovery copy. Gives where the old state is kept. */
export async function install(
  session: Session,
  pieces: AsyncIterable<Piece>,
  replace: boolean,
): Promise<string | undefined> {
  if (session.dryRun) return NOWHERE.install(pieces, { replace });
  const { root, stateDir } = session.project;
  const kept = await fileDestination(stateDir).install(pieces, { replace });
  const copy = recoveryFolder(root, session.env);
  if (copy) restartCopy(stateDir, copy);
  await closeSession(session);
  session.connection.store = openStore(session);
  return kept;
}

async function restoreRemote(session: Session, remote: Remote, { file, force }: RestoreInput): Promise<Restored> {
  if (file === undefined)
    throw usageError("A project in a database has no recovery copy. Name a backup: loopx restore FILE.");
  const source = pathOf(session, file);
  const tally = emptyTally();
  const pieces = counted(piecesAt(source, false), tally);
  const place = postgresPlace(remote, session.env);
  const there = await place.look().finally(() => place.close());
  if (there?.movedTo !== undefined) throw storeMoved(there.movedTo);
  if (there && force !== true) throw stateExists(`The store, ${describeRemote(remote)},`);
  if (there) accepted(personOnly(session.actor, "replace the project's state"));
  const kept = await (session.dryRun ? NOWHERE : place.destination(there)).install(pieces, {
    replace: there !== undefined,
  });
  return { ...describe(source, tally), kept: kept ?? null };
}

export async function restore(session: Session, { file, force }: RestoreInput = {}): Promise<Restored> {
  const { root, stateDir } = session.project;
  const remote = remoteOf(session);
  if (remote) return restoreRemote(session, remote, { file, force });
  const copy = await recoveryCopyOf(session);
  await refuseIfMoved(holdsState(root) ? stateDir : file === undefined ? copy : undefined);
  const source = file === undefined ? copy : pathOf(session, file);
  if (source === undefined) throw usageError(`${root} has no recovery copy. Name a backup: loopx restore FILE.`);
  const pieces = piecesAt(source, source === copy);
  const replace = holdsState(root);
  if (replace && force !== true) throw stateExists(stateDir);
  if (replace || copy)
    accepted(personOnly(session.actor, replace ? "replace the project's state" : "restore a deleted project"));
  const tally = emptyTally();
  const kept = await install(session, counted(pieces, tally), replace);
  return { ...describe(source, tally), kept: kept ?? null };
}
