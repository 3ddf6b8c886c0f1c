// Makes a goal match its plan file, in one commit.
import { relative, resolve, sep } from "node:path";
import { decide } from "../../kernel/decide.js";
import type { GoalPlan } from "../../kernel/goal/goal.js";
import { callersGoal, isEnded } from "../../kernel/lookup.js";
import type { Goal } from "../../kernel/model.js";
import { Refusal } from "../../kernel/refusal.js";
import { isFinished } from "../../kernel/retention.js";
import { patched, type State } from "../../kernel/state.js";
import { LoopxError } from "../../system/errors.js";
import { commit } from "../core/commit.js";
import { PLAN_FILE } from "../core/first-step.js";
import { flag, type InputOf, object, optional, parse, text } from "../core/input.js";
import { type Session, warn } from "../core/session.js";
import { accepted, lookAt, rehearse } from "../core/transact.js";
import { warnOfIdleSettings } from "../goals/warnings.js";
import { connect, trialIfNew } from "../project/connect.js";
import { callersFile } from "../sandbox/callers-files.js";
import { goalOf } from "../views/goal.js";
import { difference, type Entry, type FieldChange, goalEntry, isPlanned, quotaEntry, todoEntry } from "./entries.js";
import { located, type Plan, readPlan } from "./read.js";
import { type PlannedStep, todoSteps } from "./steps.js";

export interface PlanChange {
  action: "add" | "change";
  kind: "goal" | "quota" | "todo" | "monitor";
  id: string;
  fields: FieldChange[];
}

export interface Applied {
  goal_id: string;
  changes: PlanChange[];
  /** Unfinished todos of the goal that the file does not have. */
  not_in_plan: string[];
  /** What the file asks for and cannot have, a sentence each. */
  skipped: string[];
}

const CONTEXT = { need: { todos: "all", spends: "all" } } as const;

/** The plan's goal, if it exists. A reworded objective is recognised by its todos. */
function existingGoal(plan: Plan, state: State, named: string | undefined): Goal | undefined {
  if (named !== undefined) return state.goals.get(named);
  const same = [...state.goals.values()].filter((goal) => goal.objective === plan.goal.objective);
  const owners = plan.items.flatMap(({ todo }) => state.goals.get(state.todos.get(todo.id)?.goal ?? "") ?? []);
  return same.find((goal) => !isEnded(goal)) ?? same.at(-1) ?? owners.find((goal) => !isEnded(goal));
}

async function goalSteps(session: Session, plan: Plan, state: State): Promise<{ goal: string; steps: PlannedStep[] }> {
  const id = session.goalId ?? plan.goalId;
  const { objective } = plan.goal;
  const held =
    objective === undefined ? accepted(callersGoal(await lookAt(session), id)) : existingGoal(plan, state, id);
  if (!held) {
    const settings = patched({ objective } as GoalPlan, plan.goal);
    const bare = plan.items.some(({ todo }) => !todo.monitor);
    const step = { type: "startGoal" as const, id, bare, ...settings, quota: plan.quota, everyMs: plan.everyMs };
    const { result } = await rehearse(session, step).catch((error: unknown) => {
      throw located(error, plan.at(["goal"]));
    });
    return { goal: result.goal, steps: [{ path: ["goal"], step: { ...step, id: result.goal } }] };
  }
  const keepsDeadline = plan.relativeDeadline && held.quota.deadline !== undefined;
  const quota = { ...plan.quota, ...(keepsDeadline && { deadline: undefined }) };
  const steps = Object.entries(plan.goal).map(
    ([field, value]): PlannedStep => ({
      path: [field === "objective" ? "goal" : field.replace(/s$/, "")],
      step: { type: "editGoal", goal: held.id, set: { [field]: value } },
    }),
  );
  if (difference(quotaEntry(held.quota), quotaEntry(patched(held.quota, quota))).length > 0)
    steps.push({ path: ["quota"], step: { type: "setQuota", goal: held.id, quota } });
  return { goal: held.id, steps };
}

