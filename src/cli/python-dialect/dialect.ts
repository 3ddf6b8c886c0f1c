// The dialect's entry point: our catalog, with the Python LoopX's commands and flags added to it.
import { basename, dirname, resolve } from "node:path";
import { actingAs, type Session, warn } from "../../operations/core/session.js";
import { asLoopxError, LoopxError, usageError } from "../../system/errors.js";
import type { Command } from "../../terminal/command.js";
import { CATALOG } from "../catalog.js";
import type { Entry } from "../entry.js";
import type { Invocation, Printed } from "../invocation.js";
import { invocationOf as ownInvocationOf } from "../program.js";
import { type CommandLine, Option, PYTHON_GLOBALS } from "../words.js";
import { GOALS } from "./goals.js";
import { LEASES } from "./leases.js";
import { LOOKING } from "./looking.js";
import { QUOTA } from "./quota.js";
import { TODOS } from "./todos.js";
import { type Input, listOf, type Translation } from "./translation.js";

export const TRANSLATIONS: Translation[] = [...GOALS, ...TODOS, ...LEASES, ...QUOTA, ...LOOKING];

const nameOf = (usage: string): string => usage.split(" ")[0] as string;
const keyOf = (usage: string): string => new Option(nameOf(usage)).attributeName();

export function withPythonFields(thrown: unknown): unknown {
  const error = asLoopxError(thrown);
  if (!error) return thrown;
  const { code, message, hint, exitCode } = error;
  const { findings } = error.details as { findings?: { path: string; message: string }[] };
  const found = findings && { errors: findings.map((one) => `${one.path}: ${one.message}`), warnings: [] };
  const details = { error_code: code, reason: message, ...found, ...error.details };
  return new LoopxError(code, message, { hint: hint ?? undefined, exitCode, details });
}

function asLines(result: object): string {
  return Object.entries(result)
    .filter(([, value]) => value !== null && [value].flat().every((item) => typeof item !== "object"))
    .map(([key, value]) => `- ${key}: ${value}`)
    .join("\n");
}

function overlay(spec: Translation, ours: Command | undefined, json: boolean): Command {
  const taken = [...Object.keys(ours?.flags ?? {}).map(nameOf), ours?.args?.todoId && "--todo-id"];
  const isNew = (usage: string): boolean => !taken.includes(nameOf(usage));
  const idle = (spec.idle ?? []).filter(isNew);
  const hiddenFlags = [...(spec.flags ?? []), ...idle, ...(spec.previews ? ["--execute"] : [])].filter(isNew);
  const foreign = hiddenFlags.map(keyOf);
  const run = async (session: Session, input: Record<string, unknown>): Promise<object> => {
    for (const usage of idle) {
      if (input[keyOf(usage)] !== (usage.startsWith("--no-") ? true : undefined))
        warn(session, `${nameOf(usage)} has no effect here.`);
    }
    if (spec.previews && !input.execute) warn(session, "this is a preview; --execute writes it.");
    const own = Object.fromEntries(Object.entries(input).filter(([key]) => !foreign.includes(key)));
    const native = (more: object = {}): Promise<never> => {
      const given = Object.entries(more).filter(([, value]) => value !== undefined);
      return (ours as Command).run(session, { ...own, ...Object.fromEntries(given) }) as Promise<never>;
    };
    const result = await (spec.run?.({ session, input: input as Input, native }) ?? native());
    return json ? { ...result, ...(await spec.fields?.(result as never, session)) } : result;
  };
  return {
    ...(ours ?? { name: spec.name, summary: "A command of the Python LoopX", hidden: true, writes: true }),
    text: ours && !spec.ownShape ? ours.text : asLines,
    ...(json && spec.name === "quota should-run" && { exitCode: () => 0 }),
    hiddenFlags,
    run,
  };
}

function entryFor(word: string, json: boolean): Entry[] {
  const ours = CATALOG.find((entry) => entry.word === word);
  const specs = TRANSLATIONS.filter(({ name }) => nameOf(name) === word);
  if (specs.length === 0) return CATALOG;
  const load = async (): Promise<{ commands: Command[] }> => {
    const commands = new Map((await ours?.load())?.commands.map((command) => [command.name, command]));
    for (const spec of specs) commands.set(spec.name, overlay(spec, commands.get(spec.name), json));
    return { commands: [...commands.values()] };
  };
  const summary = specs[0]?.name === word ? undefined : "Commands of the Python LoopX";
  return [{ word, section: "Everyday", summary, ...ours, load }];
}

/** A registry inside a project names that project. The global one names none. */
function projectOf(registry: string | undefined): string | undefined {
  const folder = registry && dirname(resolve(registry));
  return folder && basename(folder) === ".loopx" ? dirname(folder) : undefined;
}

export async function invocationOf(line: CommandLine): Promise<Invocation | Printed> {
  const invocation = await ownInvocationOf(line, entryFor(line.words[0] ?? "", line.pythonJson), PYTHON_GLOBALS);
  if ("text" in invocation) return invocation;
  const { command, globals } = invocation;
  const { format, registry, runtimeRoot } = globals as Input;
  const input = invocation.input as Input;
  if (format !== undefined && format !== "json" && format !== "markdown")
    throw usageError("--format is json or markdown.");
  const run = (session: Session, given: Record<string, unknown>): Promise<object> => {
    if (runtimeRoot !== undefined) warn(session, "--runtime-root has no effect here.");
    if (registry !== undefined && !projectOf(registry)) warn(session, "--registry has no effect here.");
    // Python scripts keep an id of their own making in LOOPX_TURN.
    const { turn = "" } = session.actor;
    const isOurs = globals.turn !== undefined || (/^turn-\d+$/.test(turn) && turn !== input.turnInstanceId);
    return command.run(isOurs ? session : actingAs(session, { turn: undefined }), given);
  };
  const { LOOPX_PROJECT, LOOPX_REGISTRY } = process.env;
  const previews = TRANSLATIONS.some((spec) => spec.name === command.name && spec.previews);
  return {
    command: { ...command, run },
    input: command.name === "register-agent" ? { ...input, agents: listOf(line.agentIds) } : input,
    globals: {
      ...globals,
      agentId: globals.agentId ?? input.claimedBy ?? input.owner,
      project: globals.project ?? projectOf(registry ?? (LOOPX_PROJECT ? undefined : LOOPX_REGISTRY)),
    },
    dryRun: invocation.dryRun || (previews && !input.execute),
  };
}
