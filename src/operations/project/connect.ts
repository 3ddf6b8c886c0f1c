import { createFileStore } from "../../store/file/store.js";
import { withoutPassword } from "../../store/postgres/remote.js";
import { LoopxError } from "../../system/errors.js";
import {
  emptyStore,
  isConnected,
  openStore,
  recoveryCopyOf,
  refuseIfDeleted,
  remoteOf,
  type Session,
  storeOf,
  warn,
} from "../core/session.js";

export interface ConnectInput {
  /** Starts empty although a recovery copy exists. Only a person may. */
  fresh?: boolean;
  /** A PostgreSQL URL. It is remembered without its password. */
  store?: string;
  storeProject?: string;
}

export interface Connection {
  project: string;
  state_dir: string;
  /** False when the project was connected already. */
  created: boolean;
  /** Only for a project in a database. The URL has no password. */
  store?: string;
  store_project?: string;
}

async function setRecoveryCopyAside(session: Session): Promise<void> {
  const copy = await recoveryCopyOf(session);
  if (!copy) return;
  const { accepted } = await import("../core/transact.js");
  const { personOnly } = await import("../../kernel/refusal.js");
  accepted(personOnly(session.actor, "start empty in place of a deleted project"));
  if (session.dryRun) return;
  const { setCopyAside } = await import("../../store/file/recovery.js");
  warn(session, `The earlier project's recovery copy is now in ${setCopyAside(copy)}.`);
}

async function connectRemote(session: Session, { fresh, store, storeProject }: ConnectInput): Promise<Connection> {
  const { root, stateDir } = session.project;
  const { joinRemote, namedRemote } = await import("./remote.js");
  const named = store !== undefined || storeProject !== undefined;
  const selected = store === undefined ? remoteOf(session) : undefined;
  const remote = namedRemote(session, store ?? selected?.url, storeProject ?? selected?.project);
  const copy = isConnected(session) ? undefined : await recoveryCopyOf(session);
  if (copy && (await import("../../store/file/moved.js")).hasOpenJournal(copy))
    await (fresh === true ? setRecoveryCopyAside(session) : refuseIfDeleted(session));
  const created = await joinRemote(session, remote, named);
  if (!session.dryRun) await (await import("./projects.js")).rememberProject(root, session.env);
  return {
    project: root,
    state_dir: stateDir,
    created,
    store: withoutPassword(remote.url),
    store_project: remote.project,
  };
}

export async function connect(session: Session, input: ConnectInput = {}): Promise<Connection> {
  const { fresh, store, storeProject } = input;
  if (store !== undefined || storeProject !== undefined || remoteOf(session)) return connectRemote(session, input);
  const { root, stateDir } = session.project;
  const { id, person } = session.actor;
  let created = !isConnected(session);
  if (created) await (fresh === true ? setRecoveryCopyAside(session) : refuseIfDeleted(session));
  if (!created) await (await storeOf(session)).read();
  else if (session.dryRun) session.connection.store = await emptyStore();
  else {
    created = createFileStore(stateDir, { id, person });
    session.connection.store = openStore(session);
  }
  return { project: root, state_dir: stateDir, created };
}

async function isThere(session: Session): Promise<boolean> {
  // A database that is named need not hold the project yet.
  if (!isConnected(session) || !remoteOf(session)) return isConnected(session);
  try {
    await (await storeOf(session)).read();
    return true;
  } catch (error) {
    if (error instanceof LoopxError && error.code === "not_connected") return false;
    throw error;
  }
}

/** For a project that does not exist yet: an empty one to try a command on, so that a refusal leaves none behind. */
export async function trialIfNew(session: Session): Promise<Session | undefined> {
  if (await isThere(session)) return undefined;
  if (!remoteOf(session)) await refuseIfDeleted(session);
  return { ...session, dryRun: true, connection: { store: await emptyStore() } };
}
