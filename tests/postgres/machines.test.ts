import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { expect, test } from "vitest";
import { Sandbox } from "../support/sandbox.js";
import { scratchServer } from "./server.js";

const server = await scratchServer();

function twoClones() {
  const box = new Sandbox();
  box.git("clone", "--quiet", ".", "../other");
  const env = { LOOPX_STORE: server.url, LOOPX_STORE_PROJECT: randomUUID() };
  box.ok(["connect"], { env });
  box.ok(["start-goal", "--goal-text", "Ship"], { env });
  const add = (...flags: string[]): string => box.ok(["todo", "add", "Work", ...flags], { env }).todo.id;
  return { box, add, here: { env }, there: { env, cwd: "../other" }, agent: { env, cwd: "../other", agent: "b" } };
}

test("a commit that was squashed blocks until a person says where the work is", () => {
  const { box, add, here, there, agent } = twoClones();
  const first = add();
  const second = add("--after", first);
  box.ok(["todo", "claim"], here);
  box.write("a.txt", "a\n");
  box.commit();
  const { evidence } = box.ok(["todo", "complete"], here);
  expect(evidence).toMatchObject({ machine: hostname(), head: box.git("rev-parse", "HEAD") });
  expect([box.decision(here), box.decision(agent)]).toEqual(["continue/todo_ready", "wait/not_eligible"]);
  box.fails(3, "nothing_runnable", ["todo", "claim"], agent);
  box.fails(3, "commit_missing", ["todo", "complete", second, "--note", "done"], agent);
  expect(box.sh("git pull -q --squash && git commit -qm Squashed", there).status).toBe(0);
  expect(box.ok(["todo", "why", second], agent).blockers).toMatchObject([{ code: "commit_missing" }]);
  box.fails(3, "human_only", ["todo", "arrived", first], agent);
  box.fails(2, "usage", ["todo", "arrived", first, "--commit", "nowhere"], there);
  box.ok(["todo", "arrived", first], there);
  expect(box.ok(["todo", "claim"], agent).todo.id).toBe(second);
});

test("uncommitted work of earlier turns counts, deletions too, and unrelated files do not", () => {
  const { box, add, here, there, agent } = twoClones();
  add("--after", add());
  box.write("private.txt", "never committed\n");
  box.ok(["todo", "claim"], here);
  box.sh("echo a > 'ä *.txt'; rm README.md");
  box.ok(["todo", "update"], here);
  box.ok(["todo", "claim"], here);
  box.ok(["todo", "complete", "--note", "done"], here);
  box.sh("git add ä* && git commit -qm Half && git -C ../other pull -q");
  expect(box.decision(agent)).toBe("wait/not_eligible");
  box.sh("git commit -qam Rest && git -C ../other pull -q");
  expect(box.decision(there)).toBe("continue/todo_ready");
});

test("clones on one host share no scope, and no turn", () => {
  const { box, add, here, there, agent } = twoClones();
  const [first, second] = [add("--scope", "src/**"), add("--scope", "src/**")];
  box.ok(["todo", "claim", first], here);
  box.fails(3, "scope_conflict", ["todo", "claim", second], { ...here, agent: "c" });
  box.ok(["todo", "claim", second], agent);
  box.fails(3, "wrong_workspace", ["todo", "update"], there);
});

test("a clone that is behind cannot use a pinned approval, and does not end it", () => {
  const { box, add, here, there, agent } = twoClones();
  const id = add("--needs-approval", "publish", "--pin-revision");
  box.write("a.txt", "a\n");
  box.commit();
  box.ok(["gate", "approve", "g1"], here);
  box.fails(3, "wrong_workspace", ["todo", "claim", id], agent);
  box.sh("git pull -q", there);
  expect(box.ok(["todo", "claim"], agent).todo.id).toBe(id);
});

test.each([
  ["fewer tests than were counted", "loopx run --once -- sh -c 'echo 1 > count; loopx todo update'", ["tests_missing"]],
  ["no test at all", "loopx todo claim; echo 0 > count; loopx todo update", ["not_compared"]],
  ["as many tests", "loopx run --once -- sh -c 'touch work; loopx todo update'", []],
])("a turn in another clone that leaves %s running is judged here", (_, turn, codes) => {
  const { box, add, here, agent } = twoClones();
  box.write("count", "2");
  box.write("tests/run.sh", 'n=$(cat count); echo "TAP version 13"; seq -f "ok %g" $n; echo "1..$n"');
  box.commit();
  add("--check", "sh tests/run.sh");
  box.sh(`${turn}; git add -A; git commit -qm Turn; git -C ../other pull -q`, here);
  box.ok(["todo", "claim"], agent);
  box.write("../other/more", "");
  const { todo } = box.ok(["todo", "complete"], agent);
  expect(todo).toMatchObject({ verified: codes.length === 0, doubts: codes.map((code) => ({ code })) });
});
