import { createHash, type Hash } from "node:crypto";
import { closeSync, openSync, readSync } from "node:fs";

export function sha256(data: string | Uint8Array): string {
  return createHash("sha256").update(data).digest("hex");
}

/** All files share it. One for each would have many small files bring on a full garbage collection. */
let chunk: Buffer | undefined;

/** Feeds a file of any size to a hash, in constant memory. */
export function digestFile(path: string | Buffer, hash: Hash = createHash("sha256")): string {
  const fd = openSync(path, "r");
  try {
    chunk ??= Buffer.allocUnsafe(256 * 1024);
    for (let size = readSync(fd, chunk); size > 0; size = readSync(fd, chunk)) hash.update(chunk.subarray(0, size));
    return hash.digest("hex");
  } finally {
    closeSync(fd);
  }
}
