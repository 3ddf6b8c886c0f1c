import { expect, test } from "vitest";
import { projectIn } from "../support/library.js";
import { HOUR, Sandbox } from "../support/sandbox.js";

async function withTodo(check?: string) {
  const box = new Sandbox();
  const project = projectIn(box);
  await project.startGoal({ goalText: "Ship the export", guard: "Keep the API", source: "README.md" });
  await project.addTodo({ id: "job", text: "Write the exporter", check });
  const state = async () => ({
    ...(await project.showTodo({ todoId: "job" })).todo,
    ...(await project.quotaStatus()).quota,
  });
  return { box, project, state };
}

const run = (script: string, ...flags: string[]) => ["run", ...flags, "--", "sh", "-c", script];

/** A worker that does some work, and then waits for a child of its own. */
const LINGERING = 'echo half > half.txt; sleep 300 & echo $! > "$SCRATCH/child"; wait';

function childLives(box: Sandbox) {
  return /^\s*[^Z\s]/.test(box.sh('ps -o stat= -p "$(cat "$SCRATCH/child")"').stdout);
}

test("turns run until the check passes, and the worker's output stays off stdout", async () => {
  const { box, state } = await withTodo('test "$(cat lines | wc -l)" -ge 2');
  const { status, body, stderr } = box.json(run("echo working; echo line >> lines"));
  expect([status, body.reason, body.turns_run]).toEqual([11, "confirm_closure", 2]);
  expect(stderr).toContain("working");
  expect(await state()).toMatchObject({ status: "done", verified: true, spent_slots: 2 });
});

test("the worker gets its context on stdin and its names in the environment; the check gets no names", async () => {
  const { box, project } = await withTodo('echo "no header$LOOPX_TURN!"; false');
  await project.addNote({ text: "Staging resets at night" });
  await project.claimTodo();
  await project.updateTodo({ note: "The rows are done" });
  await project.askGate({ question: "Which format?", blocks: "job" });
  await project.answerGate({ gateId: "g1", answer: "Tab-separated" });
  box.write("sub/file", "");
  const script =
    'cat > "$SCRATCH/prompt"; echo $PWD $LOOPX_PROJECT $LOOPX_AGENT $LOOPX_GOAL $LOOPX_TODO $LOOPX_TURN > "$SCRATCH/env"';
  const { turns } = box.ok(run(script, "--once"), { agent: "bot", cwd: "sub" });
  expect(box.read("../env")).toBe(`${box.dir} ${box.dir} bot ship-the-export job ${turns[0].turn.id}\n`);
  expect(turns[0].todo.last_failure).toBe("no header!");
  for (const part of [
    "Ship the export",
    "Keep the API",
    "README.md",
    "Write the exporter",
    "The rows are done",
    "\nno header!\n",
    "Tab-separated",
    "Staging resets",
    "loopx todo complete",
  ])
    expect(box.read("../prompt")).toContain(part);
});

test("a worker that writes back itself is charged once, with what it reported", async () => {
  const { box, state } = await withTodo("true");
  expect(box.json(run("loopx todo complete --note Finished --tokens 2k && loopx quota spend-slot")).status).toBe(11);
  expect(await state()).toMatchObject({ status: "done", spent_slots: 1, spent_tokens: 2000 });
});

test("a worker does not have the rights of the person who ran it", async () => {
  const { box, state } = await withTodo();
  expect(box.json(run("loopx quota set --slots 500", "--once")).stderr).toContain("human_only");
  expect(await state()).toMatchObject({ allowed_slots: 100 });
});

test.each([
  { check: "true", script: "touch new", flags: [], status: "open" },
  { check: undefined, script: "touch new", flags: [], status: "open" },
  { check: undefined, script: "true", flags: ["--done-on-success"], status: "done" },
  { check: undefined, script: "false", flags: ["--done-on-success"], status: "open" },
  { check: "false", script: "true", flags: ["--done-on-success"], status: "open" },
])("check $check, worker $script, $flags: the todo is $status", async ({ check, script, flags, status }) => {
  const { box, state } = await withTodo(check);
  box.ok(run(script, "--once", ...flags));
  expect(await state()).toMatchObject({ status, verified: false, spent_slots: 1 });
});

test("a worker that changes nothing ends in a question after four turns", async () => {
  const { box } = await withTodo();
  expect(box.json(run("true"))).toMatchObject({ status: 11, body: { reason: "gate_pending", turns_run: 4 } });
});

test("a timeout ends the worker's children, and the turn is charged", async () => {
  const { box, state } = await withTodo();
  expect(box.ok(run(LINGERING, "--once", "--timeout", "1s")).turns[0].worker).toBe("timed_out");
  expect(box.tally("child")).toBe(1);
  await expect.poll(() => childLives(box)).toBe(false);
  expect(await state()).toMatchObject({ status: "open", spent_slots: 1 });
});

