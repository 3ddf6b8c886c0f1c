// What a failing check said, in a form that is the same whenever the failure is.
import { sha256 } from "../digest.js";

export interface Failure {
  /** Absent when the check printed nothing. */
  fingerprint?: string;
  failures?: number;
  summary?: string;
}

const NOISE: [RegExp, string][] = [
  [/\d{4}-\d\d-\d\d[T ][\d:._]+Z?|\b\d\d?:\d\d:\d\d(\.\d+)?/g, "TIME"],
  [/\b\d+(\.\d+)?\s?(ns|µs|us|ms|s|m|secs?|seconds?|min)\b|duration_ms:? [\d.]+/g, "SPAN"],
  [/(\/private)?\/(tmp|var\/folders)\/\S+/g, "TEMP"],
  [/0x[0-9a-f]+/gi, "ADDRESS"],
  [/:\d+(:\d+)?\b|\(\d+,\d+\)|\bline \d+/g, ":LINE"],
];

/** `output` has no colours, and its secrets are masked. */
export function readFailure(output: string): Failure {
  const lines = output
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
  if (lines.length === 0) return {};
  const steady = lines.map((line) => NOISE.reduce((text, [noise, word]) => text.replace(noise, word), line));
  const counted = [...output.matchAll(/\b(\d+) (?:failed|failing|failures?|errors?)\b|\bfail (\d+)$/gm)].at(-1);
  return {
    fingerprint: sha256([...new Set(steady)].sort().join("\n")).slice(0, 16),
    failures: counted && Number(counted[1] ?? counted[2]),
    summary: (lines.find((line) => /fail|error|not ok/i.test(line)) ?? (lines.at(-1) as string)).slice(0, 300),
  };
}
