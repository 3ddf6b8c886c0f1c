// Writes fixtures/state/first-release: git projects that the first release left with work under way.
// Give it the path of that release's bin/loopx.cjs. The fixtures stand for projects that users already have, so they
// are never written again to make a test pass.
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const repo = resolve(fileURLToPath(import.meta.url), "../..");
const target = join(repo, "fixtures/state/first-release");
const [, , release] = process.argv;
if (!release) throw new Error("Name the first release's bin/loopx.cjs.");
if (existsSync(target)) throw new Error(`${target} exists already, and a released fixture must not change.`);

const NOW = "2026-01-05T09:00:00Z";
const scratch = mkdtempSync(join(tmpdir(), "loopx-fixture-"));
const dir = join(scratch, "project");

function run(file: string, args: string[], agent?: string): string {
  const author = { GIT_AUTHOR_NAME: "user", GIT_AUTHOR_EMAIL: "user@example.com", GIT_AUTHOR_DATE: NOW };
  const committer = { GIT_COMMITTER_NAME: "user", GIT_COMMITTER_EMAIL: "user@example.com", GIT_COMMITTER_DATE: NOW };
  const env = { PATH: "/usr/bin:/bin", HOME: scratch, TEST_NOW: NOW, LOOPX_AGENT: agent, ...author, ...committer };
  return execFileSync(file, args, { cwd: dir, env, encoding: "utf8" });
}

const node = ["--require", join(repo, "tests/support/frozen.cjs"), resolve(release)];
const git = (words: string): string => run("git", words.split(" "));
const person = (words: string): string => run(process.execPath, [...node, ...words.split(" ")]);
const builder = (words: string): string => run(process.execPath, [...node, ...words.split(" ")], "builder");

function write(name: string, text: string, mode?: number): void {
  mkdirSync(dirname(join(dir, name)), { recursive: true });
  writeFileSync(join(dir, name), text, { mode });
}

function stray(): void {
  person("start-goal --goal-id export --goal-text Export --scope src");
  person("todo add --id writer Write");
  builder("todo claim writer");
  write("src/export.txt", "id,name\n");
  write("manual.txt", "Changed out of scope\n");
  builder("todo update --status blocked --note Strayed");
}

const CASES: Record<string, () => void> = {
  "mid-turn": () => {
    person("start-goal --goal-id export --goal-text Export --protect manual.txt");
    person("todo add --id writer Write");
    person("todo add --id release --needs-approval publish --pin-revision Release");
    write("src/untracked.sh", "echo untracked\n", 0o755);
    builder("todo claim writer");
    write("src/export.txt", "id,name\n");
    write("src/build.sh", "echo edited\n");
    person("gate approve g1");
  },
  strays: stray,
  "undo-todo": () => {
    stray();
    person("todo cancel writer");
  },
};

try {
  for (const [name, work] of Object.entries(CASES)) {
    rmSync(scratch, { recursive: true, force: true });
    write("manual.txt", "The manual\n");
    write("src/build.sh", "echo build\n", 0o755);
    write("src/test.sh", "echo test\n", 0o755);
    for (const words of ["init --quiet --initial-branch=main", "add --all", "commit --quiet --message=Start"])
      git(words);
    work();
    // The state folder's own .gitignore is left out, since it would hide the fixture from git.
    const isLeftOut = (path: string): boolean => [".git", ".loopx"].includes(basename(path));
    cpSync(dir, join(target, name, "workspace"), { recursive: true, filter: (path) => !isLeftOut(path) });
    for (const part of ["journal.jsonl", "state.json", "blobs"])
      cpSync(join(dir, ".loopx", part), join(target, name, "state", part), { recursive: true });
    writeFileSync(join(target, name, "commits.txt"), git("fast-export main"));
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
