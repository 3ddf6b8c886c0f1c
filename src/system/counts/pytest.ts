// pytest. Its last line has the figures; with -qq there is none, and the marks of its progress lines are counted.
import { captures } from "../failure/reading.js";
import { type Counter, figure, matching, runsEndingAt, spoiled, type Tally, tally } from "./tally.js";

const FIGURE = "\\d+ (?:subtests )?(?:passed|failed|skipped|deselected|xfailed|xpassed|warnings?|errors?|rerun)";
const SUMMARY = new RegExp(
  `^(?:=+ )?(no tests ran|${FIGURE}(?:, \\d+ [a-z ]{1,30}){0,12}) in [\\d.]+(?:s| seconds)(?: \\([\\d:]+\\))?(?: =+)?$`,
);
const START = /^=+ test session starts =+$/;
const STOPPED = /^!+ (?:KeyboardInterrupt|_pytest\.outcomes\.Exit)/;
const PROGRESS = /^([.FEsxXRu,-]+) +\[ *\d+(?:%|\/\d+)\]$/;

export const countPytest: Counter = (lines) => {
  const { runs, rest } = runsEndingAt(lines, SUMMARY);
  const summed = runs.flatMap(({ before, end }) => {
    const own = startOfRun(before, end[0]);
    return [...withoutSummary(before.slice(0, own)), fromSummary(end[0], before.slice(own))];
  });
  return [...summed, ...withoutSummary(rest)];
};

/** Where the run that ends in `summary` starts. Earlier lines may hold runs that had no summary. */
function startOfRun(lines: string[], summary: string): number {
  if (summary.startsWith("="))
    return Math.max(
      0,
      lines.findLastIndex((line) => START.test(line)),
    );
  // A quiet run has no heading. It starts after the progress of the run before it.
  const ends = lines.flatMap((line, index) => (PROGRESS.test(line) && line.endsWith("[100%]") ? index + 1 : []));
  return ends.at(-2) ?? 0;
}

function fromSummary(summary: string, lines: string[]): Tally {
  const [passed, failed] = [
    figure(summary, "passed|xpassed"),
    figure(summary, "failed|errors?") + matching(lines, STOPPED).length,
  ];
  return counted(lines, passed, failed, figure(summary, "skipped|xfailed"));
}

function withoutSummary(lines: string[]): Tally[] {
  const marks = captures(lines, PROGRESS).join("");
  const unloaded = matching(lines, /^_+ ERROR collecting |^ImportError while loading conftest /).length;
  const cutShort = matching(lines, START).length || matching(lines, STOPPED).length;
  if (!marks && !unloaded && !cutShort) return [];
  const count = (kinds: RegExp): number => marks.match(kinds)?.length ?? 0;
  return [counted(lines, count(/[.X]/g), count(/[FEu]/g) + (unloaded || cutShort), count(/[sx]/g))];
}

/** pytest reports a failed teardown or subtest on top of its test's own outcome. */
function counted(lines: string[], passed: number, failed: number, skipped: number): Tally {
  const extra = matching(lines, /^_+ ERROR at teardown of |^SUBFAIL(?:ED)?[[( ]/).length;
  const run = tally({
    passed,
    failed: Math.max(0, failed - extra),
    skipped,
    failedNames:
      failed > 0
        ? captures(lines, /^(?:FAILED|ERROR) ([^\s:]+\.py\b.*)/).map((rest) => rest.split(" - ")[0] ?? "")
        : [],
    passedNames: captures(lines, /^(\S.*) PASSED(?: |$)/),
  });
  return failed > 0 ? spoiled(run) : run;
}
