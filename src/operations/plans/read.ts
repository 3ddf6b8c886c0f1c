// Reads a plan file into the kernel's records. Its keys are read by the same schemas as the commands' flags.
import type * as z from "zod/mini";
import { faultAt, type Location } from "../../importers/source.js";
import type { GoalPlan } from "../../kernel/goal/goal.js";
import type { Quota } from "../../kernel/model.js";
import type { Patch } from "../../kernel/state.js";
import type { NewTodo } from "../../kernel/todo/add.js";
import { refusePinWithoutApproval } from "../../kernel/todo/fields.js";
import { LoopxError } from "../../system/errors.js";
import { duration, flagName, InputError, id, object, oneOf, optional, text } from "../core/input.js";
import type { Session } from "../core/session.js";
import { checkFrom, goalFields, hiddenCheckFrom } from "../goals/goals.js";
import { quotaFields, quotaPatch } from "../goals/quota.js";
import { monitorFields, monitorFrom } from "../monitors/monitors.js";
import { todoFields, todoFrom } from "../todos/fields.js";
import { kebab, type Path, type PlanDocument, readDocument } from "./document.js";

export interface PlanItem {
  todo: NewTodo & { id: string };
  /** Which of its times the file gives as a duration from now. */
  relative: { notBefore: boolean; deadline: boolean };
  path: Path;
}

export interface Plan {
  goalId?: string;
  goal: Patch<GoalPlan>;
  everyMs?: number;
  quota: Patch<Quota>;
  relativeDeadline: boolean;
  items: PlanItem[];
  at: PlanDocument["at"];
}

const itemFields = () => ({ id: id(), status: optional(oneOf(["done", "cancelled"])) });

export const planFields = () => ({
  goal: {
    goal: optional(text()),
    goalId: optional(id()),
    ...goalFields(),
    every: optional(duration()),
  },
  quota: quotaFields(),
  todos: { ...todoFields(), ...itemFields() },
  // `todo edit` can give a monitor any setting of a todo, and `export` then writes it here.
  monitors: { ...todoFields(), ...monitorFields(), ...itemFields() },
});

/** Every key that a todo or a monitor may have in a plan file, in camel case. */
export type ItemKey = keyof ReturnType<typeof planFields>["monitors"];

export const keyOf = (field: PropertyKey): string => flagName(field).slice(2);

const SECTIONS = ["quota", "todos", "monitors"];
const SWITCH = new Map(Object.entries({ true: true, yes: true, on: true, false: false, no: false, off: false }));

/** Adds the file and the line to an error's message. */
export function located(error: unknown, at: Location): unknown {
  if (!(error instanceof LoopxError)) return error;
  const { code, exitCode, hint } = error;
  return new LoopxError(code, faultAt(at, error.message).message, { exitCode, hint: hint ?? undefined });
}

type Mapping = Record<string, unknown>;

function mappingReader<Shape extends z.core.$ZodLooseShape>({ at }: PlanDocument, shape: Shape, others: string[] = []) {
  const schema = object(shape);
  const fields = new Map(Object.keys(shape).map((field) => [keyOf(field), field]));
  const known = [...fields.keys(), ...others].join(", ");
  // The file's values are all text, so the words for true and false are translated for the fields that take them.
  const switches = new Set(Object.keys(shape).filter((field) => shape[field].safeParse(true).success));
  return (data: unknown, path: Path): z.output<typeof schema> => {
    if (typeof data !== "object" || data === null || Array.isArray(data))
      throw faultAt(at(path), `expected "key: value" lines. The keys here are ${known}.`);
    const input: Mapping = {};
    for (const [key, value] of Object.entries(data)) {
      if (others.includes(key)) continue;
      const field = fields.get(kebab(key));
      if (!field) throw faultAt(at([...path, key]), `unknown key "${key}". The keys here are ${known}.`);
      if (field in input) throw faultAt(at([...path, key]), `"${kebab(key)}" is given twice.`);
      input[field] = switches.has(field) ? (SWITCH.get(String(value).toLowerCase()) ?? value) : (value ?? "");
    }
    const parsed = schema.safeParse(input);
    if (parsed.success) return parsed.data;
    const issue = parsed.error.issues[0] as z.core.$ZodIssue;
    const [field = "", ...rest] = issue.path;
    throw faultAt(at([...path, keyOf(field), ...rest]), `"${keyOf(field)}" ${issue.message}.`);
  };
}

const isRelative = (time: unknown): boolean => duration().safeParse(time).success;

export async function readPlan(session: Session, file: string): Promise<Plan> {
  const document = await readDocument(file);
  const { at } = document;
  const fields = planFields();
  const top = mappingReader(document, fields.goal, SECTIONS)(document.data, []);
  const data = document.data as Mapping;
  const within = <T>(path: Path, build: () => T): T => {
    try {
      return build();
    } catch (error) {
      throw located(error instanceof InputError ? error.naming((field) => `"${keyOf(field)}"`) : error, at(path));
    }
  };

  const items = new Map<string, PlanItem>();
  const readItems = <Given extends { id: string; status?: NewTodo["status"] }>(
    section: string,
    read: (data: unknown, path: Path) => Given,
    build: (given: Given) => NewTodo,
  ): void => {
    const entries = data[section] || [];
    if (!Array.isArray(entries)) throw faultAt(at([section]), `"${section}" needs a list: start each item with "- ".`);
    for (const [index, entry] of entries.entries()) {
      const path = [section, index];
      const given = read(entry, path);
      const first = items.get(given.id);
      if (first)
        throw faultAt(at([...path, "id"]), `the id "${given.id}" is also used on line ${at(first.path).line}.`);
      const todo = { ...within(path, () => build(given)), id: given.id, status: given.status };
      // The kernel refuses this too, but only the reader knows the line.
      if (refusePinWithoutApproval(todo))
        throw faultAt(at(path), '"pin-revision" pins an approval, so it needs "needs-approval".');
      const relative = {
        notBefore: isRelative(entry["not-before"] ?? entry.not_before),
        deadline: isRelative(entry.deadline),
      };
      items.set(given.id, { todo, relative, path });
    }
  };
  // A plan means the same from whichever folder it is applied.
  const inRoot = { ...session, cwd: session.project.root };
  const inWorkspace = { ...session, cwd: session.project.workspace };
  readItems("todos", mappingReader(document, fields.todos), (given) => todoFrom(inRoot, given));
  readItems("monitors", mappingReader(document, fields.monitors), (given) => ({
    ...todoFrom(inRoot, given),
    monitor: monitorFrom(inWorkspace, given),
  }));

  const orNull = (values: string[] | null | undefined): string[] | null | undefined =>
    values?.length === 0 ? null : values;
  return {
    goalId: top.goalId,
    goal: {
      objective: top.goal,
      check: within(["check-timeout"], () => checkFrom(top.check, top.checkTimeout)),
      hiddenCheck: hiddenCheckFrom(top.hiddenCheck, top.checkTimeout),
      scope: orNull(top.scope),
      protect: orNull(top.protect),
      private: orNull(top.private),
      guards: orNull(top.guard),
      sources: orNull(top.source),
    },
    everyMs: top.every,
    quota: quotaPatch(mappingReader(document, fields.quota)(data.quota || {}, ["quota"])),
    relativeDeadline: isRelative((data.quota as Mapping | undefined)?.deadline),
    items: [...items.values()],
    at,
  };
}
