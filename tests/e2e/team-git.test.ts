// A team in repositories that are set up as people's are.

import { existsSync, readFileSync, rmdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { Sandbox } from "../support/sandbox.js";
import { SLOW } from "../support/slow.js";

/** Two todos that conflict in one file. A repair leaves the markers at first, which has to be noticed. */
const WORKER = `
mkdir -p out; echo x > out/$LOOPX_TODO; git add out 2>/dev/null
case $LOOPX_TODO in
  p?) echo $LOOPX_TODO > é ;;
  *) mkdir "$SCRATCH/tried" || { grep -qF 'no conflict marker is left: é.' && sed -i.bak '/^[<=>|]/d' é; rm é.bak; } ;;
esac
loopx todo complete
`;

const config = (...settings: string[]) => settings.map((each) => `git config --global ${each}`).join("; ");
const OPINIONS = config(
  "core.quotePath true",
  "core.autocrlf true",
  "core.safecrlf true",
  "core.commentChar p",
  "color.ui always",
  "commit.cleanup strip",
  "commit.gpgSign true",
  "diff.renames copies",
  "merge.ff only",
  "merge.conflictStyle diff3",
  "merge.verifySignatures true",
  "status.showUntrackedFiles no",
);
const HOOKS = `for name in pre-commit commit-msg post-checkout post-merge; do
  printf '#!/bin/sh\\nexit 1\\n' > .git/hooks/$name; chmod +x .git/hooks/$name; done`;
const SUBMODULE = `${config("protocol.file.allow always", "submodule.recurse true")}
  git clone -q . ../lib; git submodule -q add "$SCRATCH/lib" lib; git commit -qm Library`;
const SHA_256 = "rm -rf .git; git init -qb main --object-format=sha256; git add -A; git commit -qm Start";

test.each([
  { name: "strong opinions and hooks", setUp: `${OPINIONS}; ${HOOKS}` },
  { name: "a sparse checkout and SHA-256", setUp: `${SHA_256}; git sparse-checkout set src`, check: "test -f é" },
  {
    name: "a submodule",
    setUp: SUBMODULE,
    check: "test -f lib/README.md",
    flags: ["--setup", "git submodule update --init"],
  },
  { name: "a hook's variables and half an identity", setUp: config("user.useConfigOnly true"), fromHook: true },
])("a team merges and repairs with $name", SLOW, ({ setUp, check = "true", flags = [], fromHook }) => {
  const box = new Sandbox();
  expect(box.sh(`set -e; ${setUp}`).status).toBe(0);
  box.goal("--goal-id", "g");
  for (const id of ["p1", "p2"]) box.add("Write", "--id", id, "--check", check);
  const env = fromHook
    ? {
        GIT_DIR: box.path(".git"),
        GIT_INDEX_FILE: box.path(".git/index"),
        GIT_AUTHOR_NAME: undefined,
        GIT_AUTHOR_EMAIL: undefined,
      }
    : {};

  const { body, stderr } = box.json(["run", "--workers", "2", ...flags, "--", "sh", "-c", WORKER], { env });

  expect(body, stderr).toMatchObject({ reason: "confirm_closure", turns_run: 4 });
  expect(box.git("show", "loopx/g:é").split("\n").sort()).toEqual(["p1", "p2"]);
  expect(box.git("ls-tree", "--name-only", "loopx/g:out")).toMatch(/^p1\np2\n/);
  expect(box.git("status", "--porcelain", "--untracked-files=all")).toBe("");
});

test("a worktree whose submodule is behind does not take its update back", () => {
  const box = new Sandbox();
  expect(box.sh(`set -e; ${SUBMODULE}`).status).toBe(0);
  box.goal("--goal-id", "g");
  for (const id of ["a", "b"]) box.add("Write", "--id", id, "--check", `test -f ${id}`);
  const turn = ["run", "--workers", "1", "--once", "--setup", "git submodule update --init"];
  box.ok([...turn, "--", "sh", "-c", "touch a"]);
  expect(
    box.sh("git merge -q loopx/g && git -C lib commit -qm New --allow-empty && git commit -qam Update").status,
  ).toBe(0);
  box.ok([...turn, "--", "sh", "-c", "touch b"]);
  expect(box.git("diff", "--name-only", "main", "loopx/g")).toBe("b");
});

test.each(["switch --create mine", "switch --detach"])("a killed team keeps work done after git %s", (move) => {
  const box = new Sandbox();
  box.goal("--check", "test -f work");
  const team = ["run", "--workers", "2", "--", "sh", "-c"];
  box.run([...team, `git ${move}; touch work; pwd > "$SCRATCH/tree"; kill -9 $PPID`]);
  const tree = readFileSync(join(box.scratch, "tree"), "utf8").trim();
  // Spares the wait for the killed run's lock to go stale.
  rmdirSync(`${dirname(tree)}.lock`);
  if (move.includes("detach")) {
    box.ok(["goal", "abandon", "--note", "Enough"]);
    expect(existsSync(join(tree, "work"))).toBe(true);
  } else {
    expect(box.json([...team, "loopx todo complete"]).body.reason).toBe("confirm_closure");
    expect(existsSync(tree)).toBe(false);
  }
});
