import { createFileStore } from "../store/file/store.js";
import { isConnected, openStore, recoveryCopyOf, refuseIfDeleted, type Session, storeOf, warn } from "./session.js";

export interface ConnectInput {
  /** Starts empty although a recovery copy exists. Only a person may. */
  fresh?: boolean;
}

export interface Connection {
  project: string;
  state_dir: string;
  /** False when the project was connected already. */
  created: boolean;
}

async function passOverCopy(session: Session): Promise<void> {
  const copy = await recoveryCopyOf(session);
  if (!copy) return;
  const { accepted } = await import("./transact.js");
  const { personOnly } = await import("../kernel/refusal.js");
  accepted(personOnly(session.actor, "start empty in place of a deleted project"));
  if (session.dryRun) return;
  const { setCopyAside } = await import("../store/file/recovery.js");
  warn(session, `The earlier project's recovery copy is now in ${setCopyAside(copy)}.`);
}

export async function connect(session: Session, { fresh }: ConnectInput = {}): Promise<Connection> {
  const { root, stateDir } = session.project;
  const { id, person } = session.actor;
  let created = !isConnected(session);
  if (created) await (fresh === true ? passOverCopy(session) : refuseIfDeleted(session));
  if (!created) await (await storeOf(session)).read();
  else if (session.dryRun) session.connection.store = new (await import("../store/memory.js")).MemoryStore();
  else {
    created = createFileStore(stateDir, { id, person });
    session.connection.store = openStore(session);
  }
  return { project: root, state_dir: stateDir, created };
}
