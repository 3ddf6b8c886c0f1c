import { expect, test } from "vitest";
import { readHookCall } from "../../src/hosts/hooks/call.js";
import { MAX_CONTINUATIONS } from "../../src/hosts/hooks/protocol.js";
import { openSession } from "../../src/operations/core/session.js";
import { takeContinuation } from "../../src/operations/setup/hooks/ledger.js";
import { type CallOptions, Sandbox } from "../support/sandbox.js";

const ID = "387959f8-52b7-4740-aaa2-aad88c2589cf";
const CLAUDE = { env: { CLAUDECODE: "1", CLAUDE_CODE_SESSION_ID: ID } };

function hook(box: Sandbox, event: string, payload: object = {}, options: CallOptions = {}) {
  const input = JSON.stringify({ session_id: ID, cwd: box.dir, stop_hook_active: false, ...payload });
  const { status, stdout, stderr } = box.run(["hook", event], { ...options, input });
  expect([status, stderr]).toEqual([0, ""]);
  return stdout === "" ? undefined : JSON.parse(stdout);
}

test("a session gets the packet at its start, and its open turn after compaction", () => {
  const box = new Sandbox();
  expect(hook(box, "start")).toBeUndefined();
  box.goal();
  const context = (source: string) => hook(box, "start", { source }, CLAUDE).hookSpecificOutput.additionalContext;
  expect(context("startup")).toMatch(/Ship the export.*claude-387959f8.*has not joined/s);
  box.ok(["todo", "claim"], CLAUDE);
  expect(context("compact")).toContain("You hold an open turn on todo t1");
});

test.each([
  ["Claude Code", CLAUDE, CLAUDE],
  ["Codex under a name of its own", { agent: "writer", env: { CODEX_THREAD_ID: ID } }, {}],
])("Stop continues %s only once it has joined, and only while a turn may run", (_, shell, inHook) => {
  const box = new Sandbox();
  const stop = (payload?: object) => hook(box, "stop", payload, inHook);
  box.goal();
  expect(stop()).toBeUndefined();
  box.ok(["todo", "claim"], shell);
  expect(stop()).toMatchObject({ decision: "block", reason: expect.stringContaining("still open") });
  box.ok(["todo", "update", "--note", "Begun"], shell);
  expect(stop().reason).toContain("loopx todo claim");
  expect(stop({ session_id: "another" })).toBeUndefined();
  expect(stop({ permission_mode: "plan" })).toBeUndefined();
  box.ok(["goal", "pause"]);
  expect(stop()).toBeUndefined();
});

test("Stop gives up on an idle agent, and leaves alone the runner's worker and a released turn", () => {
  const box = new Sandbox();
  box.goal();
  const { turn } = box.ok(["todo", "claim"], CLAUDE);
  const answers = [false, true, true, true, false].map((active) => hook(box, "stop", { stop_hook_active: active }));
  expect(answers.map(Boolean)).toEqual([true, true, true, false, true]);
  expect(hook(box, "stop", {}, { env: { LOOPX_TURN: turn.id } })).toBeUndefined();
  box.ok(["todo", "release"], CLAUDE);
  expect(hook(box, "stop")).toBeUndefined();
});

test("a busy agent is capped too", async () => {
  const session = openSession({ cwd: new Sandbox({ git: false }).dir, env: {} }, []);
  const call = await readHookCall(JSON.stringify({ session_id: ID, stop_hook_active: true }), {});
  const taken = Array.from({ length: 40 }, (_, turn) => takeContinuation(session, call, String(turn)));
  expect(taken.filter(Boolean)).toHaveLength(MAX_CONTINUATIONS);
});

test("Cursor is answered once for each stop, from wherever it runs the hook", () => {
  const box = new Sandbox();
  const call = { cwd: undefined, conversation_id: ID, generation_id: "one", workspace_roots: [box.dir] };
  const stop = (more: object) => hook(box, "stop", { ...call, loop_count: 0, ...more }, { cwd: "../home" });
  box.goal();
  expect(hook(box, "start", call).additional_context).toContain("--agent-id cursor-387959f8");
  box.ok(["todo", "claim", "--agent-id", "cursor-387959f8"]);
  expect(stop({}).followup_message).toContain("still open");
  expect(stop({})).toBeUndefined();
  expect(stop({ loop_count: 1, status: "aborted" })).toBeUndefined();
  expect(stop({ loop_count: 1 })).toBeDefined();
});

test("a misused, broken or missing loopx never blocks the session", () => {
  const box = new Sandbox();
  box.ok(["install", "claude"]);
  box.write(".loopx/journal.jsonl", "damaged\n");
  const input = JSON.stringify({ session_id: ID });
  const installed = JSON.parse(box.read(".claude/settings.json")).hooks.Stop[0].hooks[0].command;
  const results = [
    box.run(["hook"], { input }),
    box.run(["--json", "hook", "stop", "--wrong"], { input }),
    box.run(["hook", "stop"], { input: "{" }),
    box.run(["hook", "stop"], { input }),
    box.sh(`PATH=/nowhere; ${installed}`),
  ];
  for (const { status, stdout, stderr } of results) expect([status, stdout, stderr !== ""]).toEqual([0, "", true]);
});
