// A diff as people read it: file by file, with the tests told from the code.

import { isTestFile } from "../../system/baseline/names.js";
import { groupBy } from "../../system/groups.js";
import { spelledOut } from "../../system/text.js";
import type { Diff, DiffFile } from "./diff.js";
import { remarksOnPatch, wholeContentOf } from "./file-remarks.js";

/** Past this, a file's patch is more than a page should carry. */
const MAX_PATCH_CHARS = 500_000;

export interface FileDiff extends Omit<DiffFile, "hidden"> {
  is_test: boolean;
  /** Why `patch` is null. */
  hidden: DiffFile["hidden"] | "binary";
  /** This file's part of the patch, with git's header. */
  patch: string | null;
  /** What changed that its lines do not show. */
  remarks: string[];
}

/** A patch has its files in the order of their names. One that became a link has two parts under the same header. */
function partsOf(patch: string): string[] {
  const parts = new Map<string, string>();
  for (const part of patch.split(/(?<=\n)(?=diff --git )/)) {
    const header = part.slice(0, part.indexOf("\n"));
    parts.set(header, (parts.get(header) ?? "") + part);
  }
  return [...parts.values()];
}

function whyUnreadable(part: string | undefined): FileDiff["hidden"] {
  if (part === undefined) return "no_checkpoint";
  if (part.includes("\nGIT binary patch\n")) return "binary";
  return part.length > MAX_PATCH_CHARS ? "too_large" : null;
}

/** Splits what `diff` or `diffOf` gave. A private file is named, and has no patch. */
export function byFile({ files, patch }: Diff): FileDiff[] {
  const parts = patch ? partsOf(patch) : [];
  const all = files.map((file) => {
    const part = file.hidden ? undefined : parts.shift();
    return { file, part, content: part && file.kind !== "changed" ? wholeContentOf(part) : "" };
  });
  const removed = groupBy(
    all.filter(({ file, content }) => content && file.kind === "removed"),
    ({ content }) => content,
  );
  return all.map(({ file, part, content }) => {
    const source = file.kind === "added" ? removed.get(content)?.[0]?.file.path : undefined;
    const hidden = file.hidden ?? whyUnreadable(part);
    const remarks = source ? [`the same content as the removed ${spelledOut(source)}`] : remarksOnPatch(part ?? "");
    return { ...file, is_test: isTestFile(file.path), hidden, patch: hidden ? null : (part as string), remarks };
  });
}
