// What every counter gives back, and the few steps that they share.
import type { TestCount } from "../../kernel/model.js";

/** One run of one runner. */
export interface Tally extends TestCount {
  failedNames: string[];
  passedNames: string[];
}

export interface Context {
  command: string;
  root: string;
}

/** Gives a tally for each run of its runner that the lines show, in time linear in their length. */
export type Counter = (lines: string[], context: Context) => Tally[];

export function tally(known: Partial<Tally> = {}): Tally {
  return { passed: 0, failed: 0, skipped: 0, failedNames: [], passedNames: [], ...known };
}

export function add(run: Tally, outcome: keyof TestCount, name?: string): void {
  run[outcome] += 1;
  if (name && outcome !== "skipped") run[`${outcome}Names`].push(name);
}

/**
 * A run in which something failed that is not a test and hides none, such as a last hook or an unhandled error.
 * The failure takes the place of a pass. Adding it would make a test seem to vanish when the fault is mended.
 */
export function spoiled(run: Tally): Tally {
  return run.failed > 0 ? run : { ...run, failed: 1, passed: Math.max(0, run.passed - 1) };
}

/** Adds up the figures before the given words, in a summary such as "1 failed, 2 passed". */
export function figure(summary: string, words: string): number {
  const found = summary.matchAll(new RegExp(`\\b(\\d{1,9}) (?:${words})\\b`, "g"));
  return [...found].reduce((sum, match) => sum + Number(match[1]), 0);
}

export interface Run {
  /** The lines since the run before. */
  before: string[];
  end: RegExpExecArray;
  /** The lines up to the end of the next run. */
  after: string[];
}

/** Cuts the lines at each one that closes a run. `rest` is what follows the last. */
export function runsEndingAt(lines: string[], closing: RegExp): { runs: Run[]; rest: string[] } {
  const runs: Run[] = [];
  let rest: string[] = [];
  for (const line of lines) {
    const end = closing.exec(line);
    if (end) {
      const after: string[] = [];
      runs.push({ before: rest, end, after });
      rest = after;
    } else rest.push(line);
  }
  return { runs, rest };
}

export function matching(lines: string[], pattern: RegExp): string[] {
  return lines.filter((line) => pattern.test(line));
}

/** Takes off the time that a reporter puts after a test's name. */
export function untimed(name: string): string {
  return name.replace(/ \(?[\d.]{1,20} ?m?s\)?$/, "");
}
