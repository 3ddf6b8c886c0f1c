// Lists of hosts, their roles, and limits that stop a turn. The hosts are fake executables.
import { expect, test } from "vitest";
import { HOUR, MINUTE, Sandbox } from "../support/sandbox.js";

const DONE = {
  claude: { type: "result", is_error: false, total_cost_usd: 0.5, usage: { input_tokens: 10 } },
  codex: { type: "turn.completed", usage: { input_tokens: 10, output_tokens: 0 } },
};
const say = (event: object) => `echo '${JSON.stringify(event)}'`;
const fails = (message: string) => `${say({ type: "turn.failed", error: { message } })}; exit 1`;
const FINISH = 'touch "$LOOPX_TODO"';

function crew(scripts: Partial<Record<keyof typeof DONE, string>>, todos = ["a"], ...goal: string[]) {
  const box = new Sandbox();
  for (const [name, script] of Object.entries(scripts)) {
    const record = `echo "${name} $(echo "$*" | sed -n 's/.*--model \\([^ ]*\\).*/\\1 /p')$LOOPX_TODO" >> "$SCRATCH/calls"`;
    box.write(`../bin/${name}`, `#!/bin/sh\n${record}; cat > /dev/null\n${script}\n${say(DONE[name])}\n`, 0o755);
  }
  box.goal(...goal);
  for (const id of todos) box.add(`Make ${id}`, "--id", id, "--check", `test -f ${id}`);
  return Object.assign(box, { calls: () => box.read("../calls").trim().split("\n") });
}

test.each([[[]], [["--workers", "1"]]])("the next host takes over at a limit, and the first returns (%j)", (place) => {
  const limitedOnce = `[ -f "$SCRATCH/met" ] || { touch "$SCRATCH/met"; ${fails("429 Too Many Requests")}; }; ${FINISH}`;
  const box = crew({ codex: limitedOnce, claude: FINISH }, ["a", "b"]);
  const run = ["run", "--host", "codex,claude:opus", ...place];
  box.ok([...run, "--once"]);
  const asks = (env: Record<string, string>) => box.decision({ env });
  expect([asks({}), asks({ CODEX_THREAD_ID: "1" }), asks({ CLAUDECODE: "1" })]).toEqual([
    "wait/rate_limited",
    "wait/rate_limited",
    "continue/todo_ready",
  ]);
  box.passTime(HOUR);
  expect(box.json(run).body).toMatchObject({ reason: "confirm_closure", quota: { spent_slots: 2 } });
  expect(box.calls()).toEqual(["codex a", "claude opus a", "codex b"]);
  expect(box.run(["status"]).stdout).toContain("at least $0.50");
  const agents = box
    .ok(["report"])
    .turns_by_agent.items.map(({ agent_id }: { agent_id: string }) => agent_id.split("@")[0]);
  expect(agents.sort()).toEqual(place.length > 0 ? ["team"] : ["claude", "codex"]);
  expect(box.ok(["report"]).turns_by_host.items).toMatchObject([
    { host: "claude", model: "opus", turns: 1, todos_done: 1, turns_held: 0, cost_usd: 0.5 },
    { host: "codex", model: null, turns: 1, todos_done: 1, turns_held: 1, cost_usd: null },
  ]);
});

test("a host that needs a person stops the goal only when no other is left, and there is one question", () => {
  const noKey = { type: "result", is_error: true, api_error_status: 401, result: "Invalid API key" };
  const box = crew(
    { codex: fails("401 Unauthorized"), claude: `[ $LOOPX_TODO = a ] || { ${say(noKey)}; exit 1; }; ${FINISH}` },
    ["a", "b"],
  );
  expect(box.json(["run", "--host", "codex,claude"]).status).toBe(11);
  expect(box.calls()).toEqual(["codex a", "claude a", "claude b"]);
  expect(box.ok(["gate", "list"]).gates).toMatchObject([
    { blocks_goal: true, question: expect.stringMatching(/Codex.*Claude/s) },
  ]);
  box.ok(["gate", "answer", "g1", "Signed in"]);
  expect(box.decision({ env: { CODEX_THREAD_ID: "1" } })).toBe("continue/todo_ready");
});

