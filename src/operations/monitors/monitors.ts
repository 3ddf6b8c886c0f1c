import { resolve } from "node:path";
import { DEFAULTS } from "../../kernel/limits.js";
import type { Monitor, Probe } from "../../kernel/model.js";
import type { NewTodo } from "../../kernel/todo/add.js";
import { usageError } from "../../system/errors.js";
import { portablePath } from "../../system/project.js";
import {
  count,
  duration,
  flag,
  type InputOf,
  id,
  jsonObject,
  list,
  notes,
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
import { addOne, type TodoResult, workspaceFrom } from "../todos/todos.js";

export const monitorFields = () => ({
  text: text(),
  id: optional(id()),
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
  pinRevision: flag(),
  after: optional(list(text())),
  priority: optional(count(0, 4)),
  workspace: optional(text()),
  note: optional(notes()),
});
const addInput = () => object(monitorFields());
export type AddMonitorInput = InputOf<typeof addInput>;
type Given = ParsedOf<typeof addInput>;

function probeFrom(session: Session, { command, url, file, provider, input }: Given): Probe {
  if ([command, url, file, provider].filter((given) => given !== undefined).length !== 1)
    throw usageError("A monitor needs exactly one of --command, --url, --file and --provider.");
  if (provider !== undefined) return storedCall(session, provider, input);
  if (input) throw usageError("--input needs --provider.");
  if (command !== undefined) return { command };
  if (file !== undefined) {
    const path = resolve(session.cwd, file);
    const inside = portablePath(session.project.workspace, path);
    return { file: inside.startsWith("../") ? path : inside };
  }
  const parsed = URL.canParse(url as string) ? new URL(url as string) : undefined;
  if (!parsed || !/^https?:$/.test(parsed.protocol)) throw usageError("--url needs an http or https address.");
  if (parsed.username || parsed.password)
    throw usageError("--url would store its password. Use --command with curl and a variable instead.");
  return { url: url as string };
}

function monitorFrom(session: Session, given: Given): Monitor {
  const { every, maxEvery = every * DEFAULTS.backoffFactor, timeout, until, failOn, deadline } = given;
  if (maxEvery < every) throw usageError("--max-every cannot be shorter than --every.");
  return { probe: probeFrom(session, given), maxEveryMs: maxEvery, timeoutMs: timeout, until, failOn, deadline };
}

export function monitorTodoFrom(session: Session, given: Given): NewTodo {
  return {
    id: given.id,
    text: given.text,
    priority: given.priority,
    after: given.after?.length ? given.after : undefined,
    pinRevision: given.pinRevision || undefined,
    workspace: workspaceFrom(session, given.workspace),
    notes: given.note === undefined ? undefined : [given.note],
    everyMs: given.every,
    monitor: monitorFrom(session, given),
  };
}

export async function addMonitor(session: Session, input: AddMonitorInput): Promise<TodoResult & { added: boolean }> {
  const given = parse(addInput(), input);
  const result = await addOne(session, monitorTodoFrom(session, given));
  warnOfPastDeadline(session, given.deadline);
  return result;
}
