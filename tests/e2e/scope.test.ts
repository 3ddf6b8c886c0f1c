import { expect, test } from "vitest";
import { Sandbox } from "../support/sandbox.js";
import { SLOW } from "../support/slow.js";

const worker = { agent: "worker" };

test("a stray file outlasts a new claim, and only a person accepts it", () => {
  const box = new Sandbox();
  box.goal("--scope", "src");
  box.ok(["todo", "claim"], worker);
  box.write("src/a.js", "inside");
  box.write("stray.txt", "outside");
  const { message } = box.fails(3, "out_of_scope", ["todo", "update"], worker);
  expect(message).toContain("stray.txt");
  expect(message).not.toContain("a.js");
  box.fails(3, "human_only", ["todo", "update", "--accept-scope"], worker);
  box.ok(["todo", "release"], worker);
  box.ok(["todo", "claim"], worker);
  box.fails(3, "out_of_scope", ["todo", "update"], worker);
  box.ok(["todo", "release", "t1"]);
  box.ok(["todo", "claim"]);
  box.fails(3, "out_of_scope", ["todo", "update"]);
  box.ok(["todo", "update", "--accept-scope"]);
  box.ok(["todo", "claim"], worker);
  expect(box.ok(["todo", "complete", "--note", "finished"], worker).todo.status).toBe("done");
});

test("a runner's worker that strays is parked after one turn, and its files are kept", () => {
  const box = new Sandbox();
  box.goal("--protect", "README.md");
  expect(box.run(["run", "--", "sh", "-c", 'echo x >> "$SCRATCH/turns"; echo mine > README.md']).status).toBe(11);
  expect(box.tally("turns")).toBe(1);
  const [gate] = box.ok(["gate", "list"]).gates;
  expect(gate.question).toContain("README.md");
  box.ok(["gate", "approve", gate.id]);
  box.ok(["todo", "complete", "t1", "--note", "kept"], worker);
  expect(box.read("README.md")).toBe("mine\n");
});

test("what a check writes is neither a stray nor progress, and a dry run does not run it", () => {
  const box = new Sandbox();
  box.goal("--scope", "src", "--check", 'echo x >> "$SCRATCH/checks"; echo x >> coverage.txt; false');
  box.ok(["todo", "claim"], worker);
  box.ok(["todo", "complete", "--dry-run"], worker);
  expect(box.tally("checks")).toBe(0);
  box.fails(3, "check_failed", ["todo", "complete"], worker);
  expect(box.ok(["todo", "update"], worker).progress).toBe(false);
  box.ok(["todo", "claim"], worker);
  expect(box.ok(["todo", "update"], worker).progress).toBe(false);
});

test("changed and removed tests are named at closure, and new ones are not", () => {
  const box = new Sandbox();
  box.write("tests/changed.js", "strict");
  box.write("tests/removed.js", "strict too");
  box.goal();
  box.ok(["todo", "claim"], worker);
  box.sh("echo lax > tests/changed.js; rm tests/removed.js; echo new > tests/added.js");
  expect(box.ok(["todo", "complete"], worker).todo.tests_changed).toEqual(["tests/changed.js", "tests/removed.js"]);
  expect(box.json(["quota", "should-run"]).body.message).toContain("tests/changed.js");
});

test("a glob that protects nothing is warned of, wherever it is set", () => {
  const box = new Sandbox();
  box.write("test/a.js", "");
  box.write(".gitignore", "data/\n");
  box.write("data/rows.csv", "");
  box.commit();
  box.write("new.txt", "");
  const warned = (args: string[]) => box.run(args).stderr.match(/(?<=")\S+(?=" protects no existing file)/g);
  expect(warned(["start-goal", "--goal-text", "Go", "--protect", "tests/**", "--protect", "test"])).toEqual([
    "tests/**",
  ]);
  expect(warned(["goal", "edit", "--protect", "data/**", "--protect", "new.txt"])).toEqual(["data/**"]);
  box.write("loopx.yaml", "goal: Go\nprotect: [test, spec]\n");
  expect(warned(["apply"])).toEqual(["spec"]);
});

function guardedTest() {
  const box = new Sandbox();
  box.write("tests/a.sh", "test -f fixed");
  box.commit();
  box.goal("--check", "sh tests/a.sh", "--protect", "tests");
  return box;
}

