// Reads the output of an unknown tool. Any line may describe the failure, so a line is dropped only if it surely does not.
import { steady, withoutFrames } from "./noise.js";
import { isBoilerplate, withSequel } from "./summary.js";

const PASSING = /^(?:[✓✔√] |ok \d|PASS(?:ED)?\b)(?!.*\b(?:fail|FAIL))|(?:\.\.\. ok| PASSED)$/;
/** A number that opens a line or a list's item: "step 3 failed" counts nothing. */
const TALLY =
  /(?:^|[,:;|(=] {0,9}|Found )(\d{1,9}) (?:tests? )?(?:failed|failing|failures?|errors?)\b|\b(?:failures|errors)(?:=|: )(\d{1,9})\b|^(?:[#ℹ] )?fail (\d{1,9})$/gi;
const CUT_SHORT = /\berrors? generated|prevented further checking|during collection/;
/** From the most telling kind of line to the least. */
const TELLING = [
  /(?:Error|Exception|\berror|\bfatal|\bpanic)\b[^:]{0,30}: \S/,
  // Not inside the name of a file, such as errors.txt.
  /(?:fail|error|not ok|not found|expected)(?!\w{0,20}(?:\.\w|\/))/i,
];

function tally(lines: string[]): number | undefined {
  if (lines.some((line) => CUT_SHORT.test(line))) return undefined;
  const last = lines.map((line) => [...line.matchAll(TALLY)]).findLast((matches) => matches.length > 0);
  // The check failed, so a count of zero failures must refer to something else.
  return last?.reduce((sum, match) => sum + Number(match[1] ?? match[2] ?? match[3]), 0) || undefined;
}

function summaryOf(lines: string[]): string | undefined {
  const said = lines.filter((line) => !isBoilerplate(line));
  if (said.length === 0) return lines.length > 0 ? "The script gave no reason." : undefined;
  const best = TELLING.map((kind) => said.findIndex((line) => kind.test(line))).find((index) => index >= 0);
  return withSequel(said.slice(best ?? -1));
}

export function readAnything(lines: string[]): { marks: string[]; count?: number; summary?: string } {
  const telling = withoutFrames(lines).filter((line) => !PASSING.test(line));
  const kept = telling.length > 0 ? telling : lines.map((line) => line.trim()).filter(Boolean);
  // A line counts once, since retries and progress reports repeat as often as time allows.
  const marks = new Set(kept.map((line) => steady(line).replace(/\b\d+ (passed|passing|total)\b/g, "$1")));
  return { marks: [...marks], count: tally(kept), summary: summaryOf(kept) };
}
