// The real clients meet errors, and what they spent before one still counts.
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:net";
import { expect, it, vi } from "vitest";
import { USAGE } from "./protocols.js";
import { Rig } from "./rig.js";

const REPLY_TOKENS = USAGE.fresh + USAGE.cached + USAGE.output;
const quotaOf = (rig: Rig) => rig.ok(["quota", "status"]).quota;

async function withTodo(...steps) {
  const rig = await Rig.create(() => steps);
  rig.goal();
  rig.add("Write the flag", "--id", "flag", "--check", "test -f flag");
  return rig;
}

it("waits when Claude Code has no connection", async () => {
  const rig = await withTodo();
  const closed = createServer().listen(0, "127.0.0.1");
  await once(closed, "listening");
  const env = { ANTHROPIC_BASE_URL: `http://127.0.0.1:${closed.address().port}` };
  closed.close();

  const { status, body, transcript } = await rig.drive(["--host", "claude"], { env });

  expect([status, body.turns[0].worker, quotaOf(rig).spent_slots], transcript).toEqual([10, "outage", 0]);
});

it("asks when Claude Code's API usage limit is reached", async () => {
  const message = "You have reached your specified API usage limits. You will regain access on 2030-01-01.";
  const rig = await withTodo({ status: 400, error: { type: "invalid_request_error", message } });

  const { status, body, transcript } = await rig.drive(["--host", "claude"]);

  expect([status, quotaOf(rig).spent_slots], transcript).toEqual([11, 0]);
  expect(body.gate.question).toMatch(/no credit left.*2030-01-01.*spending limit/);
});

it.each(["claude", "codex"])("asks when %s does not know a flag", async (host) => {
  const rig = await withTodo();

  const { status, body, transcript } = await rig.drive(["--host", host, "--", "--nope"]);

  expect([status, quotaOf(rig).spent_slots], transcript).toEqual([11, 0]);
  expect(body.gate.question).toMatch(/rejects how it was started.*--nope/s);
});

it.each([[[]], [["--sandbox"]]])("counts what Codex spent before an outage, with the flags %j", async (flags) => {
  const rig = await withTodo("echo one", "echo two", { status: 500, error: { message: "Down" } });

  const { body, transcript } = await rig.drive(["--host", "codex", ...flags]);

  expect([body.turns[0].worker, quotaOf(rig).spent_tokens], transcript).toEqual(["outage", 2 * REPLY_TOKENS]);
});

it.each([[[]], [["--sandbox"]]])("counts the cost of an interrupted Claude Code, with the flags %j", async (flags) => {
  const rig = await withTodo("echo one", "touch began; tail -f began");
  const run = rig.start(["run", "--host", "claude", "--allow", "*", ...flags]);
  await vi.waitUntil(() => existsSync(rig.path("began")), { timeout: 60_000, interval: 200 });

  run.child.kill("SIGINT");
  await run.done;

  expect(quotaOf(rig).spent_cost_usd).toBeGreaterThan(0);
});

it("takes Claude Code's stop at the goal's budget for neither a failure nor finished work", async () => {
  const rig = await Rig.create(() => ["echo one", "echo two"]);
  rig.goal("--max-cost-usd", "0.0001");
  rig.add("Think it over", "--id", "think");

  const { body, transcript } = await rig.drive(["--host", "claude", "--once", "--done-on-success"]);

  expect([body.turns[0].worker, rig.todo("think").status], transcript).toEqual(["over_budget", "open"]);
});

it("gives an MCP call from Codex the runner's turn", async () => {
  const rig = await withTodo("touch flag", { tool: "todo_update", input: { status: "done", note: "Over MCP" } });
  rig.configureCodex({ projects: { [rig.dir]: { trust_level: "trusted" } } });
  rig.ok(["install", "codex"]);

  // Codex does not wait for a slow MCP server unless told to.
  const waits = ["--", "-c", "mcp_servers.loopx.required=true"];
  const { transcript } = await rig.drive(["--host", "codex", "--once", ...waits]);

  expect(rig.results[1], transcript).not.toContain("no_turn");
  expect(JSON.stringify(rig.ok(["history"])), transcript).toContain("Over MCP");
  expect(quotaOf(rig)).toMatchObject({ spent_slots: 1, reserved_slots: 0 });
});
