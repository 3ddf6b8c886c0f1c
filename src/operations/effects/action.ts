// What an effect does and how it is read back: a program, or an extension's provider.
import { realpathSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import type { StartEffect } from "../../kernel/effect.js";
import { probeLine } from "../../kernel/gate/allowance.js";
import { DEFAULTS } from "../../kernel/limits.js";
import type { Effect, ProviderCall } from "../../kernel/model.js";
import { brief } from "../../kernel/words.js";
import { sha256 } from "../../system/digest.js";
import { unlessMissing, usageError } from "../../system/errors.js";
import type { ProcessResult } from "../../system/process.js";
import { canBeObserved, portablePath } from "../../system/project.js";
import { mask, maskingWriter } from "../../system/secrets.js";
import { plain, shellWord } from "../../system/text.js";
import { type Session, warn } from "../core/session.js";
import { runCommand } from "../core/shell.js";
import { storedCall } from "../extensions/stored-call.js";
import { ATTEMPT_VARIABLE, type Attempt } from "./attempt.js";

/**
 * How much output is kept in memory. It is far more than is stored, so that secrets are masked before the output is
 * cut.
 */
const STDOUT_CHARS = 64_000;

interface Given extends Partial<ProviderCall>, Pick<StartEffect, "readback" | "needsApproval"> {
  command?: string[];
}

interface Action {
  intent: Pick<
    StartEffect,
    "command" | "commandDigest" | "folder" | "readback" | "needsApproval" | "call" | "question"
  >;
  /** After exit 0, `output` is stdout alone. */
  run(key: string, timeoutMs: number, attempt: Attempt): Promise<Omit<ProcessResult, "durationMs">>;
}

async function byProvider(session: Session, call: ProviderCall, asked: string | undefined): Promise<Action> {
  const { approvalOver, ask, providerFor } = await import("../extensions/providers.js");
  const { manifest, name } = providerFor(session, "effect", call.provider);
  const approval = manifest.effects[name]?.approval;
  const exact = approval === "input" ? approvalOver(call) : undefined;
  const needsApproval = exact?.grants ?? approval ?? asked;
  if (asked !== undefined && asked !== needsApproval)
    throw usageError(`${call.provider} needs "${needsApproval}", not "${asked}".`);
  const commandDigest = sha256(JSON.stringify(call));
  const line = await mask(probeLine(call), session.env);
  // Accepting the start of a long input must not accept every input that starts so.
  const command = line.length > 2000 ? `${brief(line, 2000)} #${commandDigest.slice(0, 16)}` : line;
  return {
    intent: {
      command,
      commandDigest,
      readback: `extension ${call.provider} readback`,
      needsApproval,
      call,
      question: exact?.question,
    },
    async run(key, timeoutMs, { onStart }) {
      const { fault, error, output = "" } = await ask(session, "effect", call, { key, timeoutMs, onStart });
      if (fault !== undefined) return { ending: session.signal()?.aborted ? "aborted" : "killed", output: fault };
      return { ending: "exited", exitCode: error === undefined ? 0 : 1, output: error ?? output };
    },
  };
}

/** The folder is stored as a relative path, so that worktrees, clones and a moved project agree on it. */
function folderOf({ cwd, project }: Session): string | undefined {
  const real = unlessMissing(() => realpathSync(cwd)) ?? resolve(cwd);
  const folder = portablePath(project.workspace, real);
  if (folder.split("/")[0] === ".." || isAbsolute(folder)) return real;
  return folder === "." ? undefined : folder;
}

/** Only whole segments of a path match, so that "src.tgz" does not name "src". */
function names(line: string, folder: string): boolean {
  const inSteps = (text: string): string => `/${text}/`.replace(/[\s'";&|()<>=/]+/g, "/");
  return inSteps(line).includes(inSteps(folder));
}

/** The caller's checkout stands in for a worktree that is gone. */
function workspaceOf({ project }: Session, { workspace }: Effect): string {
  const own = workspace === undefined ? undefined : resolve(project.root, workspace);
  return own !== undefined && canBeObserved(own) ? own : project.workspace;
}

async function runProgram(
  session: Session,
  argv: string[],
  timeoutMs: number,
  attempt: Attempt,
): Promise<ProcessResult> {
  const echo = maskingWriter(session.env, session.log);
  let stdout = "";
  const onStdout = (text: string): void => {
    stdout = (stdout + text).slice(-STDOUT_CHARS);
    echo.write(text);
  };
  const ran = await runCommand(session, argv, {
    within: "person",
    timeoutMs,
    echo: true,
    root: session.cwd,
    outlivesUs: true,
    env: { [ATTEMPT_VARIABLE]: attempt.id },
    onStart: attempt.onStart,
    onStdout,
  });
  await echo.end();
  return { ...ran, output: plain(stdout) + (ran.exitCode === 0 ? "" : ran.output) };
}

export async function actionOf(
  session: Session,
  { command: argv = [], provider, input, readback, needsApproval }: Given,
): Promise<Action> {
  if (provider !== undefined) {
    if (argv.length > 0 || readback !== undefined) throw usageError("A provider brings its own action and readback.");
    return byProvider(session, storedCall(session, provider, input), needsApproval);
  }
  if (argv.length === 0 || input)
    throw usageError("Give the command after --, or a --provider.", "loopx effect run --help");
  const command = await mask(argv.map(shellWord).join(" "), session.env);
  const folder = folderOf(session);
  // A readback that looks in the wrong folder says no, and the effect would run again.
  if (folder !== undefined && readback !== undefined && !names(readback, folder))
    warn(
      session,
      `the command runs in ${folder}, but its readback at the workspace root. If that names a relative path, begin it with: cd ${shellWord(folder)} || exit 2;`,
    );
  return {
    intent: {
      command,
      commandDigest: sha256(JSON.stringify(argv)),
      folder,
      readback,
      needsApproval,
    },
    run: (_key, timeoutMs, attempt) => runProgram(session, argv, timeoutMs, attempt),
  };
}

/** Whether it happened, or nothing if the readback cannot tell. A command says so by exit 0 or 1. */
export async function readBack(session: Session, effect: Effect, command: string): Promise<boolean | undefined> {
  if (effect.call && command === effect.readback) {
    const {
      fault,
      error = fault,
      happened,
    } = await (await import("../extensions/providers.js")).ask(session, "readback", effect.call, { key: effect.id });
    if (error !== undefined) session.log(`${error}\n`);
    return error === undefined ? happened : undefined;
  }
  const root = workspaceOf(session, effect);
  const { exitCode } = await runCommand(session, command, {
    within: "person",
    timeoutMs: DEFAULTS.probeTimeoutMs,
    echo: true,
    root,
  });
  return exitCode === 0 || exitCode === 1 ? exitCode === 0 : undefined;
}
