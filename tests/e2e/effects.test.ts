import { expect, test, vi } from "vitest";
import { projectIn } from "../support/library.js";
import { HOUR, Sandbox } from "../support/sandbox.js";
import { testOn } from "../support/systems.js";

const SENT = 'test -s "$SCRATCH/sent"';
const send = (then: string, ...flags: string[]) => [
  ...["effect", "run", "--key", "mail", ...flags],
  ...["--", "sh", "-c", `echo x >> "$SCRATCH/sent"; ${then}`],
];

function started() {
  const box = new Sandbox();
  box.goal();
  return box;
}

test("after SIGKILL an effect is running until its timeout, and then a claim reconciles it", async () => {
  const box = started();
  const args = send('while kill -0 "$PPID"; do sleep 0.1; done', "--readback", SENT);
  const { child, done } = box.start(args);
  await vi.waitFor(() => expect(box.tally("sent")).toBe(1), { timeout: 20_000 });
  child.kill("SIGKILL");
  await done;
  box.fails(1, "effect_running", args);
  box.passTime(HOUR);
  await expect.poll(() => box.decision()).toBe("repair/reconcile_effect");
  box.ok(["todo", "claim"]);
  expect(box.ok(["effect", "list"]).effects).toMatchObject([{ key: "mail", status: "applied" }]);
  expect(box.tally("sent")).toBe(1);
});

const WAIT = 'touch "$SCRATCH/waiting"; until [ -e "$SCRATCH/go" ] || [ ! -d "$SCRATCH" ]; do sleep 0.1; done';
const SEND_LATE = `${WAIT}; echo x >> "$SCRATCH/sent"`;
const mail = (script: string, ...flags: string[]) => [
  ...["effect", "run", "--key", "mail", "--readback", SENT, ...flags],
  ...["--", "sh", "-c", script],
];
const statusIn = (box: Sandbox): string => box.ok(["effect", "list"]).effects[0].status;
const waiting = (box: Sandbox) => expect.poll(() => box.sh('test -e "$SCRATCH/waiting"').status).toBe(0);

test.each(["SIGSTOP", "SIGKILL"] as const)(
  "an attempt that outlives its deadline, and a loopx that got %s, is not followed by another",
  async (signal) => {
    const box = started();
    const { child, done } = box.start(mail(SEND_LATE));
    await waiting(box);
    await expect.poll(() => box.sh("cat .loopx/attempts/*").stdout).toContain('"runner":null');
    child.kill(signal);
    box.passTime(HOUR);
    const again = box.json(mail(SEND_LATE, "--timeout", "1s")).body;
    box.write("../go", "");
    child.kill("SIGCONT");
    await done;
    expect(again.error).toMatchObject({ code: "effect_running", message: expect.stringMatching(/as process \d/) });
    await expect.poll(() => statusIn(box)).not.toBe("running");
    expect(box.ok(mail(SEND_LATE))).toMatchObject({ ran: false, effect: { attempts: 1 } });
    expect(box.tally("sent")).toBe(1);
  },
);

test("a live attempt is running for a reader that cannot record that the clock was set back", async () => {
  const box = started();
  const { done } = box.start(mail(SEND_LATE));
  await waiting(box);
  box.passTime(HOUR);
  box.add("Note the later time");
  box.passTime(-HOUR);
  const { effects } = await projectIn(box, { dryRun: true }).listEffects();
  box.write("../go", "");
  await done;
  expect(effects).toMatchObject([{ status: "running" }]);
});

test("a command that fails while its background job goes on is running until that has ended", async () => {
  const box = started();
  const args = mail(`(${SEND_LATE}) & exit 3`, "--retry");
  box.fails(1, "effect_running", args);
  box.fails(1, "effect_running", args);
  box.write("../go", "");
  await expect.poll(() => statusIn(box)).toBe("failed");
  expect(box.ok(args)).toMatchObject({ ran: false, effect: { attempts: 1, exit_code: 3 } });
});

testOn("linux")("a timeout also ends a daemon that left the command's group", () => {
  const box = started();
  box.fails(
    1,
    "effect_unknown",
    mail(`(setsid sh -c 'echo $$ > ../pid; exec sleep 100' &); sleep 100`, "--timeout", "1s"),
  );
  expect(box.sh(`ps -o state= -p ${box.read("../pid")}`).stdout.trim()).toMatch(/^Z?$/);
  expect(box.sh("ls .loopx/attempts").stdout).toBe("");
});

