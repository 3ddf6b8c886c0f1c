// How changed files are told of, in the dashboard and in the HTML report alike.
import type { JSX } from "preact";
import type { FileDiff } from "../operations/checkpoints/file-diffs.js";
import { whole } from "./format.js";

/** A file with more changed lines than this, or a longer patch, starts folded. */
const UNFOLDED = { lines: 300, chars: 30_000 };

const WHY_HIDDEN: Record<NonNullable<FileDiff["hidden"]>, string> = {
  private: "private",
  binary: "binary",
  too_large: "too large to show",
  no_checkpoint: "content not kept",
};

export const changedLines = ({ added, removed }: FileDiff): number => (added ?? 0) + (removed ?? 0);

export const isLarge = (file: FileDiff): boolean =>
  changedLines(file) > UNFOLDED.lines || (file.patch?.length ?? 0) > UNFOLDED.chars;

export const whyNoLines = ({ hidden }: FileDiff): string => (hidden ? WHY_HIDDEN[hidden] : "no line changed");

export function Remarks({ file: { remarks } }: { file: FileDiff }): JSX.Element | null {
  return remarks.length > 0 ? <em class="remarks">{remarks.join("; ")} </em> : null;
}

export function LineCounts({ files }: { files: FileDiff[] }): JSX.Element {
  const total = (side: "added" | "removed"): string => whole(files.reduce((sum, file) => sum + (file[side] ?? 0), 0));
  return (
    <span class="line-counts">
      <span class="good">+{total("added")}</span> <span class="bad">−{total("removed")}</span>
    </span>
  );
}
