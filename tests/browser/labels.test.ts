import { expect, test } from "vitest";
import { Failure } from "../../src/dashboard/web/client.js";
import { byLabel } from "../../src/dashboard/web/labels.js";
import { testsInWords } from "../../src/operations/views/turn.js";

const FIELDS = [
  { name: "text", label: "Task" },
  { name: "maxTurns", label: "Turns in all" },
];

test.for([
  ["The text is empty.", null, "“Task” is empty.", null],
  ["Give --max-turns or --force.", "loopx status", "Give “Turns in all” or --force.", "loopx status"],
  ['Raise it with "loopx quota set --max-turns N".', null, "Raise it with “Turns in all”.", null],
  ['"echo --max-turns" failed.', null, '"echo --max-turns" failed.', null],
  ["It is used up.", "loopx quota set --max-turns 9", "It is used up. Change “Turns in all”.", null],
] as const)("a form says in its own words: %s", ([message, hint, said, hinted]) => {
  expect(byLabel(new Failure("usage", message, hint), FIELDS)).toMatchObject({ message: said, hint: hinted });
});

test("a skipped test does not read as a newly skipped one", () => {
  expect(testsInWords({ passed: 97, failed: 0, skipped: 1 })).toBe("97 tests, not counting 1 skipped");
});
