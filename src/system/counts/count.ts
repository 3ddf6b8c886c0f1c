// How many tests a check ran, read from what its runners printed or from the reports that they wrote.
import type { TestCount } from "../../kernel/model.js";
import { linesOf } from "../failure/reading.js";
import { countCargo } from "./cargo.js";
import { countGo } from "./go.js";
import { countJest } from "./jest.js";
import { countReports } from "./junit.js";
import { countMocha } from "./mocha.js";
import { countNodeTest } from "./node-test.js";
import { countPytest } from "./pytest.js";
import { streamsOf } from "./streams.js";
import type { Counter } from "./tally.js";
import { countTap } from "./tap.js";
import { countUnittest } from "./unittest.js";
import { countVitest } from "./vitest.js";

export interface CheckRun {
  /** Standard output and standard error together, without colours. */
  output: string;
  command: string;
  root: string;
  /** In milliseconds since the epoch. */
  startedAt: number;
}

export interface CountedTests {
  count: TestCount;
  /** Names only word a message. Many runners name no passing test, and the lists are cut short. */
  failedNames: string[];
  passedNames: string[];
}

/** Every counter reads every stream, since one check may run several runners. No two count the same line. */
const COUNTERS: Counter[] = [
  countNodeTest,
  countTap,
  countVitest,
  countJest,
  countMocha,
  countPytest,
  countUnittest,
  countGo,
  countCargo,
];
const NAMES = { most: 300, length: 200 };

/** Undefined when no runner could be read. A runner that found no tests gives zeros. */
export async function countTests(run: CheckRun): Promise<CountedTests | undefined> {
  const printed = streamsOf(linesOf(run.output)).flatMap((lines) => COUNTERS.flatMap((count) => count(lines, run)));
  // A runner that prints its figures may write a report as well, so reports count only where the output does not.
  const counted = printed.some(({ passed, failed, skipped }) => passed + failed + skipped > 0);
  const tallies = counted ? printed : [...printed, ...(await countReports(run, run.startedAt))];
  if (tallies.length === 0) return undefined;
  const sum = (outcome: keyof TestCount): number => tallies.reduce((total, each) => total + each[outcome], 0);
  const names = (list: "failedNames" | "passedNames"): string[] =>
    [...new Set(tallies.flatMap((each) => each[list]))].slice(0, NAMES.most).map((name) => name.slice(0, NAMES.length));
  return {
    count: { passed: sum("passed"), failed: sum("failed"), skipped: sum("skipped") },
    failedNames: names("failedNames"),
    passedNames: names("passedNames"),
  };
}
