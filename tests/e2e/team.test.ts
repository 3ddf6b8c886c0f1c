import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openSession } from "../../src/operations/session.js";
import type { RunResult } from "../../src/runner/run.js";
import { runTeam } from "../../src/runner/team/run.js";
import type { Worker } from "../../src/runner/worker.js";
import { projectIn } from "../support/library.js";
import { MINUTE, Sandbox } from "../support/sandbox.js";

const planOf = (worker: Worker) => ({ worker, timeoutMs: MINUTE });
const NO_IDENTITY = Object.fromEntries(
  ["AUTHOR_NAME", "AUTHOR_EMAIL", "COMMITTER_NAME", "COMMITTER_EMAIL"].map((name) => [`GIT_${name}`, undefined]),
);

const WORKER = `
test -f ready || exit 1
if grep -qs '^<<<<<<<' shared; then sed -i.bak '/^[<=>]/d' shared; rm shared.bak; exit; fi
n=\${LOOPX_TODO#p}
[ $n -le 3 ] || test -f part-$((n - 3)) || exit 1
[ $n -gt 2 ] || echo "from $n" > shared
touch part-$n
[ $n != 3 ] || loopx todo complete
`;

test("three shell workers finish twelve dependent todos, two of which conflict", async () => {
  const box = new Sandbox();
  const project = projectIn(box);
  const check = "test -f part-10 -a -f part-11 -a -f part-12 && grep -q 'from 1' shared && grep -q 'from 2' shared";
  await project.startGoal({ goalText: "Parts", check });
  for (let n = 1; n <= 12; n++)
    await project.addTodo({
      id: `p${n}`,
      text: `Part ${n}`,
      check: `test -f part-${n}`,
      after: n > 3 ? [`p${n - 3}`] : undefined,
    });
  box.write("README.md", "Not committed.\n");
  const args = ["run", "--workers", "3", "--setup", "touch ready", "--", "sh", "-c", WORKER];

  const { body, stderr: log } = box.json(args, { env: NO_IDENTITY });
  const result: RunResult = body;

  expect(result, log).toMatchObject({ reason: "confirm_closure", exit_code: 11, turns_run: 13 });
  expect(new Set(result.turns.map(({ turn }) => turn.agent_id)).size).toBe(3);
  expect(box.todo("t2")).toMatchObject({ status: "done", repairs: expect.stringMatching(/^p[12]$/) });
  expect(box.git("show", "loopx/parts:shared").split("\n").sort()).toEqual(["from 1", "from 2"]);
  expect(box.git("rev-list", "--count", "main..loopx/parts")).toBe("12");
  expect(box.git("ls-tree", "--name-only", "loopx/parts")).not.toContain("ready");
  expect(box.git("status", "--porcelain")).toBe("M README.md");
  expect(log).toContain("git merge loopx/parts");
  box.sh('rm -rf "$HOME/.local/state/loopx/worktrees"');
  expect(box.ok(["goal", "close"]).goal.status).toBe("closed");
}, 60_000);

test("a merge waits for its review, and requested changes reopen the todo", async () => {
  const box = new Sandbox();
  box.goal("--goal-id", "export");
  box.add("Write it", "--check", "test -f export.csv");
  const seen: string[] = [];
  const writer: Worker = async ({ cwd, env, prompt }) => {
    const mends = prompt.includes("Add a header") && existsSync(join(cwd, "export.csv"));
    writeFileSync(join(cwd, "export.csv"), mends ? "header" : "draft");
    box.ok(["todo", "complete"], { cwd, env });
  };
  const reviewer: Worker = async ({ cwd, env }) => {
    const text = readFileSync(join(cwd, "export.csv"), "utf8");
    seen.push(`${text}, ${box.git("rev-list", "--count", "main..loopx/export")} merged`);
    const verdict = text === "draft" ? ["changes-requested", "--note", "Add a header"] : ["done", "--note", "Good"];
    box.ok(["todo", "update", "--status", ...verdict], { cwd, env });
  };
  const session = openSession({ cwd: box.dir, env: box.env() });

  const result = await runTeam(session, { plan: planOf(writer), reviewPlan: planOf(reviewer), workers: 2 });

  expect(seen).toEqual(["draft, 0 merged", "header, 0 merged"]);
  expect(result).toMatchObject({ reason: "confirm_closure", turns_run: 4 });
  expect(box.git("show", "loopx/export:export.csv")).toBe("header");
}, 60_000);

test("the next run picks up a pending merge, and repairs a check that fails on the merged result", async () => {
  const box = new Sandbox();
  const id = box.goal("--goal-id", "export");
  const todo = box.add("Write it", "--check", 'test -f a && { test -f mended || ! test -f "$SCRATCH/strict"; }');
  const stop = new AbortController();
  const first: Worker = async ({ cwd, env }) => {
    writeFileSync(join(cwd, "a"), "");
    box.ok(["todo", "complete"], { cwd, env });
    stop.abort();
  };
  const where = { cwd: box.dir, env: box.env() };
  await runTeam(openSession({ ...where, signal: stop.signal }), { plan: planOf(first), workers: 1 });
  expect(box.todo(todo)).toMatchObject({ status: "done", awaits_merge: true });
  expect(box.decision()).toBe("wait/peers_working");
  box.fails(3, "todos_open", ["goal", "close"]);

  box.write("../strict", "");
  const mender: Worker = async ({ cwd }) => writeFileSync(join(cwd, "mended"), "");
  const result = await runTeam(openSession(where), { plan: planOf(mender), workers: 1 });
  expect(result).toMatchObject({ reason: "confirm_closure", turns: [{ todo: { repairs: todo } }] });
  expect(box.git("diff", "--name-only", "main", `loopx/${id}`)).toBe("a\nmended");
}, 60_000);
