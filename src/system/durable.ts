// The steps of publishing a file whole or not at all, and so that it outlasts a power cut.
import { closeSync, fsyncSync, openSync, writeFileSync } from "node:fs";
import { platform } from "./platform/platform.js";

const BATCH_CHARS = 256 * 1024;

/** A name beside `path` that no other writer picks. */
export function draftOf(path: string): string {
  return `${path}.${Math.random().toString(36).slice(2)}.tmp`;
}

export function withFile<T>(path: string, flags: string | number, work: (fd: number) => T, mode?: number): T {
  const fd = openSync(path, flags, mode);
  try {
    return work(fd);
  } finally {
    closeSync(fd);
  }
}

export function syncFolder(dir: string): void {
  if (platform().syncsFolders) withFile(dir, "r", fsyncSync);
}

/** Joins lines into few large writes, and syncs them. The file must be new. */
export async function writeLines(path: string, lines: AsyncIterable<string>, mode?: number): Promise<void> {
  const fd = openSync(path, "wx", mode);
  try {
    let batch = "";
    for await (const line of lines) {
      batch += line;
      if (batch.length < BATCH_CHARS) continue;
      writeFileSync(fd, batch);
      batch = "";
    }
    writeFileSync(fd, batch);
    fsyncSync(fd);
  } finally {
    closeSync(fd);
  }
}
