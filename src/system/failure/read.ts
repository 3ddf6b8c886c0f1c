// What a failing check said, in a form that is the same whenever the failure is.
import { sha256 } from "../digest.js";
import { readCargo } from "./cargo.js";
import { readAnything } from "./fallback.js";
import { readGo } from "./go.js";
import { readJest } from "./jest.js";
import { readSpec, readTap } from "./node-test.js";
import { steady } from "./noise.js";
import { readPytest } from "./pytest.js";
import { type Finding, linesOf, type Reader } from "./reading.js";
import { withSequel } from "./summary.js";
import { readTsc } from "./tsc.js";
import { readVitest } from "./vitest.js";

export interface Failure {
  /** Absent when the check printed nothing. */
  fingerprint?: string;
  /** Absent unless the output gives a true count: a higher one than last turn's is taken as no progress. */
  failures?: number;
  summary?: string;
  /** The first few failures in the tool's words, if the end of the output does not show the first of them. */
  recap?: string;
}

/** Every reader reads every output, since one check may run several tools. */
const READERS: Reader[] = [readTsc, readTap, readSpec, readVitest, readJest, readPytest, readGo, readCargo];
const SUMMARY_LENGTH = 300;
/** How much of the end of a failure's output a worker is given. */
export const READ_CHARS = 1200;
const RECAP = { findings: 3, chars: 350 };

/** `output` has no colours, and its secrets are masked. */
export function readFailure(output: string): Failure {
  const lines = linesOf(output);
  const readings = READERS.map((read) => read(lines)).filter(({ findings }) => findings.length > 0);
  const findings = readings.flatMap((reading) => reading.findings);
  if (!findings[0]) {
    const { marks, count, summary } = readAnything(lines);
    return summary === undefined ? {} : failure(marks, count, summary);
  }
  const counted = readings.every(({ count }) => count);
  const count = counted ? readings.reduce((sum, reading) => sum + (reading.count ?? 0), 0) : undefined;
  const marks = findings.map(({ name, detail }) => [name, ...detail].map(steady).filter(Boolean).join("\n"));
  // A name alone proves little: passing tests may share it.
  const [{ name, detail }, end] = [findings[0], output.slice(-READ_CHARS)];
  const inSight = [name, ...detail.slice(0, 1)].every((words) => end.includes(words.trim()));
  return { ...failure(marks, count, headline(findings[0])), recap: inSight ? undefined : recapOf(findings) };
}

function recapOf(findings: Finding[]): string {
  const shown = findings.slice(0, RECAP.findings).map(({ name, detail }) => {
    return [name, ...detail.map((line) => `  ${line.trim()}`)].join("\n").slice(0, RECAP.chars);
  });
  return shown.join("\n");
}

function headline({ name, detail }: Finding): string {
  return [name, withSequel(detail)].filter(Boolean).join(": ");
}

function failure(marks: string[], failures: number | undefined, summary: string): Failure {
  return {
    fingerprint: sha256(JSON.stringify([failures, marks.sort()])).slice(0, 16),
    failures,
    summary: summary.slice(0, SUMMARY_LENGTH),
  };
}
