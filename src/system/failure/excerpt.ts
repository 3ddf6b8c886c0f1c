// The part of a failing check's kept output that a worker reads first.
import { tail } from "../text.js";
import { READ_CHARS } from "./read.js";
import { FAILING_LINE } from "./reading.js";

const PASSING_LINE = /^[ \t]*(ok \d+ .*|[✔✓√] .*|--- PASS: .*|PASS .*|test .* \.\.\. ok|\S+::\S+ PASSED.*)(\n|$)/gm;

/** It sets off the failures that loopx repeats at the end of an output, because they were too far up to be kept. */
export const RECAP_HEADING = "\n[loopx] The first failures, from further up:\n";

/** Begins with the failure, and leaves out the tests that passed. `summary` stands in where no line is known as a failure. */
export function failureFirst(kept: string, summary: string): string {
  const [whole = "", recap] = kept.split(RECAP_HEADING);
  const output = whole.replace(PASSING_LINE, "").trimEnd();
  const marked = output.search(FAILING_LINE);
  const start = marked < 0 ? undefined : output.lastIndexOf("\n", marked) + 1;
  const excerpt =
    start === undefined ? tail(output, READ_CHARS) : output.slice(start, start + READ_CHARS).replace(/^\n+/, "");
  const lead = recap?.trimEnd() ?? (start === undefined && !excerpt.startsWith(summary) ? summary : undefined);
  return [lead, excerpt].filter(Boolean).join("\n[…]\n");
}
