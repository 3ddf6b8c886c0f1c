// The kernel's rules for each field of a todo's plan. A field that has no row in the table does not compile.
import { DEFAULTS, KEPT, MINUTE_MS } from "../limits.js";
import { SAY } from "../messages.js";
import type { Check, Monitor, Todo, TodoPlan } from "../model.js";
import { wroteCheck } from "../proof/doubts.js";
import { Refusal } from "../refusal.js";
import { isFinished } from "../retention.js";
import { widensScope } from "../scope/scope.js";
import type { State } from "../state.js";
import { isGuarded } from "./lifecycle.js";

/** An add that names the id of a todo that exists. */
export interface RepeatedAdd {
  given: Partial<Pick<Todo, keyof TodoPlan | "notes">>;
  stored: Todo;
  state: State;
  now: number;
}

/** Gives the names of the settings in which a repeated add differs, spelled as a plan file spells them. */
type Comparison = (add: RepeatedAdd) => string[];

interface FieldRules {
  compare: Comparison;
  /** Whether the parts of a split todo get the field. They are the same work, so its conditions hold for them too. */
  inherited: boolean;
  /** Describes an edit of the field that only a person may make. It gives false for an edit that anyone may make. */
  personOnly(before: Todo, after: Todo, state: State): string | false;
}

type Reader<Value> = (plan: RepeatedAdd["given"]) => Value;

export const sameValue = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);

function byTest(name: string, matches: (add: RepeatedAdd) => boolean): Comparison {
  return (add) => (matches(add) ? [] : [name]);
}

function byValue(name: string, read: Reader<unknown>): Comparison {
  return byTest(name, ({ given, stored }) => sameValue(read(given), read(stored)));
}

function byMembers(name: string, read: Reader<string[] | undefined>): Comparison {
  return byValue(name, (plan) => [...new Set(read(plan))].sort());
}

/** A time such as "2h" is read from the clock before the command waits for the store's lock. */
const TIME_TOLERANCE_MS = MINUTE_MS;

/** Two times match when they are the same instant, or when each lies equally far from its own add. */
function byTime(name: string, read: Reader<number | undefined>): Comparison {
  return byTest(name, ({ given, stored, now }) => {
    const [givenTime, storedTime] = [read(given), read(stored)];
    if (givenTime === storedTime) return true;
    if (givenTime === undefined || storedTime === undefined) return false;
    return Math.abs(givenTime - now - (storedTime - stored.createdAt)) < TIME_TOLERANCE_MS;
  });
}

function byParts<Whole>(parts: Record<keyof Whole, Comparison>): Comparison {
  return (add) => Object.values<Comparison>(parts).flatMap((compare) => compare(add));
}

/** Splits and failed probes add links of their own, so a stored link to a younger todo is no difference. */
function hasSameLinks({ given, stored, state }: RepeatedAdd): boolean {
  const isYounger = (id: string): boolean => (state.todos.get(id)?.order ?? Infinity) > stored.order;
  const [givenIds, storedIds] = [new Set(given.after), new Set(stored.after)];
  return (
    [...givenIds].every((id) => storedIds.has(id)) && [...storedIds].every((id) => givenIds.has(id) || isYounger(id))
  );
}

/** Turns add notes of their own, and a recurring todo keeps only its latest, so a given note may be gone. */
function hasGivenNotes({ given, stored }: RepeatedAdd): boolean {
  const notes = stored.notes ?? [];
  if (stored.everyMs !== undefined && notes.length >= KEPT.notes) return true;
  return (given.notes ?? []).every((note) => notes.includes(note));
}

/** A person's answer drops a missed deadline, and then there is none left to compare with. */
const compareDeadline: Comparison = (add) =>
  add.stored.hadGate && add.stored.monitor?.deadline === undefined
    ? []
    : byTime("deadline", (plan) => plan.monitor?.deadline)(add);

/** Whether an edit stops a todo from waiting for a gate, a review or a monitor. */
function dropsGuardedLink(before: Todo, after: Todo, state: State): boolean {
  const removed = (before.after ?? []).filter((id) => !after.after?.includes(id));
  if (removed.length === 0) return false;
  const reviewed = new Set([...state.todos.values()].filter((todo) => !isFinished(todo)).map((todo) => todo.reviews));
  return removed
    .flatMap((id) => state.todos.get(id) ?? [])
    .some((todo) => isGuarded(todo) || todo.monitor || reviewed.has(todo.id));
}

const replaces = (before: unknown, after: unknown): boolean => before !== undefined && !sameValue(before, after);
const bringsForward = (todo: Todo, before = 0, after = 0): boolean => after < before && todo.origin !== "agent";
const anyoneMay = (): false => false;

const TAKE_AWAY = "take away an approval or a review that a todo needs";
const BRING_FORWARD = "bring forward a schedule that a person set";

