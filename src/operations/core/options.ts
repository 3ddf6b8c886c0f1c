// The shapes that a command line has by its syntax, and that a program's call has to be checked for.
// Only the library imports this, so that the commands which are polled start without a validator.
import * as z from "zod/mini";
import { usageError } from "../../system/errors.js";
import type * as operations from "../index.js";
import { duration, exactly, flag, name, optional, words } from "./input.js";
import type { SessionOptions } from "./session.js";

type FieldsOf<Input> = { [Key in keyof Required<Input>]: z.ZodMiniType<Input[Key]> };

/** Not a list, a URL or a promise, whose lack of keys would read as "no options". */
const isRecord = (value: unknown): value is Record<string, unknown> =>
  Object.prototype.toString.call(value) === "[object Object]";

/** Neither trimmed nor limited: the operation has the rules for it. */
const string = () => exactly<string>("text", (value) => typeof value === "string" && value.trim() !== "");

const callback = <T>() => optional(exactly<T>("a function", (value) => typeof value === "function"));

/** A value is never shown, since it may be a secret. */
const environment = () =>
  exactly<NonNullable<SessionOptions["env"]>>("an object whose values are text", isRecord).check((context) => {
    const wrong = Object.entries(context.value).find(([, value]) => value !== undefined && typeof value !== "string");
    if (wrong) context.issues.push({ code: "custom", message: `needs text for ${wrong[0]}`, input: context.value });
  });

export const CALL_FIELDS = { goalId: optional(string()), dryRun: flag() };

export const SESSION_FIELDS = {
  project: optional(string()),
  cwd: optional(string()),
  env: optional(environment()),
  agentId: optional(string()),
  turn: optional(string()),
  capabilities: optional(z.array(name(), "needs a list of names")),
  signal: optional(exactly<AbortSignal>("an AbortSignal", (value) => value instanceof AbortSignal)),
  log: callback<SessionOptions["log"]>(),
  ...CALL_FIELDS,
} satisfies FieldsOf<SessionOptions>;

/** What `runTurn` takes beside a session's. */
export const TURN_FIELDS = {
  command: optional(words()),
  worker: callback(),
  timeout: optional(duration()),
  doneOnSuccess: flag(),
};

type Operations = typeof operations;
type InputFields<Name extends keyof Operations> = Operations[Name] extends (
  session: never,
  input: infer Input,
) => unknown
  ? FieldsOf<NonNullable<Input>>
  : never;

/** The input of each operation that does not parse its own. */
export const INPUT_FIELDS: { [Name in keyof Operations]?: InputFields<Name> } = {
  listGoals: {},
  showGoal: {},
  quotaStatus: {},
  refreshState: {},
  shouldRun: { poll: flag() },
  status: { at: optional(string()) },
  doctor: { deep: flag(), fix: flag() },
  connect: { fresh: flag(), store: optional(string()), storeProject: optional(string()) },
  backup: { file: string() },
  restore: { file: optional(string()), force: flag() },
  moveStore: { to: string(), storeProject: optional(string()) },
};

/** The one argument of an entry point. Anything more would be ignored, such as a `dryRun` in second place. */
export function onlyObject(entry: string, [given = {}, ...more]: unknown[]): Record<string, unknown> {
  const isFromMap = Array.isArray(more[1]) && more[1][more[0] as number] === given;
  if (isRecord(given) && (isFromMap || more.every((argument) => argument === undefined))) return given;
  throw usageError(`${entry} takes one object, with each value under its key.`);
}