test("where an attempt's processes cannot be seen, a person is asked before it runs again", async () => {
  const box = started();
  const args = mail(`[ -e "$SCRATCH/waiting" ] || { touch "$SCRATCH/waiting"; kill -KILL $PPID; }`);
  await box.start(args).done;
  // Another machine has no note of them.
  box.sh("rm -r .loopx/attempts");
  // A clock that is set back leaves the attempt the time that it had.
  box.passTime(-HOUR);
  expect(statusIn(box)).toBe("running");
  box.passTime(2 * HOUR);
  expect(box.fails(1, "effect_unknown", args).hint).toBe("loopx gate list");
  const { gate } = box.json(["quota", "should-run"]).body;
  expect(gate.question).toContain("make sure that it has ended");
  box.ok(["gate", "reject", gate.id]);
  expect(box.ok(args)).toMatchObject({ ran: true, effect: { attempts: 2 } });
});

test("a readback that cannot tell three times asks a person, and --retry does not get round that", () => {
  const box = started();
  const args = send("kill -KILL $$", "--readback", "exit 2", "--retry");
  expect(box.fails(1, "effect_unknown", args).hint).toBe("loopx effect reconcile mail");
  box.fails(1, "effect_unknown", args);
  box.fails(1, "effect_unknown", ["effect", "reconcile", "mail"]);
  expect(box.fails(1, "effect_unknown", ["effect", "reconcile", "mail"]).hint).toBe("loopx gate list");
  const { body } = box.json(["quota", "should-run"]);
  expect(body.reason).toBe("gate_pending");
  box.ok(["gate", "approve", body.gate.id]);
  expect(box.ok(args)).toMatchObject({ ran: false, effect: { status: "applied" } });
  expect(box.tally("sent")).toBe(1);
});

test("reconcile takes a mended readback", () => {
  const box = started();
  box.fails(1, "effect_unknown", send("kill -KILL $$", "--readback", "exit 2"));
  expect(box.ok(["effect", "reconcile", "mail", "--readback", SENT]).effect.status).toBe("applied");
});

test("a failed effect runs again only with --retry, and a dry run runs nothing", () => {
  const box = started();
  const secondTime = '[ "$(wc -l < "$SCRATCH/sent")" -eq 2 ]';
  box.ok(send(secondTime, "--dry-run"));
  expect(box.tally("sent")).toBe(0);
  expect(box.fails(1, "effect_failed", send(secondTime)).message).not.toContain("Nothing was run");
  expect(box.fails(1, "effect_failed", send(secondTime)).message).toContain("Nothing was run");
  box.fails(3, "key_conflict", send("true", "--retry"));
  expect(box.ok(send(secondTime, "--retry")).ran).toBe(true);
  expect(box.tally("sent")).toBe(2);
});

test("a shell line given as one word is explained", () => {
  const error = started().fails(1, "effect_failed", ["effect", "run", "--key", "k", "--", "echo a; echo b"]);
  expect(error.message).toContain("sh -c");
});

test("an agent cannot pick the answer by swapping the readback", () => {
  const box = started();
  box.fails(1, "effect_unknown", send("kill -KILL $$", "--readback", SENT));
  box.fails(3, "human_only", send("kill -KILL $$", "--readback", "false"), { agent: "bot" });
  expect(box.tally("sent")).toBe(1);
});

test.each([
  ["an effect, at its timeout", ["effect", "run", "--key", "slow", "--timeout", "3s"]],
  ["a worker", ["run"]],
])("when loopx is killed, a watchdog ends %s", async (_, command) => {
  const box = started();
  const { child, done } = box.start([...command, "--", "sh", "-c", 'echo $$ >> "$SCRATCH/pid"; sleep 100']);
  await expect.poll(() => box.tally("pid")).toBe(1);
  await expect.poll(() => box.sh(`ps -o args= --ppid ${child.pid}`).stdout).toContain("loopx-watchdog");
  child.kill("SIGKILL");
  await done;
  await expect.poll(() => box.sh('ps -o state= -p "$(cat "$SCRATCH/pid")"').stdout.trim()).toMatch(/^Z?$/);
});

const TEE = 'loopx effect run --key mail -- tee "$SCRATCH/sent"';

test.each([
  ["a file", `${TEE} < README.md; echo "exit $?"`],
  ["a file that the shell opened for itself", `{ ${TEE}; echo "exit $?"; } < README.md`],
  ["a pipe", `cat README.md | ${TEE}; echo "exit $?"`],
])("stdin from %s is refused, and the key stays free", (_, script) => {
  const box = started();
  const { stdout, stderr } = box.sh(script);
  expect(stdout).toBe("exit 2\n");
  expect(stderr).toContain("sh -c");
  box.ok(["effect", "run", "--key", "mail", "--", "sh", "-c", 'tee "$SCRATCH/sent" < README.md']);
  expect(box.tally("sent")).toBe(1);
});

const EACH = 'while read key; do loopx effect run --key "$key" -- cat; done';

