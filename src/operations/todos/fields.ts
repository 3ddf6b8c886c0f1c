// The input that sets a todo's plan. Adding, editing and plan files all read it through the one table here,
// and the compiler checks the command line's flags, the MCP tools and `export` against the table's keys.

import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type * as z from "zod/mini";
import { LIMITS } from "../../kernel/limits.js";
import type { TodoPlan } from "../../kernel/model.js";
import { type Patch, patched } from "../../kernel/state.js";
import type { NewTodo } from "../../kernel/todo/add.js";
import { PLAN_FIELDS } from "../../kernel/todo/fields.js";
import { checkoutRootOf, portablePath } from "../../system/project.js";
import { count, duration, flag, glob, id, list, name, notes, optional, orNone, text, time } from "../core/input.js";
import { type Session, warn } from "../core/session.js";
import { checkFrom } from "../goals/goals.js";

/** The fields whose input keys are not their own names. A monitor has input of its own, and only a workflow sets a proof. */
interface RenamedFields {
  check: "check" | "checkTimeout";
  everyMs: "every";
  monitor: never;
  proof: never;
}

type InputKey = Exclude<keyof TodoPlan, keyof RenamedFields> | RenamedFields[keyof RenamedFields] | "id" | "note";

/** A key as flags and plan files spell it: "notBefore" is "not-before". */
export type Dashed<Key> = Key extends `${infer First}${infer Rest}`
  ? `${First extends Lowercase<First> ? First : `-${Lowercase<First>}`}${Dashed<Rest>}`
  : "";

/** It is a function so that a command that reads no todo builds no schema. */
export const todoFields = () =>
  ({
    text: text(),
    id: optional(id()),
    check: optional(text()),
    checkTimeout: optional(duration()),
    priority: optional(count(0, 4)),
    // Splits and imports give an item any number of parts, and a plan file has to be able to name them all.
    after: optional(list(text(), LIMITS.itemsPerCommand)),
    reviews: optional(text()),
    needsApproval: optional(name()),
    pinRevision: flag(),
    requires: optional(list(name())),
    workspace: optional(text()),
    scope: optional(list(glob())),
    notBefore: optional(time()),
    every: optional(duration()),
    note: optional(notes()),
  }) satisfies Record<InputKey, z.ZodMiniType>;

type AddFields = ReturnType<typeof todoFields>;
type Parsed<Shape extends z.core.$ZodShape> = z.output<z.ZodMiniObject<Shape, z.core.$strict>>;

/** An edit takes "none" for every key but these. */
const NOT_REMOVABLE = ["text", "checkTimeout", "priority", "after", "pinRevision", "note"] as const;

type EditFields = {
  [Key in Exclude<keyof AddFields, "id">]: z.ZodMiniOptional<
    Key extends (typeof NOT_REMOVABLE)[number]
      ? AddFields[Key]
      : z.ZodMiniType<z.output<AddFields[Key]> | null, z.input<AddFields[Key]> | "none" | null>
  >;
};

/** The keys of an add as an edit takes them: each may be left out, and the id cannot change. */
export function editFields(): EditFields {
  const { id: _, ...fields } = todoFields();
  const entries = Object.entries<z.ZodMiniType>(fields).map(([key, field]) => [
    key,
    optional(NOT_REMOVABLE.some((kept) => kept === key) ? field : orNone(field)),
  ]);
  return Object.fromEntries(entries) as EditFields;
}

function workspaceFrom<T extends null | undefined>(session: Session, dir: string | T): string | T {
  if (typeof dir !== "string") return dir;
  // The folder may be a worktree that is still to be made, so its absence is only a warning.
  const path = resolve(session.cwd, dir);
  if (!existsSync(path)) warn(session, `there is no folder "${dir}" yet, and the todo can run only there.`);
  return portablePath(session.project.root, checkoutRootOf(path) ?? path);
}

/** Turns parsed input into changes to a plan. A key that is not named here sets the field of the same name. */
export function planChanges(
  session: Session,
  { check, checkTimeout, every, workspace, pinRevision, ...sameNamed }: Omit<Parsed<EditFields>, "after" | "note">,
  current?: TodoPlan,
): Patch<Omit<TodoPlan, "after">> {
  return {
    ...sameNamed,
    check: checkFrom(check, checkTimeout, current?.check),
    everyMs: every,
    workspace: workspaceFrom(session, workspace),
    pinRevision: pinRevision === false ? null : pinRevision,
  };
}

/** Turns parsed input into a new todo. Keys that are not a todo's, such as a monitor's, are left out. */
export function todoFrom(session: Session, { id, after, note, ...given }: Parsed<AddFields>): NewTodo {
  const todo: NewTodo = {
    id,
    text: given.text,
    after: after?.length ? [...new Set(after)] : undefined,
    notes: note === undefined ? undefined : [note],
  };
  const changes: Patch<TodoPlan> = planChanges(session, given);
  return patched(todo, Object.fromEntries(PLAN_FIELDS.map((field) => [field, changes[field]])));
}
