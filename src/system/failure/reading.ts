// What every reader gives back, and the few steps that they share.

/** Where the first failure is in the output of most tools. */
export const FAILING_LINE =
  /^\s*(not ok|✖|✗|×|●|FAIL|--- FAIL|E {3}|error(\[\w+\])?:|\w*Error\b|panic:|thread .* panicked)|: error /m;

/** One failing test or diagnostic. */
export interface Finding {
  name: string;
  /** What the tool said about it, the most telling line first. */
  detail: string[];
}

export interface Reading {
  /** Empty when the output is not this tool's, or the tool found nothing wrong. */
  findings: Finding[];
  /** Absent unless the tool ran to its end: a file that did not compile hides any number of failures. */
  count?: number;
}

/** Lines come without trailing space. Each reader passes over them a fixed number of times. */
export type Reader = (lines: string[]) => Reading;

/** Splitting at everything that "." does not match keeps the readers' patterns from backtracking. */
export function linesOf(output: string): string[] {
  return output.split(/\r\n|[\n\r\u2028\u2029]/).map((line) => line.trimEnd());
}

export interface Section {
  head: RegExpExecArray;
  body: string[];
}

/** Each line that matches `start`, with what follows it up to the next such line or one that matches `end`. */
export function sections(lines: string[], start: RegExp, end: RegExp): Section[] {
  const found: Section[] = [];
  let open: Section | undefined;
  for (const line of lines) {
    const head = start.exec(line);
    if (head) {
      open = { head, body: [] };
      found.push(open);
    } else if (end.test(line)) open = undefined;
    else open?.body.push(line);
  }
  return found;
}

/** The first group of every line that matches. */
export function captures(lines: string[], pattern: RegExp): string[] {
  return lines.flatMap((line) => pattern.exec(line)?.[1] ?? []);
}

/** A check may run a tool several times, once for each package, so tallies add up. */
export function total(lines: string[], pattern: RegExp): number | undefined {
  const tallies = captures(lines, pattern);
  return tallies.length > 0 ? tallies.reduce((sum, tally) => sum + Number(tally), 0) : undefined;
}

export function until(lines: string[], end: RegExp): string[] {
  const index = lines.findIndex((line) => end.test(line));
  return index < 0 ? lines : lines.slice(0, index);
}