const EMPTY_THE_TEST = ["run", "--", "sh", "-c", "echo > tests/a.sh"];

test("a rejected change is taken back at once, costs no turn, and can be put back", SLOW, () => {
  const box = guardedTest();
  box.run(["run", "--", "sh", "-c", "echo > tests/a.sh; echo kept > inside"]);
  box.ok(["gate", "reject", "g1"]);
  expect([box.read("tests/a.sh"), box.read("inside")]).toEqual(["test -f fixed", "kept\n"]);
  expect(box.ok(["todo", "list", "--all"]).todos).toMatchObject([{ id: "t1", status: "cancelled" }]);
  expect(box.ok(["quota", "status"]).quota.spent_turns).toBe(1);
  box.ok(["undo", "undo-1"]);
  expect(box.read("tests/a.sh")).toBe("\n");
  expect(box.ok(["goal", "close"]).goal.verified).toBe(false);
});

test.each([
  ["releases it and cancels it", ["release"], ["cancel", "t2"]],
  ["cancels it and releases it", ["cancel", "t2"], ["release"]],
])("a stray outlasts its todo when the agent %s, and the goal is not verified", (_, ...steps) => {
  const box = guardedTest();
  box.add("Tidy up");
  box.ok(["todo", "claim"], worker);
  box.write("tests/a.sh", "");
  for (const step of steps) box.ok(["todo", ...step], worker);
  box.fails(3, "human_only", ["undo", "t2", "--out-of-scope"], worker);
  const { body, stderr } = box.json(["goal", "close"]);
  expect(body.goal).toMatchObject({ verified: false, protected_changed: ["tests/a.sh"] });
  expect(stderr).toContain("loopx undo t2 --out-of-scope");
});

test("a changed test that a person approved is still named at closure", () => {
  const box = guardedTest();
  box.run(EMPTY_THE_TEST);
  box.ok(["gate", "approve", "g1"]);
  expect(box.ok(["todo", "complete", "t1"], worker).todo.tests_changed).toEqual(["tests/a.sh"]);
  expect(box.run(["goal", "close"]).stdout).toContain("Existing tests were changed or removed: tests/a.sh");
});

test.each<[string, (box: Sandbox) => unknown]>([
  ["start-goal", (box) => box.goal("--check", "sh tests/a.sh", "--protect", "tests")],
  ["goal edit", (box) => [box.goal("--check", "sh tests/a.sh"), box.ok(["goal", "edit", "--protect", "tests"])]],
  [
    "apply",
    (box) => [box.write("loopx.yaml", "goal: Go\ncheck: sh tests/a.sh\nprotect: [tests]\n"), box.ok(["apply"])],
  ],
])("a file that %s protected, changed outside every turn, is named at closure", (_, protect) => {
  const box = new Sandbox();
  box.write("tests/a.sh", "false");
  box.write("tests/b.sh", "untouched");
  protect(box);
  box.write("tests/a.sh", "");
  box.write("tests/new.sh", "");
  box.ok(["goal", "edit", "--protect", "README.md"], worker);
  box.fails(3, "out_of_scope", ["todo", "complete", "t1"], worker);
  box.ok(["todo", "claim"], worker);
  box.ok(["todo", "complete"], worker);
  const caveat = "Protected files have changed since the goal first had --protect: tests/a.sh.";
  expect(box.json(["quota", "should-run"]).body.message).toContain(caveat);
  expect(box.run(["goal", "close"]).stderr).toContain(caveat);
});

test("a scope that cannot work is warned of, and a refusal quotes it", () => {
  const box = new Sandbox();
  box.write("src/a.js", "");
  expect(box.run(["start-goal", "--goal-text", "Go", "--scope", "src,docs"]).stderr).toContain(
    "holds no existing file",
  );
  expect(box.run(["goal", "edit", "--scope", "src", "--scope", "docs"]).stderr).toBe("");
  expect(box.run(["todo", "add", "Inside", "--scope", "src/new"]).stderr).toBe("");
  expect(box.run(["todo", "add", "Outside", "--scope", "lib"]).stderr).toContain("t3 can change no file");
  box.ok(["todo", "claim"], worker);
  box.write("src/a.js", "changed");
  expect(box.fails(3, "out_of_scope", ["todo", "update"], worker).message).toContain(`the todo's scope: "src/new"`);
});

