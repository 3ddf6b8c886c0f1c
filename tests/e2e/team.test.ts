import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openSession } from "../../src/operations/core/session.js";
import type { RunResult } from "../../src/runner/run.js";
import { runTeam } from "../../src/runner/team/run.js";
import type { Worker } from "../../src/runner/worker.js";
import { projectIn } from "../support/library.js";
import { MINUTE, Sandbox } from "../support/sandbox.js";
import { SLOW } from "../support/slow.js";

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

test("three shell workers finish twelve dependent todos, two of which conflict", SLOW, async () => {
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
  expect(box.git("worktree", "list")).not.toContain("worker-");
  box.sh('rm -rf "$HOME/.local/state/loopx/worktrees"');
  expect(box.ok(["goal", "close"]).goal.status).toBe("closed");
  expect(box.git("worktree", "list").split("\n")).toHaveLength(1);
  expect(box.sh('ls "$HOME"/.local/state/loopx/worktrees/*').stdout).toBe("");
});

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
  const session = openSession({ cwd: box.dir, env: box.env() }, []);

  const result = await runTeam(session, {
    crew: { workers: [planOf(writer)], reviewers: [planOf(reviewer)], reviewsAll: true },
    workers: 2,
  });

  expect(seen).toEqual(["draft, 0 merged", "header, 0 merged"]);
  expect(result).toMatchObject({ reason: "confirm_closure", turns_run: 4 });
  expect(box.git("show", "loopx/export:export.csv")).toBe("header");
});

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
  await runTeam(openSession({ ...where, signal: stop.signal }, []), { crew: { workers: [planOf(first)] }, workers: 1 });
  expect(box.todo(todo)).toMatchObject({ status: "done", awaits_merge: true });
  expect(box.run(["status"]).stdout).toMatch(/waiting to be merged\n +t2 +Write it\n\nNext: loopx go\n/);
  expect(box.decision()).toBe("wait/peers_working");
  box.fails(3, "todos_open", ["goal", "close"]);

  box.write("../strict", "");
  const mender: Worker = async ({ cwd }) => writeFileSync(join(cwd, "mended"), "");
  const result = await runTeam(openSession(where, []), { crew: { workers: [planOf(mender)] }, workers: 1 });
  expect(result).toMatchObject({ reason: "confirm_closure", turns: [{ todo: { repairs: todo } }] });
  expect(box.git("diff", "--name-only", "main", `loopx/${id}`)).toBe("a\nmended");
});

const WRITER = ["--", "sh", "-c", "touch $LOOPX_TODO"];

/** A goal whose one todo has a check that runs a script in the user's checkout, during the first merge. */
function meddledWith(script: string) {
  const box = new Sandbox();
  box.goal("--goal-id", "export");
  const once = `case $PWD in */merged) ! mkdir "$SCRATCH/once" || (cd "$SCRATCH/project" && ${script});; esac`;
  box.add("Write it", "--id", "a", "--check", `test -f a && ${once}`);
  return box;
}

test("a commit that is made on the goal's branch during a merge is kept", () => {
  const box = meddledWith(
    "git switch loopx/export && touch mine && git add mine && git commit -m Mine && git switch main",
  );
  expect(box.json(["run", "--workers", "1", ...WRITER]).body.reason).toBe("confirm_closure");
  expect(box.git("diff", "--name-only", "main", "loopx/export")).toBe("a\nmine");
});

test("the goal's branch does not move while it is checked out, and the merge waits for the next run", () => {
  const box = meddledWith("git switch loopx/export");
  const args = ["run", "--workers", "1", ...WRITER];
  expect(box.fails(2, "usage", args).message).toContain("is checked out");
  expect(box.git("rev-parse", "loopx/export")).toBe(box.git("rev-parse", "main"));
  box.fails(2, "usage", args);
  box.git("switch", "--quiet", "main");
  expect(box.json(args).body).toMatchObject({ reason: "confirm_closure", turns_run: 0 });
  expect(box.git("diff", "--name-only", "main", "loopx/export")).toBe("a");
});