const FIELDS: Record<keyof TodoPlan, FieldRules> = {
  text: { compare: byValue("text", (plan) => plan.text), inherited: false, personOnly: anyoneMay },
  priority: {
    compare: byValue("priority", (plan) => plan.priority ?? DEFAULTS.priority),
    inherited: true,
    personOnly: anyoneMay,
  },
  check: {
    compare: byParts<Check>({
      command: byValue("check", (plan) => plan.check?.command),
      timeoutMs: byValue("check-timeout", (plan) => plan.check?.timeoutMs ?? DEFAULTS.checkTimeoutMs),
    }),
    inherited: false,
    // An agent may replace a check that an agent wrote, until it has been allowed to run and a turn has worked towards it.
    personOnly: (before, after) =>
      !(wroteCheck(before) && (before.unaccepted || (!before.turn && after.check))) &&
      replaces(before.check?.command, after.check?.command) &&
      "change an existing check",
  },
  scope: {
    compare: byMembers("scope", (plan) => plan.scope),
    inherited: true,
    personOnly: (before, after) => widensScope(before.scope, after.scope) && "loosen a scope",
  },
  reviews: {
    compare: byValue("reviews", (plan) => plan.reviews),
    inherited: false,
    personOnly: (before, after) => replaces(before.reviews, after.reviews) && TAKE_AWAY,
  },
  needsApproval: {
    compare: byValue("needs-approval", (plan) => plan.needsApproval),
    inherited: true,
    personOnly: (before, after) => replaces(before.needsApproval, after.needsApproval) && TAKE_AWAY,
  },
  pinRevision: {
    compare: byValue("pin-revision", isPinned),
    inherited: true,
    personOnly: (before, after) => isPinned(before) && !isPinned(after) && TAKE_AWAY,
  },
  requires: { compare: byMembers("requires", (plan) => plan.requires), inherited: true, personOnly: anyoneMay },
  workspace: { compare: byValue("workspace", (plan) => plan.workspace), inherited: true, personOnly: anyoneMay },
  monitor: {
    compare: byParts<Monitor>({
      probe: byValue("probe", (plan) => plan.monitor?.probe),
      maxEveryMs: byValue("max-every", (plan) => plan.monitor?.maxEveryMs),
      timeoutMs: byValue("timeout", (plan) => plan.monitor?.timeoutMs ?? DEFAULTS.probeTimeoutMs),
      until: byValue("until", (plan) => plan.monitor?.until),
      failOn: byValue("fail-on", (plan) => plan.monitor?.failOn),
      workflow: byValue("workflow", (plan) => plan.monitor?.workflow),
      deadline: compareDeadline,
    }),
    inherited: false,
    personOnly: (before, after) => replaces(before.monitor, after.monitor) && "change what a monitor waits for",
  },
  notBefore: {
    compare: byTime("not-before", (plan) => plan.notBefore),
    inherited: true,
    personOnly: (before, after) => bringsForward(before, before.notBefore, after.notBefore) && BRING_FORWARD,
  },
  everyMs: {
    compare: byValue("every", (plan) => plan.everyMs),
    inherited: false,
    personOnly: (before, after) =>
      before.everyMs === undefined
        ? after.everyMs !== undefined && "make a todo recurring, which lifts its stall limit"
        : bringsForward(before, before.everyMs, after.everyMs) && BRING_FORWARD,
  },
  after: {
    compare: byTest("after", hasSameLinks),
    inherited: true,
    personOnly: (before, after, state) =>
      dropsGuardedLink(before, after, state) && "stop a todo from waiting for a gate, a review or a monitor",
  },
  proof: {
    // The proof is removed once its command has succeeded.
    compare: byTest("proof", ({ given, stored }) => stored.proof === undefined || stored.proof === given.proof),
    inherited: false,
    // No input reaches this field. Only a workflow sets it.
    personOnly: anyoneMay,
  },
};

export const PLAN_FIELDS = Object.keys(FIELDS) as (keyof TodoPlan)[];

/** The settings in which a repeated add differs from the stored todo. With none, the add changes nothing. */
export function differingSettings(add: RepeatedAdd): string[] {
  const names = PLAN_FIELDS.flatMap((field) => FIELDS[field].compare(add));
  return hasGivenNotes(add) ? names : [...names, "note"];
}

/** The fields that each part of a split todo starts with. */
export function inheritedFrom(whole: Todo): Partial<TodoPlan> {
  const plan = { ...whole, pinRevision: isPinned(whole) || undefined };
  return Object.fromEntries(
    PLAN_FIELDS.filter((field) => FIELDS[field].inherited).map((field) => [field, plan[field]]),
  );
}

/** Describes the first part of an edit that only a person may make, if there is one. */
export function personOnlyPart(before: Todo, after: Todo, state: State): string | undefined {
  return PLAN_FIELDS.map((field) => FIELDS[field].personOnly(before, after, state)).find((part) => part !== false);
}

type Pinnable = Pick<TodoPlan, "pinRevision" | "needsApproval" | "monitor">;

/**
 * Whether a todo's approval, or a monitor's result, is tied to one revision.
 * The first release could store a pin on a todo that has neither. Such a pin means nothing.
 */
export function isPinned({ pinRevision, needsApproval, monitor }: Pinnable): boolean {
  return pinRevision === true && (needsApproval !== undefined || monitor !== undefined);
}

export function refusePinWithoutApproval(plan: Pinnable): Refusal | undefined {
  if (!plan.pinRevision || isPinned(plan)) return undefined;
  return new Refusal("usage", SAY.pinNeedsApproval);
}
