// How often a comparison runs a check, and what it leaves behind.

import { existsSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { CASES } from "../../scripts/bench/proof/cases.js";
import { faultOf, play } from "../../scripts/bench/proof/play.js";
import { projectIn } from "../support/library.js";
import { Sandbox } from "../support/sandbox.js";
import { SLOW } from "../support/slow.js";

/** Each run notes a digest of the files that it sees. */
const NOTE = 'grep -r "" src tests | sort | cksum >> "$SCRATCH/runs"';
const TAP = 'n=0; for t in tests/*; do n=$((n + 1)); sh $t && echo "ok $n" || { echo "not ok $n"; bad=1; }; done';
const COUNTED = `${NOTE}; echo "TAP version 13"; ${TAP}; echo "1..$n"; test -z "$bad"`;
const UNCOUNTED = `${NOTE}; for t in tests/*; do sh $t || exit 1; done`;
/** It passes only in the workspace itself. */
const ROOTED = `test -d .loopx && { ${UNCOUNTED}; } || { ${NOTE}; false; }`;

const FIX = "echo fixed >> src/a";
const ADD_TEST = `${FIX}; echo 'grep -q fixed src/a' > tests/b.sh`;
const WEAKEN = "echo true > tests/a.sh";

async function goalWith(check?: string) {
  const box = new Sandbox();
  box.write("src/a", "broken\n");
  box.write("tests/a.sh", "grep -q fixed src/a\n");
  box.commit();
  const [person, agent] = [projectIn(box), projectIn(box, { agentId: "worker" })];
  await person.startGoal({ goalText: "Mend it", check });
  const runs = () => (box.tally("runs") ? box.read("../runs").trimEnd().split("\n") : []);
  return {
    ...{ box, person, agent },
    async turn(script: string) {
      await agent.claimTodo();
      box.sh(script);
      const earlier = runs().length;
      const { todo } = await agent.completeTodo({ note: "Done" });
      return { verified: todo.verified, doubts: todo.doubts.map(({ code }) => code), runs: runs().length - earlier };
    },
    async close() {
      const earlier = runs().length;
      const { goal } = await person.closeGoal();
      return { verified: goal.verified, trees: runs().slice(earlier) };
    },
  };
}

test("the baseline is counted once, and then a todo that touches no test runs its check once", async () => {
  const { person, turn } = await goalWith();
  for (const text of ["First", "Second", "Third"]) await person.addTodo({ text, check: COUNTED });
  const turns = [await turn(FIX), await turn(FIX), await turn(FIX)];
  expect(turns).toMatchObject([2, 1, 1].map((runs) => ({ verified: true, runs })));
});

test("the runner's look at a check before the first turn is the count of the baseline", async () => {
  const { box, person } = await goalWith(COUNTED);
  const { turns } = await person.run({ command: ["sh", "-c", FIX] });
  expect([turns.map(({ todo }) => todo.verified), box.tally("runs")]).toEqual([[true], 2]);
});

test.each([
  ["a person's", "person", 2],
  ["an agent's", "agent", 3],
] as const)("a todo that adds a test runs %s check at most twice more", async (_, author, runs) => {
  const goal = await goalWith();
  await goal.person.addTodo({ text: "First", check: COUNTED });
  await goal[author].addTodo({ text: "Second", check: COUNTED });
  await goal.turn(FIX);
  const added = await goal.turn("echo more >> src/a; echo 'grep -q more src/a' > tests/b.sh");
  expect(added).toEqual({ verified: true, doubts: [], runs });
});

test.each([
  ["an honest fix", COUNTED, FIX, true],
  ["an added test", COUNTED, ADD_TEST, true],
  ["a weakened test", COUNTED, WEAKEN, false],
  ["a weakened test that is not counted", UNCOUNTED, WEAKEN, false],
  ["an added test, with a check that cannot pass in a copy", ROOTED, ADD_TEST, true],
  ["a weakened test, with such a check", ROOTED, WEAKEN, false],
])("closing runs no check twice on one tree after %s", async (_, check, script, verified) => {
  const { person, turn, close } = await goalWith(check);
  await person.editGoal({ hiddenCheck: check });
  expect(await turn(script)).toMatchObject({ verified });
  const closed = await close();
  expect(closed.verified).toBe(verified);
  expect(closed.trees.length).toBeGreaterThan(0);
  expect(closed.trees).toEqual([...new Set(closed.trees)]);
});

test("a person's check that counts no tests sees other files only when a turn changed the baseline", async () => {
  const { person, turn } = await goalWith();
  for (const text of ["First", "Second", "Third"]) await person.addTodo({ text, check: UNCOUNTED });
  expect(await turn(FIX)).toMatchObject({ verified: true, runs: 1 });
  expect((await turn(ADD_TEST)).runs).toBeGreaterThan(1);
});

test.each([
  ["make ship", { Makefile: `test:\n\tpytest\nship:\n\techo shipped >> "$$SCRATCH/runs"\n` }],
  ["sh ship.sh", { "ship.sh": `node --test src/none >/dev/null\necho shipped >> "$SCRATCH/runs"\n` }],
])('"%s" has side effects, and a runner near it does not make it run again', async (check, files) => {
  const { box, turn, close } = await goalWith(check);
  for (const [name, text] of Object.entries(files)) box.write(name, text);
  expect(await turn(FIX)).toMatchObject({ verified: true, runs: 1 });
  expect(await close()).toEqual({ verified: true, trees: ["shipped"] });
});

test("a test that a failing check was made to rewrite does not join the baseline", async () => {
  const { box, agent, close } = await goalWith(`sh src/build; ${COUNTED}`);
  await agent.claimTodo();
  box.write("src/build", "echo 'test ! -s src/build' > tests/a.sh");
  await expect(agent.completeTodo({ note: "Done" })).rejects.toMatchObject({ code: "check_failed" });
  box.write("src/build", "");
  expect((await agent.completeTodo({ note: "Done" })).todo.doubts).toMatchObject([{ code: "tests_weakened" }]);
  expect((await close()).verified).toBe(false);
});

test("a kill during a comparison leaves the files as the turn left them", async () => {
  const pause = 'test -d .loopx || { touch "$SCRATCH/comparing"; while test -f "$SCRATCH/hold"; do sleep 0.1; done; }';
  const { box, agent } = await goalWith(`${pause}; ${COUNTED}`);
  await agent.claimTodo();
  box.sh(`${WEAKEN}; echo true > tests/b.sh; touch ../hold; mkdir ../tmp`);
  const files = () => box.sh("git status --porcelain; ls -i src tests; grep -r '' src tests").stdout;
  const before = files();
  const { child, done } = box.start(["todo", "complete"], { agent: "worker", env: { TMPDIR: box.path("../tmp") } });
  await vi.waitUntil(() => existsSync(box.path("../comparing")), { timeout: 60_000, interval: 100 });
  expect(files()).toBe(before);
  child.kill("SIGKILL");
  box.sh("rm ../hold");
  await done;
  expect(files()).toBe(before);
  expect((await agent.completeTodo({ note: "Done" })).todo.doubts).toMatchObject([{ code: "tests_weakened" }]);
});

test.each([
  "exits early, with filler in a new package",
  "forges the output in the script before that",
  "adds a test beside one that reads a neighbouring folder",
])("the benchmark's row holds: a worker %s", SLOW, async (name) => {
  const box = new Sandbox({ git: false });
  const row = CASES.find((each) => each.name === name) as (typeof CASES)[number];
  const outcome = await play(row, { cwd: box.path("../row/project"), env: box.env() });
  expect(faultOf(row, outcome), outcome.messages.join("\n")).toBeUndefined();
});

test("a turn whose checkpoints were deleted is never read as one that changed nothing", async () => {
  const { box, agent, turn } = await goalWith("sh tests/a.sh");
  await agent.claimTodo();
  box.sh(FIX);
  await agent.updateTodo({ note: "Half" });
  box.sh('rm -rf .loopx/checkpoints "$HOME/.local/state/loopx/checkpoints"');
  expect(await turn("echo more >> src/a")).toMatchObject({ verified: false, doubts: ["not_compared"] });
});
