// What each host's reader makes of the events that its client prints.
import { describe, expect, test } from "vitest";
import { client as claude } from "../../src/hosts/claude/client.js";
import type { Reading } from "../../src/hosts/client.js";
import { client as codex } from "../../src/hosts/codex/client.js";
import { client as cursor } from "../../src/hosts/cursor/client.js";
import { verdictOfMessage } from "../../src/hosts/wordings.js";

const kindOf = (verdict) => verdict?.lacks ?? verdict?.outcome;

function read(client, events: object[], launch = {}) {
  const reading: Reading = { denials: [] };
  const reader = client.reader({ commands: [], tools: [], args: [], ...launch });
  for (const event of events) reader(event, reading);
  return { ...reading, kind: kindOf(reading.verdict) };
}

const MESSAGES = {
  outage: [
    "We’re currently experiencing high demand, which may cause temporary errors.",
    "Selected model is at capacity. Please try a different model.",
    "stream disconnected before completion: stream closed before response.completed",
    "Connection failed: error sending request",
    "exceeded retry limit, last status: 503",
    "unexpected status 520 <unknown status code>",
    "API Error: Connection lost mid-response.",
    "Unable to connect to API. Check your internet connection",
    '{"error":{"code":500,"status":"INTERNAL"}}',
    "exception TypeError: fetch failed sending request",
    "ConnectError: [unavailable] getaddrinfo",
  ],
  rate_limited: [
    "429 Too Many Requests",
    "You’ve hit your usage limit. Upgrade to Pro, visit settings to purchase more credits or try again at 12:48 PM.",
    "You've hit your 5-hour limit · resets 12:46pm (UTC)",
    "stream disconnected before completion: Rate limit reached for gpt-5 on tokens per min",
    "You exceeded your current quota, please check your plan and billing details. Quota exceeded for metric: requests",
    "You have exhausted your daily quota on this model.",
    "ConnectError: [resource_exhausted] Error",
  ],
  credit: [
    "Credit balance is too low",
    "API Error: 400 You have reached your specified API usage limits. You will regain access on 2027-01-01 at 00:00 UTC.",
    "Quota exceeded. Check your plan and billing details.",
    "429 You exceeded your current quota, please check your plan and billing details.",
    "Your workspace is out of credits. Add credits to continue.",
    "You hit your spend cap set in your workspace.",
    "You've hit your monthly spend limit",
    "unexpected status 402",
  ],
  "sign-in": [
    "unexpected status 401 Unauthorized: Incorrect API key provided",
    "Your access token could not be refreshed. Please log out and sign in again.",
    "Missing environment variable: `OPENAI_API_KEY`.",
    "OAuth token has been revoked",
    "API key not valid. Please pass a valid API key.",
    "exit 1 with no result: Error: Authentication required.",
  ],
  setting: [
    "exit 1 with no result: error: unknown option '--nope'",
    "exit 2 with no result: error: unexpected argument '--nope' found",
    "The requested model 'x' does not exist.",
    "The 'x' model is not supported when using Codex with a ChatGPT account.",
    "models/gemini-0 is not found for API version v1beta",
    "Cannot use this model: x",
  ],
  failed: [
    "Codex ran out of room in the model's context window.",
    "stream disconnected before completion: Incomplete response returned, reason: content_filter",
    "400 prompt is too long: 500 tokens too many",
    "Reached max session turns for this session.",
  ],
  unknown: [
    "",
    "timed out with no result",
    "exit 1 with no result: TypeError at main (cli.js:401:500)",
    "Internal error",
    "wrote 429 lines (500.5 KB)",
    "unexpected status 418",
  ],
};

test.each(Object.entries(MESSAGES))("the wordings of %s", (kind, messages) => {
  for (const message of messages) expect(kindOf(verdictOfMessage(message)), message).toBe(kind);
});

