// What a night says of itself: a few lines when it begins, and what it has come to when it ends.

import { resolve } from "node:path";
import { HOSTS } from "../../hosts/hosts.js";
import { isOneOfSeveral, wholeBranchOf } from "../../kernel/lookup.js";
import type { Goal, Todo } from "../../kernel/model.js";
import type { State } from "../../kernel/state.js";
import { brief, count, listed, shellWord, windowLength } from "../../kernel/words.js";
import { branchOf } from "../../operations/checkouts/branch.js";
import { commitsBeside, commitsToMerge } from "../../operations/checkouts/result.js";
import type { HostChoice } from "../../operations/core/host-list.js";
import type { Session } from "../../operations/core/session.js";
import { lookAt, observeWorkspace } from "../../operations/core/transact.js";
import type { GoalView } from "../../operations/views/goal.js";
import { goalOf, goalView } from "../../operations/views/goal.js";
import { iso } from "../../operations/views/time.js";
import type { TodoView } from "../../operations/views/todo.js";
import { todoView } from "../../operations/views/todo.js";
import { secretNames } from "../../system/sandbox/credentials.js";
import { inert } from "../../system/text.js";
import { choicesOf } from "../hire.js";
import { workflowsOf } from "../in-place.js";
import { mayPlan } from "../prompt/planning.js";
import type { GoFlags, NightPlan } from "./flags.js";
import { isConfined } from "./flags.js";

const SHOWN_TODOS = 100;
const EARLIER_GOALS = 5;

function hostsInWords(choices: HostChoice[]): string {
  return choices.map(({ name, model }) => `${HOSTS[name].title}${model ? ` (${model})` : ""}`).join(", then ");
}

export function workerOf(flags: GoFlags): string {
  const [workers, planners, reviewers] = choicesOf(flags).map(hostsInWords);
  const own = workers || brief((flags.command ?? []).map(shellWord).join(" "), 100);
  return [own, planners && `${planners} plans`, reviewers && `${reviewers} reviews`].filter(Boolean).join("; ");
}

function budgetOf({ quota }: Goal, flags: GoFlags): string {
  const join = (parts: (string | false)[]): string => parts.filter(Boolean).join(", ");
  const limits = (turns?: number, tokens?: number, usd?: number): string =>
    join([
      turns !== undefined && count(turns, "turn"),
      tokens !== undefined && `${tokens.toLocaleString("en")} tokens`,
      usd !== undefined && `$${usd}`,
    ]);
  const [window, life] = [
    limits(quota.slots, quota.windowTokens, quota.windowCostUsd),
    limits(quota.maxTurns, quota.maxTokens, quota.maxCostUsd),
  ];
  const parts = [
    window && `${window} per ${windowLength(quota.windowMs)}`,
    life && `${life} in all`,
    quota.deadline && `until ${iso(quota.deadline)}`,
  ];
  const unpriced = new Set(
    choicesOf(flags)
      .flat()
      .flatMap(({ name }) => (HOSTS[name].reportsCost ? [] : HOSTS[name].title)),
  );
  const isPartial = unpriced.size > 0 && (quota.windowCostUsd ?? quota.maxCostUsd) !== undefined;
  const caveat = isPartial
    ? ` (${listed([...unpriced])} may report no cost, and then the dollars do not count it)`
    : "";
  return (parts.filter(Boolean).join("; ") || "no limit") + caveat;
}

async function sandboxOf({ env }: Session, flags: GoFlags): Promise<string> {
  const { allowWrite = [], allowEnv = [] } = flags;
  const homes = await Promise.all(
    choicesOf(flags)
      .flat()
      .map(async ({ name }) => (await HOSTS[name].loadHome?.())?.(env)),
  );
  const dropped = secretNames(env).filter(
    (name) => !allowEnv.includes(name) && !homes.some((home) => home?.needs(name)),
  );
  return [
    `the worker may run anything, and write only to ${listed(["its workspace", ...allowWrite])}`,
    dropped.length > 0 && `it does not get ${listed(dropped, 3)} ("--allow-env NAME" passes one on)`,
  ]
    .filter(Boolean)
    .join("; ");
}

/** The branches of the latest other goals that hold work which the checkout lacks. */
function unmergedBeside(session: Session, { goals }: State, goal: Goal): string[] {
  return [...goals.values()]
    .filter(({ id, status }) => id !== goal.id && status !== "abandoned")
    .sort((a, b) => a.createdAt - b.createdAt)
    .slice(-EARLIER_GOALS)
    .flatMap((other) => wholeBranchOf(other) ?? [])
    .filter((branch) => commitsToMerge(session, branch) > 0)
    .map(({ name }) => name);
}

