import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, renameSync, rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { useFor } from "../support/days.js";
import { HOUR, Sandbox } from "../support/sandbox.js";
import { SLOW } from "../support/slow.js";

const DAY = 24 * HOUR;
const agent = { agent: "builder" };

/** One whole turn that writes these files. Gives its id. */
function turn(box: Sandbox, todo: string, files: Record<string, string>): string {
  const { id } = box.ok(["todo", "claim", todo], agent).turn;
  for (const [name, text] of Object.entries(files)) box.write(name, text);
  box.ok(["todo", "complete", "--note", "Done"], agent);
  box.ok(["quota", "spend-slot"], agent);
  return id;
}

/** A claim is what prunes. */
function prune(box: Sandbox, ...flags: string[]) {
  const todo = box.add("Look around", ...flags);
  expect(box.json(["todo", "claim", todo], agent)).toMatchObject({ status: 0, stderr: "" });
  box.ok(["todo", "release"], agent);
}

const mirrors = (box: Sandbox) => join(box.scratch, "home/.local/state/loopx/checkpoints");

function holds(objects: string, text: string) {
  const id = execFileSync("git", ["hash-object", "--stdin"], {
    input: text,
    encoding: "utf8",
    env: { PATH: "/usr/local/bin:/usr/bin:/bin" },
  });
  return existsSync(join(objects, id.slice(0, 2), id.slice(2).trim()));
}

test("old rounds go from both copies, and a goal's other turns stay for as long as it goes on", SLOW, async () => {
  const box = new Sandbox();
  box.goal("--slots", "none");
  const once = turn(box, box.add("Write the parser"), { "parser.txt": "first\n" });
  const round = box.add("Sweep", "--every", "1d");
  const old = turn(box, round, { "log.txt": "round 1\n" });
  await useFor(box, 2);
  box.run(["run", "--once", "--", "sh", "-c", "echo 'round 2' > log.txt; echo 1 > early.txt"]);
  const [own, mirror] = [box.path(".loopx/checkpoints/objects"), join(mirrors(box), ...readdirSync(mirrors(box)))];
  await useFor(box, 27);
  const young = turn(box, round, { "log.txt": "round 3\n", "parser.txt": "second\n" });
  expect(box.ok(["diff", old]).patch).toContain("+round 1");
  expect([holds(own, "round 1\n"), holds(mirror, "round 1\n")]).toEqual([true, true]);

  await useFor(box, 5);
  box.decision();
  expect(holds(own, "round 1\n")).toBe(true);
  prune(box);
  expect([holds(own, "round 1\n"), holds(mirror, "round 1\n")]).toEqual([false, false]);
  expect(holds(mirror, "first\n")).toBe(true);
  for (const command of ["diff", "undo"])
    expect(box.fails(1, "checkpoint_missing", [command, old]).message).toContain("pruned");
  expect(box.ok(["diff", once]).patch).toContain("+first");

  const { body, stderr } = box.json(["diff"]);
  expect(stderr).toMatch(new RegExp(`known for ${old}.*pruned`));
  expect(body.files).toContainEqual(expect.objectContaining({ path: "early.txt", hidden: "no_checkpoint" }));
  expect(body.patch).toContain("+round 3");
  box.ok(["report"]);
  box.ok(["undo", young]);
  expect([box.read("log.txt"), box.read("parser.txt")]).toEqual(["round 2\n", "first\n"]);
});

test("a goal's checkpoints outlast it by 30 days, and so do the packs that only they need", async () => {
  const box = new Sandbox();
  for (let n = 0; n < 200; n++) box.write(`old/${n}.txt`, `file ${n}\n`);
  box.commit();
  box.git("gc", "--quiet");
  box.goal("--goal-id", "first");
  const todo = box.add("Drop the old files");
  box.ok(["todo", "claim", todo], agent);
  rmSync(box.path("old"), { recursive: true });
  box.write("README.md", "Only this is left.\n");
  box.ok(["todo", "complete", "--note", "Done"], agent);
  box.ok(["goal", "abandon", "first", "--note", "Enough"]);
  rmSync(box.path(".git"), { recursive: true });
  box.goal("--goal-id", "second");
  const packs = () => readdirSync(box.path(".loopx/checkpoints/objects/pack"));

  await useFor(box, 29);
  prune(box);
  expect(packs()).toHaveLength(2);
  expect(box.ok(["diff", todo]).patch).toContain("-file 199");
  await useFor(box, 2);
  prune(box);
  expect(packs()).toEqual([]);
  box.fails(1, "checkpoint_missing", ["diff", todo]);
  const next = turn(box, box.add("Go on"), { "README.md": "Changed.\n" });
  expect(box.ok(["diff", next]).patch).toContain("-Only this is left.");
});

test("the commits that an undo dropped go with its checkpoints", SLOW, async () => {
  const box = new Sandbox();
  box.goal("--goal-id", "first");
  const todo = box.add("Write it");
  turn(box, todo, { "a.txt": "a\n" });
  box.ok(["deliver"]);
  box.ok(["undo", todo]);
  box.ok(["goal", "abandon", "first", "--note", "Enough"]);
  box.goal("--goal-id", "second");
  const kept = () => box.git("for-each-ref", "refs/loopx/undone/");
  await useFor(box, 29);
  prune(box);
  expect(kept()).not.toBe("");
  await useFor(box, 2);
  prune(box);
  expect(kept()).toBe("");
});

