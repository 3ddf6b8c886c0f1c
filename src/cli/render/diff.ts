// A diff for a person to read. What is made here cannot steer a terminal, whatever the files hold.
import { count, listed } from "../../kernel/words.js";
import type { DiffFile } from "../../operations/checkpoints/diff.js";
import { MAX_KEPT_BYTES } from "../../system/checkpoints/take.js";
import { spelledOut } from "../../system/text.js";
import { lines } from "../../terminal/layout.js";
import { style } from "../../terminal/style.js";

const COLUMNS = 80;
const MIN_BAR = 10;

const HIDDEN: Record<NonNullable<DiffFile["hidden"]>, string> = {
  private: "private",
  too_large: `over ${MAX_KEPT_BYTES / 2 ** 20} MB or unreadable`,
  no_checkpoint: "no checkpoint",
};

const nameOf = ({ path }: DiffFile): string => spelledOut(/[\n\t]/.test(path) ? JSON.stringify(path) : path);

/** Names the files that the patch leaves out, with a line for each reason. */
export function hiddenFiles(files: DiffFile[]): string {
  return lines(
    Object.entries(HIDDEN).map(([reason, words]) => {
      const names = files.filter(({ hidden }) => hidden === reason).map(nameOf);
      return names.length > 0 && `Changed, but not shown (${words}): ${listed(names, 20)}`;
    }),
  );
}

export function renderStat(files: DiffFile[]): string {
  const sizeOf = ({ added, removed }: DiffFile): number => (added ?? 0) + (removed ?? 0);
  const sum = (key: "added" | "removed"): number => files.reduce((total, file) => total + (file[key] ?? 0), 0);
  const largest = files.reduce((most, file) => Math.max(most, sizeOf(file)), 1);
  const digits = String(largest).length;
  const longest = files.reduce((most, file) => Math.max(most, nameOf(file).length), 0);
  const width = Math.min(longest, COLUMNS - MIN_BAR - digits - 6);
  const scale = Math.min(1, (COLUMNS - width - digits - 6) / largest);
  const bar = (sign: string, n: number | null): string => (n ? sign.repeat(Math.max(1, Math.floor(n * scale))) : "");
  const figures = (file: DiffFile): string =>
    file.hidden
      ? style.dim(`${file.kind}, not shown (${HIDDEN[file.hidden]})`)
      : `${String(sizeOf(file)).padStart(digits)} ${style.green(bar("+", file.added))}${style.red(bar("-", file.removed))}`;
  const totals = [
    `${count(files.length, "file")} changed`,
    sum("added") && `${count(sum("added"), "insertion")}(+)`,
    sum("removed") && `${count(sum("removed"), "deletion")}(-)`,
  ];
  return lines(
    files.map((file) => ` ${nameOf(file).padEnd(width)} | ${figures(file)}`.trimEnd()),
    ` ${totals.filter(Boolean).join(", ")}`,
  );
}

function hunkLine(line: string): string {
  if (line.startsWith("@@")) return line.replace(/^@@.*?@@/, (range) => style.cyan(range));
  return line.startsWith("+") ? style.green(line) : line.startsWith("-") ? style.red(line) : line;
}

function filePatch(part: string): string {
  const all = spelledOut(part).replace(/\n$/, "").split("\n");
  const start = all.findIndex((line) => line.startsWith("@@") || line === "GIT binary patch");
  const [header, body] = start < 0 ? [all, []] : [all.slice(0, start), all.slice(start)];
  return lines(
    header.map((line) => style.bold(line)),
    body[0] === "GIT binary patch" ? "The file is binary, or not UTF-8." : body.map(hunkLine),
  );
}

export function renderPatch(patch: string): string {
  return lines(patch.split(/(?<=\n)(?=diff --git )/).map(filePatch));
}
