// A scratch repository, driven through the built binary in an environment that inherits nothing.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished } from "vitest";
import { isOn } from "../../src/system/platform/platform.js";
import { askResident, runResident } from "./resident.js";

export const REPO = resolve(fileURLToPath(import.meta.url), "../../..");
export const BIN = join(REPO, "bin/loopx.cjs");
export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;

export interface CallOptions {
  /** Calls as this agent; without it the caller is a person. */
  agent?: string;
  cwd?: string;
  env?: Record<string, string | undefined>;
  input?: string;
}

/** All commands share a code cache, which makes the suite faster and exercises the cache. */
const CODE_CACHE = join(tmpdir(), `loopx-test-cache-${process.getuid?.()}`);

/** Where the system's programs are. On Windows the tests' scripts and checks run in the shell of Git for Windows. */
function systemTools() {
  if (!isOn("windows")) return { folders: ["/usr/local/bin", "/usr/bin", "/bin"], variables: {} };
  const { ProgramFiles = "", SystemRoot = "", PATHEXT } = process.env;
  const git = join(ProgramFiles, "Git");
  return {
    folders: [join(git, "cmd"), join(git, "usr/bin"), join(SystemRoot, "System32")],
    variables: { SystemRoot, PATHEXT, TEMP: tmpdir(), ComSpec: join(git, "usr/bin/sh.exe") },
  };
}
const SYSTEM = systemTools();

/** Commands that answer and are done. The others start workers, serve, or depend on the life of their process. */
const BRIEF = new Set(
  `start-goal connect status history export import apply diff undo deliver report review-packet graph note check preset
   backup restore todo goal gate quota monitor extension effect issue-fix research doctor logs install schedule`.split(
    /\s+/,
  ),
);
/** Variables that neither Node nor the launcher reads as it starts. */
const READ_LATE = /^(LOOPX_(?!NO_CODE_CACHE)|CLAUDE|CODEX|GIT_|GITHUB_|GH_)/;

/** Git makes the repository of the first project. The others are copies, which saves three processes each. */
let firstRepository: { folders: string[]; files: Map<string, Buffer> } | undefined;

export class Sandbox {
  /** Holds the project, HOME and `bin/loopx`. Scripts find it in $SCRATCH. */
  readonly scratch = realpathSync(mkdtempSync(join(tmpdir(), "loopx-test-")));
  readonly dir = join(this.scratch, "project");
  shiftMs = 0;

  constructor({ git = true } = {}) {
    onTestFinished(() => rmSync(this.scratch, { recursive: true, force: true, maxRetries: 5 }));
    mkdirSync(join(this.scratch, "home"));
    this.write("../bin/loopx", `#!/bin/sh\nexec "${process.execPath}" "${BIN}" "$@"\n`, 0o755);
    this.write("README.md", "A scratch project.\n");
    if (!git) return;
    firstRepository ??= this.makeRepository();
    for (const folder of firstRepository.folders) mkdirSync(this.path(folder), { recursive: true });
    for (const [file, bytes] of firstRepository.files) writeFileSync(this.path(file), bytes);
  }

  private makeRepository() {
    this.git("init", "--quiet", "--initial-branch=main");
    this.commit();
    const paths = readdirSync(this.dir, { recursive: true, encoding: "utf8" });
    const folders = paths.filter((path) => statSync(this.path(path)).isDirectory());
    const names = paths.filter((path) => !folders.includes(path) && !path.endsWith(".sample"));
    const files = new Map(names.map((name) => [name, readFileSync(this.path(name))]));
    rmSync(this.path(".git"), { recursive: true });
    return { folders, files };
  }

  env({ agent, env }: CallOptions = {}) {
    const clock = {
      NODE_OPTIONS: `--require ${JSON.stringify(join(REPO, "tests/support/clock.cjs"))}`,
      TEST_CLOCK_SHIFT_MS: String(this.shiftMs),
    };
    return {
      PATH: [join(this.scratch, "bin"), dirname(process.execPath), ...SYSTEM.folders].join(delimiter),
      ...SYSTEM.variables,
      HOME: join(this.scratch, "home"),
      XDG_CACHE_HOME: CODE_CACHE,
      SCRATCH: this.scratch,
      LANG: "C.UTF-8",
      GIT_AUTHOR_NAME: "Test",
      GIT_AUTHOR_EMAIL: "test@example.com",
      GIT_COMMITTER_NAME: "Test",
      GIT_COMMITTER_EMAIL: "test@example.com",
      ...(this.shiftMs !== 0 && clock),
      ...(agent && { LOOPX_AGENT: agent }),
      ...env,
    };
  }