test.each([["claude"], ["codex,claude"]])(
  "a later run with --host %s goes on while a lone host needs a person",
  (hosts) => {
    const box = crew({ codex: fails("401 Unauthorized"), claude: FINISH });
    const reasonWith = (host: string) => box.json(["run", "--host", host]).body.reason;
    expect([reasonWith("codex"), reasonWith("codex")]).toEqual(["gate_pending", "gate_pending"]);
    expect(box.ok(["gate", "list"]).gates).toMatchObject([{ blocks_goal: true }]);
    expect(reasonWith(hosts)).toBe("confirm_closure");
    expect(box.calls()).toEqual(["codex a", "claude a"]);
    expect(box.ok(["gate", "list"]).gates).toMatchObject([{ status: "pending", blocks_goal: false }]);
  },
);

test("a question about the reviewer stops the goal until a run brings another reviewer", () => {
  const box = crew({ codex: fails("401 Unauthorized"), claude: `${FINISH}; loopx todo complete --note Fine >&2` });
  box.add("Review a", "--id", "r", "--reviews", "a");
  const blocksAfter = (reviewer: string) => {
    box.run(["go", "--here", "--no-sandbox", "--host", "claude", "--review-host", reviewer]);
    return box.ok(["gate", "list"]).gates[0].blocks_goal;
  };
  expect([blocksAfter("codex"), blocksAfter("codex"), blocksAfter("claude:opus")]).toEqual([true, true, false]);
  expect(box.calls()).toEqual(["claude a", "codex r", "claude opus r"]);
});

test("usage that a worker reported before its runner was killed counts towards the limit", async () => {
  const used = { type: "assistant", message: { id: "m", content: [], usage: { input_tokens: 900, output_tokens: 0 } } };
  const box = crew({ claude: `${say(used)}; sleep 600` }, ["a"], "--max-tokens", "1000");
  const { child, done } = box.start(["run", "--host", "claude"]);
  await expect.poll(() => box.sh("cat .loopx/unbilled/turn-1").stdout).toContain("900");
  child.kill("SIGKILL");
  await done;
  await expect.poll(() => box.json(["run", "--host", "claude"]).body.reason).toBe("cap_reached");
  expect([box.calls().length, box.ok(["quota", "status"]).quota.spent_tokens]).toEqual([2, 1800]);
});

test("usage that came before an outage is not called free", () => {
  const down = { ...DONE.claude, is_error: true, api_error_status: 529, result: "Overloaded" };
  const box = crew({ claude: `${say(down)}; exit 1`, codex: fails("unexpected status 500") });
  const { stderr } = box.run(["run", "--host", "claude,codex"]);
  expect(stderr).toMatch(/turn-1 .* was down, so only its usage counts\n.*turn-2 .* was down, at no cost\n/s);
});

test("a question about one host keeps the others neither from repairing a closing check nor from the end", () => {
  const codex = fails("401 Unauthorized");
  const claude = `[ $LOOPX_TODO = a ] || touch whole; ${FINISH}`;
  const box = crew({ codex, claude }, ["a"], "--check", "test -f whole");
  const { stdout } = box.run(["go", "--here", "--no-sandbox", "--host", "codex,claude"]);
  expect(stdout).toMatch(/The work is done.*Codex is not signed in.*loopx goal close/s);
  expect(box.decision()).toBe("ask/confirm_closure");
});

test("an outage that several workers meet at once counts once", () => {
  const together = `touch "$SCRATCH/$LOOPX_TODO"; until [ -f "$SCRATCH/a" -a -f "$SCRATCH/b" ]; do sleep 0.1; done`;
  const box = crew({ codex: `${together}; ${fails("unexpected status 500")}` }, ["a", "b"]);
  expect(box.json(["run", "--host", "codex", "--workers", "2"]).body.reason).toBe("rate_limited");
  box.passTime(MINUTE);
  expect(box.decision()).toBe("continue/todo_ready");
});

test("status tells a person that the next host is at work", () => {
  const look = 'env -u LOOPX_AGENT -u LOOPX_TURN -u LOOPX_CLAIM loopx status > "$SCRATCH/status"';
  const box = crew({ codex: fails("429 Too Many Requests"), claude: `${look}; ${FINISH}` }, ["a", "b"]);
  box.ok(["run", "--host", "codex,claude", "--once"]);
  expect(box.read("../status")).toMatch(/Work goes on with claude\. The host codex was rate limited.*Runnable/s);
});

