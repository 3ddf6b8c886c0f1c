// Reading and changing the user's own files.
import { lstatSync, mkdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Text, unusable } from "../../../hosts/install/part.js";
import { unlessMissing } from "../../../system/errors.js";
import { replaceFile } from "../../../system/replace-file.js";

const MAX_BYTES = 1 << 20;

export interface Edit {
  path: string;
  before: Text;
  after: Text;
}

export function readText(root: string, path: string): Text {
  const file = join(root, path);
  const stats = unlessMissing(() => statSync(file));
  if (!stats) {
    if (unlessMissing(() => lstatSync(file))) throw unusable(path, "is a link that leads nowhere");
    return undefined;
  }
  if (!stats.isFile()) throw unusable(path, "is not a file");
  if (stats.size > MAX_BYTES) throw unusable(path, "is past the limit of 1 MiB");
  const bytes = readFileSync(file);
  const text = bytes.toString();
  // Writing back any other encoding would damage it.
  if (text.includes("\0") || !bytes.equals(Buffer.from(text))) throw unusable(path, "is not UTF-8 text");
  return text;
}

/** Replaces or removes a file in one step. A link stays a link, and the mode stays unless one is given. */
export async function writeText(file: string, text: Text, mode?: number): Promise<void> {
  if (text === undefined) return rmSync(file, { force: true });
  mkdirSync(dirname(file), { recursive: true });
  await replaceFile(file, text, { mode });
}

/** Makes all of the edits, or none. */
export async function applyEdits(root: string, edits: Edit[]): Promise<void> {
  const done: Edit[] = [];
  try {
    for (const edit of edits) {
      await writeText(join(root, edit.path), edit.after);
      done.push(edit);
    }
  } catch (error) {
    for (const { path, before } of done) await writeText(join(root, path), before);
    throw error;
  }
}

export async function diffOf(edits: Edit[]): Promise<string> {
  const { createTwoFilesPatch } = await import("diff");
  const patches = edits.map(({ path, before, after }) => {
    const name = (side: string, text: Text): string => (text === undefined ? "/dev/null" : `${side}/${path}`);
    return createTwoFilesPatch(name("a", before), name("b", after), before ?? "", after ?? "").replace(/^=+\n/, "");
  });
  return patches.join("");
}
