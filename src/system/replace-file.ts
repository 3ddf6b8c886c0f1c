import { writeFileSync } from "node:fs";

/** Replaces a file whole or not at all. */
export async function replaceFile(
  path: string,
  data: string | Uint8Array,
  options: { mode?: number; fsync?: boolean } = {},
): Promise<void> {
  const { default: writeFileAtomic } = await import("write-file-atomic");
  // write-file-atomic ignores a short write, so the hook writes the data, and throws as it should.
  writeFileAtomic.sync(path, "", { ...options, tmpfileCreated: (draft) => writeFileSync(draft, data) });
}
