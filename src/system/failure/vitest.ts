import { withoutFrames } from "./noise.js";
import { type Reading, sections, total, until } from "./reading.js";

export function readVitest(lines: string[]): Reading {
  const parts = sections(
    lines,
    /^⎯+ (Failed Tests|Failed Suites|Unhandled Rejection|Uncaught Exception|Unhandled Error|Startup Error)\b(?: \d+)? ⎯/,
    /^ Test Files /,
  );
  // Parsers quote the source in their own way, as "18: let x".
  const said = (body: string[]): string[] =>
    withoutFrames(until(body, /^ ❯ |^⎯/)).filter((line) => !/^\d+: /.test(line));
  const findings = parts.flatMap(({ head, body }) => {
    if (!head[1]?.startsWith("Failed")) return [{ name: head[1] as string, detail: said(body) }];
    // Tests with the same error are listed together, above one copy of it.
    const tests = sections(body, /^ FAIL +(.*)/, /^⎯/);
    const groups: { names: string[]; detail: string[] }[] = [];
    let names: string[] = [];
    for (const test of tests) {
      names.push(test.head[1] as string);
      if (test.body.length === 0 && test !== tests.at(-1)) continue;
      groups.push({ names, detail: said(test.body) });
      names = [];
    }
    return groups.map((group) => ({ name: group.names.sort().join(", "), detail: group.detail }));
  });
  const whole = parts.every(({ head }) => head[1] === "Failed Tests");
  return { findings, count: whole ? total(lines, /^ +Tests +(\d+) failed/) : undefined };
}
