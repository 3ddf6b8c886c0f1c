// A scratch repository in which a demo types real commands and shows what they print.
import { mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { withoutCaller } from "../hosts/identity.js";
import type { Session } from "../operations/core/session.js";
import { interruption } from "../operations/core/shell.js";
import { withoutStore } from "../system/caller.js";
import { LoopxError, unlessMissing, usageError } from "../system/errors.js";
import { git, type Place } from "../system/git.js";
import { type ProcessOptions, runProcess } from "../system/process.js";
import { shellWord } from "../system/text.js";
import { indent } from "./layout.js";
import { style } from "./style.js";

const STEP_TIMEOUT_MS = 120_000;
const AGENT_STEP_TIMEOUT_MS = 15 * 60_000;
/** All that the demo takes from the caller's environment, so that it is the same for a person, an agent and CI. */
const INHERITED = ["PATH", "TZ", "TMPDIR", "SystemRoot", "ComSpec", "PATHEXT", "XDG_CACHE_HOME"];

export class Stage implements Place {
  readonly root: string;
  readonly env: Place["env"];
  private readonly home = mkdtempSync(join(tmpdir(), "loopx-demo-"));
  private readonly bin = realpathSync(process.argv[1] as string);

  /** With `keepIn` the repository is made there and stays; otherwise it goes with `clear`. */
  constructor(
    private readonly session: Session,
    files: Record<string, string>,
    keepIn?: string,
  ) {
    this.root = keepIn === undefined ? join(this.home, "project") : resolve(session.cwd, keepIn);
    this.env = {
      ...Object.fromEntries(INHERITED.map((name) => [name, session.env[name]])),
      PATH: [dirname(process.execPath), session.env.PATH].join(delimiter),
      HOME: this.home,
      LOOPX_BIN: this.bin,
      FORCE_COLOR: style.bold("x") === "x" ? undefined : "1",
    };
    if (unlessMissing(() => readdirSync(this.root))?.length) {
      rmSync(this.home, { recursive: true });
      throw usageError(`The folder "${keepIn}" is not empty.`);
    }
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(this.root, path)), { recursive: true });
      writeFileSync(join(this.root, path), content);
    }
    git(this, ["init", "--quiet"]);
    git(this, ["config", "user.name", "loopx demo"]);
    git(this, ["config", "user.email", "demo@example.com"]);
    git(this, ["add", "--all"]);
    git(this, ["commit", "--quiet", "--message=Start"]);
  }

  say(text: string): void {
    this.session.log(`\n${style.bold(text)}\n`);
  }

  /** Runs loopx as a person would, and shows it. Any other exit code than the expected one ends the demo. */
  async type(args: string[], expectedExit = 0): Promise<void> {
    this.show(args);
    const output = await this.run(args, expectedExit);
    this.session.log(indent(output) + (expectedExit ? style.dim(`  (exit ${expectedExit})\n`) : ""));
  }

  typeGit(args: string[]): void {
    this.show(args, "git");
    this.session.log(indent(`${git(this, args).trimEnd()}\n`));
  }

  /** For a step that starts a real agent, which needs the caller's own home and login. Its output shows as it comes. */
  async typeAsCaller(args: string[]): Promise<void> {
    this.show(args);
    const env = withoutStore(withoutCaller(this.session.env));
    await this.run(args, 0, { env, timeoutMs: AGENT_STEP_TIMEOUT_MS, onOutput: this.session.log });
  }

  /** Reads the project's state without showing the command. */
  async read<T>(args: string[]): Promise<T> {
    return JSON.parse(await this.run([...args, "--json"], 0));
  }

  clear(): void {
    rmSync(this.home, { recursive: true, force: true });
  }

  private show(args: string[], program = "loopx"): void {
    this.session.log(`${style.cyan(`$ ${program} ${args.map(shellWord).join(" ")}`)}\n`);
  }

  private async run(args: string[], expectedExit: number, overrides?: Partial<ProcessOptions>): Promise<string> {
    const options = {
      root: this.root,
      env: this.env,
      timeoutMs: STEP_TIMEOUT_MS,
      signal: this.session.signal(),
      ...overrides,
    };
    const { exitCode, ending, output } = await runProcess([process.execPath, this.bin, ...args], options);
    if (ending === "aborted") throw interruption(this.session);
    if (exitCode === expectedExit) return output;
    throw new LoopxError(
      "demo_failed",
      `"loopx ${args[0]}" ended with ${exitCode ?? ending}, not ${expectedExit}:\n${output}`,
    );
  }
}
