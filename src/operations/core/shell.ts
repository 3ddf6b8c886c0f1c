// Running users' commands: checks, probes, readbacks and effects all go through here.

import { withoutCaller } from "../../hosts/identity.js";
import { withoutStore } from "../../system/caller.js";
import { exitOnSignal, LoopxError } from "../../system/errors.js";
import { bashHint } from "../../system/platform/shell.js";
import { type ProcessOptions, type ProcessResult, runProcess } from "../../system/process.js";
import { mask, maskingWriter } from "../../system/secrets.js";
import { plain, tail } from "../../system/text.js";
import type { Confined } from "../sandbox/confined.js";
import { type Session, warn } from "./session.js";

const KEPT_OUTPUT_CHARS = 8000;

export function interruption(session: Session): LoopxError {
  return new LoopxError("interrupted", "Interrupted; the command that was running has been ended.", {
    exitCode: exitOnSignal(session.signal()),
  });
}

export interface ShellOptions
  extends Partial<Pick<ProcessOptions, "env" | "root" | "outlivesUs" | "onStart" | "onStdout">> {
  /** The goal on whose files it runs, and whose sandbox confines it. "person" runs it with the person's rights. */
  within: Confined | "person";
  timeoutMs: number;
  /** Receives the output while the command runs. */
  echo?: boolean;
}

/** Runs at the workspace root without the variables that name the caller. The output comes back plain, but not masked. */
export async function runCommand(
  session: Session,
  command: string | readonly string[],
  options: ShellOptions,
): Promise<ProcessResult> {
  const echo = options.echo ? maskingWriter(session.env, session.log) : undefined;
  const { within } = options;
  const run: typeof runProcess =
    within !== "person" && (within.goal.sandbox || session.actor.sandboxed)
      ? (await import("../sandbox/confined.js")).runConfined.bind(undefined, session, within)
      : runProcess;
  const result = await run(command, {
    root: options.root ?? session.project.workspace,
    env: { ...withoutStore(withoutCaller(session.env)), ...options.env },
    timeoutMs: options.timeoutMs,
    outlivesUs: options.outlivesUs,
    signal: session.signal(),
    onOutput: echo?.write,
    onStart: options.onStart,
    onStdout: options.onStdout,
  });
  await echo?.end();
  const hint = typeof command === "string" && result.exitCode ? bashHint(result.output) : undefined;
  if (hint) warn(session, hint);
  return { ...result, output: plain(result.output) };
}

/** The end of some output, fit to be stored. It is masked before it is cut, so no secret is cut in half. */
export async function keptOutput(session: Session, output: string, maxChars = KEPT_OUTPUT_CHARS): Promise<string> {
  return tail(await mask(tail(output, maxChars + KEPT_OUTPUT_CHARS), session.env), maxChars);
}
