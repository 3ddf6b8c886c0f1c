// The first release leaves projects with work under way, and today's build takes each to a closed goal.
import { spawnSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { beforeAll, beforeEach, describe, expect, test } from "vitest";
import { BIN, type CallOptions, HOUR, REPO, Sandbox } from "../support/sandbox.js";
import { buildFirstRelease, FIRST_BIN, whyNoFirstRelease } from "./first-release.js";
import { scratchServer } from "./server.js";

const server = await scratchServer();
const obstacle = whyNoFirstRelease();
beforeAll(() => (obstacle ? undefined : buildFirstRelease()));
beforeEach(({ skip }) => skip(obstacle !== undefined, obstacle));

const builder = { agent: "builder" };
const SESSION = "387959f8-52b7-4740-aaa2-aad88c2589cf";
const claude = { env: { CLAUDECODE: "1", CLAUDE_CODE_SESSION_ID: SESSION } };
let projects = 0;

/** A project where `loopx` is the first release until `upgrade`. The methods of a Sandbox run today's build. */
class Project extends Sandbox {
  constructor(store: string) {
    super();
    this.write("manual.txt", "The manual\n");
    this.write("src/build.sh", "echo build\n", 0o755);
    this.write("src/test.sh", "echo test\n", 0o755);
    this.commit();
    this.install(FIRST_BIN);
    this.write("../home/.pgpass", `*:*:*:*:${server.password}\n`, 0o600);
    if (store === "PostgreSQL") this.first(`connect --store ${server.url} --store-project p${++projects}`);
  }

  private install(bin: string) {
    this.write("../bin/loopx", `#!/bin/sh\nexec "${process.execPath}" "${bin}" "$@"\n`, 0o755);
  }

  upgrade() {
    this.install(BIN);
  }

  /** Runs the first release on words as a shell reads them, and expects this exit status. Null stands for a kill. */
  first(words: string, options: CallOptions = {}, expected: number | null = 0) {
    const { status, stdout, stderr } = spawnSync(
      "sh",
      ["-c", `exec "$0" "$1" --json ${words}`, process.execPath, FIRST_BIN],
      { cwd: this.dir, env: this.env(options), encoding: "utf8" },
    );
    expect(status, `${words}\n${stdout}${stderr}`).toBe(expected);
    return stdout ? JSON.parse(stdout) : undefined;
  }

  /** Closes the goal, and has both releases read the whole history. */
  close() {
    expect(this.ok(["goal", "close"]).goal.status).toBe("closed");
    this.ok(["doctor", "--deep"]);
    expect(this.first("goal list").goals).toMatchObject([{ status: "closed" }]);
    this.first("doctor --deep");
  }
}

function midTurn(store: string) {
  const box = new Project(store);
  box.first("start-goal --goal-id export --goal-text Export --protect manual.txt");
  box.first("todo add --id writer Write --check 'test -f src/export.txt'");
  box.first("todo add --id release --needs-approval publish --pin-revision Release");
  box.write("src/untracked.sh", "echo untracked\n", 0o755);
  box.first("todo claim writer", builder);
  box.write("src/export.txt", "id,name\n");
  box.write("src/build.sh", "echo edited\n");
  box.first("gate approve g1");
  return box;
}

describe.each(["files", "PostgreSQL"])("on %s", (store) => {
  test("an open turn, a pinned approval, a gate, a monitor, an unknown effect and a backup", () => {
    const box = midTurn(store);
    box.first(`monitor add CI --id ci --command 'cat "$SCRATCH/ci" || true' --until green --every 1m`);
    box.first("monitor poll ci");
    box.first("todo add --id names Name --after ci --check 'test -f names.txt'");
    box.first("gate ask 'Which case?' --id case --blocks names --option snake --option camel");
    const send = `effect run --key mail --readback 'test -s "$SCRATCH/sent"' -- sh -c 'echo >> "$SCRATCH/sent"; kill -9 $$'`;
    expect(box.first(send, {}, 1).error.code).toBe("effect_unknown");
    box.first("backup ../backup");
    const { todos } = box.first("todo list --all");
    box.upgrade();

    expect(box.ok(["todo", "list", "--all"]).todos).toMatchObject(
      todos.map(({ id, status }: never) => ({ id, status })),
    );
    const own = ["src/build.sh", "src/export.txt"];
    const { evidence, turn } = box.ok(["todo", "complete"], builder);
    expect(evidence.changed_files).toEqual(own);
    box.ok(["quota", "spend-slot"], builder);
    expect(box.ok(["diff", turn.id])).toMatchObject({ files: own.map((path) => ({ path })), patch: null });
    expect(box.fails(1, "checkpoint_missing", ["undo", "writer"]).message).toContain("earlier release");

    expect(box.decision(builder)).toBe("repair/reconcile_effect");
    expect(box.ok(["todo", "claim"], builder).todo.id).toBe("release");
    expect([box.sh(`loopx ${send}`).status, box.tally("sent")]).toEqual([0, 1]);
    box.write("src/notes.txt", "Released\n");
    box.ok(["todo", "complete"], builder);
    box.ok(["quota", "spend-slot"], builder);
    expect(box.ok(["diff", "release"]).patch).toContain("+Released");

    box.write("../ci", "green\n");
    box.ok(["monitor", "poll", "ci"]);
    expect(box.decision(builder)).toBe("ask/gate_pending");
    box.ok(["gate", "answer", "case", "snake"]);
    box.ok(["run", "--once", "--", "sh", "-c", "echo wrong > names.txt"]);
    box.ok(["undo", "names"]);
    expect([existsSync(box.path("names.txt")), box.read("src/export.txt")]).toEqual([false, "id,name\n"]);
    box.ok(["run", "--once", "--", "sh", "-c", "echo snake > names.txt"]);
    expect(box.ok(["diff", "names"]).patch).toContain("+snake");
    box.close();

    box.ok(["restore", "../backup", "--force"]);
    expect(box.ok(["todo", "list", "--all"]).todos).toMatchObject(
      todos.map(({ id, status }: never) => ({ id, status })),
    );
    expect(box.ok(["effect", "list"]).effects).toMatchObject([{ key: "mail", status: "unknown" }]);
    box.ok(["doctor", "--deep"]);
  });

  test("a killed team's worktree is merged, beside the work that its branch has", () => {
    const box = new Project(store);
    box.first("start-goal --goal-id parts --goal-text Parts");
    box.first("todo add --id a A --check 'test -f a'");
    box.first("todo add --id b B --after a --check 'test -f b -a -f half'");
    box.first("todo add --id c C --after b --check 'test -f c'");
    const dies = 'test $LOOPX_TODO = a && exec touch a; touch half; pwd > "$SCRATCH/tree"; kill -9 $PPID';
    box.first(`run --workers 2 -- sh -c '${dies}'`, {}, null);
    // Spares the wait for the killed run's lock to go stale.
    rmSync(`${dirname(box.read("../tree").trim())}.lock`, { recursive: true });
    box.upgrade();

    const team = ["run", "--workers", "2", "--", "sh", "-c", 'echo new > "$LOOPX_TODO"'];
    const added = () => box.git("diff", "--name-only", "main", "loopx/parts").split("\n");
    expect(box.json(team).body).toMatchObject({ reason: "confirm_closure", turns_run: 2 });
    expect(added()).toEqual(["a", "b", "c", "half"]);
    expect(box.ok(["diff", "c"]).patch).toContain("+new");
    box.ok(["undo", "c"]);
    expect(added()).toEqual(["a", "b", "half"]);
    expect(box.json(team).body).toMatchObject({ reason: "confirm_closure", turns_run: 1 });
    box.close();
    expect(box.git("worktree", "list").split("\n")).toHaveLength(1);
  });

  test("a study promotes what passed before, and measures against it", () => {
    const box = new Project(store);
    box.write("bench/run.sh", 'echo "{\\"cost\\": $(cat cost)}"');
    box.write("cost", "100");
    box.commit();
    const evaluators = "--evaluator 'sh bench/run.sh' --holdout 'sh bench/run.sh holdout' --protect bench";
    box.first(`research start --goal-text Cheaper --metric cost:min --max-experiments 2 ${evaluators}`);
    box.first("research propose Halve", builder);
    box.write("cost", "50");
    box.first("research record", builder);
    box.upgrade();

    expect(box.ok(["research", "promote"], { agent: "judge" }).hypothesis.status).toBe("promoted");
    box.ok(["research", "propose", "Less"], builder);
    box.write("cost", "70");
    expect(box.ok(["research", "record"], builder).hypothesis).toMatchObject({ status: "rejected", parent: "h1" });
    expect(box.read("cost")).toBe("50");
    box.close();
  });
});

test("after loopx was killed, an effect that happened is not run again, and one that did not is up to a person", () => {
  const box = new Project("files");
  box.first("start-goal --goal-text Announce --check 'test -f announced'");
  const send = (key: string, command: string) =>
    `effect run --key ${key} --readback 'test -s "$SCRATCH/${key}"' -- sh -c '${command}' < /dev/null`;
  const lost = send("lost", 'test -e "$SCRATCH/up" || { kill -9 $PPID; exit; }; echo >> "$SCRATCH/lost"');
  const sent = send("sent", 'echo >> "$SCRATCH/sent"; kill -9 $PPID');
  box.first(lost, {}, null);
  box.first(sent, {}, null);
  box.upgrade();

  box.write("../up", "");
  box.passTime(HOUR);
  const statusOf = (line: string) => box.sh(`loopx ${line}`).status;
  // The first release did not note an attempt's processes, so nothing shows that this one has ended.
  expect([sent, lost].map(statusOf)).toEqual([0, 1]);
  box.ok(["gate", "reject", box.ok(["gate", "list"]).gates[0].id]);
  expect([lost, lost].map(statusOf)).toEqual([0, 0]);
  expect([box.tally("sent"), box.tally("lost")]).toEqual([1, 1]);
  box.ok(["run", "--once", "--", "touch", "announced"]);
  box.close();
});

test("installed hooks go on with their session, and can be installed again and taken out", () => {
  const box = new Project("files");
  box.first("start-goal --goal-text Export --check true");
  box.first("install claude");
  box.first("todo claim", claude);
  const { command } = JSON.parse(box.read(".claude/settings.json")).hooks.Stop[0].hooks[0];
  box.upgrade();

  const input = JSON.stringify({ session_id: SESSION, cwd: box.dir, stop_hook_active: false });
  expect(command).not.toContain(FIRST_BIN);
  expect(JSON.parse(box.sh(command, { ...claude, input }).stdout).reason).toContain("still open");
  box.ok(["todo", "complete"], claude);
  box.ok(["quota", "spend-slot"], claude);
  box.ok(["doctor"]);
  box.ok(["install", "claude"]);
  expect(JSON.parse(box.read(".claude/settings.json")).hooks.Stop).toHaveLength(1);
  box.ok(["uninstall", "claude"]);
  expect(box.git("status", "--porcelain")).toBe("");
  box.close();
});

test("a pinned approval lapses once a file changes", () => {
  const box = midTurn("files");
  box.write("src/test.sh", "echo other\n");
  box.ok(["todo", "complete"], builder);
  box.ok(["quota", "spend-slot"], builder);
  box.fails(3, "gate_pending", ["todo", "claim", "release"], builder);
});

describe("changes out of scope", () => {
  const complete = ["todo", "complete", "--note", "Done"];

  function strayed() {
    const box = new Project("files");
    box.first("start-goal --goal-id export --goal-text Export --scope src");
    box.first("todo add --id writer Write");
    box.first("todo claim writer", builder);
    box.write("src/export.txt", "id,name\n");
    box.write("manual.txt", "Changed out of scope\n");
    box.first("todo update --status blocked --note Strayed", builder);
    box.first("quota spend-slot", builder);
    return box;
  }

  test("can be approved", () => {
    const box = strayed();
    box.ok(["gate", "approve", "g1"]);
    box.ok(["todo", "claim", "writer"], builder);
    box.ok(complete, builder);
    box.close();
    expect(box.read("manual.txt")).toBe("Changed out of scope\n");
  });

  test.each([
    ["their todo, when they are turned down", (box: Project) => box.ok(["gate", "answer", "g1", "Leave it alone"])],
    ["the todo that is to undo them", (box: Project) => box.first("todo cancel writer")],
  ])("hold %s, until they are put back by hand", (_, refuse) => {
    const box = strayed();
    refuse(box);
    box.ok(["todo", "claim"], builder);
    box.fails(3, "out_of_scope", complete, builder);
    box.git("checkout", "--quiet", "manual.txt");
    expect(box.ok(complete, builder).todo.status).toBe("done");
    box.close();
    expect(box.read("src/export.txt")).toBe("id,name\n");
  });
});

test("what was imported is not imported again, and its source has the same name", () => {
  const box = new Project("files");
  box.write(
    "TODO.md",
    "# Plan\n\n## Export\n- [ ] Write **it**\n  - [x] The header\n  - [ ] The rows\n- [ ] Test\n- [ ] Test\n",
  );
  box.write(".kiro/specs/csv/tasks.md", "- [ ] 1. Parse\n- [ ] 1.1 Quotes\n  - _Requirements: 1.2_\n- [ ] 2. Print\n");
  box.write("specs/csv/tasks.md", "## Setup\n- [ ] T001 [P] Make the folder\n- [ ] T002 Fill it\n");
  const trackers = ["backlog", "beads/issues.jsonl", "task-master/tasks.json"];
  const paths = ["TODO.md", ".kiro/specs/csv/tasks.md", "specs/csv/tasks.md"];
  for (const path of [...paths, ...trackers.map((name) => join(REPO, "fixtures/imports", name))]) {
    const { source, added } = box.first(`import "${path}"`);
    expect(box.ok(["import", path]), path).toMatchObject({ source, added: 0, already_there: added });
  }
});

test("the first release works on in a snapshot in columns, after a clock was set back", () => {
  const box = new Project("files");
  box.passTime(HOUR);
  box.goal();
  box.write("../plan.md", Array.from({ length: 600 }, (_, n) => `- [ ] Part ${n}\n`).join(""));
  box.ok(["import", "../plan.md"]);
  box.passTime(-HOUR);
  box.ok(["status"]);
  expect(box.read(".loopx/journal.jsonl")).toContain("clock_set_back");
  expect(box.read(".loopx/state.json")).toContain("1-columns");

  const { todo } = box.first("todo claim", builder);
  box.first("todo complete --note Done", builder);
  box.first("history");
  box.first("doctor --deep");
  expect(box.todo(todo.id).status).toBe("done");
  box.ok(["doctor", "--deep"]);
});
