// node:test, with its spec or its TAP reporter. Both end in the same figures, which count tests and subtests but not suites.
import { captures } from "../failure/reading.js";
import { type Counter, runsEndingAt, spoiled, tally, untimed } from "./tally.js";

export const NODE_TEST_END = /^([#ℹ]) duration_ms [\d.]+$/;
const FILE = /^(?:\/|[A-Z]:\\|\S*\b(?:test|spec)).*\.[cm]?[jt]sx?$/;

export const countNodeTest: Counter = (lines) =>
  runsEndingAt(lines, NODE_TEST_END).runs.map(({ before, end }) => {
    const said = (word: string): number =>
      Number(captures(before, new RegExp(`^[#ℹ] ${word} (\\d{1,9})$`)).at(-1) ?? 0);
    const tap = end[1] === "#";
    const names = (pattern: RegExp): string[] =>
      captures(before, pattern)
        .filter((name) => !/ # /.test(name))
        .map(untimed);
    const passedNames = names(tap ? /^ *ok \d+ - (.*)/ : /^ *✔ (.*ms\))$/);
    const failedNames = names(tap ? /^ *not ok \d+ - (.*)/ : /^ *✖ (.*ms\))$/);
    const files = passedNames.filter((name) => FILE.test(name));
    const run = tally({
      passed: Math.max(0, said("pass") - files.length),
      failed: said("fail") + said("cancelled"),
      skipped: said("skipped") + said("todo"),
      passedNames: passedNames.filter((name) => !FILE.test(name)),
      failedNames,
    });
    return failedNames.length > 0 ? spoiled(run) : run;
  });
