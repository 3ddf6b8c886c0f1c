// vitest, with any reporter that ends in its summary.
import { captures } from "../failure/reading.js";
import { type Counter, figure, matching, runsEndingAt, spoiled, tally, untimed } from "./tally.js";

const SUMMARY = /^ +Tests {2}(no tests|\d+ [a-z].*\(\d+\))$/;

export const countVitest: Counter = (lines) => [
  ...matching(lines, /^No test files found, exiting with code \d$/).map(() => tally()),
  ...runsEndingAt(lines, SUMMARY).runs.map(({ before, end: [summary], after }) => {
    // A file fails as a whole when it does not load, but also when a hook fails, and then its tests are listed.
    const loaded = new Set(captures(before, /^ [❯✓×↓] (?: ?\S+ +)??(\S+) (?:\([1-9]\d* test|> )/));
    const unloaded = captures(before, /^ FAIL {2}.* \[ (\S+) \]$/).filter((file) => !loaded.has(file)).length;
    const run = tally({
      passed: figure(summary, "passed"),
      failed: figure(summary, "failed") + unloaded,
      skipped: figure(summary, "skipped|todo|expected fail"),
      failedNames: captures(before, /^ FAIL {2}(.*)/).map((name) => name.replace(/ \[ [^[]* \]$/, "")),
      passedNames: captures(before, /^ +✓ (.*)/)
        .filter((name) => !/ \(\d+ tests?\b/.test(name))
        .map(untimed),
    });
    const fileFailed = /^ Test Files {2}\d+ failed/.test(before.at(-1) ?? "");
    const unhandled = matching(after.slice(0, 2), /^ +Errors {2}\d+ error/).length > 0;
    return fileFailed || unhandled ? spoiled(run) : run;
  }),
];
