// A team's checks run side by side, and two that need the same port or database would fail each other.
// So a check that fails beside another runs again with none beside it. Workers run checks in processes of their own,
// which is why the checks meet in the state folder, through locks that go stale when their process is killed.
import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import lockfile from "proper-lockfile";
import { unlessMissing } from "../../system/errors.js";
import { STALE_LOCK_MS, tryLock } from "../../system/lock.js";
import type { Session } from "../core/session.js";
import { interruption } from "../core/shell.js";

const RETRY_MS = 50;

/** A check holds this lock for a moment as it starts. One that runs alone holds it throughout. */
const DOOR = "door";

/** Names the check that started last. */
const LATEST = "latest";

async function until<T>(session: Session, attempt: () => T | undefined | false): Promise<T> {
  for (;;) {
    const result = attempt();
    if (result) return result;
    if (session.signal()?.aborted) throw interruption(session);
    await sleep(RETRY_MS);
  }
}

function isAnyRunning(folder: string): boolean {
  const locks = readdirSync(folder).filter((name) => /^running-.*\.lock$/.test(name));
  return locks.some((name) => {
    const lockfilePath = join(folder, name);
    if (lockfile.checkSync(lockfilePath, { lockfilePath, realpath: false, stale: STALE_LOCK_MS })) return true;
    rmSync(lockfilePath, { recursive: true, force: true });
    return false;
  });
}

/** Gives the result of `run`, or of a second run if the first failed while another check was running. */
export async function againIfCrowded<T>(
  session: Session,
  run: () => Promise<T>,
  hasFailed: (result: T) => boolean,
  onAgain: () => void,
): Promise<T> {
  const folder = join(session.project.stateDir, "checking");
  mkdirSync(folder, { recursive: true });
  const enter = (): Promise<() => void> => until(session, () => tryLock(join(folder, DOOR)));
  const id = randomUUID();
  const closeDoor = await enter();
  const startedBesideAnother = isAnyRunning(folder);
  const leave = tryLock(join(folder, `running-${id}`));
  writeFileSync(join(folder, LATEST), id);
  closeDoor();
  const first = await run().finally(leave);
  const wasAlone = (): boolean =>
    !startedBesideAnother && (unlessMissing(() => readFileSync(join(folder, LATEST), "utf8")) ?? id) === id;
  if (!hasFailed(first) || wasAlone()) return first;
  onAgain();
  const release = await enter();
  try {
    await until(session, () => !isAnyRunning(folder));
    return await run();
  } finally {
    release();
  }
}
