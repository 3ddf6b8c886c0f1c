// Adding a monitor: a todo that a probe ends, where other todos are ended by a turn.
import { resolve } from "node:path";
import type * as z from "zod/mini";
import { DEFAULTS } from "../../kernel/limits.js";
import type { Monitor, Probe } from "../../kernel/model.js";
import { portablePath } from "../../system/project.js";
import {
  duration,
  InputError,
  type InputOf,
  jsonObject,
  object,
  optional,
  type ParsedOf,
  parse,
  pattern,
  text,
  time,
} from "../core/input.js";
import type { Session } from "../core/session.js";
import { storedCall } from "../extensions/stored-call.js";
import { warnOfPastDeadline } from "../goals/quota.js";
import { todoFields, todoFrom } from "../todos/fields.js";
import { addOne, type TodoResult } from "../todos/todos.js";

/** The fields of a monitor whose input keys are not their own names. Only a workflow sets `workflow`. */
interface RenamedFields {
  probe: "command" | "url" | "file" | "provider" | "input";
  maxEveryMs: "maxEvery";
  timeoutMs: "timeout";
  workflow: never;
}

type InputKey = Exclude<keyof Monitor, keyof RenamedFields> | RenamedFields[keyof RenamedFields] | "every";

/** The input that makes a todo a monitor. */
export const monitorFields = () =>
  ({
    command: optional(text()),
    url: optional(text()),
    file: optional(text()),
    provider: optional(text()),
    input: optional(jsonObject()),
    every: duration(),
    maxEvery: optional(duration()),
    timeout: optional(duration()),
    until: optional(pattern()),
    failOn: optional(pattern()),
    deadline: optional(time()),
  }) satisfies Record<InputKey, z.ZodMiniType>;

const monitorInput = () => object(monitorFields());
type Given = ParsedOf<typeof monitorInput>;

function addInput() {
  const { text, id, pinRevision, after, priority, workspace, note } = todoFields();
  return object({ text, id, ...monitorFields(), pinRevision, after, priority, workspace, note });
}
export type AddMonitorInput = InputOf<typeof addInput>;

function probeFrom(session: Session, { command, url, file, provider, input }: Given): Probe {
  if ([command, url, file, provider].filter((given) => given !== undefined).length !== 1)
    throw new InputError(
      (nameOf) =>
        `A monitor needs exactly one of ${nameOf("command")}, ${nameOf("url")}, ${nameOf("file")} and ${nameOf("provider")}.`,
    );
  if (provider !== undefined) return storedCall(session, provider, input);
  if (input) throw new InputError((nameOf) => `${nameOf("input")} needs ${nameOf("provider")}.`);
  if (command !== undefined) return { command };
  if (file !== undefined) {
    const path = resolve(session.cwd, file);
    const inside = portablePath(session.project.workspace, path);
    return { file: inside.startsWith("../") ? path : inside };
  }
  const parsed = URL.canParse(url as string) ? new URL(url as string) : undefined;
  if (!parsed || !/^https?:$/.test(parsed.protocol))
    throw new InputError((nameOf) => `${nameOf("url")} needs an http or https address.`);
  if (parsed.username || parsed.password)
    throw new InputError(
      (nameOf) =>
        `${nameOf("url")} would store its password. Use ${nameOf("command")} with curl and a variable instead.`,
    );
  return { url: url as string };
}

export function monitorFrom(session: Session, given: Given): Monitor {
  const { every, maxEvery = every * DEFAULTS.backoffFactor, timeout, until, failOn, deadline } = given;
  if (maxEvery < every)
    throw new InputError((nameOf) => `${nameOf("maxEvery")} cannot be shorter than ${nameOf("every")}.`);
  return { probe: probeFrom(session, given), maxEveryMs: maxEvery, timeoutMs: timeout, until, failOn, deadline };
}

export async function addMonitor(session: Session, input: AddMonitorInput): Promise<TodoResult & { added: boolean }> {
  const given = parse(addInput(), input);
  const result = await addOne(session, { ...todoFrom(session, given), monitor: monitorFrom(session, given) });
  warnOfPastDeadline(session, given.deadline);
  return result;
}
