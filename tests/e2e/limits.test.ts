import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { decide } from "../../src/kernel/decide.js";
import { KEPT, LIMITS } from "../../src/kernel/limits.js";
import type { Todo } from "../../src/kernel/model.js";
import { commit } from "../../src/operations/core/commit.js";
import { openSession, storeOf } from "../../src/operations/core/session.js";
import { PROBE_BYTES } from "../../src/operations/monitors/probe.js";
import { projectIn } from "../support/library.js";
import { BIN, REPO, Sandbox } from "../support/sandbox.js";
import { SLOW } from "../support/slow.js";

const SMALL_HEAP = { env: { NODE_OPTIONS: "--max-old-space-size=32" } };
const repeated = (times: number, ...words: string[]) => Array.from({ length: times }, () => words).flat();

test("input past a limit is refused in a 32 MB heap, and changes nothing", () => {
  const box = new Sandbox();
  box.goal();
  const longest = "x".repeat(LIMITS.textChars);
  const id = box.add(longest, "--id", "i".repeat(LIMITS.nameChars));
  const journal = box.read(".loopx/journal.jsonl");
  const longName = "n".repeat(LIMITS.nameChars + 1);
  const cases: [code: string, args: string[]][] = [
    ["limit_exceeded", ["todo", "add", `${longest}x`]],
    ["limit_exceeded", ["todo", "add", "a", "--note", longest, "--note", "x"]],
    ["limit_exceeded", ["todo", "add", "a", ...repeated(LIMITS.listItems + 1, "--scope", "src")]],
    ["limit_exceeded", ["todo", "split", id, ...repeated(LIMITS.listItems + 1, "part")]],
    ["usage", ["todo", "add", "a", "--id", longName]],
    ["usage", ["todo", "claim", "--agent-id", longName]],
  ];
  for (const [code, args] of cases) box.fails(2, code, args, SMALL_HEAP);
  for (const flag of ["--every", "--not-before"])
    expect(box.fails(2, "usage", ["todo", "add", "a", flag, "36501d"], SMALL_HEAP).message).toContain("36500 days");
  const endless = box.sh("yes | loopx --json todo add -", SMALL_HEAP);
  expect([endless.status, JSON.parse(endless.stdout).error.code]).toEqual([2, "limit_exceeded"]);
  expect(box.read(".loopx/journal.jsonl")).toBe(journal);
});

test("check reads no file past its limit, and takes no endless list of paths", async () => {
  const box = new Sandbox();
  box.write("huge.txt", Buffer.alloc(16 * 2 ** 20 + 1, "x"));
  expect(box.json(["check", "huge.txt"], SMALL_HEAP).body).toMatchObject({ ok: false, findings: [{ kind: "unread" }] });
  const paths = repeated(100_001, "README.md");
  await expect(projectIn(box).checkFiles({ paths })).rejects.toMatchObject({ code: "limit_exceeded" });
});

test("a probe that prints more than the heap holds is read by its end", () => {
  const box = new Sandbox();
  box.goal();
  const flood = `yes 'still waiting for the build to end' | head -c ${40 * PROBE_BYTES}; echo; echo ready`;
  box.ok(["monitor", "add", "Build", "--command", flood, "--every", "1h", "--until", "^ready$"]);
  expect(box.ok(["monitor", "poll"], SMALL_HEAP).polled).toMatchObject([{ terminal: true }]);
  expect(box.read(".loopx/journal.jsonl").length).toBeLessThan(32_000);
});

test("a full project takes no further todo", async () => {
  const box = new Sandbox();
  box.goal();
  const id = box.add("One");
  const session = openSession({ cwd: box.dir, env: box.env() }, []);
  const { state, now } = await (await storeOf(session)).read();
  const model = state.todos.get(id) as Todo;
  while (state.todos.size < LIMITS.openTodos) {
    const copy = { ...model, id: `copy-${state.todos.size}` };
    state.todos.set(copy.id, copy);
  }
  const outcome = decide(state, { type: "addTodos", todos: [{ text: "More" }] }, { actor: session.actor }, now);
  expect(outcome).toMatchObject({ result: { code: "limit_exceeded" }, events: [] });
});

test("a chain of 10,000 dependencies fits a fifth of the usual stack", SLOW, async () => {
  const box = new Sandbox();
  box.goal();
  const todos = Array.from({ length: 10_000 }, (_, n) => ({
    id: `c${n}`,
    text: `Step ${n}`,
    after: n > 0 ? [`c${n - 1}`] : undefined,
  }));
  await commit(openSession({ cwd: box.dir, env: box.env() }, []), { type: "addTodos", todos });
  const run = (words: string) => {
    const args = ["--stack-size=200", BIN, ...words.split(" ")];
    return spawnSync(process.execPath, args, { cwd: box.dir, env: box.env(), encoding: "utf8", maxBuffer: 1 << 28 });
  };
  expect(run("todo edit c0 --after c9999")).toMatchObject({ status: 3, stderr: expect.stringContaining("for ever") });
  for (const words of [
    "quota should-run",
    "status --at 1ms",
    "todo list --all --limit 0",
    "todo why c9999",
    "todo add Last --after c9999",
    "todo split c9999 Half",
    "todo complete c0 --note Done",
    "todo reopen c0",
    "todo cancel c0",
    "report",
    "review-packet",
    "refresh-state",
    "doctor --deep",
    "goal abandon --note Enough",
  ]) {
    const { status, stderr } = run(words);
    expect(status, `${words}: ${stderr}`).toBe(0);
  }
});

test("the manual states the limits that the code has", () => {
  const manual = readFileSync(join(REPO, "docs/limits.md"), "utf8");
  const { textChars, nameChars, listItems, openTodos } = LIMITS;
  for (const value of [textChars, nameChars, listItems, openTodos, ...Object.values(KEPT)])
    expect(manual).toContain(`| ${value.toLocaleString("en-US")} `);
});
