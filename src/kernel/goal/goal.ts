import { allowanceOf, needsAcceptance } from "../gate/allowance.js";
import { pendingGates } from "../gate/gate.js";
import { remember } from "../gate/remarks.js";
import { DEFAULT_QUOTA, DEFAULTS } from "../limits.js";
import { callersGoal, findGoal, isEnded, openTurnOf, refuseIfEnded } from "../lookup.js";
import { COMMAND } from "../messages.js";
import type { Goal, GoalWas, Mark, Quota } from "../model.js";
import { withdrawHiddenQuestion } from "../proof/hidden.js";
import { personOnly, Refusal } from "../refusal.js";
import { widensScope } from "../scope/scope.js";
import { type Patch, patched } from "../state.js";
import { insertTodo } from "../todo/add.js";
import { followGoal } from "../todo/lifecycle.js";
import type { Transition } from "../transition.js";
import { capReached, loosensQuota, windowFull } from "./quota.js";

export type GoalPlan = Pick<
  Goal,
  "objective" | "check" | "hiddenCheck" | "scope" | "protect" | "private" | "guards" | "sources"
>;

/** Only a workflow sets the fields beyond the plan. */
type GoalSettings = GoalPlan & Pick<Goal, "granted" | "inPlace">;

export interface StartGoal extends GoalPlan {
  id?: string;
  quota?: Patch<Quota>;
  everyMs?: number;
  /** The goal's todos are added in the same commit, so the goal needs no starter todo. */
  bare?: boolean;
  inPlace?: boolean;
}

/**
 * A recurring todo falls due a tenth of its interval early, so that a cron job that fires slightly early still finds it
 * due.
 */
export const DUE_FRACTION = 0.9;

const SLUG_CHARS = 32;

function freeSlug(tx: Transition, objective: string): string {
  const words = objective
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .match(/[a-z0-9]+/g) ?? ["goal"];
  const slug = `${words.join("-")}-`
    .slice(0, SLUG_CHARS + 1)
    .replace(/-[^-]*$/, "")
    .slice(0, SLUG_CHARS);
  for (let n = 1; ; n++) {
    const id = n === 1 ? slug : `${slug}-${n}`;
    if (!tx.state.goals.has(id)) return id;
  }
}

/** An agent that could start goals freely could escape every limit by starting a new goal. */
function personOnlyStart(tx: Transition, quota: Quota): string | undefined {
  if (loosensQuota(DEFAULT_QUOTA, quota)) return "start a goal above the default quota";
  if ((tx.state.turns.get(tx.actor.turn ?? "") ?? openTurnOf(tx))?.launched) return "start a goal from inside a run";
  if (pendingGates(tx, (gate) => gate.blocksGoal === true).length > 0)
    return "start a goal while another waits for an answer";
  const spent = [...tx.state.goals.values()].some(
    (goal) => !isEnded(goal) && (capReached(tx.state, goal, tx.now) || windowFull(tx.state, goal, tx.now)),
  );
  return spent ? "start a goal while another is out of quota" : undefined;
}

export function startGoal(tx: Transition, command: StartGoal): { goal: string; created: boolean } | Refusal {
  const { id: picked, quota: limits, everyMs, bare, ...plan } = command;
  const same = [...tx.state.goals.values()].filter((goal) => goal.objective === plan.objective);
  const existing =
    picked === undefined ? (same.find((goal) => !isEnded(goal)) ?? same.at(-1)) : tx.state.goals.get(picked);
  if (existing?.objective === plan.objective) return { goal: existing.id, created: false };
  if (existing)
    return new Refusal("id_conflict", `The goal "${picked}" has another objective.`, COMMAND.showGoal(existing.id));

  const quota = patched<Quota>(DEFAULT_QUOTA, limits ?? {});
  if (everyMs && limits?.slots === undefined) {
    quota.slots = Math.max(quota.slots ?? 0, Math.ceil(quota.windowMs / (everyMs * DUE_FRACTION)) + 1);
  }
  const reserved =
    needsAcceptance(tx, "", plan) || needsAcceptance(tx, "", { check: plan.hiddenCheck })
      ? "start a goal with a check that this agent is not allowed to run"
      : personOnlyStart(tx, quota);
  const refusal = reserved && personOnly(tx.actor, reserved);
  if (refusal) return refusal;

  const id = picked ?? freeSlug(tx, plan.objective);
  tx.emit({ type: "goal_started", goal: id, text: plan.objective });
  tx.put("goals", {
    id,
    ...plan,
    checkByAgent: (plan.check && !tx.actor.person) || undefined,
    status: "active",
    createdAt: tx.now,
    quota,
    spent: { turns: 0 },
    finished: { done: 0, verified: 0, cancelled: 0 },
  });
  if (bare) return { goal: id, created: true };
  const starter = insertTodo(
    tx,
    id,
    { text: plan.objective, check: plan.check, everyMs, priority: DEFAULTS.priority },
    "starter",
  );
  tx.patch("todos", starter, { checkByAgent: tx.goal(id).checkByAgent });
  tx.patch("goals", id, { starter });
  return { goal: id, created: true };
}

