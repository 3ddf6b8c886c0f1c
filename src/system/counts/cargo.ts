// cargo test, which runs one program for each target and one for the examples in the documentation.
import { captures, sections } from "../failure/reading.js";
import { type Counter, figure, tally } from "./tally.js";

const RESULT = /^test result: (?:ok|FAILED)\. \d+ passed; /;

export const countCargo: Counter = (lines) => {
  const runs = sections(lines, /^running (\d{1,9}) tests?$/, /^ +(?:Running|Doc-tests) /).map(({ head, body }) => {
    const passedNames = captures(body, /^test (.*) \.\.\. ok$/);
    const failedNames = captures(body, /^(?:test )?(.*) (?:\.\.\.|---) FAILED$/);
    const result = body.findLast((line) => RESULT.test(line));
    if (result) {
      const [passed, failed, skipped] = [figure(result, "passed"), figure(result, "failed"), figure(result, "ignored")];
      return tally({ passed, failed, skipped, passedNames, failedNames });
    }
    // The program ended before its result, so the tests that it had not reported did not pass.
    const skipped = captures(body, /^test (.*) \.\.\. ignored/).length;
    const failed = Math.max(1, Number(head[1]) - passedNames.length - skipped);
    return tally({ passed: passedNames.length, failed, skipped, passedNames, failedNames });
  });
  const unbuilt = [...new Set(captures(lines, /^error: could not compile `([^`]+)`/))];
  return unbuilt.length > 0 ? [...runs, tally({ failed: unbuilt.length, failedNames: unbuilt })] : runs;
};
