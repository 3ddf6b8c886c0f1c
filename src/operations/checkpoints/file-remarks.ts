// The changes that a patch's lines do not show to the eye: modes, line endings, and content that only moved.
import { count } from "../../kernel/words.js";
import { groupBy } from "../../system/groups.js";

const EXECUTABLE = "100755";

type Line = { sign: string; text: string; ending: "LF" | "CRLF" | "none" };

function modeRemarks(patch: string): string[] {
  const [, from, to] = patch.match(/^diff .*\nold mode (\d+)\nnew mode (\d+)\n/) ?? [];
  return to === EXECUTABLE ? ["made executable"] : from === EXECUTABLE ? ["no longer executable"] : [];
}

/** The added and removed lines. Git says on the next line that one has no ending. */
function changedLinesOf(patch: string): Line[] {
  const hunks = patch.indexOf("\n@@ ");
  const lines = hunks < 0 ? [] : patch.slice(hunks).split("\n");
  return lines.flatMap((line, index): Line[] => {
    const sign = line.charAt(0);
    if (sign !== "+" && sign !== "-") return [];
    const ending = lines[index + 1]?.startsWith("\\") ? "none" : line.endsWith("\r") ? "CRLF" : "LF";
    return [{ sign, text: line.slice(1, ending === "CRLF" ? -1 : undefined), ending }];
  });
}

/** Counts the lines that were removed and added again with the same text and another ending. */
function endingRemarks(patch: string): string[] {
  const changes = [...groupBy(changedLinesOf(patch), ({ text }) => text).values()].flatMap((lines) => {
    const surplus = (side: string): string[] =>
      [...groupBy(lines, ({ ending }) => ending)].flatMap(([ending, same]) => {
        const more = same.reduce((sum, { sign }) => sum + (sign === side ? 1 : -1), 0);
        return Array<string>(Math.max(0, more)).fill(ending);
      });
    const added = surplus("+");
    return surplus("-")
      .slice(0, added.length)
      .map((ending, index) => `from ${ending} to ${added[index]}`);
  });
  return [...groupBy(changes, (change) => change)].map(
    ([change, { length }]) => `the ending of ${count(length, "line")} changed ${change}`,
  );
}

/** What else a reader has to be told of one file's patch. */
export const remarksOnPatch = (patch: string): string[] => [...modeRemarks(patch), ...endingRemarks(patch)];

/** Git's id for the content of a file that was added or removed. It is empty for an empty file, and for any other patch. */
export function wholeContentOf(patch: string): string {
  const [, from, to] = patch.match(/^diff .*\n(?:new|deleted) file mode \d+\nindex (\w+)\.\.(\w+)\n./) ?? [];
  return [from, to].find((id) => id && /[^0]/.test(id)) ?? "";
}
