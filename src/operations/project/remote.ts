// Which database a checkout uses: naming one, remembering it, and joining a project there.

import { rmSync } from "node:fs";
import { join } from "node:path";
import { addressOf, connectLine, describeRemote } from "../../store/address.js";
import { hasOpenJournal } from "../../store/file/moved.js";
import { createProject } from "../../store/postgres/create.js";
import { checkRemote, DEFAULT_PROJECT, type Remote, withoutPassword } from "../../store/postgres/remote.js";
import { PostgresStore } from "../../store/postgres/store.js";
import { makeIgnoredFolder, rememberedRemote, STORE_FILE } from "../../store/selection.js";
import { LoopxError, refused, usageError } from "../../system/errors.js";
import { replaceFile } from "../../system/replace-file.js";
import { closeSession, emptyStore, remoteOf, type Session, warn } from "../core/session.js";

export function namedRemote({ env, project }: Session, url: unknown, name: unknown): Remote {
  const chosen = name ?? (env.LOOPX_STORE_PROJECT || rememberedRemote(project.stateDir)?.project) ?? DEFAULT_PROJECT;
  if (typeof url !== "string" || typeof chosen !== "string")
    throw usageError("Name the database with a URL such as postgres://user@host/database.");
  return checkRemote({ url, project: chosen });
}

/** Makes later commands in this checkout use `remote`, or with none the files. */
export async function remember(session: Session, remote: Remote | undefined): Promise<void> {
  const { stateDir } = session.project;
  const path = join(stateDir, STORE_FILE);
  if (remote) {
    makeIgnoredFolder(stateDir);
    const store = withoutPassword(remote.url);
    const text = `${JSON.stringify({ store, project: remote.project })}\n`;
    await replaceFile(path, text);
    if (store !== remote.url && !session.env.PGPASSWORD && !session.env.LOOPX_STORE)
      warn(session, "The password is not remembered. Give it to later commands in PGPASSWORD or ~/.pgpass.");
  } else rmSync(path, { force: true });
  const selected = remoteOf(session);
  if (selected && addressOf(selected) !== (remote && addressOf(remote)))
    warn(session, `LOOPX_STORE or LOOPX_STORE_PROJECT still selects ${describeRemote(selected)}. Unset or change it.`);
}

function refuseToHide({ project: { stateDir } }: Session, remote: Remote): void {
  if (!hasOpenJournal(stateDir)) return;
  const hint = connectLine(remote, "store move");
  const message = `${stateDir} holds this project's state, which connecting would hide. A person can move it there with "${hint}". Nothing was changed.`;
  throw refused("state_exists", message, hint);
}

/** Joins the project, or creates it, and says whether it did that. `named` also remembers it. */
export async function joinRemote(session: Session, remote: Remote, named: boolean): Promise<boolean> {
  if (named) refuseToHide(session, remote);
  const { id, person } = session.actor;
  const store = new PostgresStore(remote, session.env);
  let created = await store.read().then(
    () => false,
    (error) => (error instanceof LoopxError && error.code === "not_connected") || Promise.reject(error),
  );
  if (created) refuseToHide(session, remote);
  await closeSession(session);
  session.connection.store = store;
  if (session.dryRun) {
    if (created) session.connection.store = await emptyStore();
    return created;
  }
  if (created) created = await createProject(store.database, remote.project, { id, person });
  if (named) await remember(session, remote);
  else makeIgnoredFolder(session.project.stateDir);
  return created;
}