test.each([
  ["--max-tokens", "250", "cap_reached"],
  ["--window-cost-usd", "2.5", "quota_exhausted"],
])(
  "near %s a team starts no more turns than one worker would",
  async (flag, limit, reason) => {
    const box = new Sandbox();
    box.goal(flag, limit);
    for (const name of "abcde") box.add(name);
    const plan = planOf(async () => ({ outcome: "succeeded", tokens: 100, costUsd: 1 }));
    const session = openSession({ cwd: box.dir, env: box.env() }, []);
    await runTeam(session, { crew: { workers: [plan] }, workers: 1, turns: 1 });
    expect(await runTeam(session, { crew: { workers: [plan] }, workers: 4 })).toMatchObject({ reason, turns_run: 2 });
    expect(box.git("worktree", "list")).toContain("worker-1");
    box.ok(["goal", "abandon", "--note", "Too dear"]);
    expect(box.git("worktree", "list")).not.toContain("worker-1");
  },
  60_000,
);

test("turns that start together share the cost limit", () => {
  const box = new Sandbox();
  const answer = `echo '{"type":"result","subtype":"success"}'`;
  box.write("../bin/claude", `#!/bin/sh\nfor last; do :; done; echo "$last" >> "$SCRATCH/budgets"; ${answer}\n`, 0o755);
  box.goal("--max-cost-usd", "6");
  for (const name of "abc") box.add(name);
  box.ok(["run", "--host", "claude", "--workers", "4", "--turns", "3"]);
  expect(box.read("../budgets")).toBe("2\n2\n2\n");
});

test("a team says at its start what workers will not see or take", async () => {
  const box = new Sandbox();
  box.write(".gitmodules", "");
  box.commit();
  box.git("config", "status.showUntrackedFiles", "no");
  box.write("new", "");
  box.goal("--every", "1h");
  const { output } = box.start(["run", "--workers", "2", "--wait", ...WRITER]);
  await expect.poll(() => output.stderr, { timeout: 30_000 }).toContain("Nothing is ready that a team can take");
  expect(output.stderr).toMatch(/submodules are empty.*uncommitted changes.*Run t1 without --workers/s);
});

test("a goal that ends under a running team keeps its worktrees until the team stops", async () => {
  const box = new Sandbox();
  box.goal();
  let during = "";
  const plan = planOf(async () => {
    box.ok(["goal", "abandon", "--note", "Not needed"]);
    during = box.git("worktree", "list");
  });
  await runTeam(openSession({ cwd: box.dir, env: box.env() }, []), { crew: { workers: [plan] }, workers: 1 });
  expect(during).toContain("worker-1");
  expect(box.git("worktree", "list")).not.toContain("worker-1");
});

test("work that keeps failing to merge is not counted as done, and is reviewed once", SLOW, async () => {
  const box = new Sandbox();
  box.goal("--goal-id", "g");
  box.add("Write it", "--check", 'test -f a && case $PWD in */merged) test -f "$SCRATCH/mended";; esac');
  let reviews = 0;
  const plan = planOf(async ({ cwd, turnId }) => writeFileSync(join(cwd, "a"), turnId));
  const reviewPlan = planOf(async ({ cwd, env }) => {
    reviews++;
    box.ok(["todo", "complete", "--note", "Good"], { cwd, env });
  });
  const run = () =>
    runTeam(openSession({ cwd: box.dir, env: box.env() }, []), {
      crew: { workers: [plan], reviewers: [reviewPlan], reviewsAll: true },
      workers: 1,
    });
  const totals = () => box.ok(["status"]).goals[0].todos;

  const { gate } = await run();
  expect(gate?.question).toContain("failed to merge 4 times");
  expect(totals()).toEqual({ unfinished: 1, done: 0, verified: 0, cancelled: 0 });

  box.write("../mended", "");
  box.ok(["gate", "answer", gate?.id as string, "Try again"]);
  expect(await run()).toMatchObject({ reason: "confirm_closure" });
  expect([reviews, totals()]).toEqual([1, { unfinished: 0, done: 6, verified: 5, cancelled: 0 }]);
});
