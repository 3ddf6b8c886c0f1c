// The `diff` tool. A model pays for all that it is shown, so a long patch comes in pages.
import { type Diff, type DiffInput, diff } from "../operations/checkpoints/diff.js";
import type { Session } from "../operations/core/session.js";
import { usageError } from "../system/errors.js";

const PATCH_CHARS = 20_000;
const FILES = 100;

export interface DiffPage extends Diff {
  /** Says what was left out, and how to get it. Null when nothing was. */
  cut: string | null;
  next_offset: number | null;
}

/** A page ends with a line, unless one line is longer than a page. It never ends inside a character. */
function pageAt(patch: string, offset: number): string {
  const page = patch.slice(offset, offset + PATCH_CHARS);
  return page.slice(0, page.lastIndexOf("\n") + 1) || page.replace(/[\ud800-\udbff]$/, "");
}

export async function diffPage(
  session: Session,
  { offset = 0, ...input }: DiffInput & { offset?: number },
): Promise<DiffPage> {
  const { files, patch: whole } = await diff(session, input);
  const length = whole?.length ?? 0;
  if (offset > length) throw usageError(`The offset is past the end of the patch, which has ${length} characters.`);
  const patch = whole && pageAt(whole, offset);
  const end = offset + (patch?.length ?? 0);
  const cuts = [
    files.length > FILES && `Only ${FILES} of the ${files.length} files are listed.`,
    end < length && `The patch is cut at character ${end} of ${length}. Call again with offset ${end} for more.`,
  ];
  return {
    files: files.slice(0, FILES),
    patch,
    cut: cuts.filter(Boolean).join(" ") || null,
    next_offset: end < length ? end : null,
  };
}
