import { hostname } from "node:os";
import { describe, expect, test } from "vitest";
import { projectIn } from "../support/library.js";
import { HOUR, MINUTE, Sandbox } from "../support/sandbox.js";

async function withGoal(...todos: string[]) {
  const box = new Sandbox();
  const project = projectIn(box);
  await project.startGoal({ goalText: "Ship the export" });
  for (const id of todos) await project.addTodo({ id, text: `Do ${id}` });
  return { box, project };
}

function keysIn(value: unknown): string[] {
  if (typeof value !== "object" || value === null) return [];
  return [...(Array.isArray(value) ? [] : Object.keys(value)), ...Object.values(value).flatMap(keysIn)];
}

describe("output", () => {
  test("each decision has its exit code, and the packet always has the same keys", async () => {
    const { box, project } = await withGoal();
    const packets = [box.json(["quota", "should-run"])];
    for (const step of [
      () => project.claimTodo(),
      () => project.updateTodo({ status: "blocked", note: "Which format?" }),
      () => project.pauseGoal(),
    ]) {
      await step();
      packets.push(box.json(["quota", "should-run"]));
    }
    expect(packets.map(({ status, body }) => `${status} ${body.ok} ${body.decision}`)).toEqual([
      "0 true continue",
      "10 true wait",
      "11 true ask",
      "12 true stop",
    ]);
    expect(new Set(packets.map(({ body }) => Object.keys(body).sort().join())).size).toBe(1);
  });

  test("keys are in snake case, and a bare todo has those of a full one", async () => {
    const { box } = await withGoal("bare");
    box.add("Full", "--check", "true", "--after", "bare", "--needs-approval", "prod", "--note", "Careful");
    const { todos } = box.ok(["todo", "list"]);
    expect(Object.keys(todos[0])).toEqual(Object.keys(todos[1]));
    expect(todos[0]).toMatchObject({ check: null, claimed_by: null });
    const keys = keysIn(["todo claim", "todo update", "status", "history"].map((line) => box.ok(line.split(" "))));
    expect(keys.filter((key) => !/^[a-z0-9_]+$/.test(key))).toEqual([]);
  });

  test("--json counts anywhere before --, and not after", async () => {
    const { box } = await withGoal("a");
    for (const line of ["todo --json show a", "todo show --json a", "todo show a --json"])
      expect(JSON.parse(box.run(line.split(" ")).stdout).todo.id).toBe("a");
    expect(box.run(["todo", "add", "--", "--json"]).stdout).toMatch(/^Added \S+ +--json\n$/);
  });

  test("failures and refusals go to stderr as text, and to stdout as JSON", async () => {
    expect(new Sandbox().fails(1, "not_connected", ["status"]).hint).toMatch(/^loopx start-goal/);
    const { box } = await withGoal();
    expect(box.run(["todo", "update"])).toMatchObject({
      status: 3,
      stdout: "",
      stderr: expect.stringMatching(/^no_turn: /),
    });
    expect(box.json(["todo", "update"])).toMatchObject({ status: 3, stderr: "", body: { ok: false } });
  });

  test("a pipe gets colour only when it is forced", async () => {
    const { box } = await withGoal();
    const coloured = (env: Record<string, string>) => box.run(["status"], { env }).stdout.includes("\u001b[");
    expect([coloured({}), coloured({ FORCE_COLOR: "1" }), coloured({ FORCE_COLOR: "0" })]).toEqual([
      false,
      true,
      false,
    ]);
  });

  test("control characters in a user's text reach JSON and never the terminal", async () => {
    const { box, project } = await withGoal();
    const text = "red\u001b[31m bell\u0007 back\r csi\u009b end";
    await project.addTodo({ id: "a", text });
    await project.addNote({ text });
    await project.askGate({ question: text, option: text, blocks: "a" });
    for (const args of [["status"], ["todo", "show", "a"], ["gate", "list"], ["note", "list"], ["history"], [text]]) {
      const { stdout, stderr } = box.run(args);
      expect(stdout + stderr).toContain("bell");
      expect((stdout + stderr).replaceAll("\n", "")).not.toMatch(/\p{Cc}/u);
    }
    expect(box.todo("a").text).toBe(text);
  });

  test("nor do they reach it through progress lines", async () => {
    const { box, project } = await withGoal();
    await project.addTodo({ text: "todo\u001b[31m", check: "true # check\u001b[31m" });
    const { stderr } = box.run(["run", "--once", "--", "true"]);
    expect(stderr).toMatch(/todo.*# check/s);
    expect(stderr).not.toContain("\u001b");
  });

  test("a list that is cut says how much is left", async () => {
    const { box, project } = await withGoal("a", "b", "c");
    for (const id of ["a", "b", "c"]) {
      await project.addNote({ text: id });
      await project.registerAgent({ id });
      await project.askGate({ question: `May ${id} go?`, blocks: id });
    }
    for (const noun of ["todo", "note", "agent", "gate"])
      expect(box.run([noun, "list", "--limit", "1"]).stdout, noun).toContain("and 2 more (--limit 0 shows all)");
    expect(box.ok(["todo", "list", "--limit", "0"])).toMatchObject({ todos: { length: 3 }, remaining: 0 });
  });
});

describe("--dry-run", () => {
  const snapshot = (box: Sandbox) => box.sh("find . -path ./.git -prune -o -type f -exec cksum {} + | sort").stdout;

  test("connects nothing", () => {
    const box = new Sandbox();
    box.ok(["connect", "--dry-run"]);
    box.ok(["start-goal", "--goal-text", "Ship", "--dry-run"]);
    expect(box.sh("ls -A").stdout).toBe(".git\nREADME.md\n");
  });

  test("of each writing command writes nothing and runs nothing", async () => {
    const { box, project } = await withGoal("free", "gone", "asked");
    const check = 'echo >> "$SCRATCH/ran"';
    await project.editGoal({ check });
    await project.addTodo({ id: "held", text: "Held", check });
    await project.cancelTodo({ todoId: "gone" });
    await project.askGate({ id: "q", question: "May it?", blocks: "asked" });
    await projectIn(box, { agentId: "holder" }).claimTodo({ todoId: "held" });
    const writer = projectIn(box, { agentId: "writer" });
    await writer.claimTodo({ todoId: "free" });
    await writer.updateTodo();
    box.write("../bin/worker", `#!/bin/sh\n${check}\n`, 0o755);
    const before = snapshot(box);
    const own = ["update", "complete", "renew", "release", "handoff --to peer --note over"];
    for (const line of [
      ...["add New", "claim", "edit free --priority 0", "split free A B", "cancel free", "reopen gone"].map(
        (rest) => `todo ${rest}`,
      ),
      ...own.map((rest) => `todo ${rest} --agent-id holder`),
      ...["ask Why", "answer q Yes", "approve q", "reject q", "withdraw q"].map((rest) => `gate ${rest}`),
      ...["edit --guard Care", "pause", "resume", "close --force --note x", "abandon --note x"].map(
        (rest) => `goal ${rest}`,
      ),
      "quota set --slots 5",
      "quota spend-slot --agent-id writer",
      "start-goal --goal-text Other",
      "note add Lesson",
      "agent register rig",
      "refresh-state",
      "run worker",
    ]) {
      expect(box.ok([...line.split(" "), "--dry-run"]).dry_run, line).toBe(true);
      expect(snapshot(box), line).toBe(before);
    }
    expect(box.tally("ran")).toBe(0);
  });
});

describe("input", () => {
  test("--todo-id stands for the positional id", async () => {
    const { box } = await withGoal("a", "b");
    expect(box.ok(["todo", "claim", "--todo-id", "b"]).todo.id).toBe("b");
    expect(box.ok(["todo", "edit", "--todo-id", "a", "Reworded"]).todo).toMatchObject({ id: "a", text: "Reworded" });
    box.fails(2, "usage", ["todo", "show", "a", "--todo-id", "b"]);
  });

  test.each([
    [
      ["--window", "1h30m", "--max-tokens", "1.5M", "--slots", "none"],
      { window_seconds: 5400, max_tokens: 1_500_000, allowed_slots: null },
    ],
    [
      ["--window", "2d", "--max-tokens", "200k", "--max-cost-usd", "$2.50"],
      { window_seconds: 172_800, max_tokens: 200_000, max_cost_usd: 2.5 },
    ],
    [
      ["--window", "1H 5m", "--deadline", "2099-01-31T09:00+02:00"],
      { window_seconds: 3900, deadline: "2099-01-31T07:00:00.000Z" },
    ],
  ])("reads %j", async (flags, quota) => {
    const { box } = await withGoal();
    expect(box.ok(["quota", "set", ...flags]).quota).toMatchObject(quota);
  });

  test("a workspace that does not exist yet is accepted with a warning", async () => {
    const { box } = await withGoal();
    const adding = (dir: string) => box.json(["todo", "add", "There", "--workspace", dir]);
    expect(adding("../later")).toMatchObject({ status: 0, stderr: expect.stringContaining("no folder") });
    expect(adding(".")).toMatchObject({ status: 0, stderr: "" });
  });

  test("a time may be a duration from now", async () => {
    const { box } = await withGoal();
    box.add("Later", "--not-before", "2h");
    box.passTime(2 * HOUR - 10 * MINUTE);
    expect(box.decision()).toBe("wait/not_due");
    box.passTime(10 * MINUTE);
    expect(box.decision()).toBe("continue/todo_ready");
  });

  test("bad input is named, has a next step, and changes nothing", async () => {
    const { box, project } = await withGoal("alpha");
    await project.addTodo({ id: "beta", text: "Second", after: "alpha" });
    const before = box.read(".loopx/journal.jsonl");
    const cases: [args: string[], status: number, code: string, says: string][] = [
      [["todo", "add", " "], 2, "usage", "is empty"],
      [["todo", "add", "two", "words"], 2, "usage", "in quotes"],
      [["start-goal", "Make", "it", "so"], 2, "usage", "in quotes"],
      [["todo", "add", "x", "--priority", "5"], 2, "usage", "from 0 to 4"],
      [["todo", "add", "x", "--after", "nope"], 2, "unknown_id", "nope"],
      [["todo", "add", "x", "--not-before", "2099-02-30"], 2, "usage", "--not-before"],
      [["todo", "add", "x", "--id", "alpha"], 3, "id_conflict", "alpha"],
      [["todo", "show", "alp"], 2, "unknown_id", "alp"],
      [["todo", "edit", "alpha", "--after", "beta"], 3, "cycle", "beta"],
      [["todo", "claim", "--ttl", "5"], 2, "usage", "such as 90s"],
      [["quota", "set", "--slots", "-1"], 2, "usage", "--slots"],
      [["gate", "approve", "g9"], 2, "unknown_id", "g9"],
      [["history", "nope"], 2, "unknown_id", "nope"],
      [["start-goal", "--guided"], 2, "usage", "--goal-text"],
      [["status", "--project", "missing"], 2, "usage", "no folder"],
      [["run", "sh", "-c", "true"], 2, "usage", 'go after "--"'],
      [["stauts"], 2, "usage", "Did you mean status?"],
      [["todo", "clam"], 2, "usage", "Did you mean claim?"],
      [["should-run"], 2, "usage", "Did you mean loopx quota should-run?"],
      [["todo", "add", "x", "--chek", "y"], 2, "usage", "Did you mean --check?"],
      [["status", "--projct", "x"], 2, "usage", "Unknown option '--projct'. Did you mean --project?"],
      [["todo", "--bogus", "add"], 2, "usage", "Unknown option '--bogus'."],
      [["gate"], 2, "usage", "approve"],
    ];
    for (const [args, status, code, says] of cases) {
      const error = box.fails(status, code, args);
      expect(error.message).toContain(says);
      if (status === 2) expect(error.hint, args.join(" ")).toMatch(/^loopx /);
    }
    expect(box.read(".loopx/journal.jsonl")).toBe(before);
  });
});

describe("who and where", () => {
  test("the caller is the flag, else the variable, the host, the CI job or the user", async () => {
    const { box } = await withGoal();
    const who = (env: Record<string, string>, ...flags: string[]) =>
      box.ok(["quota", "should-run", ...flags], { env }).agent_id;
    const ci = { GITLAB_CI: "true", CI_JOB_ID: "77" };
    const host = { ...ci, CLAUDECODE: "1", CLAUDE_CODE_SESSION_ID: "12345678-aaaa" };
    const named = { ...host, LOOPX_AGENT: "named" };
    expect([who(named, "--agent-id", "flag"), who(named), who(host), who(ci)]).toEqual([
      "flag",
      "named",
      "claude-12345678",
      "gitlab-77",
    ]);
    expect(who({}).split("@")[1]).toBe(hostname());
    for (const env of [ci, host]) box.fails(3, "human_only", ["quota", "set", "--slots", "500"], { env });
  });

  test("the project is found from a subfolder, a worktree and LOOPX_PROJECT", async () => {
    const { box } = await withGoal("a");
    box.write("src/deep/file", "");
    box.git("worktree", "add", "--quiet", "../other");
    for (const options of [
      { cwd: "src/deep" },
      { cwd: "../other" },
      { cwd: "../home", env: { LOOPX_PROJECT: box.dir } },
    ])
      expect(box.ok(["todo", "show", "a"], options).todo.text).toBe("Do a");
  });

  test("with several goals, turns alternate, lists cover all, and planning has to name one", async () => {
    const { box, project } = await withGoal();
    expect(box.json(["start-goal", "--goal-text", "Write docs"]).stderr).toContain("--goal-id");
    expect(box.fails(2, "usage", ["todo", "add", "Which?"]).message).toMatch(/ship-the-export.*write-docs/);
    expect(box.ok(["todo", "list"]).todos).toHaveLength(2);
    const first = (await project.claimTodo()).todo.goal_id;
    box.ok(["todo", "update"]);
    expect(box.ok(["quota", "spend-slot"]).quota.goal_id).toBe(first);
    expect(box.ok(["todo", "claim"]).todo.goal_id).not.toBe(first);
    expect(box.ok(["todo", "add", "Index"], { env: { LOOPX_GOAL: "write-docs" } }).todo.goal_id).toBe("write-docs");
  });
});

test('a text given as "-" comes from stdin, within the limit', () => {
  const box = new Sandbox();
  box.goal();
  expect(box.ok(["note", "add", "-"], { input: "\uFEFFUse the café table\r\nnot the old one\r\n" }).note.text).toBe(
    "Use the café table\nnot the old one",
  );
  box.fails(2, "usage", ["todo", "add", "-", "--note", "-"], { input: "twice" });
  expect(box.sh("yes | loopx --json note add -").stdout).toContain("limit_exceeded");
});

test.each([
  [["start-goal", "--goal-text", "Another"]],
  [["quota", "set"]],
  [["monitor", "add", "CI", "--file", "status", "--every", "1m"]],
])("%j warns of a deadline that has passed", (args) => {
  const box = new Sandbox({ git: false });
  box.goal();
  const said = (deadline: string) => box.run([...args, "--deadline", deadline]).stderr;
  expect(said("2001-01-31T09:00Z")).toContain("2001-01-31T09:00:00.000Z, has passed");
  expect(said("1h")).not.toContain("has passed");
});