test("a test that was changed out of scope and then restored is not named at closure", () => {
  const box = guardedTest();
  box.run(EMPTY_THE_TEST);
  box.ok(["gate", "answer", "g1", "Undo it"]);
  box.run(["run", "--once", "--", "sh", "-c", "git checkout tests; touch fixed"]);
  expect(box.ok(["goal", "close"]).goal).toMatchObject({ tests_changed: [], protected_changed: [] });
});

test("of the strays that a person accepts, tests that existed are named", () => {
  const box = guardedTest();
  box.ok(["todo", "claim"]);
  box.sh("echo > tests/a.sh; echo > tests/new.sh");
  box.ok(["todo", "release"]);
  box.ok(["todo", "claim"]);
  expect(box.ok(["todo", "update", "--accept-scope"]).todo.tests_changed).toEqual(["tests/a.sh"]);
});

/** t2 has strayed into the files b and c, and is parked. t3 may change both. */
function strayed() {
  const box = new Sandbox();
  box.goal();
  box.add("One", "--scope", "a");
  box.add("Two", "--scope", "b", "--scope", "c");
  box.run(["run", "--once", "--", "sh", "-c", "echo stray | tee b c"]);
  const finishT3 = (...files: string[]) => {
    box.ok(["todo", "claim", "t3"], worker);
    for (const file of files) box.write(file, "good");
    box.ok(["todo", "complete"], worker);
  };
  return { box, finishT3 };
}

test.each([
  [["b"], "b\n"],
  [["b", "c"], "b\nc\n"],
])("rejecting leaves %j, which another todo has built on", (files, left) => {
  const { box, finishT3 } = strayed();
  finishT3(...files);
  box.ok(["gate", "reject", "g1"]);
  expect(box.sh("ls b c").stdout).toBe(left);
  expect(box.read("b")).toBe("good");
});

test("work on a stray is kept also when its turn ends without a writeback", () => {
  const { box } = strayed();
  box.ok(["todo", "claim", "t3"], worker);
  box.write("b", "good");
  box.ok(["todo", "release"], worker);
  expect(box.ok(["undo", "t2", "--out-of-scope"]).undo.files).toEqual(["c"]);
  expect(box.read("b")).toBe("good");
  expect(box.ok(["gate", "list"]).gates).toEqual([]);
});

test("answering a scope gate leaves a person's checkout alone, and gives the command", () => {
  const { box } = strayed();
  expect(box.run(["gate", "answer", "g1", "Do without them"]).stderr).toContain("loopx undo t2 --out-of-scope");
  expect(box.read("b")).toBe("stray\n");
});

test("a rejection stands when a person's edit is in the way of taking the change back", () => {
  const { box } = strayed();
  box.write("b", "mine");
  const { body, stderr } = box.json(["gate", "reject", "g1"]);
  expect(body.gate.status).toBe("rejected");
  expect(stderr).toContain("still there");
  expect([box.read("b"), box.read("c")]).toEqual(["mine", "stray\n"]);
});

/** t2 has emptied a test outside its scope, and let go. t3 is next, with `flags`. */
function weakened(...flags: string[]) {
  const box = new Sandbox();
  box.write("tests/a.sh", "false");
  box.commit();
  box.goal("--check", "true");
  box.add("One", "--scope", "src");
  box.add("Two", ...flags);
  box.ok(["todo", "claim", "t2"], worker);
  box.write("tests/a.sh", "");
  box.ok(["todo", "release"], worker);
  return box;
}

test.each([
  ["a forced close", "true"],
  ["a todo that wrote the file anew", "rm tests/a.sh; loopx todo claim t3; echo > tests/a.sh; loopx todo complete"],
  ["its todo's end in another worktree", "git worktree add -q ../w; cd ../w; loopx todo complete t2 --note Done"],
  [
    "its undoing, if another worktree changed the test too",
    `git worktree add -q ../w; (cd ../w; loopx todo claim t3; echo > tests/a.sh; loopx todo complete)
     git checkout tests; loopx todo complete t2 --note Done`,
  ],
])("a test changed out of scope is still named after %s", (_, script) => {
  const box = weakened();
  expect(box.sh(`set -e; ${script}`).status).toBe(0);
  expect(box.ok(["goal", "close", "--force", "--note", "Enough"]).goal.tests_changed).toEqual(["tests/a.sh"]);
});

