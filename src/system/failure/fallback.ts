// Output of no known tool. Any line may be the failure, so only what is surely not is left out.
import { steady, withoutFrames } from "./noise.js";

const PASSING = /^(?:[✓✔√] |ok \d|PASS(?:ED)?\b)(?!.*\b(?:fail|FAIL))|(?:\.\.\. ok| PASSED)$/;
/** A number that opens a line or a list's item: "step 3 failed" counts nothing. */
const TALLY =
  /(?:^|[,:;|(=] {0,9}|Found )(\d{1,9}) (?:tests? )?(?:failed|failing|failures?|errors?)\b|\b(?:failures|errors)(?:=|: )(\d{1,9})\b|^(?:[#ℹ] )?fail (\d{1,9})$/gi;
const CUT_SHORT = /\berrors? generated|prevented further checking|during collection/;
/** From the most telling kind of line to the least. */
const TELLING = [
  /(?:Error|Exception|\berror|\bfatal|\bpanic)\b[^:]{0,30}: \S/,
  /fail|error|not ok|not found|expected/i,
];

function tally(lines: string[]): number | undefined {
  if (lines.some((line) => CUT_SHORT.test(line))) return undefined;
  const last = lines.map((line) => [...line.matchAll(TALLY)]).findLast((matches) => matches.length > 0);
  // The check failed, so a tally of none is about something else.
  return last?.reduce((sum, match) => sum + Number(match[1] ?? match[2] ?? match[3]), 0) || undefined;
}

export function readAnything(lines: string[]): { marks: string[]; count?: number; summary?: string } {
  const telling = withoutFrames(lines).filter((line) => !PASSING.test(line));
  const kept = telling.length > 0 ? telling : lines.map((line) => line.trim()).filter(Boolean);
  const best = TELLING.map((kind) => kept.find((line) => kind.test(line))).find(Boolean) ?? kept.at(-1);
  // A line counts once, since retries and progress reports repeat as often as time allows.
  const marks = new Set(kept.map((line) => steady(line).replace(/\b\d+ (passed|passing|total)\b/g, "$1")));
  return { marks: [...marks], count: tally(kept), summary: best };
}
