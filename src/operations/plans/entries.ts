// The kernel's records in a plan file's words. Both `export` and the difference that `apply` shows use them.
import { DEFAULT_QUOTA, DEFAULTS } from "../../kernel/limits.js";
import type { Goal, Quota, Todo } from "../../kernel/model.js";
import { isFinished } from "../../kernel/retention.js";
import { isPinned } from "../../kernel/todo/fields.js";
import { duration } from "../../kernel/words.js";
import type { Dashed } from "../todos/fields.js";
import { iso } from "../views/time.js";
import type { ItemKey } from "./read.js";

export type Value = string | number | boolean | string[];
export type Entry = Record<string, Value>;

const span = (ms: number | undefined): string | undefined => (ms === undefined ? undefined : duration(ms));

function present(values: Record<string, Value | null | undefined>): Entry {
  const isSet = (value: unknown): boolean => value != null && !(Array.isArray(value) && value.length === 0);
  return Object.fromEntries(Object.entries(values).filter(([, value]) => isSet(value))) as Entry;
}

export function goalEntry(goal: Goal): Entry {
  return present({
    goal: goal.objective,
    "goal-id": goal.id,
    check: goal.check?.command,
    "check-timeout": span(goal.check?.timeoutMs),
    scope: goal.scope,
    protect: goal.protect,
    private: goal.private,
    guard: goal.guards,
    source: goal.sources,
  });
}

export function quotaEntry(quota: Quota): Entry {
  const unlessDefault = (field: "share" | "stallLimit" | "todoTurns"): Value | undefined =>
    quota[field] === DEFAULT_QUOTA[field] ? undefined : (quota[field] ?? "none");
  return present({
    slots: quota.slots ?? "none",
    window: span(quota.windowMs),
    "window-tokens": quota.windowTokens,
    "window-cost-usd": quota.windowCostUsd,
    "max-turns": quota.maxTurns,
    "max-tokens": quota.maxTokens,
    "max-cost-usd": quota.maxCostUsd,
    deadline: iso(quota.deadline),
    share: unlessDefault("share"),
    "stall-limit": unlessDefault("stallLimit"),
    "todo-turns": unlessDefault("todoTurns"),
  });
}

export function todoEntry(todo: Todo): Entry {
  const { monitor } = todo;
  const probe: { command?: string; url?: string; file?: string; provider?: string; input?: object } =
    monitor?.probe ?? {};
  const everyMs = todo.everyMs ?? 0;
  // An edit can raise the interval above the longest one, which a plan file may not say.
  const maxEveryMs = monitor && Math.max(monitor.maxEveryMs, everyMs);
  return present({
    id: todo.id,
    text: todo.text,
    status: isFinished(todo) ? todo.status : undefined,
    priority: todo.priority === DEFAULTS.priority ? undefined : todo.priority,
    after: todo.after,
    reviews: todo.reviews,
    check: todo.check?.command,
    "check-timeout": span(todo.check?.timeoutMs),
    "needs-approval": todo.needsApproval,
    "pin-revision": isPinned(todo) || undefined,
    requires: todo.requires,
    workspace: todo.workspace,
    scope: todo.scope,
    "not-before": iso(todo.notBefore),
    command: probe.command,
    url: probe.url,
    file: probe.file,
    provider: probe.provider,
    input: probe.input && JSON.stringify(probe.input),
    every: span(todo.everyMs),
    "max-every": maxEveryMs === everyMs * DEFAULTS.backoffFactor ? undefined : span(maxEveryMs),
    timeout: span(monitor?.timeoutMs),
    until: monitor?.until,
    "fail-on": monitor?.failOn,
    deadline: iso(monitor?.deadline),
    note: todo.notes?.join("\n"),
  } satisfies Record<Dashed<ItemKey>, unknown>);
}

export interface FieldChange {
  key: string;
  from: Value | null;
  to: Value | null;
}

export function difference(before: Entry, after: Entry): FieldChange[] {
  return Object.keys({ ...before, ...after })
    .map((key) => ({ key, from: before[key] ?? null, to: after[key] ?? null }))
    .filter(({ from, to }) => JSON.stringify(from) !== JSON.stringify(to));
}

/** Whether a person or an agent added the todo. A todo that loopx added by itself belongs to no plan. */
export function isPlanned(todo: Todo): boolean {
  return todo.origin === "person" || todo.origin === "agent";
}
