// go test. Without -v it names no passing test, so each package counts as one test, whether it passes or fails.
import { captures } from "../failure/reading.js";
import { add, type Counter, runsEndingAt, spoiled, tally } from "./tally.js";

const PACKAGE = /^(ok {2}|FAIL|\? {3})\t(\S+)[\t ](.*)$/;
const OUTCOMES = { PASS: "passed", FAIL: "failed", SKIP: "skipped" } as const;

export const countGo: Counter = (lines) =>
  runsEndingAt(lines, PACKAGE).runs.map(({ before, end: [, verdict, name, note = ""] }) => {
    const run = tally();
    const started = captures(before, /^=== RUN +(\S+)$/);
    if (started.length === 0) {
      if (verdict === "FAIL") {
        const failedNames = captures(before, /^--- FAIL: (\S+)/);
        return tally({ failed: 1, failedNames: failedNames.length > 0 ? failedNames : [name ?? ""] });
      }
      if (verdict !== "?   " && !note.includes("[no tests to run]")) add(run, "passed", name);
      return run;
    }
    const known = new Set(started);
    for (const line of before) {
      // A test's own output may stand before this, if it did not end its line.
      const [, word, test = ""] = /--- (PASS|FAIL|SKIP): (\S{1,1000}) \([\d.]+s\)$/.exec(line) ?? [];
      if (known.has(test) && (word !== "FAIL" || verdict === "FAIL"))
        add(run, OUTCOMES[word as keyof typeof OUTCOMES], test);
    }
    return verdict === "FAIL" ? spoiled(run) : run;
  });
