// The hosts are fake executables that replay what the real clients printed. Cursor's events are written here.

import { existsSync, readdirSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test, vi } from "vitest";
import { resetTimeOf } from "../../src/hosts/codex/client.js";
import { useFor } from "../support/days.js";
import { REPO, Sandbox } from "../support/sandbox.js";
import { SLOW } from "../support/slow.js";
import { onTerminal } from "../support/terminal.js";

const replay = (sample: string) => `cat "${join(REPO, "fixtures/hosts", sample)}.jsonl"`;

function hosted(program: string, script: string, goal = ["--check", "test -f done"]) {
  const box = new Sandbox();
  const record = `printf '%s\\n' "$@" > "$SCRATCH/args"; cat > "$SCRATCH/prompt"; echo "$LOOPX_AGENT" > "$SCRATCH/agent"`;
  box.write(`../bin/${program}`, `#!/bin/sh\n${record}\n${script}\n`, 0o755);
  box.goal(...goal);
  return Object.assign(box, { args: () => box.read("../args").trimEnd().split("\n") });
}

test("Claude gets the least permission, the budget that is left and the user's arguments", () => {
  const box = hosted("claude", `touch done; ${replay("claude/max-budget")}`, [
    "--check",
    "sh ./ok.sh",
    "--max-cost-usd",
    "2",
  ]);
  box.write("package.json", '{"scripts":{"test":"x","build":"y","deploy":"z"}}');
  box.ok([
    "run",
    "--host",
    "claude",
    "--turns",
    "2",
    "--model",
    "m",
    "--allow",
    "git diff *",
    "--allow",
    "WebFetch",
    "--",
    "--bare",
  ]);
  const args = box.args();
  const commands = [
    "loopx *",
    "npm test *",
    "npm run test *",
    "npm run build *",
    "test *",
    "grep *",
    "git diff *",
    "sh ./ok.sh",
  ];
  expect(args.slice(2, args.indexOf("--permission-mode"))).toEqual([
    ...commands.map((command) => `Bash(${command})`),
    ...commands.map((command) => `PowerShell(${command})`),
    "mcp__loopx",
    "WebFetch",
  ]);
  expect(args.slice(-5)).toEqual(["--model", "m", "--max-budget-usd", "1.9977", "--bare"]);
  expect(box.read("../agent")).toMatch(/^claude@/);
  const { quota } = box.ok(["quota", "status"]);
  expect([quota.spent_tokens, quota.spent_cost_usd]).toEqual([2 * 1290, 0.00456]);
});

test("Codex can reach the state and loopx, which is not on PATH, and its cached tokens count once", () => {
  const box = hosted("codex", `touch done; loopx todo complete --note ok >&2; ${replay("codex/tool-call")}`);
  box.sh('rm "$SCRATCH/bin/loopx"');
  const { body, stderr } = box.json(["run", "--host", "codex", "--once"]);
  expect(body.turns[0].todo).toMatchObject({ status: "done", verified: true });
  expect(stderr).not.toContain("not found");
  expect(stderr).toContain("50M tokens or $25 (from the hosts that report a cost) per 1d");
  expect(box.args().join(" ")).toContain(
    `--sandbox workspace-write --add-dir ${box.path(".loopx")} -c allow_login_shell=false`,
  );
  expect(box.ok(["quota", "status"]).quota).toMatchObject({ spent_tokens: 1230, window_tokens: 50_000_000 });
  expect(box.run(["logs"]).stdout).toContain("echo hello");
});

test("Cursor gets its prompt as an argument, and is never forced by default", () => {
  const rejected = {
    type: "tool_call",
    subtype: "completed",
    tool_call: { shellToolCall: { args: { command: "make all" }, result: { rejected: {} } } },
  };
  const result = { type: "result", is_error: false, usage: { inputTokens: 5, outputTokens: 2, cacheReadTokens: 30 } };
  const box = hosted(
    "cursor-agent",
    `touch done; echo null; echo '${JSON.stringify(rejected)}'; printf %s '${JSON.stringify(result)}'`,
  );
  expect(box.json(["run", "--host", "cursor", "--once"]).stderr).toContain('"Shell(make)"');
  expect(box.args()).toContain("Ship the export");
  expect(box.args()).not.toContain("--force");
  expect(box.ok(["quota", "status"]).quota.spent_tokens).toBe(37);
});

