// Undo where the work is on a goal's branch, or on a team's work branches.

import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { BRANCH, BranchBox, reword } from "../support/branch.js";
import { SLOW } from "../support/slow.js";

const DONE = "loopx todo complete";
const WORK = "loopx-work/g/a";
const UNTIL = { timeout: 60_000, interval: 200 };
const undo = (box: BranchBox, ...args: string[]) => box.ok(["undo", ...args]).undo;

function warningsOf(box: BranchBox, ...args: string[]) {
  const { status, stderr } = box.run(args);
  expect(status, stderr).toBe(0);
  return stderr.match(/(?<=^warning: ).*/gm) ?? [];
}

function deliveredBox() {
  const box = BranchBox.withGoal();
  box.turn("a", `echo a > a; ${reword(1, "A")}`);
  box.turn("b", `echo b > b; ${reword(28, "B")}`);
  box.ok(["deliver"]);
  return box;
}

function mergedBox() {
  const box = BranchBox.withGoal();
  box.add("Do a", "--id", "a");
  box.add("Do b", "--id", "b", "--after", "a");
  box.run(box.team({ a: `echo a > a; ${DONE}`, b: `echo b > b; ${DONE}` }));
  return box;
}

test("an undo names the done work that came after it", () => {
  const box = mergedBox();
  expect(warningsOf(box, "undo", "a")).toEqual([
    expect.stringMatching(/^done work came after a and may need what was undone: b\./),
  ]);
  expect([warningsOf(box, "undo", "undo-1"), warningsOf(box, "undo", "b")]).toEqual([[], []]);
  box.ok(["undo", "undo-3"]);
  box.ok(["goal", "close"]);
  expect(warningsOf(box, "undo", "a", "--cancel").join("\n")).toMatch(/may need what was undone: b\.$/m);
});

test("deliver names what a team merged and it would have left out", () => {
  const box = mergedBox();
  expect(warningsOf(box, "deliver")).toEqual([]);
  box.ok(["goal", "edit", "--private", "a", "--private", "README.md"]);
  box.ok(["todo", "reopen", "b"]);
  box.ok(["todo", "cancel", "b", "--note", "Not needed"]);
  expect(warningsOf(box, "deliver")).toEqual([
    expect.stringContaining("todos that are not done: b (cancelled)."),
    expect.stringMatching(/hold private files.*: a\.$/),
  ]);
  box.git("merge", BRANCH);
  expect(warningsOf(box, "deliver").join()).not.toContain("private");
});

test("a goal's diff and report have a cancelled todo's work only if a team merged it", () => {
  const box = mergedBox();
  box.add("Do c", "--id", "c");
  box.run(box.team({ c: 'echo c > c.test.js; loopx todo update --status blocked --note "Go on?"' }));
  box.ok(["todo", "reopen", "b"]);
  for (const id of ["b", "c"]) box.ok(["todo", "cancel", id, "--note", "Not needed"]);
  const paths = (files: { path: string }[]) => files.map(({ path }) => path);
  const report = box.ok(["report"]);
  expect(paths(box.ok(["diff", "c"]).files)).toEqual(["c.test.js"]);
  expect(paths(box.ok(["diff"]).files)).toEqual(["a", "b"]);
  expect([paths(report.files_changed.items), report.tests_changed.items]).toEqual([["a", "b"], []]);
});

test("a squash onto a file that the person edited counts as merged, and an undo says how to take its work out", () => {
  const box = BranchBox.withGoal();
  box.add("Do a", "--id", "a");
  box.add("Do b", "--id", "b", "--after", "a");
  box.run(box.team({ a: `${reword(1, "A")}; ${DONE}`, b: `${reword(28, "B")}; ${DONE}` }));
  const isLacking = () => box.run(["status"]).stdout.includes("lacks the result");
  box.must(`${reword(14, "Mine")}; ${reword(1, "A")}; git commit -qam Mine`);
  expect(isLacking()).toBe(true);
  box.must(`git merge -q --squash ${BRANCH}; git commit -qm Squash`);
  expect(isLacking()).toBe(false);
  expect(warningsOf(box, "undo", "b", "--cancel")).toEqual([
    expect.stringContaining('"loopx diff undo-1 | git apply"'),
  ]);
  box.must("loopx diff undo-1 | git apply");
  expect(box.read("text").match(/^(A|B|Mine|line 28)$/gm)).toEqual(["A", "Mine", "line 28"]);
});

test("a team's branch that was deleted starts again from HEAD, and its checks run again", () => {
  const box = BranchBox.withGoal("", "--check", "test -f a");
  box.add("Do a", "--id", "a");
  const team = box.team({ a: `echo a > a; ${DONE}`, "*": 'loopx todo update --status blocked --note "It is gone"' });
  expect(box.json(team).body.reason).toBe("confirm_closure");
  box.git("branch", "-D", BRANCH);
  expect(box.json(team).body.reason).toBe("gate_pending");
});