/** A batch's refusal does not say which step it came from, so that step is found by halving. */
async function withLine(session: Session, plan: Plan, steps: PlannedStep[], error: unknown): Promise<unknown> {
  if (!(error instanceof LoopxError) || error.exitCode === 1) return error;
  const { state, now } = await lookAt(session, CONTEXT);
  const resultUpTo = (last: number): unknown => {
    const batch = { type: "batch" as const, steps: steps.slice(0, last + 1).map(({ step }) => step) };
    return decide(state, batch, { actor: session.actor }, now).result;
  };
  let [low, high] = [0, steps.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (resultUpTo(middle) instanceof Refusal) high = middle;
    else low = middle + 1;
  }
  const refusal = resultUpTo(low);
  const atFault = new Set(refusal instanceof Refusal ? refusal.ids : []);
  const named = plan.items.find(({ todo }) => atFault.has(todo.id));
  return located(error, plan.at(named?.path ?? steps[low]?.path ?? []));
}

function changesOf(session: Session, before: State, after: State, goal: Goal): PlanChange[] {
  const changes: PlanChange[] = [];
  const compare = (kind: PlanChange["kind"], id: string, was: Entry | undefined, is: Entry): void => {
    const fields = difference(was ?? {}, is).filter(({ key }) => key !== "id" && key !== "goal-id");
    if (fields.length > 0) changes.push({ action: was ? "change" : "add", kind, id, fields });
  };
  const earlier = before.goals.get(goal.id);
  // A person reads here what the plan would run. An agent learns only that there is a hidden check.
  const entryOf = (each: Goal): Entry => ({
    ...goalEntry(each),
    ...(each.hiddenCheck && { "hidden-check": session.actor.person ? each.hiddenCheck.command : "(hidden)" }),
  });
  compare("goal", goal.id, earlier && entryOf(earlier), entryOf(goal));
  compare("quota", goal.id, earlier && quotaEntry(earlier.quota), quotaEntry(goal.quota));
  for (const todo of after.todos.values()) {
    const was = before.todos.get(todo.id);
    if (todo.goal === goal.id && (was || isPlanned(todo)))
      compare(todo.monitor ? "monitor" : "todo", todo.id, was && todoEntry(was), todoEntry(todo));
  }
  return changes;
}

async function applyTo(session: Session, plan: Plan, prune: boolean): Promise<Applied> {
  const { state } = await lookAt(session, CONTEXT);
  const { goal, steps: first } = await goalSteps(session, plan, state);
  const { steps: rest, skipped } = todoSteps(plan, state, goal);
  const ids = new Set(plan.items.map(({ todo }) => todo.id));
  const absent = [...state.todos.values()]
    .filter((todo) => todo.goal === goal && isPlanned(todo) && !isFinished(todo) && !ids.has(todo.id))
    .map((todo) => todo.id);
  const cancels = (prune ? absent : []).map(
    (todo): PlannedStep => ({ path: ["todos"], step: { type: "cancelTodo", todo, note: "not in the plan" } }),
  );
  const steps = [...first, ...rest, ...cancels];
  const batch = { type: "batch" as const, steps: steps.map(({ step }) => step) };
  const { board } = await commit(session, batch, CONTEXT).catch(async (error: unknown) => {
    throw await withLine(session, plan, steps, error);
  });
  const changes = changesOf(session, state, board.state, goalOf(board, goal));
  return { goal_id: goal, changes, not_in_plan: prune ? [] : absent, skipped };
}

const applyInput = () => object({ file: optional(text()), prune: flag() });
export type ApplyPlanInput = InputOf<typeof applyInput>;

export async function applyPlan(session: Session, input: ApplyPlanInput = {}): Promise<Applied> {
  const { file, prune = false } = parse(applyInput(), input);
  const path = callersFile(session, file ?? resolve(session.project.workspace, PLAN_FILE));
  const plan = await readPlan(session, session.cwd === process.cwd() ? relative(session.cwd, path) || "." : path);
  warnOfIdleSettings(session, plan.goal);
  if (plan.goal.hiddenCheck && path.startsWith(session.project.workspace + sep))
    warn(session, "the plan file is in the workspace, so an agent can read its hidden check there.");
  const trial = await trialIfNew(session);
  if (trial) {
    const rehearsed = await applyTo(trial, plan, prune);
    if (session.dryRun) return rehearsed;
    await connect(session);
  }
  return applyTo(session, plan, prune);
}
