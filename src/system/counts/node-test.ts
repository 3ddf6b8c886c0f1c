// node:test, with its spec or its TAP reporter. Both end in the same figures, which count tests and subtests but not suites.
import { readFileSync, statSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { captures } from "../failure/reading.js";
import { type Context, type Counter, runsEndingAt, spoiled, type Tally, tally } from "./tally.js";

/** A test or suite with a verdict. Those that are skipped or to do have a "#" remark, and do not match. */
const SPEC = /^( *)([✔✖▶]) (.*) \(\d+\.\d+ms\)$/;
const TAP = /^( *)(ok|not ok) \d+ - ((?:[^#\\]|\\.){0,1000})$/;
const LARGEST_SCRIPT = 1024 * 1024;

interface Verdict {
  name: string;
  passed: boolean;
  /** At the top level, and without subtests. */
  alone: boolean;
}

export const countNodeTest: Counter = (lines, context) => {
  const { runs, rest } = runsEndingAt(lines, /^([#ℹ]) duration_ms [\d.]+$/);
  const tallies = runs.map(({ before, end }) => {
    const said = (word: string): number =>
      Number(captures(before, new RegExp(`^[#ℹ] ${word} (\\d{1,9})$`)).at(-1) ?? 0);
    const verdicts = verdictsIn(end[1] === "#" ? before : withoutRecap(before), end[1] === "#" ? TAP : SPEC);
    const tests = verdicts.filter((verdict) => !isIdleFile(verdict, context));
    const run = {
      ...named(tests),
      passed: Math.max(0, said("pass") - (verdicts.length - tests.length)),
      failed: said("fail") + said("cancelled"),
      skipped: said("skipped") + said("todo"),
    };
    // A suite whose hook or body failed is in none of the figures.
    return run.failedNames.length > 0 ? spoiled(run) : run;
  });
  // A file that is run without --test takes the reporter with it when it exits.
  const cutShort = named(verdictsIn(withoutRecap(rest), SPEC));
  return cutShort.passed + cutShort.failed > 0 ? [...tallies, spoiled(cutShort)] : tallies;
};

function named(verdicts: Verdict[]): Tally {
  const names = (passed: boolean): string[] =>
    verdicts.filter((each) => each.passed === passed).map(({ name }) => name);
  const [passedNames, failedNames] = [names(true), names(false)];
  return tally({ passed: passedNames.length, failed: failedNames.length, passedNames, failedNames });
}

function verdictsIn(lines: string[], pattern: RegExp): Verdict[] {
  const found = lines.map((line) => pattern.exec(line)).filter((match) => match !== null);
  return found.flatMap(([, indent, mark, name = ""], index) =>
    mark === "▶" ? [] : { name, passed: mark === "ok" || mark === "✔", alone: !indent && !found[index - 1]?.[1] },
  );
}

/** After its figures, the spec reporter repeats each failure under a line that says where the test is. */
function withoutRecap(lines: string[]): string[] {
  return lines.filter((_, index) => !/^(?:test at |✖ failing tests:$)/.test(lines[index - 1] ?? ""));
}

/**
 * A file that reports no test, because it has none or exited early, passes as one test with its path for a name.
 * That is no test, unless the file is a plain script of assertions, which also fails as one.
 */
function isIdleFile({ name, passed, alone }: Verdict, { root, command }: Context): boolean {
  if (!passed || !alone || !/\.[cm]?[jt]sx?$/.test(name)) return false;
  if (!isAbsolute(name) && (/\s/.test(name) || !(/test|spec/.test(name) || command.includes(name)))) return false;
  const source = sourceOf(resolve(root, name));
  return !/\bassert\b/.test(source) || /node:test|\b(?:test|it|describe|suite)\(|\bexports?\b/.test(source);
}

function sourceOf(path: string): string {
  try {
    const stats = statSync(path);
    return stats.isFile() && stats.size <= LARGEST_SCRIPT ? readFileSync(path, "utf8") : "";
  } catch {
    return "";
  }
}
