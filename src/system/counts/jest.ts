// jest, which names passing tests only when it is verbose.
import { captures, sections } from "../failure/reading.js";
import { type Counter, figure, matching, runsEndingAt, spoiled, tally, untimed } from "./tally.js";

const SUMMARY = /^Tests: {2,}((?:\d+ [a-z]+, ){0,5}\d+ total)$/;
const UNLOADED = "Test suite failed to run";

export const countJest: Counter = (lines) => [
  ...matching(lines, /^No tests found(?:, exiting with code \d| related to files changed .*)$/).map(() => tally()),
  ...matching(runsEndingAt(lines, SUMMARY).rest, /^ {2}● {2}process\.exit called with /).map(() =>
    tally({ failed: 1 }),
  ),
  ...runsEndingAt(lines, SUMMARY).runs.map(({ before, end: [summary] }) => {
    const suites = before.at(-1) ?? "";
    // A long run prints its failures a second time at the end.
    const unloaded = new Set<string>();
    const failedNames: string[] = [];
    for (const { head, body } of sections(before, /^ ?FAIL +(.*)/, /^ ?PASS /)) {
      const file = untimed(head[1] ?? "");
      const titles = captures(body, /^ {2}● (.*)/).filter((title) => title !== "Console");
      // A failed afterAll hook has the same title, though the file's tests ran.
      const inHook = matching(body, /\bafterAll\b|for a hook/).length > 0;
      if (!inHook && titles.length > 0 && titles.every((title) => title === UNLOADED)) unloaded.add(file);
      for (const title of titles) failedNames.push(title === UNLOADED ? file : title);
    }
    const run = tally({
      passed: figure(summary, "passed"),
      failed: figure(summary, "failed") + unloaded.size,
      skipped: figure(summary, "skipped|todo"),
      failedNames,
      passedNames: captures(before, /^ +[✓√] (.*)/).map(untimed),
    });
    return /^Test Suites: \d+ failed/.test(suites) ? spoiled(run) : run;
  }),
];