test.each([
  ["SIGINT", 130],
  ["SIGTERM", 143],
] as const)("%s writes the turn back and exits %i", async (signal, code) => {
  const { box, project, state } = await withTodo();
  const { child, done } = box.start(run(LINGERING));
  await expect.poll(() => box.tally("child")).toBe(1);
  expect(childLives(box)).toBe(true);
  child.kill(signal);
  expect(await done).toMatchObject({ status: code, stdout: expect.stringContaining("Interrupted after 1 turn") });
  await expect.poll(() => childLives(box)).toBe(false);
  expect(await state()).toMatchObject({ status: "open", spent_slots: 1, reserved_slots: 0 });
  expect((await project.evidenceLog()).events).toMatchObject([{ evidence: { changed_files: ["half.txt"] } }]);
});

test("exit 75 is a rate limit: free, no stall, and over in time", async () => {
  const { box, state } = await withTodo();
  expect(box.json(run("exit 75"))).toMatchObject({ status: 10, body: { reason: "rate_limited", turns_run: 0 } });
  expect(await state()).toMatchObject({ spent_slots: 0, stalled_turns: 0 });
  box.fails(3, "rate_limited", ["todo", "claim"]);
  box.passTime(HOUR);
  expect(box.decision()).toBe("continue/todo_ready");
});

test("--wait shows the question, and sleeps until it is answered", async () => {
  const { box, project } = await withTodo();
  await project.askGate({ question: "Which format?", blocks: "job" });
  const { output, done } = box.start(run('cat > "$SCRATCH/prompt"', "--wait", "--once"));
  await expect.poll(() => output.stderr).toMatch(/waiting: .*Which format\?/s);
  expect(box.tally("prompt")).toBe(0);
  await project.answerGate({ gateId: "g1", answer: "Tab-separated" });
  expect((await done).status).toBe(0);
  expect(box.read("../prompt")).toContain("Tab-separated");
});

test("a program that is missing or not executable claims nothing", async () => {
  const { box } = await withTodo();
  const journal = box.read(".loopx/journal.jsonl");
  for (const program of ["no-such-worker", "./README.md"]) box.fails(1, "worker_not_found", ["run", "--", program]);
  expect(box.read(".loopx/journal.jsonl")).toBe(journal);
});

const REPLACED = /state_changed: .*replaced while turn-1 ran/;

test.each([[[]], [["--workers", "1"]]])(
  "a restore that forgets the turn ends the worker and the run %j",
  async (flags) => {
    const { box, state } = await withTodo();
    box.ok(["backup", "../saved"]);
    const { done } = box.start(run(LINGERING, ...flags));
    await expect.poll(() => box.tally("child")).toBe(1);
    box.ok(["restore", "../saved", "--force"]);
    expect(await done).toMatchObject({ status: 1, stderr: expect.stringMatching(REPLACED) });
    await expect.poll(() => childLives(box)).toBe(false);
    expect(await state()).toMatchObject({ status: "open", spent_slots: 0 });
  },
);

/** Restores ../saved from inside a worker, as a person at another terminal would. */
const RESTORE = 'env -u LOOPX_AGENT -u LOOPX_TURN loopx restore "$SCRATCH/saved" --force';

test.each(["other", "bot"])(
  "neither runner nor worker touches the turn that %s gets under the same id",
  async (agent) => {
    const { box, state } = await withTodo();
    box.ok(["backup", "../saved"]);
    const script = `env > "$SCRATCH/env"; ${RESTORE}; env -u LOOPX_TURN loopx todo claim --agent-id ${agent}`;
    // Stopped, the runner cannot see the restore before the new claim is made.
    const { status, stderr } = box.run(run(`kill -STOP $PPID; ${script}; kill -CONT $PPID`, "--once"), {
      agent: "bot",
    });
    expect([status, stderr]).toEqual([1, expect.stringMatching(REPLACED)]);
    const env = Object.fromEntries(
      Array.from(box.read("../env").matchAll(/^(LOOPX_\w+)=(.*)$/gm), (found) => found.slice(1)),
    );
    for (const line of [
      "todo update",
      "todo release",
      "todo renew",
      "quota spend-slot",
      "gate ask Why",
      "quota should-run",
    ])
      box.fails(3, "lease_lost", line.split(" "), { env });
    expect(await state()).toMatchObject({ status: "claimed", claimed_by: agent, spent_slots: 0 });
    box.ok(["todo", "update", "--turn", "turn-1"], { agent });
  },
);

test("a turn that the restored history holds goes on", async () => {
  const { box, state } = await withTodo();
  box.ok(run(`loopx backup "$SCRATCH/saved" && ${RESTORE} && loopx todo complete --note Done`, "--once"));
  expect(await state()).toMatchObject({ status: "done", spent_slots: 1 });
});
