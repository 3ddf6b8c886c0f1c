// Each confined program has a folder that no other can see, for its temporary files and its line to the runner.
import { lstatSync, mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { join } from "node:path";
import { bestEffort, LoopxError } from "../errors.js";

/** The path is short and ignores TMPDIR, because the path of a socket may have only about a hundred bytes. */
export const TURN_FOLDERS = `/tmp/loopx-sandboxes-${process.getuid?.()}`;

export const tempIn = (folder: string): string => join(folder, "tmp");

/** Calls `use` with a new folder, which is gone afterwards. */
export async function withTurnFolder<T>(use: (folder: string) => Promise<T>): Promise<T> {
  mkdirSync(TURN_FOLDERS, { recursive: true, mode: 0o700 });
  if (lstatSync(TURN_FOLDERS).uid !== process.getuid?.())
    throw new LoopxError("no_sandbox", `${TURN_FOLDERS} belongs to another user. Have it removed.`);
  const folder = realpathSync(mkdtempSync(`${TURN_FOLDERS}/`));
  try {
    mkdirSync(tempIn(folder));
    return await use(folder);
  } finally {
    await bestEffort(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  }
}
