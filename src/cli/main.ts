import { actingAs, closeSession, isConnected, openSession, type Session } from "../operations/core/session.js";
import { EXIT, errnoOf, LoopxError, reportable } from "../system/errors.js";
import { inert } from "../system/text.js";
import type { Command } from "../terminal/command.js";
import { inertData, renderError } from "../terminal/layout.js";
import { canPrompt, flush, interruptSignal, prompt, STDERR, STDOUT } from "../terminal/streams.js";
import { style, useColourOn } from "../terminal/style.js";
import { WORKFLOWS } from "../workflows/list.js";
import { CATALOG } from "./catalog.js";
import { commandsOf, type Entry } from "./entry.js";
import type { Invocation, Printed } from "./invocation.js";
import { print, printJson } from "./output.js";
import { pollIn } from "./polls.js";
import { withStdin } from "./stdin.js";
import type { CommandLine } from "./words.js";

function sessionFor({ globals, dryRun }: Invocation): Session {
  const { project, goalId, agentId, turn, availableCapability: capabilities } = globals;
  const log = (text: string): void => print(STDERR, text);
  return {
    ...openSession({ project, goalId, agentId, turn, capabilities, dryRun, log }, WORKFLOWS),
    signal: interruptSignal,
  };
}

/** A caller that looks like an agent may still be a person, who can say so on a terminal. */
async function runConfirming({ command, input }: Invocation, session: Session): Promise<object> {
  try {
    return await command.run(session, input);
  } catch (error) {
    if (!(error instanceof LoopxError) || error.code !== "human_only" || !(await canPrompt())) throw error;
    const answer = await prompt(`${inert(error.message)}\nIf you are a person, type "yes" to go on:`);
    if (answer?.toLowerCase() !== "yes") throw error;
    return command.run(actingAs(session, { person: true }), input);
  }
}

async function printResult(command: Command, result: object, json: boolean, dryRun: boolean): Promise<void> {
  if (json) {
    printJson({ ok: true, ...result, ...(command.writes && { dry_run: dryRun }) });
    return;
  }
  await useColourOn(STDOUT);
  const text = command.text(inertData(result), { dryRun });
  const lines = [
    dryRun && style.dim("Dry run: nothing was written or run. This is what would happen if any checks passed."),
    text,
  ].filter(Boolean);
  if (lines.length > 0) print(STDOUT, `${lines.join("\n")}\n`);
}

async function printFailure(thrown: unknown, json: boolean, command: Command | undefined): Promise<number> {
  const error = reportable(thrown, (text) => print(STDERR, text));
  const { code, message, hint: given, exitCode, details } = error;
  const hint = given ?? (code === "usage" && command ? `loopx ${command.name} --help` : null);
  if (json) printJson({ ok: exitCode > EXIT.refused, ...details, error: { code, message, hint } });
  else if (command?.textOnFailure && Object.keys(details).length > 0) await printResult(command, details, false, false);
  else if (code !== "internal_error") {
    await useColourOn(STDERR);
    print(STDERR, `${renderError({ code, message, hint })}\n`);
  }
  return exitCode;
}

/** A host reads exit 2 as "block" and stdout as instructions, so a hook that fails says so on stderr alone. */
function reportHookFailure(thrown: unknown): number {
  print(STDERR, `loopx hook did nothing: ${inert(thrown instanceof Error ? thrown.message : String(thrown))}\n`);
  return 0;
}

/** The command has done its work, so the usual advice to run it again would do that work twice. */
function reportLostOutput({ message }: Error): number {
  const said = `The command was carried out and recorded, but its output could not be written (${message}). Do not repeat it.`;
  print(STDERR, `${renderError({ code: "io_error", message: said, hint: "loopx status" })}\n`);
  return 1;
}

async function invocationOf(line: CommandLine): Promise<Invocation | Printed> {
  if (!pollIn(line.args)) return (await import("./program.js")).invocationOf(line);
  const commands = await commandsOf(CATALOG.find(({ word }) => word === line.words[0]) as Entry);
  const command = commands.find(({ name }) => name === line.words.join(" ")) as Command;
  return { command, input: {}, globals: {}, dryRun: false };
}

async function runLine(line: CommandLine): Promise<number> {
  const dialect = line.python ? await import("./python-dialect/dialect.js") : undefined;
  const { json } = line;
  let command: Command | undefined;
  let session: Session | undefined;
  try {
    const invocation = await (dialect?.invocationOf ?? invocationOf)(line);
    if ("text" in invocation) {
      if (json) printJson({ ok: true, [invocation.kind]: invocation.text.trimEnd() });
      else print(STDOUT, invocation.text);
      return 0;
    }
    command = invocation.command;
    session = sessionFor(invocation);
    if (session.inside) (await import("./inside.js")).refuseUnlessOffered(session, command.name);
    const result = await runConfirming({ ...invocation, input: await withStdin(invocation.input) }, session);
    await flush();
    try {
      if (command.print && !json) await command.print(session, result);
      else if (!command.ownsStdout) await printResult(command, result, json, invocation.dryRun);
    } catch (error) {
      if (errnoOf(error) === undefined || !command.writes || invocation.dryRun || line.words[0] === "hook") throw error;
      return reportLostOutput(error as Error);
    }
    return command.exitCode?.(result) ?? 0;
  } catch (error) {
    const failure = dialect && line.pythonJson ? dialect.withPythonFields(error) : error;
    return line.words[0] === "hook" ? reportHookFailure(error) : await printFailure(failure, json, command);
  } finally {
    if (session) await closeSession(session);
    await flush();
  }
}

/** A setting that names no project is an error for `status` to report. */
function isInProject(): boolean {
  try {
    return isConnected(openSession({}, WORKFLOWS));
  } catch {
    return true;
  }
}

/** Runs one command line, and gives its exit code. */
export async function main(line: CommandLine): Promise<number> {
  if (line.args.length > 0) return runLine(line);
  // Bare `loopx` always exits 0, because scripts call it to see whether it is installed.
  const { readCommandLine } = await import("./words.js");
  await runLine(readCommandLine([isInProject() ? "status" : "help"]));
  return 0;
}
