import { existsSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { connect } from "../support/mcp.js";
import { Sandbox } from "../support/sandbox.js";

test("every tool is annotated and works, from an empty repository to a verified todo", async () => {
  const box = new Sandbox();
  const { call, request, child, done } = await connect(box, ["--allow", "cat *"]);
  const used = new Set<string>();
  const ok = async (name: string, args?: object) => {
    used.add(name);
    const body = await call(name, args);
    expect(body?.ok, JSON.stringify(body)).toBe(true);
    return body;
  };
  expect((await call("todo_claim")).error).toMatchObject({
    code: "not_connected",
    hint: expect.stringContaining("start-goal"),
  });
  await ok("start_goal", { goal_text: "Ship", check: "cat out", scope: ["out"] });
  const { id } = (await ok("todo_add", { text: "Write it", check: "cat out", priority: 1, note: "Soon" })).todo;
  expect((await ok("should_run")).todo.id).toBe(id);
  await ok("todo_claim");
  await ok("todo_release", { note: "Later" });
  await ok("todo_claim", { todo_id: id, ttl: "1h" });
  await ok("todo_renew");
  expect((await call("todo_update", { status: "done" })).error.code).toBe("check_failed");
  box.write("out", "not protocol\n");
  await ok("todo_update", { status: "done", evidence_path: ["out"], follow_up: ["More"] });
  expect((await ok("spend_slot", { tokens: 5, cost_usd: 0.5 })).quota.spent_tokens).toBe(5);
  expect((await ok("todo_show", { todo_id: id })).todo).toMatchObject({ status: "done", verified: true });
  await ok("todo_split", { todo_id: (await ok("todo_list")).todos[0].id, parts: ["One", "Two"] });
  expect((await ok("diff", { id })).patch).toContain("+not protocol");
  await ok("note_add", { text: "A lesson" });
  await ok("gate_ask", { question: "Which?", option: ["a", "b"] });
  expect((await ok("status")).decision).toBe("ask");
  const { tools } = await request("tools/list");
  expect(new Set(tools.map((tool: { name: string }) => tool.name))).toEqual(used);
  for (const tool of tools) expect(tool.annotations).toMatchObject({ destructiveHint: false, openWorldHint: false });
  child.stdin.end();
  expect((await done).status).toBe(0);
});

test("the caller is the same agent as in its host's shell", async () => {
  const box = new Sandbox();
  box.goal();
  const threadId = "0199aaaa-bbbb-7ccc-8ddd-eeeeffff1234";
  const codex = await connect(box);
  await codex.call("todo_claim", {}, { threadId });
  expect((await codex.call("todo_update", {}, { threadId: "another" })).error.code).toBe("no_turn");
  box.ok(["todo", "update"], { env: { CODEX_THREAD_ID: threadId } });
  for (const [flags, env, name, id] of [
    [[], { CLAUDE_CODE_SESSION_ID: "92e4c2d0-1111" }, "claude-code", /^claude-92e4c2d0$/],
    [[], {}, "cursor-vscode", /^cursor$/],
    [[], {}, "other", /^mcp-\w{8}$/],
    [["--agent-id", "named"], {}, "other", /^named$/],
  ] as const)
    expect((await (await connect(box, [...flags], { env }, name)).call("should_run")).agent_id).toMatch(id);
});

test("a check that nobody allowed waits for a person, and bad input adds nothing", async () => {
  const box = new Sandbox();
  box.goal();
  const { call } = await connect(box);
  const { todo } = await call("todo_add", { text: "Work", check: "touch ran" });
  expect((await call("todo_update", { todo_id: todo.id, status: "done" })).error.code).toBe("gate_pending");
  expect((await call("start_goal", { goal_text: "Other", check: "touch ran" })).error.code).toBe("human_only");
  expect(existsSync(box.path("ran"))).toBe(false);
  expect((await call("todo_add", { text: " " })).error.code).toBe("usage");
  expect(await call("todo_add", { text: "Work", workspace: "/" })).toBeUndefined();
  expect(box.ok(["todo", "list"]).todos.filter(({ text }: { text: string }) => text === "Work")).toHaveLength(1);
  box.ok(["gate", "approve", "g1"]);
  const done = await call("todo_update", { todo_id: todo.id, status: "done" });
  expect(done.todo).toMatchObject({ status: "done", doubts: [{ code: "never_failed" }] });
  expect(existsSync(box.path("ran"))).toBe(true);
});

test.each(["stdin", "SIGTERM"])("%s ends the server and its running check", async (how) => {
  const box = new Sandbox();
  box.goal("--check", 'echo $$ > "$SCRATCH/pid"; exec sleep 100');
  const { call, child, done } = await connect(box);
  await call("todo_claim");
  void call("todo_update", { status: "done" });
  await vi.waitFor(() => expect(box.tally("pid")).toBe(1), 20_000);
  if (how === "stdin") child.stdin.end();
  else child.kill("SIGTERM");
  expect((await done).status).toBe(0);
  expect(() => process.kill(Number(box.read("../pid")), 0)).toThrow("ESRCH");
});

test("a long diff comes in bounded pages, which say what was cut and add up to the patch", async () => {
  const box = new Sandbox();
  box.goal();
  box.ok(["todo", "claim"]);
  for (let n = 0; n < 101; n++) box.write(`f${n}`, "a line\n");
  box.write("wide", `${"😀".repeat(15_000)}\n`);
  box.ok(["todo", "update"]);
  const { call } = await connect(box);
  const pages = [await call("diff")];
  expect(pages[0].cut).toMatch(/100 of the 102 files.*offset \d+/);
  while (pages.at(-1).next_offset) pages.push(await call("diff", { offset: pages.at(-1).next_offset }));
  for (const { patch } of pages) {
    expect(patch.length).toBeLessThanOrEqual(20_000);
    expect(Buffer.from(patch).toString()).toBe(patch);
  }
  expect(pages.map(({ patch }) => patch).join("")).toBe(box.ok(["diff"]).patch);
  expect((await call("diff", { offset: 1e6 })).error.code).toBe("usage");
});
