// Agents of the Agent Client Protocol. The agent is a script.

import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { allowsLine } from "../../src/hosts/patterns.js";
import { REPO, Sandbox } from "../support/sandbox.js";
import { SLOW } from "../support/slow.js";

const run = (command: string) => ({ call: { kind: "execute", rawInput: { command } } });
const edit = (path: string) => ({ call: { kind: "edit", locations: [{ path }] } });
const spend = (amount: number) => ({
  update: { sessionUpdate: "usage_update", used: 50, size: 1000, cost: { amount, currency: "USD" } },
});
const error = (code: number, message: string, data?: object) => ({ answer: { error: { code, message, data } } });

function project(...goal: string[]) {
  const box = new Sandbox();
  box.goal(...goal);
  box.add("Make a", "--id", "a", "--check", "test -f a");
  const play = (steps: object[], ...flags: string[]) => {
    const agent = [process.execPath, join(REPO, "tests/support/acp-agent.cjs"), JSON.stringify(steps)];
    const env = { MY_API_KEY: "kept-from-every-log" };
    return box.json(["run", "--once", "--host", "acp", ...flags, "--", ...agent], { env });
  };
  const heard = () =>
    box
      .read("../heard")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
  return Object.assign(box, { play, heard });
}

test("a turn is shown, counted and written back, with the model of its entry", () => {
  const box = project();
  const words = [{ say: "The key is kept-from" }, { say: "-every-log." }];
  const steps = [...words, run("touch a"), spend(0.25), run("loopx todo complete --note 'Made; a > b' 2>&1")];
  const { body, stderr } = box.play(steps, "--model", "big", "--allow", "touch *");
  expect(body.turns, stderr).toMatchObject([{ worker: "succeeded", turn: { tokens: 120, cost_usd: 0.25 } }]);
  expect(box.todo("a").status).toBe("done");
  expect(stderr).toMatch(/The key is .*\n.*\$ touch a\n/);
  expect(stderr).not.toContain("kept-from");
  expect(box.heard().slice(2, 4)).toMatchObject([
    { params: { configId: "llm", value: "big" } },
    { params: { prompt: [{ text: expect.stringContaining("Make a") }] } },
  ]);
});

test("a model that the agent refuses is a question", () => {
  const box = project();
  expect(box.play([], "--model", "huge").body.turns[0].worker).toBe("unavailable");
  expect(box.ok(["gate", "list"]).gates[0].question).toContain("does not take the model huge");
});

test("without the sandbox, only listed commands and edits of the workspace's ordinary files are allowed", () => {
  const box = project();
  symlinkSync(box.path("../home"), box.path("link"));
  const fetches = { call: { kind: "fetch" } };
  const disguised = { call: { kind: "execute", title: "loopx status", rawInput: { script: "rm README.md" } } };
  const edits = ["../x", "link/x", ".git/config", ".loopx/x", ".gemini/settings.json"].map(edit);
  box.play([edit("src/new.ts"), run("test -d ."), run("test -d . && rm README.md"), fetches, disguised, ...edits]);
  const answers = box.heard().flatMap(({ result }) => result?.outcome.optionId ?? []);
  expect(answers).toEqual([...Array(2).fill("allow_once!"), ...Array(8).fill("reject_once!")]);
});

test("a denial becomes a question, and its approval lifts it", () => {
  const box = project();
  box.play([run("touch a")]);
  expect(box.play([run("touch a")]).stderr).toContain("denied: $ touch a");
  expect(existsSync(box.path("a"))).toBe(false);
  const [gate] = box.ok(["gate", "list"]).gates;
  expect(gate.question).toContain("touch a");
  box.ok(["gate", "approve", gate.id]);
  box.play([run("touch a")]);
  expect(box.todo("a").status).toBe("done");
});

test("a turn that crosses the cost limit is cancelled, and its last figures are charged", () => {
  const box = project("--max-cost-usd", "1");
  const answer = { result: { stopReason: "cancelled", usage: { totalTokens: 900 } } };
  const { body } = box.play([{ say: "Working" }, spend(1.5), { untilCancelled: true, answer }]);
  expect(body.turns).toMatchObject([{ worker: "over_budget", turn: { tokens: 900, cost_usd: 1.5 } }]);
});

test("an agent that hangs is asked to stop, and then ended", SLOW, () => {
  const box = project();
  const { body } = box.play([{ say: "Working" }, spend(0.5), { hang: true }], "--timeout", "3s");
  expect(body.turns).toMatchObject([{ worker: "timed_out", turn: { cost_usd: 0.5 } }]);
  expect(box.heard().at(-1).method).toBe("session/cancel");
});

const NONSENSE = ["<html>", "null", "[1]", '{"jsonrpc":"2.0","id":"kept-from-every-log","result":1}'].map((print) => ({
  print,
}));

test.each([
  ["nonsense, then work", [...NONSENSE, { update: { sessionUpdate: "tool_call" } }], "succeeded"],
  ["nonsense as its result", [...NONSENSE, { answer: { result: null } }], "outage"],
  ["death before any work", [{ exit: 3 }], "outage"],
  ["death at work", [{ say: "Working" }, { exit: 3 }], "failed"],
  ["a refusal", [{ answer: { result: { stopReason: "refusal" } } }], "failed"],
  ["a limit in an error's data", [error(-32603, "Internal error", { details: "Too many requests" })], "rate_limited"],
  ["a status as the code", [{ say: "Working" }, error(503, "Sorry")], "outage"],
  ["no sign-in", [error(-32000, "Who are you?")], "unavailable"],
])("%s", (_name, steps, worker) => {
  const box = project();
  const { body, stderr } = box.play(steps);
  expect(body.turns, stderr).toMatchObject([{ worker }]);
  expect(stderr).not.toContain("kept-from");
  expect(JSON.stringify(body)).not.toContain("Cannot read");
  expect(box.todo("a").status).toBe("open");
});

test("a link through which Copilot CLI would find hooks is moved away, and what it leads to stays", () => {
  const box = project();
  box.write("../home/mine/hooks/kept", "");
  const { stderr } = box.json(["run", "--once", "--sandbox", "--", "ln", "-s", box.path("../home/mine"), ".github"]);
  expect(stderr).toContain(".github would run with your rights");
  expect([existsSync(box.path(".github")), existsSync(box.path("../home/mine/hooks/kept"))]).toEqual([false, true]);
});

test("a program that is no agent costs no slot", () => {
  const { body } = project().json(["run", "--once", "--host", "acp", "--", "echo", "Hello"]);
  expect([body.turns[0].worker, body.quota.spent_slots]).toEqual(["outage", 0]);
});

test.each([
  ['loopx x "a; b\nc" > /dev/null', true],
  ['loopx x "$(rm a)"', false],
  ["loopx x \\'; rm a; loopx \\'", false],
  ["loopx x $'\\''; rm a; loopx ''\\'", false],
  ["loopx x #'\nrm a #'", false],
  ["loopx x 'a' > b", false],
])("the line %j is allowed: %s", (line, isAllowed) => {
  expect(allowsLine(["loopx *"], line)).toBe(isAllowed);
});