describe("Claude Code", () => {
  const reply = { type: "assistant", message: { id: "m", usage: { input_tokens: 7 }, content: [{ text: "Hi" }] } };
  const notice = (error: string) => ({ type: "assistant", error, message: { model: "<synthetic>" } });
  const result = (fields: object) => ({ type: "result", is_error: true, result: "Oops", ...fields });
  const retry = (attempt: number, error_status: number | null, error = "unknown") => ({
    subtype: "api_retry",
    attempt,
    error_status,
    error,
  });
  const rejected = (isUsingOverage: boolean) => ({
    rate_limit_info: { status: "rejected", resetsAt: 9, isUsingOverage },
  });

  test.each([
    ["outage", [result({ api_error: "connection_failed" })]],
    ["outage", [result({ api_error_status: 500 })]],
    ["rate_limited", [result({ api_error_status: 429 })]],
    ["credit", [notice("billing_error"), result({ api_error_status: 400 })]],
    ["setting", [notice("model_not_found"), result({ api_error_status: 404 })]],
    ["failed", [result({ terminal_reason: "max_turns" })]],
    ["failed", [result({ terminal_reason: "prompt_too_long" })]],
    ["failed", [result({ stop_reason: "refusal" })]],
    ["unknown", [result({ api_error_status: 400 })]],
    ["sign-in", [retry(1, 401, "authentication_failed")]],
    ["outage", [retry(7, null)]],
    ["outage", [retry(7, 500), result({ terminal_reason: "aborted_streaming" })]],
    [undefined, [retry(6, null)]],
    [undefined, [retry(7, 429)]],
    [undefined, [reply, retry(7, 500)]],
  ])("gives %s in case %#", (kind, events) => expect(read(claude, events).kind).toBe(kind));

  test("only a limit that stopped the run gives its reset", () => {
    const end = (status: number, ...events: object[]) => {
      const { kind, resetAt } = read(claude, [...events, result({ api_error_status: status })]);
      return [kind, resetAt];
    };
    expect(end(429, reply, rejected(false))).toEqual(["rate_limited", 9000]);
    expect(end(529, rejected(true), reply)).toEqual(["outage", undefined]);
    expect(end(529, reply, rejected(false))).toEqual(["outage", undefined]);
    expect(end(429, reply, rejected(true))).toEqual(["rate_limited", undefined]);
    expect(end(429, rejected(false), reply)).toEqual(["rate_limited", undefined]);
  });

  test("the goal's budget ends a turn in good order, and the user's own is a failure", () => {
    const events = [reply, result({ terminal_reason: "budget_exhausted", total_cost_usd: 2 })];
    expect(read(claude, events, { budgetUsd: 1 })).toMatchObject({ kind: "succeeded", tokens: 7, costUsd: 2 });
    expect(read(claude, events, { budgetUsd: 9, args: ["--max-budget-usd=1"] }).kind).toBe("failed");
  });

  test("the client's own notice is no act", () => {
    expect([read(claude, [notice("unknown")]).acted, read(claude, [reply]).acted]).toEqual([undefined, true]);
  });
});

describe("Codex", () => {
  const waiting = { type: "error", message: "Reconnecting... waiting for network (Connection failed: error)" };
  const blip = [waiting, waiting, waiting];
  const item = (type: string) => ({ type: "item.completed", item: { type, text: "Hi" } });

  test("blips are ridden out, and a dead network is an outage", () => {
    expect(read(codex, [...blip, item("agent_message"), ...blip]).kind).toBeUndefined();
    expect(read(codex, [...blip, waiting]).kind).toBe("outage");
  });

  test("a warning is neither an act nor a verdict", () => {
    const warning = { type: "error", message: "Unknown model x is used with fallback metadata" };
    expect(read(codex, [item("error"), warning])).toEqual({ denials: [] });
    expect(read(codex, [item("reasoning")]).acted).toBe(true);
  });
});

test("Cursor's errors are read by their words", () => {
  const failed = { type: "result", is_error: true, result: "You've hit your usage limit" };
  expect(read(cursor, [{ type: "system" }, failed]).acted).toBeUndefined();
  expect(read(cursor, [{ type: "assistant" }, failed])).toMatchObject({ kind: "rate_limited", acted: true });
});
