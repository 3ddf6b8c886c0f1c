import { withoutFrames } from "./noise.js";
import { captures, type Finding, type Reading, sections, total } from "./reading.js";

const PANIC = /^thread '.*panicked at /;

/** What a test printed before it panicked is a log, not the failure. */
function reason(body: string[]): string[] {
  const panics = sections(body, PANIC, /^(?:stack backtrace:|note: run with)/);
  // Before Rust 1.73 the message was on the panic's own line, in quotes.
  const said = panics.flatMap(({ head, body: rest }) => [
    head.input.slice(head[0].length).replace(/^[^'].*/, ""),
    ...rest,
  ]);
  const detail = withoutFrames(panics.length > 0 ? said : body);
  return detail[1]?.startsWith("left:") ? [detail.slice(0, 3).join(", "), ...detail.slice(3)] : detail;
}

function compileErrors(lines: string[]): Finding[] {
  return sections(lines, /^error(?:\[E\d+\])?: (?!could not compile|aborting due).*/, /^$|^error|^warning/).map(
    ({ head, body }) => ({
      name: head[0],
      // The labels under the source hold the types that did not match.
      detail: [...captures(body, /^ *--> (.*)/), ...captures(body, /^ *\|[ |_-]*\^+ (.*)/)],
    }),
  );
}

export function readCargo(lines: string[]): Reading {
  if (lines.some((line) => line.startsWith("error: could not compile"))) return { findings: compileErrors(lines) };
  const findings = sections(lines, /^---- (.*) stdout ----$/, /^(?:failures|successes):$|^test result:/).map(
    ({ head, body }) => ({ name: head[1] as string, detail: reason(body) }),
  );
  return { findings, count: total(lines, /^test result: FAILED\. \d+ passed; (\d+) failed/) };
}
