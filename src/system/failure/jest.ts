import { withoutFrames } from "./noise.js";
import { type Reading, sections, total } from "./reading.js";

const END = /^(?:PASS|FAIL) |^Test Suites:|^Summary of all|^ {2}console\.\w+$/;

export function readJest(lines: string[]): Reading {
  const findings = sections(withoutRecap(lines), /^ {2}● (.*)/, END)
    .filter(({ head }) => head[1] !== "Console")
    .map(({ head, body }) => ({ name: head[1] as string, detail: valuesFirst(withoutFrames(body)) }));
  const whole = findings.every(({ name }) => name !== "Test suite failed to run");
  return { findings, count: whole ? total(lines, /^Tests: +(\d+) failed/) : undefined };
}

/** With many files, Jest says everything again at the end. */
function withoutRecap(lines: string[]): string[] {
  let inRecap = false;
  return lines.filter((line) => {
    if (line === "Summary of all failing tests") inRecap = true;
    else if (line.startsWith("Test Suites:")) inRecap = false;
    return !inRecap;
  });
}

/** Jest opens with the matcher's name, or with general advice when a file does not parse. */
function valuesFirst(detail: string[]): string[] {
  const steady = detail.map((line) => line.replace(/ \(\d+:\d+\)$/, ""));
  const values = steady.filter((line) => /^(?:Expected|Received)[\w ]{0,20}: |^SyntaxError: /.test(line));
  return values.length > 0 ? [values.join(", "), ...steady] : steady;
}
