// What a team's worktrees take from the project, and what they never lose.

import { existsSync, readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { installCommand } from "../../src/system/install.js";
import { suggestCheck } from "../../src/system/toolchain.js";
import { type CallOptions, Sandbox } from "../support/sandbox.js";
import { SLOW } from "../support/slow.js";

const OFFLINE = {
  env: {
    npm_config_offline: "true",
    npm_config_audit: "false",
    npm_config_fund: "false",
    npm_config_update_notifier: "false",
  },
};
const PACKAGES = `for n in one two; do mkdir ../$n; echo '{"name":"'$n'","version":"1.0.0"}' > ../$n/package.json
  echo 1 > ../$n/index.js; tar czf $n.tgz -C .. $n; done
  echo node_modules > .gitignore; echo '{"name":"app"}' > package.json; npm install ./one.tgz; git add -A; git commit -qm App`;

const ONE = ["run", "--workers", "1"];
const GO = ["go", "--no-sandbox"];

/** A project that a script has prepared, with a goal `g` and a todo for each check. */
function project(prepare: string, checks: Record<string, string>) {
  const box = new Sandbox();
  const { status, stderr } = box.sh(`set -e; ${prepare}`, OFFLINE);
  expect(status, stderr).toBe(0);
  box.goal("--goal-id", "g");
  for (const [id, check] of Object.entries(checks)) box.add(`Do ${id}`, "--id", id, "--check", check);
  return box;
}

/** Runs the goal until only closing is left. */
function night(box: Sandbox, command: string[], worker: string, options: CallOptions = OFFLINE) {
  const { body, stderr } = box.json([...command, "--", "sh", "-c", worker], options);
  expect(body, stderr).toMatchObject({ reason: "confirm_closure" });
  return { turns: body.turns_run, log: stderr };
}

const merged = (box: Sandbox) => box.git("diff", "--name-only", "main", "loopx/g").split("\n");
const kept = (box: Sandbox, path: string) => box.sh(`cat "$HOME"/.local/state/loopx/kept/*/g/*/${path}`).stdout;
const hook = (name: string, script: string) =>
  `cat > .git/hooks/${name} <<'END'\n#!/bin/sh\n${script}\nEND\nchmod +x .git/hooks/${name}`;

const PYTEST_EXTRA = '[project.optional-dependencies]\ndocs = ["sphinx"]\ndev = ["pytest>=8"]';
const APP = '{"scripts":{"test":"jest"}}';

test.each([
  [{ "package.json": APP, "package-lock.json": "" }, "npm ci", "npm test"],
  [{ "package.json": APP, "pnpm-lock.yaml": "" }, "pnpm install --frozen-lockfile", "pnpm test"],
  [{ "package.json": APP, "yarn.lock": "# v1" }, "yarn install --frozen-lockfile", "yarn test"],
  [{ "package.json": APP, "yarn.lock": "\n__metadata:\n" }, "yarn install --immutable", "yarn test"],
  [{ "package.json": APP, "bun.lockb": "" }, "bun install --frozen-lockfile", "bun run test"],
  [{ "package.json": '{"devDependencies":{"jest":"1"}}' }, "npm install --no-package-lock", undefined],
  [{ "package.json": APP }, undefined, "npm test"],
  [{ "pyproject.toml": PYTEST_EXTRA, "uv.lock": "" }, "uv sync --frozen --extra dev", "uv run pytest"],
  [{ "pyproject.toml": "[", "poetry.lock": "" }, "poetry install -n", "poetry run pytest"],
  [{ "pyproject.toml": "" }, undefined, "pytest"],
  [{ "go.mod": "" }, undefined, "go test -v ./..."],
])("the files %j call for %s, and are tested with %s", (files, install, check) => {
  const box = new Sandbox({ git: false });
  for (const [name, text] of Object.entries(files)) box.write(name, text);
  expect([installCommand(box.dir), suggestCheck(box.dir)]).toEqual([install, check]);
});

test.each([
  { name: "go", command: GO },
  { name: "--setup", command: [...ONE, "--setup", "npm ci"] },
])("under $name a new package is there for the merge, the next todo and goal close", SLOW, ({ command }) => {
  const box = project(PACKAGES, { a: "node a.js" });
  box.add("Use both", "--id", "b", "--after", "a", "--check", "node b.js");
  const worker = `[ $LOOPX_TODO = b ] || npm install ./two.tgz; echo 'require("one"); require("two")' > $LOOPX_TODO.js`;
  expect(night(box, command, worker).turns).toBe(2);
  expect(merged(box)).toEqual(["a.js", "b.js", "package-lock.json", "package.json"]);
  box.sh('rm -rf "$HOME/.local/state/loopx/worktrees"');
  expect(box.ok(["goal", "close"], OFFLINE).goal.verified).toBe(true);
});

test("set-up is repeated only for a new lock file, and one that breaks it goes back to the worker", SLOW, () => {
  const box = project("echo good > deps.lock; git add -A; git commit -qm Lock", { a: "test -f a" });
  box.add("Do b", "--id", "b", "--after", "a", "--check", "test -f b");
  const setup = 'mkdir deps; echo "$(basename "$PWD") $(cat deps.lock)" >> "$SCRATCH/setups"; ! grep bad deps.lock';
  const worker = `case $LOOPX_TODO in a) touch a;; b) touch b; echo bad > deps.lock;;
    *) grep -q 'Make the set-up work again' && echo better > deps.lock;; esac`;
  expect(night(box, [...ONE, "--setup", setup], worker).turns).toBe(3);
  expect(box.git("show", "loopx/g:deps.lock")).toBe("better");
  expect(box.read("../setups").match(/(?<=worker-1 ).*/g)).toEqual(["good", "bad"]);
  expect(box.read("../setups").match(/(?<=merged ).*/g)).toEqual(["good", "bad", "good", "better"]);
});

test("a lock file that git ignores does not choose the set-up", SLOW, () => {
  const prepare = `${PACKAGES}; git rm -q package-lock.json; echo package-lock.json >> .gitignore; git commit -qam Unlock`;
  const box = project(prepare, { a: "test -f a" });
  box.add("Add two", "--id", "b", "--after", "a", "--check", "grep -q two package.json");
  const worker = "case $LOOPX_TODO in a) npm install; touch a;; b) npm pkg set dependencies.two=file:two.tgz;; esac";
  const { turns, log } = night(box, GO, worker);
  expect([turns, [...new Set(log.match(/set-up: .*/g))]]).toEqual([2, ["set-up: npm install --no-package-lock"]]);
});

test("go in a subfolder takes its test and install commands where the root has none", SLOW, () => {
  const box = new Sandbox();
  const prepare = `set -e; mkdir -p "my app/src"; cd "my app"; ${PACKAGES}; npm pkg set scripts.test="node a.js"
    git rm -q --cached package-lock.json; echo package-lock.json >> .gitignore; git commit -qam Test`;
  expect(box.sh(prepare, OFFLINE).status).toBe(0);
  const worker = `echo 'require("one")' > "my app/a.js"`;
  const { log } = night(box, [...GO, "G", "--no-plan"], worker, { ...OFFLINE, cwd: box.path("my app/src") });
  expect(log).toMatch(/Check: +cd 'my app' && npm test\n.*set-up: cd 'my app' && npm install --no-package-lock\n/s);
  expect(box.ok(["goal", "close"], OFFLINE).goal.verified).toBe(true);
});

test("a lone worker's todo starts from the one before it", SLOW, () => {
  const box = project("true", { a: "grep -q a list", b: "grep -q b list" });
  expect(night(box, GO, "echo $LOOPX_TODO >> list").turns).toBe(2);
  expect(box.git("show", "loopx/g:list")).toBe("a\nb");
});

test("a set-up that fails without any work stops the run before a turn", () => {
  const box = project("true", { a: "test -f a" });
  const error = box.fails(1, "setup_failed", [...ONE, "--setup", "exit 3", "--", "touch", "a"]);
  expect(error.message).toMatch(/"exit 3" failed .*\(exit 3\).*--setup\.$/);
  expect(box.ok(["quota", "status"]).quota.spent_turns).toBe(0);
});

test("included files reach the worker and the merge's check, and never the branch", SLOW, () => {
  const box = project(
    `printf '.env\\nother\\n' > .gitignore; printf '.env\\ndraft\\n' > .worktreeinclude; git add -A; git commit -qm Rules
    mkdir api; echo dev > api/.env; touch other draft`,
    { a: "cmp mode api/.env && ! test -e other -o -e draft" },
  );
  night(box, ONE, "cp api/.env mode; : > .gitignore");
  expect(merged(box)).toEqual([".gitignore", "mode"]);
});

test("work beside what set-up made is merged, and an ignored file is set aside", SLOW, () => {
  const box = project("printf 'data/*.db\\n*.local\\n' > .gitignore; git add -A; git commit -qm Rules", {
    a: "test -f code -a -d tmp/pids",
  });
  const setup = "mkdir -p data deps tmp/pids; touch data/dev.db data/made; cd deps; touch $(seq 150)";
  const worker = "echo rows > data/seed.sql; touch code deps/more tmp/work; echo only > key.local";
  // As pytest's does, this cache ignores itself, so git names its files and not the folder.
  const cache = "mkdir .cached; echo '*' > .cached/.gitignore; touch .cached/CACHEDIR.TAG";
  expect(night(box, [...ONE, "--setup", setup], `${worker}; ${cache}`).log).toContain("No branch has key.local from");
  expect(merged(box)).toEqual(["code", "data/seed.sql", "tmp/work"]);
  expect(kept(box, "key.local")).toBe("only\n");
});

const SCAFFOLD = "mkdir web; cd web; git init -qb trunk; echo page > page";

test.each([
  ["a repository without a commit", SCAFFOLD],
  ["a repository that it staged", `${SCAFFOLD}; git add -A; git commit -qm New; cd ..; git add -A; git commit -qm Web`],
  ["a repository in a repository", `git init -qb trunk outer; cd outer; ${SCAFFOLD}`],
  ["a repository in place of the worktree's", "rm .git; git init -qb trunk; echo page > page"],
])("the files of %s are merged, and its history is kept", SLOW, (_, worker) => {
  const box = project("true", { a: "find . -name page | grep -q ." });
  expect(night(box, ONE, worker).turns).toBe(1);
  const [page = ""] = merged(box);
  expect(box.git("show", `loopx/g:${page}`)).toBe("page");
  expect(kept(box, page.replace("page", ".git/HEAD"))).toBe("ref: refs/heads/trunk\n");
});

test("a worktree with work in a submodule stays", SLOW, () => {
  const box = project(
    `git config --global protocol.file.allow always
    git clone -q . ../lib; git submodule -q add "$SCRATCH/lib" lib; git commit -qm Library`,
    { a: "test -f a" },
  );
  const worker = 'touch a; cd lib; pwd > "$SCRATCH/where"; echo fix > fix; git add fix; git commit -qm Fix';
  const { log } = night(box, [...ONE, "--setup", "git submodule update --init"], worker);
  expect(log).toContain("no branch has the work in its submodule lib");
  box.ok(["goal", "close"]);
  expect(box.git("-C", box.read("../where").trim(), "show", "HEAD:fix")).toBe("fix");
});

test("locks that a killed git command left are removed", SLOW, () => {
  const box = project("true", { a: "test -f a", b: "test -f b" });
  const locks = "index HEAD $(git symbolic-ref HEAD) refs/heads/loopx/g";
  const worker = `touch $LOOPX_TODO; for name in ${locks}; do touch -t 202001010000 "$(git rev-parse --git-path $name).lock"; done`;
  night(box, ONE, worker);
  expect(merged(box)).toEqual(["a", "b"]);
});

test("a path into the person's checkout leads into the worktree", SLOW, () => {
  const box = project(
    "mkdir bin; echo 'exit 0' > bin/tool; chmod +x bin/tool; git add -A; git commit -qm Tool; echo k > key",
    { a: 'test -f a && test -f "$KEY" && tool' },
  );
  const env = { PATH: `${box.path("bin")}:${box.env().PATH}`, KEY: box.path("key") };
  const turn = (worker: string) => box.json([...ONE, "--once", "--", "sh", "-c", worker], { env });
  turn("touch a; echo 'exit 1' > bin/tool");
  expect(box.todo("a").status).toBe("open");
  turn("echo true > bin/tool");
  expect(box.todo("a")).toMatchObject({ status: "done", verified: true });
});

test.skipIf(!existsSync("/usr/bin/python3"))("an editable install imports the worktree's code", SLOW, () => {
  const box = project(
    `mkdir src; echo 'ok = True' > src/app.py; touch pyproject.toml; printf '.venv\\n__pycache__\\n' > .gitignore
    git add -A; git commit -qm App; python3 -m venv --without-pip .venv
    echo "$PWD/src" > "$(echo .venv/lib/*/site-packages)/app.pth"`,
    { a: "test -f a && python -Bc 'import app; assert app.ok'" },
  );
  const env = { PATH: `${box.path(".venv/bin")}:${box.env().PATH}`, VIRTUAL_ENV: box.path(".venv") };
  const turn = (worker: string) => box.json([...ONE, "--once", "--", "sh", "-c", worker], { env });
  turn("touch a; echo 'ok = False' > src/app.py");
  expect(box.todo("a").status).toBe("open");
  turn("echo 'ok = 1' > src/app.py");
  expect(box.todo("a")).toMatchObject({ status: "done", verified: true });
});

test("a worker can use a stash of its own, but not the person's", () => {
  const box = project("for n in 1 2; do echo $n > private; git stash -qu; done", { a: "test -f a" });
  const before = box.git("stash", "list", "--format=%H %gs");
  night(box, ONE, "touch a; git stash -u; git stash pop; git stash pop; git stash apply 1; git stash drop; true");
  expect(merged(box)).toEqual(["a"]);
  expect(box.git("stash", "list", "--format=%H %gs")).toBe(before);
  expect(box.sh("git stash pop >&2 && cat private").stdout).toBe("2\n");
});

test("a filter finds its key in a worktree, and one that fails is named", SLOW, () => {
  const box = project(
    `mkdir .git/vault; touch .git/vault/key; git config filter.vault.required true
    for way in clean smudge; do git config filter.vault.$way 'test -f "$(git rev-parse --git-dir)/vault/key" && tr a-z n-za-m'; done
    echo 'secret filter=vault' > .gitattributes; echo plain > secret; git add -A; git commit -qm Secret`,
    { a: "grep -q plain a" },
  );
  night(box, ONE, "cp secret a");
  expect(merged(box)).toEqual(["a"]);
  expect(readdirSync(box.path(".git/vault"))).toEqual(["key"]);
  box.add("More");
  box.sh("git config filter.vault.smudge false");
  expect(box.fails(1, "git_failed", [...ONE, "--", "true"]).message).toMatch(/^The filter "vault"/);
});

test("under go a hook's refusal goes back to the worker, and a formatter's changes are taken", SLOW, () => {
  const script = `if git diff --cached | grep -q '^+debugger'; then echo "No debugger, please"; exit 1; fi
grep -qx tidy a || { echo tidy >> a; exit 1; }`;
  const box = project(hook("pre-commit", script), { a: "test -f a" });
  const worker = `if grep -q 'No debugger, please'; then echo clean > a; else echo debugger > a; fi
    loopx todo complete --note "Wrote the file"`;
  expect(night(box, GO, worker).turns).toBe(2);
  expect(box.git("show", "loopx/g:a")).toBe("clean\ntidy");
  expect(box.git("log", "--format=%B", "main..loopx/g")).toMatch(/^a: Do a\n\nWrote the file\n\nCheck: test -f a/);
});

test("where a hook refuses loopx's message, the worker's note is the message", () => {
  const box = project(hook("commit-msg", 'head -1 "$1" | grep -q "^feat: "'), { a: "test -f a" });
  const worker = "grep -q 'as a commit message' && touch a; loopx todo complete --note 'feat: add a'";
  expect(night(box, GO, worker).turns).toBe(1);
  expect(box.git("log", "--format=%B", "main..loopx/g")).toMatch(/^feat: add a\n\nLoopx-Goal: g\nLoopx-Todo: a\n/);
});

test("each worker and its checks have a port, and checks that share one do not fail each other", SLOW, () => {
  const check = (id: string) =>
    `echo $LOOPX_PORT >> "$SCRATCH/checked-$(basename "$PWD")"
    mkdir "$SCRATCH/port"; sleep 1; rmdir "$SCRATCH/port"; test -f ${id}`;
  const box = project("true", { a: check("a"), b: check("b") });
  const worker = `touch $LOOPX_TODO; echo $LOOPX_PORT > "$SCRATCH/$(basename "$PWD")"
    until [ -f "$SCRATCH/worker-1" -a -f "$SCRATCH/worker-2" ]; do sleep 0.1; done
    loopx todo complete || echo refused >> "$SCRATCH/refusals"`;
  const { turns, log } = night(box, ["run", "--workers", "2"], worker);
  expect([turns, box.tally("refusals")]).toEqual([2, 0]);
  expect(log).toContain("runs again alone");
  const ports = ["worker-1", "worker-2"].map((name) => box.read(`../${name}`));
  expect(new Set(ports.map(Number).filter((port) => port > 1023)).size).toBe(2);
  expect(box.read("../checked-worker-1").replaceAll(ports[0] as string, "")).toBe("");
});

test("git 2.30 is refused before a turn, and doctor says so", () => {
  const box = project("true", { a: "test -f a" });
  const real = box.sh("command -v git").stdout.trim();
  box.write("../bin/git", `#!/bin/sh\n[ "$1" = version ] && exec echo git version 2.30.2\nexec ${real} "$@"\n`, 0o755);
  expect(box.fails(2, "usage", [...ONE, "--", "touch", "a"]).message).toContain("2.34 or newer, and this is git 2.30");
  expect(box.ok(["quota", "status"]).quota.spent_turns).toBe(0);
  expect(box.run(["doctor", "--deep"]).stdout).toContain("2.34 or newer");
});