export async function openingOf(session: Session, plan: NightPlan): Promise<string> {
  const { flags, inPlace } = plan;
  const board = await lookAt(session);
  const goal = goalOf(board, session.goalId as string);
  const here = flags.here || inPlace;
  const dirty = here ? [] : (await observeWorkspace(session)).manifest.dirty.map(([path]) => path);
  // The worker's own program is run from the checkout, as it is there.
  const unseen = dirty.filter((path) => resolve(session.project.workspace, path) !== flags.command?.[0]);
  const branch = branchOf(goal.id);
  const newer = here ? 0 : commitsBeside(session, branch);
  const unmerged = goal.finished.done === 0 ? unmergedBeside(session, board.state, goal) : [];
  const checkSkipsPlan =
    flags.checkGiven &&
    flags.plan === undefined &&
    board.unfinished.some((todo) => mayPlan(board, goal, todo, { planning: true }));
  const rows = {
    Goal: brief(goal.objective, 100),
    Worker: `${workerOf(flags)}${Number(flags.workers) > 1 ? `, ${flags.workers} at once` : ""}`,
    Check: goal.check
      ? brief(goal.check.command, 100)
      : 'none, so only the todos\' own checks prove anything ("--check CMD" adds one)',
    Budget: budgetOf(goal, flags),
    Place: here
      ? `this folder${inPlace ? `, since ${inPlace}` : ""}`
      : `the branch ${branch.name}; your checkout stays as it is`,
    Unseen: unseen.length > 0 && `the worker does not see your uncommitted changes to ${listed(unseen)}`,
    Behind:
      newer > 0 &&
      `the worker does not see ${count(newer, "commit")} of yours, until you merge one of the two branches into the other`,
    Without: unmerged.length > 0 && `the work on ${listed(unmerged)}, which you have not merged`,
    Plan: checkSkipsPlan && 'none, since you gave --check ("--plan" asks for one)',
    Sandbox: isConfined(plan)
      ? await sandboxOf(session, flags)
      : `none, so the worker has your rights${flags.host ? ", within its list of allowed commands" : ""}`,
  };
  return inert(
    Object.entries(rows)
      .flatMap(([name, text]) => (text ? `${`${name}:`.padEnd(9)}${text}\n` : []))
      .join(""),
  );
}

export interface Summary {
  goal: GoalView;
  /** The project has several goals, so a command has to name this one. */
  one_of_several: boolean;
  /** Null when the work was done in the person's own checkout. */
  branch: string | null;
  /** How many commits the branch has that the person's checkout lacks. */
  commits: number;
  /** The goal's workflow commits and publishes the work. */
  delivers_itself: boolean;
  /** The command that tells what came of the goal, if its done todos do not. */
  verdicts_command: string | null;
  /** The goal's latest done todos, oldest first, without reviews, repairs and the last look. */
  done: Pick<TodoView, "id" | "text" | "verified" | "check" | "doubts" | "test_reason" | "awaits_merge">[];
  /** What else the goal's count of done todos includes. */
  also_counted: ("last_look" | "reviews" | "repairs")[];
  /** How many of the goal's questions wait for a person. */
  open_questions: number;
  /** Over the goal's whole life. Null when nobody reported a figure. */
  spent: { turns: number; tokens: number | null; cost_usd: number | null; unpriced_turns: number };
}

export async function summaryOf(session: Session, goalId: string, here: boolean): Promise<Summary> {
  const board = await lookAt(session, { need: { todos: "all" } });
  const goal = goalOf(board, goalId);
  const branch = here ? undefined : goal.branch;
  const all = [...board.state.todos.values()].filter((todo) => todo.goal === goalId && todo.status === "done");
  const aside = ({ id, reviews, repairs }: Todo): Summary["also_counted"] =>
    reviews ? ["reviews"] : repairs ? ["repairs"] : id === goal.lastLook ? ["last_look"] : [];
  const done = all
    .filter((todo) => aside(todo).length === 0)
    .sort((a, b) => (a.finishedAt ?? 0) - (b.finishedAt ?? 0))
    .slice(-SHOWN_TODOS)
    .map((todo) => {
      const { id, text, verified, check, doubts, test_reason, awaits_merge } = todoView(board, todo);
      return { id, text, verified, check, doubts, test_reason, awaits_merge };
    });
  const { turns, tokens = null, costUsd = null, unpriced = 0 } = goal.spent;
  const workflows = await workflowsOf(session, goalId);
  return {
    goal: goalView(board, goal),
    one_of_several: isOneOfSeveral(board.state, goal),
    branch: branch?.name ?? null,
    commits: branch ? commitsToMerge(session, branch) : 0,
    delivers_itself: workflows.some((each) => each.deliversItself),
    verdicts_command: workflows.find((each) => each.verdictsCommand)?.verdictsCommand ?? null,
    done,
    also_counted: [...new Set(all.flatMap(aside))].sort(),
    open_questions: board.pendingGates.filter((gate) => gate.goal === goalId).length,
    spent: { turns, tokens, cost_usd: costUsd, unpriced_turns: unpriced },
  };
}
