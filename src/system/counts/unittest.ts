// Python's unittest, and the runners built on it, such as Django's.
import { captures } from "../failure/reading.js";
import { type Counter, runsEndingAt, spoiled, tally } from "./tally.js";

const VERDICT = /^(?:OK|FAILED|NO TESTS RAN)(?: \(.*\))?$/;

export const countUnittest: Counter = (lines) =>
  runsEndingAt(lines, /^Ran (\d{1,9}) tests? in [\d.]+s$/).runs.map(({ before, end, after }) => {
    const verdict = after.find((line) => VERDICT.test(line)) ?? "";
    const said = (word: string): number => Number(new RegExp(`(?:\\(|, )${word}=(\\d{1,9})`).exec(verdict)?.[1] ?? 0);
    const faults = said("failures") + said("errors");
    // The verdict counts each failed subtest and each failed fixture. The headings say whose they are.
    const headings = faults > 0 ? captures(before, /^(?:FAIL|ERROR): (\S+ \([^\s)]+\))/).slice(-faults) : [];
    const names = [...new Set(headings)];
    const unstarted = names.filter((name) => /^setUp(?:Class|Module) /.test(name)).length;
    const tests = names.filter((name) => !/^(?:setUp|tearDown)(?:Class|Module) /.test(name)).length;
    const ran = Number(end[1]);
    const failed = Math.min(ran, tests + faults - headings.length + said("unexpected successes"));
    const skipped = said("skipped") + said("expected failures");
    // A skipped class or subtest is among the skips but not among the tests, so the marks of passing tests may say more.
    const passedNames = captures(before, /^(\S.*) \.\.\. ok$/);
    const dots = before.findLast((line) => /^[.sxuEF]+$/.test(line))?.replace(/[^.]/g, "").length ?? 0;
    const marked = skipped > 0 ? Math.min(ran - failed, Math.max(dots, passedNames.length)) : 0;
    const run = tally({
      passed: Math.max(marked, ran - failed - skipped),
      failed: failed + unstarted,
      skipped,
      failedNames: names,
      passedNames,
    });
    return verdict.startsWith("FAILED") ? spoiled(run) : run;
  });
