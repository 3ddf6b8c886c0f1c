// The flags of `go`, and those that a goal last had. They name a program to run, so they are kept in the user's own
// state folder, where no worker and no other machine writes.

import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { hostsIn } from "../../operations/core/host-list.js";
import type { InputOf } from "../../operations/core/input.js";
import { flag, object, optional, text } from "../../operations/core/input.js";
import type { Session } from "../../operations/core/session.js";
import { startFields } from "../../operations/goals/goals.js";
import { unlessMissing } from "../../system/errors.js";
import { replaceFile } from "../../system/replace-file.js";
import { userPath } from "../../system/user-state.js";
import { runFields } from "../run.js";

export const goInput = () =>
  object({
    text: optional(text()),
    goalText: optional(text()),
    ...startFields(),
    ...runFields(),
    here: flag(),
    detach: flag(),
  });
export type GoInput = InputOf<typeof goInput>;

/** How the goal is worked on, as it was typed. */
export type GoFlags = InputOf<() => ReturnType<typeof object<ReturnType<typeof runFields>>>> &
  Pick<GoInput, "here"> & {
    /** The goal was started with a check of the person's own, so it needs no planning turn. */
    checkGiven?: boolean;
  };

export interface NightPlan {
  flags: GoFlags;
  /** Why the work is done in the person's own checkout although they did not ask for that. */
  inPlace?: string;
  /** Why there is no sandbox although the person did not switch it off. */
  unconfined?: string;
}

export const isConfined = ({ flags, unconfined }: NightPlan): boolean => flags.sandbox !== false && !unconfined;

/** The keys of `input` that `fields` has, without those that were not given. */
export function only<Input extends object, Fields extends object>(
  input: Input,
  fields: Fields,
): Pick<Input, keyof Input & keyof Fields> {
  const given = ([key, value]: [string, unknown]): boolean =>
    key in fields && value !== undefined && !(Array.isArray(value) && value.length === 0);
  return Object.fromEntries(Object.entries(input).filter(given)) as Pick<Input, keyof Input & keyof Fields>;
}

function fileOf({ project, env }: Session, goalId: string): string | undefined {
  const folder = userPath("nights", { root: project.root, env });
  return folder && join(folder, `${encodeURIComponent(goalId)}.json`);
}

/** Whether `go` has worked on the goal on this machine, and so knows its worker. */
export function hasEarlierFlags(session: Session, goalId: string): boolean {
  const file = fileOf(session, goalId);
  return file !== undefined && existsSync(file);
}

/** The given flags over the earlier ones. A flag that replaces another takes along what belonged to that. */
export function withEarlierFlags(session: Session, goalId: string, given: GoFlags): GoFlags {
  const file = fileOf(session, goalId);
  const earlier: GoFlags = JSON.parse((file && unlessMissing(() => readFileSync(file, "utf8"))) || "{}");
  // A new model for a lone host replaces the one that followed its name.
  if (given.model && earlier.host && !given.host) {
    const [first, ...others] = hostsIn(earlier.host);
    if (others.length === 0) earlier.host = first?.name;
  }
  const replaced = [
    ...(given.command || (given.host && given.host !== earlier.host) ? ["host", "command", "model", "allow"] : []),
    ...(given.reviewHost || given.reviewCommand ? ["reviewHost", "reviewCommand"] : []),
    ...(given.here ? ["workers", "setup"] : given.workers ? ["here"] : []),
  ];
  return { ...Object.fromEntries(Object.entries(earlier).filter(([key]) => !replaced.includes(key))), ...given };
}

export async function rememberFlags(
  session: Session,
  goalId: string,
  { once: _once, turns: _turns, ...flags }: GoFlags,
): Promise<void> {
  const file = fileOf(session, goalId);
  if (!file) return;
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  await replaceFile(file, JSON.stringify(flags));
}