test.each([`${EACH} < ../keys`, `cat ../keys | ${EACH}`])("a loop's list is left to the loop: %s", (script) => {
  const box = started();
  box.write("../keys", "a\nb\n");
  expect(box.sh(script).stderr).toContain("left unread");
  expect(box.ok(["effect", "list"]).effects).toMatchObject([{ status: "applied" }, { status: "applied" }]);
});

test("a worker's prompt is not taken for input to its effect", () => {
  const box = started();
  box.run(["run", "--once", "--", "sh", "-c", 'loopx effect run --key mail -- true 2> "$SCRATCH/said"']);
  expect(box.read("../said")).toBe("");
  expect(box.ok(["effect", "list"]).effects).toMatchObject([{ status: "applied" }]);
});

test("stdin that never ends holds nothing up, and a warning says that it is not passed on", async () => {
  const box = started();
  const socket = await box.start(["effect", "run", "--key", "socket", "--", "cat"]).done;
  const pipe = box.sh("mkfifo ../idle; loopx effect run --key pipe -- cat <> ../idle");
  for (const ran of [socket, pipe]) expect(ran).toMatchObject({ status: 0, stderr: expect.stringContaining("stdin") });
  expect(box.sh("loopx effect run --key none -- cat < /dev/null")).toMatchObject({ status: 0, stderr: "" });
});

test("the folder is part of the action, and is the same in every worktree and after a move", () => {
  const box = started();
  for (const folder of ["pa", "pb"]) box.write(`${folder}/file`, "");
  box.commit();
  const publish = ["effect", "run", "--key", "publish", "--", "touch", "published"];
  expect(box.ok(publish, { cwd: "pa" }).effect.command).toBe("cd pa && touch published");
  for (const cwd of ["pb", "."]) expect(box.fails(3, "key_conflict", publish, { cwd }).message).toContain("folder: pa");
  box.git("worktree", "add", "--quiet", "../other");
  expect(box.ok(publish, { cwd: "../other/pa" }).ran).toBe(false);
  box.sh("mv ../project ../moved");
  expect(box.ok(publish, { cwd: "../moved/pa" }).ran).toBe(false);
});

const cutOff = (script: string, readback = "test -f sent") => [
  ...["effect", "run", "--key", "mail", "--readback", readback],
  ...["--", "sh", "-c", `${script}; kill -KILL $$`],
];

const SENT_IN_PA = cutOff("touch sent", "test -f pa/sent");

test.each([
  ["the same line", "pa", SENT_IN_PA, "pa"],
  ["reconcile", "pa", ["effect", "reconcile", "mail"], "."],
  ["a claim in another worktree", "../other/pa", ["todo", "claim"], "."],
])("a readback asked by %s runs at the root of the worktree where the effect ran", (_, ranIn, args, cwd) => {
  const box = started();
  box.git("worktree", "add", "--quiet", "../other");
  box.write(`${ranIn}/file`, "");
  box.fails(1, "effect_unknown", SENT_IN_PA, { cwd: ranIn });
  box.ok(args, { cwd });
  expect(box.ok(["effect", "list"]).effects).toMatchObject([{ status: "applied", attempts: 1 }]);
});

test("a readback that may look in the wrong folder is warned of", () => {
  const box = started();
  box.write("pa/file", "");
  const warns = (key: string, readback: string, cwd: string) =>
    box.run(["effect", "run", "--key", key, "--readback", readback, "--", "true"], { cwd }).stderr.includes("cd pa");
  const readbacks = ["test -f x", "test -f pa.tgz", "test -f spa/x", "test -f ./pa/x", "cd 'pa'; test -f x"];
  expect(readbacks.filter((readback, index) => warns(`k${index}`, readback, "pa"))).toEqual(readbacks.slice(0, 3));
  expect(warns("root", "test -f x", ".")).toBe(false);
});

test("a second run says what allowed it", () => {
  const box = started();
  expect(box.run(cutOff("true")).stderr).not.toContain("runs again");
  expect(box.run(cutOff("true")).stderr).toContain('Its readback says that "mail" did not happen, so it runs again.');
});

test("the result holds the command's stdout, also on a repeat, and says when it is cut", () => {
  const box = started();
  const run = (key: string, script: string) => box.ok(["effect", "run", "--key", key, "--", "sh", "-c", script]);
  for (const ran of [true, false])
    expect(run("v", "echo working >&2; echo hi")).toMatchObject({ ran, output: "hi\n", output_truncated: false });
  expect(run("quiet", "echo working >&2").output).toBe("");
  for (const ran of [true, false])
    expect(run("long", "seq 9999")).toMatchObject({
      ran,
      output: expect.stringMatching(/9999\n$/),
      output_truncated: true,
    });
  box.fails(1, "effect_unknown", cutOff("touch sent; echo half"));
  expect(box.ok(cutOff("touch sent; echo half")).output).toBeNull();
});