test("a denied tool is reported with the flag that allows it", () => {
  const { stderr } = hosted("claude", replay("claude/permission-denied")).json(["run", "--host", "claude", "--once"]);
  expect(stderr).toContain("denied: $ loopx status && node -e 1\n  To allow it: --allow 'node *'\n");
});

test("a denial reaches the next prompt, then a person, and the approval reaches the host", () => {
  const box = hosted("claude", replay("claude/permission-denied"));
  const { body } = box.json(["run", "--host", "claude"]);
  const [gate] = box.ok(["gate", "list"]).gates;
  expect([body.turns_run, gate.kind, gate.allows]).toEqual([2, "denied", expect.stringContaining("--allow 'node *'")]);
  expect(box.read("../prompt")).toMatch(
    /## Allowed\n.*`grep \*`.*## Denied in earlier turns.*- \$ loopx status && node/s,
  );
  box.ok(["gate", "approve", gate.id]);
  box.json(["run", "--host", "claude", "--once"]);
  expect(box.args()).toContain("Bash(node *)");
});

test.each([
  "claude/auth-error",
  "claude/no-credential",
  "claude/credit-low",
  "codex/auth-error",
  "codex/quota-exceeded",
])("%s ends the client and asks a person", (sample) => {
  const host = dirname(sample);
  const lines = sample.endsWith("auth-error") ? `| head -n ${host === "claude" ? 2 : 4}` : "";
  const { status, body } = hosted(host, `${replay(sample)} ${lines}; sleep 100`).json(["run", "--host", host]);
  expect([status, body.turns_run, body.turns[0].worker]).toEqual([11, 0, "unavailable"]);
  expect(body.gate.question).toMatch(
    /credit|quota/.test(sample) ? /no credit left.*Add credit/ : /not signed in.*Sign in/,
  );
});

test.each(["claude/rate-limit", "claude/overloaded", "codex/rate-limit", "codex/usage-limit", "codex/server-error"])(
  "%s waits and costs no slot",
  (sample) => {
    const { status, body } = hosted(dirname(sample), `${replay(sample)}; exit 1`).json([
      "run",
      "--host",
      dirname(sample),
    ]);
    expect([status, body.turns_run, body.turns[0].worker]).toEqual([
      10,
      0,
      sample.endsWith("limit") ? "rate_limited" : "outage",
    ]);
  },
);

test("a usage limit waits until its reset", () => {
  const reset = Math.floor(Date.now() / 1000) + 3000;
  const { body } = hosted("claude", `${replay("claude/usage-limit")} | sed s/1798202783/${reset}/g`).json([
    "run",
    "--host",
    "claude",
  ]);
  expect(Date.parse(body.scheduler_hint.next_run_at)).toBe(reset * 1000);
  const now = new Date(2030, 0, 5, 9).getTime();
  expect(resetTimeOf("or try again at 12:48 PM.", now)).toBe(new Date(2030, 0, 5, 12, 49).getTime());
  expect(resetTimeOf("try again at Jan 7th, 2030 12:05 AM.", now)).toBe(new Date(2030, 0, 7, 0, 6).getTime());
  expect(resetTimeOf("try again at 8:00 AM.", now)).toBeUndefined();
});

test("a missing host is an error before any claim", () => {
  const box = hosted("claude", "");
  box.fails(1, "worker_not_found", ["run", "--host", "codex"], { env: { PATH: box.path("../bin") } });
  expect(box.ok(["quota", "status"]).quota).toMatchObject({ window_tokens: null });
  expect(box.decision()).toBe("continue/todo_ready");
});

test("a vague goal gets a plan, which --plan shows to a person first", () => {
  const plan = 'loopx todo add "Write it" --check "test -f done" >&2; loopx todo update --note planned >&2';
  const box = hosted("claude", `${plan}; ${replay("claude/tool-call")}`, []);
  const { status, body } = box.json(["run", "--host", "claude", "--plan"]);
  expect(box.read("../prompt")).toContain("This is a planning turn");
  expect([status, body.turns_run]).toEqual([11, 1]);
  expect(body.gate.question).toContain("Write it  (check: test -f done)");
  box.ok(["gate", "approve", body.gate.id]);
  box.write("../bin/claude", `#!/bin/sh\ntouch done; ${replay("claude/tool-call")}`);
  expect(box.ok(["run", "--host", "claude", "--plan", "--once"]).turns[0].todo).toMatchObject({
    text: "Write it",
    verified: true,
  });
});