test.each([365, -365])("a clock that is %i days off prunes no checkpoint and no log", SLOW, (days) => {
  const box = new Sandbox();
  box.goal();
  const round = box.add("Sweep", "--every", "1m", "--priority", "0");
  const work = (n: number) =>
    box.ok(["run", "--once", "--", "sh", "-c", `echo round ${n} | tee log.txt`]).turns[0].turn.id;
  const turns = [work(0)];
  for (const jump of [days, -days + 2]) {
    box.passTime(jump * DAY);
    turns.push(work(turns.length));
  }
  for (const [n, id] of turns.entries()) {
    expect(box.ok(["diff", id]).patch).toContain(`+round ${n}`);
    expect(box.ok(["logs", id]).output).toContain(`round ${n}`);
  }
  expect(box.todo(round).status).toBe("open");
});

test("what a round changed out of scope can be taken back however old it is", async () => {
  const box = new Sandbox();
  box.goal("--scope", "src");
  const round = box.add("Sweep", "--every", "1d");
  box.write("README.md", "My own edit.\n");
  box.ok(["todo", "claim", round], agent);
  box.write("README.md", "Out of scope.\n");
  box.ok(["todo", "update", "--status", "blocked", "--note", "May I?"], agent);
  box.ok(["todo", "cancel", round]);
  await useFor(box, 32);
  prune(box);
  expect(box.ok(["undo", round, "--out-of-scope"]).undo.files).toEqual(["README.md"]);
  expect(box.read("README.md")).toBe("My own edit.\n");
});

test("pruning removes what killed commands and deleted workspaces left, and spares what a running command may need", () => {
  const box = new Sandbox();
  box.goal();
  box.git("worktree", "add", "--quiet", "../second");
  const there = { ...agent, cwd: "../second" };
  box.ok(["todo", "claim"], there);
  box.write("../second/draft.txt", "In the second worktree.\n");
  box.ok(["diff"], there);
  rmSync(box.path("../second/draft.txt"));
  box.ok(["todo", "release"], there);
  const folder = box.path(".loopx/checkpoints");
  box.write(join(folder, "scratch.abc.tmp"), "An index");
  // A running command's scratch index has the time of the index that it came from.
  utimesSync(join(folder, "scratch.abc.tmp"), 0, 0);
  rmSync(box.path("../second"), { recursive: true });
  const left = () => [
    existsSync(join(folder, "scratch.abc.tmp")),
    holds(join(folder, "objects"), "In the second worktree.\n"),
    readdirSync(join(folder, "workspaces")).length,
  ];
  rmSync(join(folder, "pruned"));
  prune(box);
  expect(left()).toEqual([true, true, 4]);
  box.passTime(2 * DAY);
  prune(box);
  expect(left()).toEqual([false, false, 2]);
});

test("files that a command has just looked at stay for a day, though the journal does not name them", () => {
  const box = new Sandbox();
  box.goal();
  const objects = box.path(".loopx/checkpoints/objects");
  box.ok(["todo", "claim", "--ttl", "3d"], agent);
  box.write("notes.txt", "Seen once.\n");
  box.ok(["diff"]);
  // The object is old, and only a look that the journal does not name has used it since.
  box.passTime(2 * DAY);
  box.ok(["diff"]);
  box.write("notes.txt", "Later.\n");
  box.ok(["todo", "release"], agent);
  prune(box);
  expect(holds(objects, "Seen once.\n")).toBe(true);
  box.passTime(2 * DAY);
  prune(box);
  expect(holds(objects, "Seen once.\n")).toBe(false);
});

test("a turn whose content is partly gone, as after a killed pruning, is named as pruned", () => {
  const box = new Sandbox();
  box.goal();
  const id = turn(box, box.add("Write"), { "a.txt": "new\n" });
  const blob = box.git("hash-object", "a.txt");
  rmSync(box.path(`.loopx/checkpoints/objects/${blob.slice(0, 2)}/${blob.slice(2)}`));
  expect(box.fails(1, "checkpoint_missing", ["diff", id]).message).toContain("pruned");
});

test("a worker's git clean -fdx is taken back by restore and undo", () => {
  const box = new Sandbox();
  box.write("notes/mine.txt", "Never committed.\n");
  box.write("README.md", "My own edit.\n");
  box.goal();
  const todo = box.add("Tidy up");
  box.run(["run", "--once", "--", "sh", "-c", "git clean -fdxq && git reset -q --hard"]);
  expect([existsSync(box.path("notes")), existsSync(box.path(".loopx/journal.jsonl"))]).toEqual([false, false]);
  box.ok(["restore"]);
  box.ok(["todo", "release", todo]);
  box.ok(["undo", todo]);
  expect([box.read("notes/mine.txt"), box.read("README.md")]).toEqual(["Never committed.\n", "My own edit.\n"]);
});

test("the mirror follows a project that has moved", () => {
  const box = new Sandbox();
  box.write("mine.txt", "Never committed.\n");
  box.goal();
  const todo = box.add("Tidy up");
  box.run(["run", "--once", "--", "sh", "-c", "rm mine.txt"]);
  renameSync(box.dir, box.path("../moved"));
  const there = { cwd: "../moved" };
  box.ok(["doctor", "--fix"], there);
  expect(readdirSync(mirrors(box))).toEqual([expect.stringMatching(/^moved-/)]);
  box.sh("git clean -fdxq", there);
  box.ok(["restore"], there);
  box.ok(["undo", todo], there);
  expect(box.read("../moved/mine.txt")).toBe("Never committed.\n");
});

test("a backup says that it has no checkpoints, and doctor --deep gives their size", () => {
  const box = new Sandbox();
  box.write("data.bin", crypto.getRandomValues(new Uint8Array(65_536)));
  box.goal();
  expect(box.run(["backup", "../backup"]).stdout).toContain("Checkpoints stay on this machine");
  expect(box.ok(["doctor", "--deep"]).checks).toContainEqual(
    expect.objectContaining({ name: "checkpoints", message: expect.stringMatching(/ 0\.[12] MB/) }),
  );
});
