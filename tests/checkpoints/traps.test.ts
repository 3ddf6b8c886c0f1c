// Projects in which git's own view of the files is not what is on disk, or in which there is no git to ask.
import { expect, test } from "vitest";
import { differing, filesIn, stampsIn } from "./files.js";
import { prepared } from "./turn.js";

const SAVE = "git add --all; git commit --quiet --message=Save";
const LIBRARY = `git init --quiet ../lib; (cd ../lib; echo old > a; ${SAVE})`;
const SUBMODULE = `${LIBRARY}; git -c protocol.file.allow=always submodule --quiet add ../lib sub; ${SAVE}`;

test.each<[name: string, setUp: string, turn: string, changed: string[], options?: Parameters<typeof prepared>[1]]>([
  [
    "a clean filter",
    `git config --global filter.up.clean "tr a-z A-Z"; echo "* filter=up ident" > .gitattributes; echo 'old $Id: 1 $' > a; ${SAVE}`,
    "echo OLD > a",
    ["a"],
  ],
  [
    "autocrlf",
    `git config --global core.autocrlf true; printf '1\\r\\n2\\n' > a; printf '1\\n' > b; ${SAVE}`,
    "printf '1\\n2\\n' > a; rm b",
    ["a", "b"],
  ],
  [
    "files that git is told not to look at",
    `echo old | tee a b; ${SAVE}; git update-index --assume-unchanged a; git update-index --skip-worktree b; echo mine | tee a b`,
    "echo new | tee a b",
    ["a", "b"],
  ],
  [
    "history that is rewritten and collected",
    `mkdir many; for n in $(seq 210); do echo $n > many/$n; done; ${SAVE}; git gc --quiet`,
    "echo new > many/1; git commit --quiet --all --amend --message=New; git reflog expire --expire=now --all; git gc --quiet --prune=now",
    ["many/1"],
  ],
  [
    "a person's edits that a turn resets",
    "echo mine > README.md; echo mine > a",
    "git reset --hard; git clean -fd",
    ["README.md", "a"],
  ],
  ["a submodule", SUBMODULE, `cd sub; echo new | tee a b; ${SAVE}`, ["sub/a", "sub/b"]],
  [
    "a submodule that is emptied",
    `${SUBMODULE}; echo mine > sub/b`,
    "git submodule deinit --force sub",
    ["sub/a", "sub/b"],
  ],
  ["a nested repository with no commit", "git init --quiet in; echo old > in/a", "echo new > in/a", ["in/a"]],
  ["a nested repository that is deleted", `${LIBRARY}; mv ../lib in`, "rm -rf in", ["in/a"]],
  [
    "a folder that becomes a repository",
    "mkdir in; echo old | tee in/a in/b",
    "git init --quiet in; echo new > in/a",
    ["in/a"],
  ],
  [
    "a worktree",
    "git worktree add --quiet ../tree",
    "echo new | tee README.md a",
    ["README.md", "a"],
    { cwd: "../tree" },
  ],
  ["a folder that is no repository", "mkdir d; echo old > d/a", "rm -r d; echo new > b", ["b", "d/a"], { git: false }],
  [
    "a SHA-256 repository",
    `git init --quiet --object-format=sha256; echo old > a; ${SAVE}; git gc --quiet`,
    `echo new | tee a b; ${SAVE}`,
    ["a", "b"],
    { git: false },
  ],
  [
    "a merge that stops at a conflict",
    `git switch -c side; echo 1 > a; ${SAVE}; git switch main; echo 2 > a; ${SAVE}`,
    "git merge side || true",
    ["a"],
  ],
])("a turn is shown and undone exactly, with %s", async (_, setUp, script, changed, options) => {
  const { dir, project, turn } = await prepared(setUp, options);
  const before = filesIn(dir);
  await turn(script);
  expect((await project.diff({ id: "t1" })).files.map(({ path }) => path)).toEqual(changed);
  const stamps = stampsIn(dir);
  expect((await project.undo({ id: "t1" })).undo.files).toEqual(changed);
  expect(filesIn(dir)).toEqual(before);
  expect(differing(stamps, stampsIn(dir))).toEqual(changed);
});

test.each([
  ["empties .gitignore", "echo .env > .gitignore", ": > .gitignore"],
  ["deletes the .gitignore of a folder", "mkdir d; echo .env > d/.gitignore; cd d", "rm d/.gitignore"],
  ["adds it by force", "echo .env > .gitignore", `git add --force .env; ${SAVE}`],
  [
    "empties a nested repository's .gitignore",
    "git init --quiet in; cd in; echo .env > .gitignore",
    ": > in/.gitignore",
  ],
  ["starts to ignore it", "true", "echo .env > .gitignore"],
])("an undo does not touch an ignored file when the turn %s", async (_, setUp, script) => {
  const { dir, project, turn } = await prepared(`${setUp}; echo secret > .env`);
  const [before, stamps] = [filesIn(dir), stampsIn(dir)];
  await turn(`${script}; echo new > a`);
  await project.undo({ id: "t1" });
  expect(filesIn(dir)).toEqual(before);
  expect(differing(stamps, stampsIn(dir)).filter((name) => name.endsWith(".env"))).toEqual([]);
});

test("an undo is refused when an ignored file lies in a folder that has to go", async () => {
  const { dir, project, turn } = await prepared("echo '*.log' > .gitignore; echo old > a");
  await turn("rm a; mkdir a; echo new | tee a/b a/only.log");
  const stamps = stampsIn(dir);
  await expect(project.undo({ id: "t1" })).rejects.toMatchObject({ code: "undo_conflict" });
  expect(stampsIn(dir)).toEqual(stamps);
});