test("a log is masked, keeps both ends of a flood, and is pruned with age", async () => {
  const box = hosted("flood", `echo "$MY_TOKEN ghp_${"a1B2".repeat(9)}"; seq 400000`);
  const { turn } = box.ok(["run", "--once", "--", "flood"], { env: { MY_TOKEN: "hunter2hunter2" } }).turns[0];
  const { output } = box.ok(["logs", turn.id]);
  expect(output).toMatch(/^\[masked] \[masked]\n1\n[\d\n]+\[\d+ characters left out]\n[\d\n]+400000\n$/);
  expect(output.length).toBeLessThan(1_050_000);
  const logs = () => readdirSync(box.path(".loopx/logs"));
  for (const name of logs()) utimesSync(box.path(`.loopx/logs/${name}`), 1, 1);
  await useFor(box, 14);
  const next = box.ok(["run", "--once", "--", "true"]).turns[0].turn;
  expect(logs().filter((name) => name.startsWith(`${turn.id}.`))).toEqual([]);
  expect(logs()).toContain(`${next.id}.log`);
  box.fails(2, "unknown_id", ["logs", turn.id]);
});

test("logs --follow prints as the worker does, and ends with it", async () => {
  const box = hosted("slow", 'echo one; until test -f "$SCRATCH/go"; do sleep 0.05; done; echo two');
  box.start(["run", "--once", "--", "slow"]);
  await vi.waitUntil(() => existsSync(box.path("../agent")), 20_000);
  const follower = box.start(["logs", "--follow"]);
  await vi.waitUntil(() => follower.output.stdout === "one\n", 20_000);
  box.write("../go", "");
  expect(await follower.done).toMatchObject({ status: 0, stdout: "one\ntwo\n" });
  for (const json of ["--json", "--format=json"])
    expect(JSON.parse(box.run(["logs", "--follow", json]).stdout).output).toBe("one\ntwo\n");
});

test("a terminal shows the running turn, with its spend and latest action", async () => {
  const box = hosted("claude", `${replay("claude/permission-denied")} | head -n 2; read go < "$SCRATCH/never"`);
  box.sh('mkfifo "$SCRATCH/never"');
  const { screen } = await onTerminal(box, "exec loopx run --host claude", [
    ["$ loopx status", ""],
    ["421 tokens", "\x03"],
  ]);
  expect(screen).toMatch(/\ds {2}421 tokens {2}\$ loopx status/);
  expect(screen).toContain("Interrupted");
  expect(box.ok(["quota", "status"]).quota.spent_tokens).toBe(421);
});

test("one host writes in a worktree and another reviews", () => {
  const box = hosted("claude", `touch done; ${replay("claude/tool-call")}`);
  box.write("../bin/codex", `#!/bin/sh\nloopx todo complete --note fine >&2; ${replay("codex/tool-call")}`, 0o755);
  const { body, stderr } = box.json(["run", "--host", "claude", "--review-host", "codex", "--turns", "2"]);
  expect(body.error).toBeUndefined();
  expect(
    body.turns.map(({ todo }: { todo: { status: string } }) => todo.status),
    stderr,
  ).toEqual(["done", "done"]);
  expect(box.run(["logs"]).stdout).toContain("echo hello");
  expect(existsSync(box.path("done"))).toBe(false);
});

test("a client that stays after its result is ended, and the result counts", SLOW, () => {
  const result = JSON.stringify({ type: "result", subtype: "success", total_cost_usd: 0.25 });
  const box = hosted("claude", `touch done; echo '${result}'; exec sleep 600`);
  const [turn] = box.json(["run", "--host", "claude", "--once"]).body.turns;
  expect(turn).toMatchObject({ worker: "succeeded", todo: { verified: true } });
  expect(box.ok(["quota", "status"]).quota.spent_cost_usd).toBe(0.25);
});
