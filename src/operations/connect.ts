import { createFileStore, FileStore } from "../store/file/store.js";
import { isConnected, type Session, storeOf } from "./session.js";

export interface Connection {
  project: string;
  state_dir: string;
  /** False when the project was connected already. */
  created: boolean;
}

export async function connect(session: Session): Promise<Connection> {
  const { root, stateDir } = session.project;
  const { id, person } = session.actor;
  let created = !isConnected(session);
  if (!created) await (await storeOf(session)).read();
  else if (session.dryRun) session.connection.store = new (await import("../store/memory.js")).MemoryStore();
  else {
    created = createFileStore(stateDir, { id, person });
    session.connection.store = new FileStore(stateDir);
  }
  return { project: root, state_dir: stateDir, created };
}
