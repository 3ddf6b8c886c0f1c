import { expect, test, vi } from "vitest";
import { HOUR, Sandbox } from "../support/sandbox.js";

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
  expect(box.decision()).toBe("repair/reconcile_effect");
  box.ok(["todo", "claim"]);
  expect(box.ok(["effect", "list"]).effects).toMatchObject([{ key: "mail", status: "applied" }]);
  expect(box.tally("sent")).toBe(1);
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
