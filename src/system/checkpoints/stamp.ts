// When the checkpoints were last pruned. It is the time of an empty file, so that asking costs one stat.
import { statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DAY_MS } from "../../kernel/limits.js";

export const CHECKPOINTS_FOLDER = "checkpoints";
export const PRUNED_STAMP = "pruned";

/** Makes an empty file if need be, and gives it the present time. */
export function touch(file: string): void {
  const now = Date.now() / 1000;
  writeFileSync(file, "");
  utimesSync(file, now, now);
}

/** True once a day. The stamp is renewed first, so that a pruning that fails does not slow every command. */
export function takeTurnToPrune(stateDir: string): boolean {
  const stamp = join(stateDir, CHECKPOINTS_FOLDER, PRUNED_STAMP);
  const last = statSync(stamp, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (Math.abs(Date.now() - last) < DAY_MS) return false;
  touch(stamp);
  return true;
}
