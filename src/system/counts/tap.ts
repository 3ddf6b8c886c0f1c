// The Test Anything Protocol, as tape, tap, bats and others write it. A point with subtests is not itself counted.
// A TAP parser expects one stream and nothing else. A check's output has several, among lines that are not TAP.
import { add, type Counter, spoiled, type Tally, tally } from "./tally.js";

const PLAN = /^1\.\.(\d{1,9})(?: #.*)?$/;
const POINT = /^( *)(not )?ok(?: (\d{1,9}))?(?: -)?(?: (.*))?$/;

interface Stream {
  run: Tally;
  /** Whether it began with a version line. */
  declared?: boolean;
  plan?: number;
  /** Whether the plan came after the points, which ends the stream. */
  ended?: boolean;
  numbered?: boolean;
  /** The number of the latest point at the top level. */
  reached: number;
  /** The indentation of the latest point. */
  depth?: number;
  /** Whether something failed that is not a test. */
  fault?: boolean;
}

export const countTap: Counter = (lines) => {
  const streams: Stream[] = [];
  const begin = (declared?: boolean): Stream => {
    const stream = { run: tally(), reached: 0, declared };
    streams.push(stream);
    return stream;
  };
  for (const line of withoutDiagnostics(lines)) {
    const open = streams.at(-1);
    const [plan, point] = [PLAN.exec(line), POINT.exec(line)];
    if (/^TAP version \d+$/.test(line)) begin(true);
    else if (plan) {
      const stream = open && open.plan === undefined ? open : begin();
      stream.plan = Number(plan[1]);
      stream.ended = stream.reached > 0;
    } else if (point) {
      const number = point[3] === undefined ? undefined : Number(point[3]);
      const restarts =
        number === 1 &&
        point[1] === "" &&
        open?.numbered &&
        open.reached >= (open.plan ?? (open.declared ? Infinity : 1));
      if (open && !open.ended && !restarts) take(open, point);
      else if (number !== undefined) take(begin(), point);
    } else if (open?.depth && /^ *\}$/.test(line)) {
      // vitest writes a parent before its subtests, which stand in braces.
      open.depth = Math.min(open.depth, line.length - 1);
    } else if (open && !open.ended && line.startsWith("Bail out!")) open.fault = true;
    // This ends a stream of node:test, which has a counter of its own.
    else if (/^# duration_ms [\d.]+$/.test(line)) streams.pop();
  }
  // tape loads every file before it writes anything, and tap writes no stream without files.
  if (streams.length === 0 && lines.some((line) => /^(?: {4}at |- ).*node_modules\/tape\/bin\//.test(line)))
    return [tally({ failed: 1 })];
  if (streams.length === 0 && lines.includes("No test files found")) return [tally()];
  // A lone "1..5" or "ok 1" is something that a test printed.
  return streams
    .filter(({ declared, plan, depth }) => declared || (plan !== undefined && (plan === 0 || depth !== undefined)))
    .map(closed);
};

function take(stream: Stream, [, indent = "", not, number, text = ""]: RegExpExecArray): void {
  if (number === undefined && stream.numbered) return;
  const isParent = indent.length < (stream.depth ?? 0);
  const isFirst = stream.depth === undefined;
  stream.numbered = number !== undefined;
  stream.depth = indent.length;
  if (indent === "") stream.reached = Math.max(stream.reached, Number(number ?? stream.reached + 1));
  // The start of a long stream may have been cut off. The first number left says how many points went with it.
  if (isFirst && !stream.declared && stream.plan === undefined) stream.run.passed += Math.max(0, stream.reached - 1);
  const outcome = /(?:^| )# ?(?:skip|todo)/i.test(text) ? "skipped" : not ? "failed" : "passed";
  // A point beyond the plan reports a last hook.
  const isTest = !isParent && !/ms \{$/.test(text) && stream.reached <= (stream.plan ?? Infinity);
  if (isTest) add(stream.run, outcome, text.split(" # ")[0]);
  else if (outcome === "failed") stream.fault = true;
}

function closed({ run, plan, reached, fault }: Stream): Tally {
  const whole = { ...run, failed: run.failed + Math.max(0, (plan ?? 0) - reached) };
  return fault || plan === undefined ? spoiled(whole) : whole;
}

/** Leaves out the YAML block that may follow a point, since it can quote anything. */
function withoutDiagnostics(lines: string[]): string[] {
  let indent: string | undefined;
  return lines.filter((line, index) => {
    if (indent !== undefined && (line === "" || line.startsWith(indent))) {
      if (line === `${indent}...`) indent = undefined;
      return false;
    }
    indent = POINT.test(lines[index - 1] ?? "") ? /^( +)---$/.exec(line)?.[1] : undefined;
    return true;
  });
}
