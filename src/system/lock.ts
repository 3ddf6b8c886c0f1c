import lockfile from "proper-lockfile";

export const STALE_LOCK_MS = 6000;

/** Takes a lock for this process and gives the way to release it, unless another holds it. A killed holder's goes stale. */
export function tryLock(path: string): (() => void) | undefined {
  let isLost = false;
  const onCompromised = (): void => {
    isLost = true;
  };
  try {
    const release = lockfile.lockSync(path, { realpath: false, stale: STALE_LOCK_MS, update: 1000, onCompromised });
    return () => (isLost ? undefined : release());
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ELOCKED") throw error;
    return undefined;
  }
}
