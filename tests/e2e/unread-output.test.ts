// Timers hold while nobody reads what loopx prints.

import { expect, test } from "vitest";
import { Sandbox } from "../support/sandbox.js";
import { SLOW } from "../support/slow.js";

/** Prints more than a pipe holds, and then waits to be ended. */
const NOISY = `sh -c 'trap "touch ../ended; exit 1" TERM; seq 100000; touch ../printed; sleep 100 & wait'`;
/** Reads nothing until the command has been ended, and says so if that never comes. */
const LATE_READER = `{ i=0; until [ -e ../ended ] || [ $((i += 1)) -gt 150 ]; do sleep 0.1; done; ls ../ended; cat; }`;

test.each([
  ["a worker", "run --once --timeout 1s"],
  ["an effect", "effect run --key k --timeout 1s"],
])("the timeout of %s holds, and its output still arrives whole and in order", (_, command) => {
  const box = new Sandbox();
  box.goal();
  const { stdout } = box.sh(`loopx ${command} -- ${NOISY} 2>&1 </dev/null | ${LATE_READER} > ../read`);
  const lines = box.read("../read").split("\n");
  expect([stdout, lines[0]]).toEqual(["", "../ended"]);
  const numbers = lines.filter((line) => /^\d+$/.test(line)).map(Number);
  expect(numbers.findIndex((number, index) => number !== index + 1)).toBe(-1);
  expect(numbers).toHaveLength(100_000);
});

test("an interruption ends the worker, and then loopx, although its reader never comes", SLOW, () => {
  const box = new Sandbox();
  box.goal();
  const { stdout } = box.sh(`
    mkfifo ../unread; exec 3<> ../unread
    loopx run --once -- ${NOISY} > ../unread 2>&1 3>&- &
    until [ -e ../printed ]; do sleep 0.1; done; sleep 0.3
    kill $!; wait $!; echo $?; ls ../ended`);
  expect(stdout).toBe("143\n../ended\n");
  expect(box.ok(["todo", "list"]).todos).toMatchObject([{ status: "open" }]);
});