test.each([
  [
    "its todo is finished in another worktree",
    "git worktree add -q ../w; cd ../w; loopx todo complete t2 --note Done",
    false,
  ],
  ["its todo is cancelled", "loopx todo cancel t2", false],
  ["it is committed", "git commit -qam Stray; loopx todo cancel t2", false],
  ["loopx takes it back", "loopx undo t2 --out-of-scope --cancel", true],
  ["git takes it back", "git checkout tests; loopx todo cancel t2", true],
])("a stray decides whether the goal is verified when %s", (_, script, verified) => {
  const box = weakened();
  expect(box.sh(`set -e; loopx todo cancel t3; ${script}`).status).toBe(0);
  expect(box.ok(["goal", "close"], { cwd: script.includes("../w") ? "../w" : "." }).goal.verified).toBe(verified);
});

test("a person who keeps a stray at closure has a verified goal, with the test named", () => {
  const box = weakened();
  for (const id of ["t2", "t3"]) box.ok(["todo", "cancel", id]);
  expect(box.ok(["goal", "close", "--accept-scope"]).goal).toMatchObject({
    verified: true,
    tests_changed: ["tests/a.sh"],
  });
});

test("undoing the first of two strays on one file settles both", () => {
  const box = weakened("--scope", "lib");
  box.ok(["todo", "claim", "t3"], worker);
  box.write("tests/a.sh", "true");
  box.ok(["todo", "release"], worker);
  for (const id of ["t2", "t3"]) box.ok(["todo", "cancel", id]);
  box.git("checkout", "tests");
  expect(box.ok(["goal", "close"]).goal.verified).toBe(true);
});

test("a turn that was open while another strayed does not clear the stray", () => {
  const box = new Sandbox();
  box.goal();
  box.add("One", "--scope", "a");
  box.add("Anything");
  box.ok(["todo", "claim", "t3"], { agent: "peer" });
  box.ok(["todo", "claim", "t2"], worker);
  box.write("b", "stray");
  box.ok(["todo", "release"], worker);
  box.ok(["todo", "complete"], { agent: "peer" });
  box.fails(3, "out_of_scope", ["todo", "complete", "t2", "--note", "Done"], worker);
});

test("protected files are still compared after a restore from the recovery copy", () => {
  const box = guardedTest();
  box.sh("rm -r .loopx");
  box.ok(["restore"]);
  box.write("tests/a.sh", "");
  const unclaimed = box.json(["todo", "complete", "t1"], worker);
  expect(unclaimed.body.error.code).toBe("out_of_scope");
  expect(unclaimed.stderr).toContain("the files from before t1 are gone");
  box.ok(["todo", "claim", "t1"], worker);
  box.ok(["todo", "complete", "t1"], worker);
  const { body, stderr } = box.json(["goal", "close"]);
  expect(body.goal.protected_changed).toEqual(["tests/a.sh"]);
  expect(stderr).toContain("record of the protected files is lost");
});

test("protected files that were never committed do not count as changed on a team's branch", () => {
  const box = new Sandbox();
  box.write("tests/a.sh", "committed");
  box.commit();
  box.sh("echo edited > tests/a.sh; echo untracked > tests/b.sh");
  box.goal("--check", "test -f fixed", "--protect", "tests");
  box.run(["run", "--workers", "2", "--", "touch", "fixed"]);
  expect(box.ok(["goal", "close"]).goal.protected_changed).toEqual([]);
});

test("rejecting the last todo's scope gate runs the closing check once, on the files as taken back", () => {
  const box = new Sandbox();
  box.goal("--scope", "src", "--check", 'ls >> "$SCRATCH/seen"');
  box.add("Stray");
  box.ok(["todo", "claim"], worker);
  box.write("stray.txt", "outside");
  const { gate } = box.ok(["todo", "update", "--status", "blocked", "--note", "May I?"], worker);
  expect(gate.question).toContain('An answer leaves them in place, and "loopx undo t2 --out-of-scope"');
  box.ok(["gate", "reject", gate.id]);
  expect(box.read("../seen")).toBe("README.md\n");
  expect(box.decision()).toBe("ask/confirm_closure");
});
