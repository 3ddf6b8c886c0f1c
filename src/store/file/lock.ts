// The lock only saves retries: the journal's parent check is what keeps writers apart. So a lock
// that stands too long is simply broken, whether its holder is dead, paused or slow.
import { mkdirSync, rmdirSync, rmSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import lockfile from "proper-lockfile";

const BREAK_AFTER_MS = 250;

/** proper-lockfile copies the fs that it is given, and copying the whole module would load its streams and promises. */
const LOCK_CALLS = { mkdirSync, rmdirSync, statSync, utimesSync };

function tryLock(dir: string, lockfilePath: string): (() => void) | undefined {
  try {
    return lockfile.lockSync(dir, { fs: LOCK_CALLS, lockfilePath, realpath: false, onCompromised: () => {} });
  } catch (error) {
    // ENOENT: another writer broke the lock between two of its steps.
    const { code, syscall } = error as NodeJS.ErrnoException;
    if (code === "ELOCKED" || (code === "ENOENT" && syscall !== "mkdir")) return undefined;
    throw error;
  }
}

export async function withLock<T>(dir: string, work: () => Promise<T>): Promise<T> {
  const path = join(dir, "lock");
  let standing = { identity: "", sinceMs: 0 };
  let unlock = tryLock(dir, path);
  while (!unlock) {
    const stats = statSync(path, { throwIfNoEntry: false });
    const identity = `${stats?.ino} ${stats?.ctimeMs}`;
    const nowMs = process.uptime() * 1000;
    if (identity !== standing.identity) standing = { identity, sinceMs: nowMs };
    if (stats && nowMs - standing.sinceMs > BREAK_AFTER_MS) rmSync(path, { recursive: true, force: true });
    else await new Promise((resolve) => setTimeout(resolve, 1 + Math.random() * 8));
    unlock = tryLock(dir, path);
  }
  try {
    return await work();
  } finally {
    try {
      unlock();
    } catch {
      // Another writer broke the lock meanwhile. The commit is valid all the same.
    }
  }
}