test("a run waits for the host whose role has work, and for no other", () => {
  const plan = "{ loopx todo add Make --id a --check 'test -f a'; loopx todo update --note Planned; } >&2";
  const limit = fails("429 Too Many Requests");
  const box = crew({ codex: `case "$*" in *planner*) ${plan};; *) ${limit};; esac` }, []);
  const { body } = box.json(["run", "--host", "codex:worker", "--plan-host", "codex:held,codex:planner"]);
  expect(box.calls()).toEqual(["codex held t1", "codex planner t1", "codex worker a"]);
  expect(body.message).toMatch(/^The host codex:worker was rate limited[^.]*\.$/);
});

test("go says which host its dollars leave out, and takes a new model for the host that it had", () => {
  const box = crew({ codex: FINISH }, ["a", "b"]);
  const { stdout, stderr } = box.run(["go", "--here", "--no-sandbox", "--once", "--host", "codex:small"]);
  expect(stderr + stdout).toMatch(
    /Codex may report no cost, and then the dollars do not count it.*1 turn reported no cost/s,
  );
  box.ok(["go", "--once", "--model", "big"]);
  expect(box.calls()).toEqual(["codex small a", "codex big b"]);
});

test.each(["run", "go"])("%s says how to install a host of the list that is missing", (command) => {
  const { message } = crew({ claude: ":" }).fails(1, "worker_not_found", [command, "--host", "claude,codex"]);
  expect(message).toContain("npm install -g @openai/codex");
});

test("an unknown error before any work is waited out, and the run wakes for the first host to return", () => {
  const box = crew({ codex: "echo 'Something odd' >&2; exit 1", claude: "exit 1" });
  const { status, body } = box.json(["run", "--host", "codex,claude"]);
  expect([status, body.message, body.quota.spent_slots]).toEqual([
    10,
    expect.stringMatching(/codex could not work .*Something odd.*claude could not work .*exit 1/),
    0,
  ]);
  expect([box.calls(), box.todo("a").stalled_turns]).toEqual([["codex a", "claude a"], 0]);
});

test("another host gets the last try before a stall becomes a question", () => {
  const box = crew({ codex: ":", claude: ":" }, ["a"], "--stall-limit", "1");
  expect(box.json(["run", "--host", "codex,claude"]).body.reason).toBe("gate_pending");
  expect(box.calls()).toEqual(["codex a", "claude a"]);
});

test("each role has its own host and model, and a role that is held is waited for", () => {
  const plan = "loopx todo add Make --id a --check 'test -f a'; loopx todo update --note Planned";
  const claude = `case "$*" in *opus*) ${plan};; *) ${FINISH};; esac >&2`;
  const box = crew({ claude, codex: fails("429 Too Many Requests") }, []);
  const flags = ["--host", "claude:haiku", "--plan-host", "claude:opus", "--review-host", "codex:big"];
  const { body } = box.json(["go", "--here", "--no-sandbox", "--turns", "2", ...flags]);
  expect(body.turns_run).toBe(2);
  expect(box.json(["go", "--once"]).body.reason).toBe("rate_limited");
  expect(box.calls()).toEqual(["claude opus t1", "claude haiku a", "codex big t1"]);
});

test("a turn that crosses a token limit is stopped there, written back and charged", () => {
  const reply = { type: "assistant", message: { id: "m", content: [], usage: { input_tokens: 600 } } };
  const box = crew({ claude: `touch begun; ${say(reply)}; sleep 60; touch late` }, ["a"], "--max-tokens", "500");
  const { body } = box.json(["run", "--host", "claude"]);
  expect(body).toMatchObject({
    reason: "cap_reached",
    turns: [{ worker: "over_budget", turn: { tokens: 600, evidence: { changed_files: ["begun"] } } }],
  });
});

test("a turn that its host ends at the cost limit is not taken for one that failed or idled", () => {
  const spent = { ...DONE.claude, is_error: true, terminal_reason: "budget_exhausted" };
  const box = crew({ claude: `${say(spent)}; exit 1` }, ["a"], "--max-cost-usd", "0.4");
  expect(box.json(["run", "--host", "claude"]).body.turns).toMatchObject([{ worker: "over_budget" }]);
  expect(box.ok(["status"]).runnable[0].why).toContain("stopped at the goal's limit");
});

test.each([
  ["--host", "claude,nobody"],
  ["--host", "claude,"],
  ["--host", "claude:--flag"],
  ["--host", "claude,codex", "--model", "opus"],
])("%s %s is refused before any claim", (...flags) => {
  const box = crew({ claude: ":", codex: ":" });
  box.fails(2, "usage", ["run", ...flags]);
});
