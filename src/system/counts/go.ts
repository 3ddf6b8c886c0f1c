// go test. Without -v it names no passing test, so each package counts as one test, whether it passes or fails.
import { captures, linesOf } from "../failure/reading.js";
import { type Counter, matching, runsEndingAt, spoiled, type Tally, tally } from "./tally.js";

const PACKAGE = /^(ok {2}|FAIL|\? {3})\t(\S+)[\t ](.*)$/;
const EVENT = /^\{"Time":"[^"]*","Action":"output","Package":"([^"]+)",/;

/**
 * Without -v, a package that exits before its tests looks like one that passed. The flag is added only where
 * `go test` is the whole command, so that no other program reads the longer output.
 */
export const withNamedTests = (command: string): string =>
  command.replace(/^go test(?= |$)(?!.*\s-(?:v|json|C)\b)(?=[^|;&<>`$\n]*$)/, "go test -v");

export const countGo: Counter = (lines, { command }) => {
  const calls = command.split(/[;&|\n]/).filter((part) => /\bgo test\b/.test(part));
  const verbose = calls.length > 0 && calls.every((call) => /\s-(?:v|json)(?:\s|$)/.test(call));
  const plain = lines.filter((line) => !EVENT.test(line));
  const packages = [plain, ...eventOutputs(lines)].flatMap((text) => runsEndingAt(text, PACKAGE).runs);
  return [
    ...matching(lines, /^no packages to test$/).map(() => tally()),
    ...packages.map(({ before, end: [, verdict, name = "", note = ""] }) => {
      const started = captures(before, /=== RUN {3}(\S{1,1000})$/);
      if (started.length > 0) return countVerbose(before, started, verdict === "FAIL");
      // A folder with no Go file in it has no test to lose.
      if (before.some((line) => line.startsWith("no Go files in "))) return tally();
      if (verdict === "FAIL") {
        const failedNames = captures(before, /^--- FAIL: (\S+)/);
        return tally({ failed: 1, failedNames: failedNames.length > 0 ? failedNames : [name] });
      }
      const idle = verbose || verdict === "?   " || note.includes("[no tests to run]");
      return idle ? tally() : tally({ passed: 1, passedNames: [name] });
    }),
  ];
};

/** Tests and subtests alike. In a package that failed, one that started and has no verdict was ended by a panic or an exit. */
function countVerbose(lines: string[], started: string[], hasFailed: boolean): Tally {
  const known = new Set(started);
  // A test's own output stands before its verdict, if it did not end its line.
  const names = (word: string): string[] =>
    captures(lines, new RegExp(`--- ${word}: (\\S{1,1000}) \\([\\d.]+s\\)$`)).filter((name) => known.has(name));
  const [passedNames, skippedNames] = [names("PASS"), names("SKIP")];
  const run = tally({ passed: passedNames.length, skipped: skippedNames.length, passedNames });
  if (!hasFailed) return run;
  const settled = new Set([...passedNames, ...skippedNames]);
  const failedNames = started.filter((name) => !settled.has(name));
  return spoiled({ ...run, failed: Math.max(0, started.length - run.passed - run.skipped), failedNames });
}

/** With -json, the text of -v comes in events. This gives it back, package by package. */
function eventOutputs(lines: string[]): string[][] {
  const texts = new Map<string, string>();
  for (const line of lines) {
    const name = EVENT.exec(line)?.[1];
    try {
      if (name) texts.set(name, `${texts.get(name) ?? ""}${JSON.parse(line).Output}`);
    } catch {
      // Another program wrote into the middle of the line.
    }
  }
  return [...texts.values()].map(linesOf);
}
