import { expect, test } from "vitest";
import { changesBetween } from "../../src/system/workspace/manifest.js";
import { observe } from "../../src/system/workspace/observe.js";
import { Sandbox } from "../support/sandbox.js";

function workspace(setUp: string, git = true) {
  const box = new Sandbox({ git });
  const place = { root: box.dir, env: box.env() };
  const sh = (script: string) => {
    const { status, stderr } = box.sh(`set -e; ${script}`);
    expect(status, stderr).toBe(0);
  };
  sh(setUp);
  const look = () => observe(place, box.path("../cache"));
  type Seen = Awaited<ReturnType<typeof look>>;
  const changes = (from: Seen, to: Seen) =>
    changesBetween(place, from.manifest, to.manifest).map(({ kind, path }) => `${kind} ${path}`);
  return { box, place, sh, look, changes };
}

const COMMIT = "git add -A; git commit -qm Work";
const FILES = "mkdir src; echo a > a; echo b > src/b; echo '*.log' > .gitignore";
const BASE = `${FILES}; ${COMMIT}`;
const SUBMODULE = `git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add "$SCRATCH/lib" lib; ${COMMIT}`;
const CRLF = "git config core.autocrlf true; git config core.safecrlf false";

test.each([
  ["an edit", BASE, "echo z > a", ["changed a"]],
  ["a new file", BASE, "mkdir -p x/y; : > x/y/z", ["added x/y/z"]],
  ["an edit on top of a staged one", BASE, "echo y > a; git add a; echo z > a", ["changed a"]],
  ["an intent to add", BASE, "echo n > n; git add -N n", ["added n"]],
  ["the executable bit", BASE, "chmod +x a", ["changed a"]],
  ["a new script", BASE, "echo : > s; chmod +x s", ["added s"]],
  ["a deletion", BASE, "rm a", ["removed a"]],
  ["a rename", BASE, "git mv a c", ["removed a", "added c"]],
  ["two files swapping content", BASE, "echo b > a; echo a > src/b", ["changed a", "changed src/b"]],
  ["a file becoming a folder", BASE, "rm a; mkdir a; echo a > a/a", ["removed a", "added a/a"]],
  ["a folder becoming a link", BASE, "mv src lib; ln -s lib src", ["added lib/b", "added src", "removed src/b"]],
  ["links, whole or broken", BASE, "ln -s a l; ln -s nowhere m", ["added l", "added m"]],
  [
    "odd names",
    BASE,
    `for n in ' a b ' '"q"' '*' -r $'l\\nf' é日; do echo x > "./$n"; done`,
    ["added  a b ", 'added "q"', "added *", "added -r", "added l\nf", "added é日"],
  ],
  [
    "more files than one call to git takes",
    BASE,
    "for n in {100..349}; do echo $n > f$n; done",
    Array.from({ length: 250 }, (_, n) => `added f${n + 100}`),
  ],
  ["CRLF under autocrlf", `${CRLF}; ${BASE}`, "printf 'z\\r\\n' | tee a > n", ["changed a", "added n"]],
  [
    "a file committed with CRLF before autocrlf",
    `printf 'a\\r\\n' > a; ${COMMIT}; ${CRLF}`,
    "printf 'zz\\r\\n' > a",
    ["changed a"],
  ],
  [
    "a file committed with CRLF and now declared text",
    `printf 'a\\r\\n' > a; ${COMMIT}; echo 'a text' > .git/info/attributes`,
    "printf 'zz\\r\\n' > a",
    ["changed a"],
  ],
  [
    "a merge conflict",
    `git checkout -qb side; echo s > a; ${COMMIT}; git checkout -q main; echo m > a; ${COMMIT}`,
    "git merge side || :",
    ["changed a"],
  ],
  ["a repository with no commit", `rm -rf .git; git init -q; ${FILES}`, "echo z > a", ["changed a"]],
  [
    "a SHA-256 repository",
    `rm -rf .git; git init -q --object-format=sha256; ${BASE}`,
    "echo z > a; ln -s a l",
    ["changed a", "added l"],
  ],
  ["an edit in a submodule", SUBMODULE, "echo z > lib/README.md", ["changed lib"]],
  ["a submodule at another commit", SUBMODULE, `cd lib; echo z > z; ${COMMIT}`, ["changed lib"]],
])("%s changes the revision, and staging or committing it does not", async (_, setUp, work, expected) => {
  const { box, place, sh, look, changes } = workspace(setUp);
  const before = await look();
  sh(work);
  const after = await look();
  expect(after.revision).not.toBe(before.revision);
  expect(changes(before, after)).toEqual(expected);
  box.git("add", "--all");
  expect((await look()).revision).toBe(after.revision);
  box.commit();
  const committed = await look();
  expect(committed).toMatchObject({ revision: after.revision, head: box.git("rev-parse", "HEAD") });
  expect(changes(before, committed)).toEqual(expected);
  expect(changes(after, committed)).toEqual([]);
  expect((await observe(place)).revision).toBe(after.revision);
});

test.each([
  ["an ignored file", "echo x > out.log"],
  ["loopx's own state", "mkdir .loopx; echo x > .loopx/journal.jsonl"],
  ["a new time, or other rights to read", "touch -t 200101010000 a; chmod 600 a"],
  ["an empty folder or a named pipe", "mkdir empty; mkfifo pipe"],
  ["a staged edit that was undone", "echo z > a; git add a; echo a > a"],
  ["untracking a file that stays", "git rm -q --cached a"],
  ["a checkout with other line endings", `${CRLF}; rm a; git checkout -q a`],
  ["rewritten history", "git commit -q --amend -m Other; git reflog expire --expire=now --all; git gc -q --prune=now"],
])("%s leaves the revision alone", async (_, work) => {
  const { sh, look } = workspace(BASE);
  const { revision } = await look();
  sh(work);
  expect(await look()).toMatchObject({ revision, clean: true });
});

test("a folder without git has a revision, which `git init` keeps", async () => {
  const { sh, look, changes } = workspace(FILES, false);
  const before = await look();
  sh("echo z > a; rm src/b; ln -s . loop; mkdir node_modules; echo x > node_modules/x");
  const after = await look();
  expect(changes(before, after)).toEqual(["changed a", "added loop", "removed src/b"]);
  sh(`rm -r node_modules; git init -q; ${COMMIT}`);
  expect((await look()).revision).toBe(after.revision);
});

test("the cache misses no edit that keeps the size and time, and may be garbled", async () => {
  const { sh, look } = workspace("echo 1 > n; touch -t 200101010000 n; sleep 0.1");
  const before = await look();
  sh("echo 2 > n; touch -t 200101010000 n");
  const { revision } = await look();
  expect(revision).not.toBe(before.revision);
  sh("for f in ../cache/*; do echo junk > $f; done");
  expect((await look()).revision).toBe(revision);
});

test("the variables of a git hook do not redirect it", async () => {
  const { place, look } = workspace(BASE);
  const env = { ...place.env, GIT_DIR: "elsewhere", GIT_INDEX_FILE: "elsewhere" };
  expect(await observe({ ...place, env })).toEqual(await look());
});

test("a broken repository is an error, not an empty workspace", async () => {
  await expect(workspace("echo junk > .git/index").look()).rejects.toMatchObject({ code: "git_failed" });
});