test("a team that finds the work finished in place leaves the closing question standing", () => {
  const box = BranchBox.withGoal("", "--check", "test -f a");
  box.turn("a", "echo a > a");
  expect(box.json(box.team({ "*": "exit 1" })).body).toMatchObject({ reason: "confirm_closure", turns: [] });
});

test("deliver goes on from HEAD once a team's branch has been merged and deleted", () => {
  const box = mergedBox();
  box.must(`git merge -q ${BRANCH}; git branch -d ${BRANCH}`);
  expect(warningsOf(box, "deliver")).toEqual([expect.stringContaining("starts again from HEAD")]);
  expect(box.tip()).toBe(box.git("rev-parse", "HEAD"));
  box.git("branch", "-d", BRANCH);
  box.turn("c", "echo c > c");
  expect(box.ok(["deliver"]).commits.map(({ todo_id }) => todo_id)).toEqual(["a", "b", "c"]);
});

test.each([
  ["the same edit in another place", "sed -i.bak '2s/off/on/' flags", "sed -i.bak '6s/off/on/' flags"],
  ["the edit without the new mode", "echo more >> flags; chmod +x flags", "echo more >> flags"],
])("a commit of the person's with %s is no squash", (_, work, mine) => {
  const box = BranchBox.withGoal("printf '%s\\n' a off b c d off e > flags; echo '*.bak' > .gitignore");
  box.add("Do a", "--id", "a");
  box.run(box.team({ a: `${work}; ${DONE}` }));
  box.must(`${mine}; git commit -qam Mine`);
  expect(box.run(["status"]).stdout).toContain("lacks the result");
});

test("the undo of a turn that somebody else ended warns that it may hold their changes", () => {
  const box = BranchBox.withGoal();
  box.turn("a", "echo a > a");
  box.ok(["todo", "claim", box.add("Do b", "--id", "b")], { agent: "bot" });
  box.must("echo b > b; echo mine > mine");
  box.ok(["todo", "release", "b"]);
  expect(warningsOf(box, "undo", "b")).toEqual([expect.stringMatching(/^turn-2 ended without a report.*undo undo-1/)]);
  expect(warningsOf(box, "undo", "a")).toEqual([]);
});

describe("undo of delivered work", () => {
  test("drops the commit and keeps later ones; undoing that puts it back, even after git's clean-up", () => {
    const box = deliveredBox();
    box.commitOnBranch("echo mine > mine");
    const tip = box.tip();
    const { id } = undo(box, "a");
    expect([box.subjects(), box.files(), existsSync(box.path("a"))]).toEqual([
      ["b: Do b", "Mine"],
      ["README.md", "b", "mine", "text"],
      false,
    ]);
    expect(box.git("show", `${BRANCH}:text`)).toBe(box.read("text").trim());
    box.must("git reflog expire --expire=now --all; git gc -q --prune=now");
    undo(box, id);
    expect([box.tip(), box.ok(["deliver"]).commits.length, box.tip()]).toEqual([tip, 2, tip]);
  });

  test("reverts a commit that another ref has, and never rewrites a shared revert", SLOW, () => {
    const box = deliveredBox();
    box.git("tag", "seen", BRANCH);
    const { id } = undo(box, "a");
    expect(box.subjects()).toEqual(["a: Do a", "b: Do b", 'Revert "a: Do a"']);
    expect(box.ok(["deliver"]).commits.map(({ todo_id }) => todo_id)).toEqual(["b"]);
    box.git("tag", "again", BRANCH);
    undo(box, id);
    expect([box.subjects().slice(2), box.git("diff", "seen", BRANCH)]).toEqual([['Revert "a: Do a"', "a: Do a"], ""]);
    const tip = box.tip();
    expect(box.ok(["deliver"]).commits.map(({ todo_id }) => todo_id)).toEqual(["b", "a"]);
    expect(box.tip()).toBe(tip);
  });

  test("changes nothing if a commit on the branch is in the way, or the branch is checked out", SLOW, () => {
    const box = deliveredBox();
    box.commitOnBranch("echo better > a");
    const tip = box.tip();
    expect(box.fails(3, "undo_conflict", ["undo", "a"]).message).toContain(`on ${BRANCH}`);
    box.git("worktree", "add", "-q", "../other", BRANCH);
    expect(box.fails(2, "usage", ["undo", "b"]).message).toContain("checked out");
    expect([box.tip(), box.read("a"), box.read("b"), box.todo("a").status]).toEqual([tip, "a\n", "b\n", "done"]);
  });
});