  private spawnOptions(options: CallOptions = {}) {
    return {
      cwd: this.path(options.cwd ?? "."),
      env: this.env(options),
      input: options.input,
      encoding: "utf8" as const,
      timeout: 120_000,
      maxBuffer: 1 << 28,
    };
  }

  path(file: string) {
    return resolve(this.dir, file);
  }

  write(file: string, content: string | Uint8Array, mode?: number) {
    mkdirSync(dirname(this.path(file)), { recursive: true });
    writeFileSync(this.path(file), content, { mode });
  }

  read(file: string) {
    return readFileSync(this.path(file), "utf8");
  }

  /** How many lines a script has appended to a file in $SCRATCH. */
  tally(name: string) {
    return existsSync(this.path(`../${name}`)) ? this.read(`../${name}`).split("\n").length - 1 : 0;
  }

  passTime(ms: number) {
    this.shiftMs += ms;
  }

  git(...args: string[]) {
    return execFileSync("git", args, this.spawnOptions()).trim();
  }

  commit() {
    this.git("add", "--all");
    this.git("-c", "maintenance.auto=false", "commit", "--quiet", "--allow-empty", "--message=Work");
  }

  sh(script: string, options?: CallOptions) {
    return spawnSync("bash", ["-c", script], this.spawnOptions(options));
  }

  /** Runs the binary in a process of its own, whose output is a pipe. */
  fresh(args: string[], options?: CallOptions) {
    return spawnSync(process.execPath, [BIN, ...args], this.spawnOptions(options));
  }

  /** Runs a command with its text output. Brief commands share a process; `fresh` and `start` always make a new one. */
  run(args: string[], options?: CallOptions) {
    return this.suitsResident(args, options)
      ? runResident(BIN, args, this.spawnOptions(options))
      : this.fresh(args, options);
  }

  /** As `run`, without blocking a server that shares the test's process. */
  ask(args: string[], options?: CallOptions) {
    return this.suitsResident(args, options)
      ? askResident(BIN, args, this.spawnOptions(options))
      : this.start(args, options).done;
  }

  /** Whether the resident process would do just what a new one does. */
  private suitsResident(args: string[], options: CallOptions = {}) {
    if (process.env.TEST_PROCESSES === "fresh" || options.input !== undefined || args.includes("-")) return false;
    const word = args.find((arg) => arg !== "--json") ?? "";
    return BRIEF.has(word) && Object.keys(options.env ?? {}).every((name) => READ_LATE.test(name));
  }

  json(args: string[], options?: CallOptions) {
    const { status, stdout, stderr } = this.run(["--json", ...args], options);
    expect(stdout, stderr).toMatch(/^\{.*\}\n$/);
    return { status, stderr, body: JSON.parse(stdout) };
  }

  ok(args: string[], options?: CallOptions) {
    const { status, body, stderr } = this.json(args, options);
    expect({ status, error: body.error }, stderr).toEqual({ status: 0, error: undefined });
    return body;
  }

  /** Expects this exit status and error code, and gives the error. */
  fails(status: number, code: string, args: string[], options?: CallOptions) {
    const result = this.json(args, options);
    expect([result.status, result.body.error?.code], JSON.stringify(result.body)).toEqual([status, code]);
    return result.body.error;
  }

  /** The decision as "continue/todo_ready". */
  decision(options?: CallOptions) {
    const { body } = this.json(["quota", "should-run"], options);
    return `${body.decision}/${body.reason}`;
  }

  /** Starts the binary without waiting. It is ended with the test, if it is still running. */
  start(args: string[], options?: CallOptions) {
    const { cwd, env } = this.spawnOptions(options);
    const child = spawn(process.execPath, [BIN, ...args], { cwd, env });
    const output = { stdout: "", stderr: "" };
    for (const stream of ["stdout", "stderr"] as const) {
      child[stream].setEncoding("utf8").on("data", (text) => {
        output[stream] += text;
      });
    }
    const done = new Promise<typeof output & { status: number | null }>((finish) =>
      child.on("close", (status) => finish({ status, ...output })),
    );
    onTestFinished(async () => {
      child.kill("SIGTERM");
      await done;
    });
    return { child, output, done };
  }

  goal(...flags: string[]): string {
    return this.ok(["start-goal", "--goal-text", "Ship the export", ...flags]).goal.id;
  }

  add(text: string, ...flags: string[]): string {
    return this.ok(["todo", "add", text, ...flags]).todo.id;
  }

  todo(id: string) {
    return this.ok(["todo", "show", id]).todo;
  }
}
