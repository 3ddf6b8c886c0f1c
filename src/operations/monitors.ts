import { resolve } from "node:path";
import { DEFAULTS } from "../kernel/limits.js";
import type { Monitor, Probe, Todo } from "../kernel/model.js";
import type { Polled } from "../kernel/monitor.js";
import type { NewTodo } from "../kernel/plan.js";
import { usageError } from "../system/errors.js";
import { portablePath } from "../system/project.js";
import { runClosingChecks } from "./closing.js";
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
} from "./input.js";
import type { Session } from "./session.js";
import { addOne, type TodoResult, workspaceFrom } from "./todos.js";
import { commit, observeWorkspace } from "./transact.js";
import { goalOf } from "./views/goal.js";
import { iso } from "./views/time.js";

export const probeFields = () => ({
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
});
const probeInput = () => object(probeFields());

function probeFrom(session: Session, { command, url, file, provider, input }: ParsedOf<typeof probeInput>): Probe {
  if ([command, url, file, provider].filter((given) => given !== undefined).length !== 1)
    throw usageError("A monitor needs exactly one of --command, --url, --file and --provider.");
  if (provider !== undefined) return { provider, input: input ?? {} };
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

export function monitorFrom(session: Session, given: ParsedOf<typeof probeInput>): Monitor {
  const { every, maxEvery = every * DEFAULTS.backoffFactor, timeout, until, failOn, deadline } = given;
  if (maxEvery < every) throw usageError("--max-every cannot be shorter than --every.");
  return { probe: probeFrom(session, given), maxEveryMs: maxEvery, timeoutMs: timeout, until, failOn, deadline };
}

export const monitorFields = () => ({
  text: text(),
  id: optional(id()),
  ...probeFields(),
  pinRevision: flag(),
  after: optional(list(text())),
  priority: optional(count(0, 4)),
  workspace: optional(text()),
  note: optional(notes()),
});
const addInput = () => object(monitorFields());
export type AddMonitorInput = InputOf<typeof addInput>;

export function monitorTodoFrom(session: Session, given: ParsedOf<typeof addInput>): NewTodo {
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
  return addOne(session, monitorTodoFrom(session, parse(addInput(), input)));
}

export interface PollView {
  id: string;
  changed: boolean;
  terminal: boolean;
  error: boolean;
  output: string | null;
  next_due_at: string | null;
}

const pollInput = () => object({ todoId: optional(text()) });
export type PollMonitorsInput = InputOf<typeof pollInput>;

export async function pollMonitors(session: Session, input: PollMonitorsInput = {}): Promise<{ polled: PollView[] }> {
  const { todoId } = parse(pollInput(), input);
  // Seen before the probes run: a result is for the commit that its probe was told about.
  const checkout = await observeWorkspace(session);
  const taken = await commit(
    session,
    { type: "takeProbes", goal: session.goalId, todo: todoId },
    { need: { todos: [todoId] }, checkout },
  );
  const { runProbe } = await import("./probe.js");
  const poll = async (id: string): Promise<PollView> => {
    if (session.dryRun) return { id, changed: false, terminal: false, error: false, output: null, next_due_at: null };
    const todo = taken.board.state.todos.get(id) as Todo;
    const { reply, ...result } = await runProbe(
      session,
      goalOf(taken.board, todo.goal),
      todo.monitor as Monitor,
      checkout.head,
    );
    const { steps = [], need = {} } = reply
      ? await (await import("./workflows/reactions.js")).react(session, todo, reply)
      : {};
    const recorded = await commit(
      session,
      { type: "batch", steps: [{ type: "recordProbe", todo: id, result }, ...steps] },
      { need: { ...need, todos: need.todos === "all" ? "all" : [id, ...(need.todos ?? [])] }, checkout },
    );
    await runClosingChecks(session, recorded.board);
    const { polling, dueAt } = recorded.board.state.todos.get(id) as Todo;
    const { changed, terminal } = recorded.result[0] as Polled;
    return {
      id,
      changed,
      terminal,
      error: result.outcome === "error",
      output: polling?.summary || null,
      next_due_at: iso(dueAt),
    };
  };
  // Side by side, since each probe is held only for its own timeout.
  return { polled: await Promise.all(taken.result.todos.map(poll)) };
}
