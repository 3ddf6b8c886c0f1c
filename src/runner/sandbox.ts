// Whether a run has a sandbox, and what that sandbox allows beyond its defaults.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { findGoal } from "../kernel/lookup.js";
import type { Sandbox } from "../kernel/model.js";
import { Refusal } from "../kernel/refusal.js";
import { commit } from "../operations/core/commit.js";
import { flag, InputError, list, name, object, optional, type ParsedOf, text } from "../operations/core/input.js";
import { placeOf, type Session } from "../operations/core/session.js";
import { lookAt } from "../operations/core/transact.js";
import { usageError } from "../system/errors.js";
import { homeOf } from "../system/sandbox/credentials.js";
import { noSandbox, whyNoSandbox } from "../system/sandbox/sandbox.js";

export const sandboxFields = () => ({
  sandbox: flag(),
  allowWrite: optional(list(text())),
  allowRead: optional(list(text())),
  allowEnv: optional(list(name())),
});
const sandboxInput = () => object(sandboxFields());
type Given = ParsedOf<typeof sandboxInput>;

/** The same flags with absolute paths. Throws if they cannot be meant. */
export function withAbsolutePaths<Flags extends Given>({ cwd, env }: Session, given: Flags): Flags {
  // A shell leaves the tilde of --allow-write=~/folder as it is.
  const absolute = (path: string): string =>
    resolve(
      cwd,
      path.replace(/^~(?=\/|$)/, () => homeOf(env)),
    );
  const [allowWrite, allowRead] = [given.allowWrite?.map(absolute), given.allowRead?.map(absolute)];
  const missing = allowRead?.find((path) => !existsSync(path));
  if (missing) throw usageError(`There is nothing to read at ${missing}.`);
  if (given.allowEnv?.some((variable) => !/^[A-Za-z_]\w*$/.test(variable)))
    throw new InputError((nameOf) => `${nameOf("allowEnv")} takes one variable's name, without its value.`);
  return { ...given, ...(allowWrite && { allowWrite }), ...(allowRead && { allowRead }) };
}

/** The sandbox that the flags ask for, if any. Throws if it does not work here. */
export async function sandboxFor(session: Session, given: Given): Promise<Sandbox | undefined> {
  const { sandbox, allowWrite: write, allowRead: read, allowEnv: env } = withAbsolutePaths(session, given);
  if (sandbox === undefined && (write ?? read ?? env))
    throw usageError("--allow-write, --allow-read and --allow-env need --sandbox.");
  if (!sandbox) return undefined;
  const reason = await whyNoSandbox(placeOf(session));
  if (reason) throw noSandbox(reason);
  return { ...(write && { write }), ...(read && { read }), ...(env && { env }) };
}

/** A goal keeps its sandbox for its checks until a person says --no-sandbox. */
export async function liftSandbox(session: Session): Promise<void> {
  const goal = findGoal((await lookAt(session)).state, session.goalId);
  if (!(goal instanceof Refusal) && goal.sandbox)
    await commit(session, { type: "setSandbox", goal: goal.id, sandbox: null });
}
