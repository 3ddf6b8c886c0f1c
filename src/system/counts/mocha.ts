// mocha, with any reporter that ends in "N passing".
import { captures, sections } from "../failure/reading.js";
import { type Counter, figure, matching, runsEndingAt, spoiled, tally, untimed } from "./tally.js";

const SUMMARY = /^ {2}\d+ passing \(\d+(?:ms|[smhd])\)$/;

export const countMocha: Counter = (lines) => [
  ...matching(lines, /^Error: No test files found/).map(() => tally()),
  ...matching(lines, /^ Exception during run: /).map(() => tally({ failed: 1 })),
  ...runsEndingAt(lines, SUMMARY).runs.map(({ before, end: [summary], after }) => {
    const figures = matching(after.slice(0, 2), /^ {2}\d+ (?:pending|failing)$/).join();
    const failing = figure(figures, "failing");
    const titles = sections(after, /^ {2}\d+\) (.*)/, /^$/)
      .slice(0, failing)
      .map(({ head, body }) => {
        const parts = [head[1] ?? "", ...body].map((part) => part.trim());
        return parts
          .slice(0, parts.findIndex((part) => part.endsWith(":")) + 1 || 1)
          .join(" ")
          .replace(/:$/, "");
      });
    // mocha adds a failure for a hook that fails after its tests, and for each further error of one test.
    const tests = new Set(titles.filter((title) => !/"after (?:all|each)" hook/.test(title)));
    const passedFirst = Math.min(failing, matching(after, /^ +Error: done\(\) called multiple times in test /).length);
    const run = tally({
      passed: Math.max(0, figure(summary, "passing") - passedFirst),
      failed: failing - (titles.length - tests.size),
      skipped: figure(figures, "pending"),
      failedNames: titles,
      passedNames: captures(before, /^ +[✔✓√] (.*)/).map(untimed),
    });
    return failing > 0 ? spoiled(run) : run;
  }),
];