function personOnlyEdit(before: Goal, after: Goal): string | undefined {
  const loses = (field: "protect" | "private" | "guards" | "sources"): boolean =>
    Boolean(before[field]?.some((item) => !after[field]?.includes(item)));
  if (before.objective !== after.objective) return "change an objective";
  if (before.check && before.check.command !== after.check?.command) return "change an existing check";
  if (before.hiddenCheck !== after.hiddenCheck) return "change the hidden check";
  if (widensScope(before.scope, after.scope) || loses("protect") || loses("private")) return "loosen a scope";
  return loses("guards") || loses("sources") ? "remove a guard or a source" : undefined;
}

export function editGoal(
  tx: Transition,
  command: { goal?: string; set: Patch<GoalSettings> },
): { goal: string } | Refusal {
  const before = callersGoal(tx, command.goal);
  if (before instanceof Refusal) return before;
  const after = patched<Goal>(before, command.set);
  const changed = (Object.keys(command.set) as (keyof GoalSettings)[]).filter(
    (field) => JSON.stringify(before[field]) !== JSON.stringify(after[field]),
  );
  if (changed.length === 0) return { goal: before.id };
  const confined = changed.includes("check") && needsAcceptance(tx, before.id, after);
  const reserved = confined
    ? "give the goal a check that this agent is not allowed to run"
    : changed.includes("granted") && allowanceOf(tx)
      ? "allow further commands"
      : personOnlyEdit(before, after);
  const refusal = refuseIfEnded(before) ?? (reserved && personOnly(tx.actor, reserved));
  if (refusal) return refusal;
  tx.emit({ type: "goal_edited", goal: before.id, text: changed.join(", ") });
  tx.patch("goals", before.id, Object.fromEntries(changed.map((field) => [field, after[field] ?? null])));
  if (before.check?.command !== after.check?.command)
    tx.patch("goals", before.id, { checkByAgent: !tx.actor.person || null });
  if (changed.includes("check") || changed.includes("hiddenCheck"))
    tx.patch("goals", before.id, { closing: null, doubts: null });
  if (changed.includes("hiddenCheck")) withdrawHiddenQuestion(tx, before, "the hidden check was changed");

  const was = patched<GoalWas>({ objective: before.objective }, { check: before.check?.command });
  const starter = tx.state.todos.get(before.starter ?? "");
  if (starter) followGoal(tx, starter, was, changed.includes("check"));
  // A done look stays the record of what it saw, and follows the goal only if it comes back.
  if (before.lastLook && !before.lookedAt) tx.patch("goals", before.id, { lookedAt: was });
  return { goal: before.id };
}

/** Whether the files have yet to be noted: at the goal's start, and when it first has `protect`. */
export function needsBaseline(goal: Goal): { start: boolean; protect: boolean } {
  return { start: !goal.start, protect: Boolean(goal.protect?.length) && goal.baselineBlob === undefined };
}

/** Only the first of each counts, or an edit of the goal could hide what was changed before it. */
export function recordBaseline(tx: Transition, command: { goal: string; mark: Mark }): { goal: string } {
  const goal = tx.goal(command.goal);
  const { checkpoint, manifestBlob, head } = command.mark;
  const needs = needsBaseline(goal);
  const protects = needs.protect && manifestBlob !== undefined;
  if (isEnded(goal) || !(needs.start || protects)) return { goal: goal.id };
  tx.emit({
    type: protects ? "protected_files_noted" : "checkpoint_kept",
    goal: goal.id,
    observed: true,
    automatic: true,
  });
  const { workspace, clone } = tx.actor;
  if (needs.start)
    tx.patch("goals", goal.id, {
      start: patched<NonNullable<Goal["start"]>>({}, { checkpoint, head, workspace, clone }),
    });
  if (protects)
    tx.patch("goals", goal.id, { baselineCheckpoint: checkpoint, baselineBlob: manifestBlob, baselineHead: head });
  return { goal: goal.id };
}

export function pauseGoal(tx: Transition, command: { goal?: string; note?: string }): { goal: string } | Refusal {
  return switchGoal(tx, callersGoal(tx, command.goal), "paused", command.note);
}

export function resumeGoal(tx: Transition, command: { goal?: string; note?: string }): { goal: string } | Refusal {
  const paused = [...tx.state.goals.values()].filter((goal) => goal.status === "paused");
  const goal = findGoal(tx.state, command.goal ?? (paused.length === 1 ? paused[0]?.id : undefined));
  return personOnly(tx.actor, "resume a goal") ?? switchGoal(tx, goal, "active", command.note);
}

function switchGoal(
  tx: Transition,
  goal: Goal | Refusal,
  status: "active" | "paused",
  note?: string,
): { goal: string } | Refusal {
  if (goal instanceof Refusal) return goal;
  const ended = refuseIfEnded(goal);
  if (ended || goal.status === status) return ended ?? { goal: goal.id };
  tx.emit({ type: status === "paused" ? "goal_paused" : "goal_resumed", goal: goal.id, text: note });
  tx.patch("goals", goal.id, { status });
  if (status === "active") remember(tx, "goals", goal.id, { text: note });
  return { goal: goal.id };
}