describe("undo of a team's work", () => {
  test("drops a merged todo's commit, and the team does the todo again without it", SLOW, () => {
    const box = mergedBox();
    const tip = box.tip();
    const { id, files } = undo(box, "a");
    expect([files, box.subjects(), box.todo("a").status]).toEqual([["a"], ["b: Do b"], "open"]);
    expect(box.ok(["diff", id]).files).toMatchObject([{ path: "a", kind: "removed" }]);
    undo(box, id);
    expect([box.tip(), box.todo("a").status]).toEqual([tip, "done"]);
    undo(box, "a");
    box.run(box.team({ a: `echo a > other; ${DONE}` }));
    expect([box.files(), box.git("status", "--porcelain")]).toEqual([["README.md", "b", "other", "text"], ""]);
  });

  test("knows a team's commit that has only a subject, as in the first release", () => {
    const box = BranchBox.withGoal();
    box.add("Do a", "--id", "a");
    box.run(box.team({ a: `echo a > a; ${DONE}` }));
    const old = box.git("commit-tree", `${BRANCH}^{tree}`, "-p", "main", "-m", "a: Do a");
    box.git("branch", "--force", BRANCH, old);
    expect(box.ok(["deliver"]).commits).toEqual([{ sha: old, todo_id: "a" }]);
    undo(box, "a");
    expect(box.subjects()).toEqual([]);
  });

  test("takes one turn off a work branch, or off the goal's branch once it is merged", SLOW, () => {
    const box = BranchBox.withGoal();
    box.add("Do a", "--id", "a");
    const script = `echo x > $LOOPX_TURN; loopx todo update`;
    box.run(box.team({ a: script }, "--turns", "3"));
    const { id } = undo(box, "turn-1");
    expect(box.files(WORK)).toEqual(["README.md", "text", "turn-2", "turn-3"]);
    undo(box, id);
    expect(box.files(WORK)).toContain("turn-1");
    undo(box, "turn-2");
    box.run(box.team({ a: `${DONE} --note Enough` }));
    undo(box, "turn-3");
    expect([box.files(), box.todo("a").status]).toEqual([["README.md", "text", "turn-1"], "open"]);
    undo(box, "a");
    expect(box.subjects()).toEqual([]);
  });

  test("work that awaited its merge awaits it again when the undo is undone", () => {
    const box = BranchBox.withGoal();
    box.add("Do a", "--id", "a");
    box.add("Review a", "--reviews", "a");
    box.run(box.team({ a: `echo a > a; ${DONE}` }, "--turns", "1"));
    const { id, files } = undo(box, "a");
    expect([files, box.git("branch", "--list", WORK)]).toEqual([["a"], ""]);
    undo(box, id);
    expect(box.files(WORK)).toContain("a");
    expect(box.run(["deliver"]).stderr).toContain("lacks a, which a team has yet to merge");
  });

  test.each(["reject", "answer"])("gate %s takes changes out of scope off the work branch", SLOW, (verb) => {
    const box = BranchBox.withGoal("", "--scope", "src");
    box.add("Do a", "--id", "a");
    box.run(box.team({ a: "mkdir src; echo a > src/a; echo spoilt > README.md" }));
    box.ok(["gate", verb, box.ok(["gate", "list"]).gates[0].id, ...(verb === "answer" ? ["Stay in src"] : [])]);
    expect([box.git("diff", "--name-only", "main", WORK), box.git("status", "--porcelain")]).toEqual(["src/a", ""]);
    if (verb === "reject") return;
    box.run(box.team({ a: `${DONE} --note Done` }));
    expect(box.git("diff", "--name-only", "main", BRANCH)).toBe("src/a");
  });

  test("an agent undoes its own open turn in its worktree", () => {
    const box = BranchBox.withGoal();
    box.add("Do a", "--id", "a");
    box.run(box.team({ a: `echo bad > bad; loopx undo; echo a > a; ${DONE}` }));
    expect(box.files()).toEqual(["README.md", "a", "text"]);
  });

  test(
    "beside a running team, it touches no worktree, and the work does not come back with a later merge",
    SLOW,
    async () => {
      const box = BranchBox.withGoal();
      box.add("Do a", "--id", "a");
      box.run(box.team({ a: `echo a > a; ${DONE}` }));
      box.add("Do b", "--id", "b");
      const wait = 'pwd > "$SCRATCH/at"; until test -f "$SCRATCH/go"; do sleep 0.2; done';
      const team = box.start(box.team({ b: `${wait}; cp a b; ${DONE}` }));
      await expect.poll(() => box.tally("at"), UNTIL).toBe(1);
      undo(box, "a", "--cancel");
      expect(box.read(`${box.read("../at").trim()}/a`)).toBe("a\n");
      box.write("../go", "");
      await team.done;
      expect(box.subjects()).toEqual(["a: Do a", 'Revert "a: Do a"', "b: Do b"]);
      expect(box.files()).toEqual(["README.md", "b", "text"]);
    },
  );

  test("an undo while a worktree is being set up is not lost to that worktree's turn", SLOW, async () => {
    const box = BranchBox.withGoal();
    box.add("Do a", "--id", "a");
    box.run(box.team({ a: "echo bad > bad; loopx todo update" }, "--turns", "1"));
    const setup = 'echo >> "$SCRATCH/at"; until test -f "$SCRATCH/go"; do sleep 0.2; done';
    const team = box.start(box.team({ a: `echo a > a; ${DONE}` }, "--setup", setup));
    await expect.poll(() => box.tally("at"), UNTIL).toBe(1);
    undo(box, "a");
    box.write("../go", "");
    await team.done;
    expect(box.files()).toEqual(["README.md", "a", "text"]);
  });
});