test("an undo never writes through a folder that has become a link", async () => {
  const { box, dir, project, sh, turn } = await prepared(`mkdir d ../outside; echo old | tee d/a d/b; ${SAVE}`);
  const before = filesIn(dir);
  await turn("echo new > d/a; rm d/b");
  await project.addTodo({ text: "Link it" });
  await turn("mv d/a ../outside; rmdir d; ln -s ../outside d");
  const outside = stampsIn(box.path("../outside"));
  await expect(project.undo({ id: "t1" })).rejects.toMatchObject({ code: "undo_conflict" });
  for (const id of ["t2", "t1"]) await project.undo({ id });
  expect(filesIn(dir)).toEqual(before);
  expect(stampsIn(box.path("../outside"))).toEqual(outside);
  expect(sh("git status --porcelain")).toBe("");
});

test("nothing is written to .git, so it may be read-only", async () => {
  const { box, project, sh, turn } = await prepared("echo staged > a; git add a");
  // Permissions do not stop root, so the stamps are what shows it.
  sh("chmod -R a-w .git");
  const stamps = stampsIn(box.path(".git"));
  try {
    await turn("echo new | tee a b");
    await project.undo({ id: "t1" });
    expect(stampsIn(box.path(".git"))).toEqual(stamps);
  } finally {
    sh("chmod -R u+w .git");
  }
  expect(box.read("a")).toBe("staged\n");
});

test("a private file stays private", async () => {
  const { project, sh, turn } = await prepared("echo old > key; chmod 600 key");
  await turn("echo new > key");
  await project.undo({ id: "t1" });
  expect(sh("ls -l key; cat key")).toMatch(/^-rw-------.*\nold\n$/);
});

test("dry runs write nothing", async () => {
  const { box, project, sh } = await prepared();
  const dryRun = (...args: string[]) => {
    const stamps = stampsIn(box.scratch, []);
    const body = box.ok([...args, "--dry-run"]);
    expect(differing(stamps, stampsIn(box.scratch, [])), args.join(" ")).toEqual([]);
    return body;
  };
  sh("echo mine > a");
  dryRun("todo", "claim");
  await project.claimTodo();
  sh("echo new > b");
  expect(dryRun("todo", "update").evidence.changed_files).toEqual(["b"]);
  await project.completeTodo({ note: "Done" });
  sh("echo later > a");
  expect(dryRun("undo", "t1").undo.files).toEqual(["b"]);
});

test("an agent takes back its own open turn, or only what is out of scope, and no more", async () => {
  const { box, dir, sh } = await prepared("mkdir src; echo mine > README.md", { flags: { scope: ["src"] } });
  const [worker, before] = [{ agent: "worker" }, filesIn(dir)];
  box.fails(3, "no_turn", ["undo"], worker);
  box.ok(["todo", "claim"], worker);
  sh("echo new | tee src/a README.md");
  expect(box.ok(["undo"], worker).undo.files).toEqual(["README.md", "src/a"]);
  expect(filesIn(dir)).toEqual(before);
  sh("mkdir -p src; echo new | tee src/a README.md");
  box.fails(3, "turn_open", ["undo", "t1"]);
  box.fails(3, "human_only", ["undo", "--cancel"], worker);
  expect(box.ok(["undo", "--out-of-scope"], worker).undo.files).toEqual(["README.md"]);
  expect(box.ok(["todo", "complete"], worker).evidence.changed_files).toEqual(["src/a"]);
  box.fails(3, "human_only", ["undo", "t1"], worker);
  expect(filesIn(dir)).toEqual({ ...before, "src/a": "file new\n" });
});

test("a person's undo does not become the work of a turn that is open beside it", async () => {
  const { box, project, turn } = await prepared();
  await turn("echo new > a");
  await project.addTodo({ text: "Elsewhere", scope: ["b"] });
  box.ok(["todo", "claim"], { agent: "worker" });
  box.write("b", "new");
  await project.undo({ id: "t1" });
  expect(box.ok(["todo", "complete"], { agent: "worker" }).evidence.changed_files).toEqual(["b"]);
});

test("cancelling a todo that changed files says so, and its command takes them back", async () => {
  const { box, dir, project, sh } = await prepared();
  const before = filesIn(dir);
  await project.claimTodo();
  sh("echo new > a");
  await project.updateTodo();
  const { stderr } = box.run(["todo", "cancel", "t1"]);
  expect(stderr).toMatch(/t1 has changed 1 file.*: a\./);
  sh(/"(loopx undo .*?)"/.exec(stderr)?.[1] ?? "false");
  expect(filesIn(dir)).toEqual(before);
  expect(box.todo("t1").status).toBe("cancelled");
});

test("a conflict says whether a later todo or the person's own edit is in the way", async () => {
  const { project, sh, turn } = await prepared("echo 0 > a; git add a; git commit -qm a");
  for (const id of ["first", "other", "second"]) await project.addTodo({ id, text: id });
  await turn("echo 1 > a");
  await turn("echo 1 > b");
  const refusal = (words: string, hint: string) =>
    expect(project.undo({ id: "first" })).rejects.toMatchObject({ message: expect.stringContaining(words), hint });
  sh("echo mine > a");
  await refusal("since your own edit is in the way: a.", "git diff HEAD -- a");
  sh("echo 1 > a");
  await turn("echo 2 > a");
  await refusal("since later work of second is in the way: a.", "loopx diff second");
  sh("echo mine > a");
  await refusal("since later work of second and your own edit are in the way", "loopx diff second");
});
