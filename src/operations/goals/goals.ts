import { caveats, objections } from "../../kernel/goal/closing-question.js";
import { finalChecks } from "../../kernel/goal/closure.js";
import type { StartGoal } from "../../kernel/goal/goal.js";
import { callersGoal, findGoal, isEnded } from "../../kernel/lookup.js";
import type { Check } from "../../kernel/model.js";
import { usageError } from "../../system/errors.js";
import { branchOf } from "../checkouts/branch.js";
import { mergeCaveats } from "../checkouts/result.js";
import { commit } from "../core/commit.js";
import {
  duration,
  flag,
  glob,
  InputError,
  type InputOf,
  id,
  list,
  notes,
  object,
  optional,
  orNone,
  parse,
  text,
} from "../core/input.js";
import { pointerToImport, type Session, storeOf, warn } from "../core/session.js";
import { accepted, type Committed, lookAt, rehearse } from "../core/transact.js";
import { connect, trialIfNew } from "../project/connect.js";
import { guardedFor } from "../sandbox/guarded.js";
import { type GoalView, goalOf, goalView, type QuotaView, quotaView } from "../views/goal.js";
import { checkAtClose, refuseIfWorkIsAbsent } from "./closing.js";
import { quotaFields, quotaPatch, warnOfPastDeadline } from "./quota.js";
import { warnOfCheckInSubfolder, warnOfIdleSettings } from "./warnings.js";

export interface GoalResult {
  goal: GoalView;
}

function goalResult({ result, board }: Pick<Committed<{ goal: string }>, "result" | "board">): GoalResult {
  return { goal: goalView(board, goalOf(board, result.goal)) };
}

/** The check that `--check` and `--check-timeout` leave, given the one that was there. */
export function checkFrom(
  command: string | null | undefined,
  timeoutMs: number | undefined,
  current?: Check,
): Check | null | undefined {
  if (command === null || (command === undefined && timeoutMs === undefined)) return command;
  const kept = command ?? current?.command;
  if (kept === undefined) throw new InputError((nameOf) => `${nameOf("checkTimeout")} needs a ${nameOf("check")}.`);
  return { command: kept, timeoutMs: timeoutMs ?? current?.timeoutMs };
}

export function hiddenCheckFrom(
  command: string | null | undefined,
  timeoutMs: number | undefined,
): Check | null | undefined {
  return typeof command === "string" ? { command, timeoutMs } : command;
}

export const startFields = () => ({
  goalId: optional(id()),
  check: optional(text()),
  hiddenCheck: optional(text()),
  checkTimeout: optional(duration()),
  scope: optional(list(glob())),
  protect: optional(list(glob())),
  private: optional(list(glob())),
  guard: optional(list(text())),
  source: optional(list(text())),
  every: optional(duration()),
  ...quotaFields(),
});
const startInput = () => object({ goalText: text(), ...startFields() });
export type StartGoalInput = InputOf<typeof startInput>;

export async function startGoal(
  session: Session,
  input: StartGoalInput,
): Promise<GoalResult & { created: boolean; quota: QuotaView }> {
  const given = parse(startInput(), {
    goalId: session.actor.turn === undefined ? session.goalId : undefined,
    ...input,
  });
  const command: StartGoal & { type: "startGoal" } = {
    type: "startGoal",
    id: given.goalId,
    objective: given.goalText,
    check: checkFrom(given.check, given.checkTimeout) ?? undefined,
    hiddenCheck: hiddenCheckFrom(given.hiddenCheck, given.checkTimeout) ?? undefined,
    scope: given.scope,
    protect: given.protect,
    private: given.private,
    guards: given.guard,
    sources: given.source,
    everyMs: given.every,
    quota: quotaPatch(given),
  };
  warnOfIdleSettings(session, command);
  warnOfCheckInSubfolder(session, given.check ?? given.hiddenCheck);
  const trial = await trialIfNew(session);
  if (trial) {
    const pointer = pointerToImport(session);
    if (pointer) warn(session, pointer);
    await rehearse(trial, command);
    await connect(session);
  }
  const committed = await commit(session, command);
  const { result, board } = committed;
  warnOfPastDeadline(session, given.deadline);
  const hasSettings = Object.entries(given).some(
    ([key, value]) => value !== undefined && key !== "goalText" && key !== "goalId",
  );
  if (isEnded(goalOf(board, result.goal))) {
    warn(session, `the goal ${result.goal} has ended. To take its objective up again, start it under a new --goal-id.`);
  } else if (!result.created && hasSettings) {
    warn(
      session,
      `the goal ${result.goal} exists already and keeps its settings; "goal edit" and "quota set" change them.`,
    );
  }
  if (result.created && [...board.state.goals.values()].filter((goal) => goal.status === "active").length > 1) {
    warn(
      session,
      `several goals are active, so scripts should now name theirs: --goal-id ${result.goal}, or LOOPX_GOAL.`,
    );
  }
  return { ...goalResult(committed), created: result.created, quota: quotaView(board, goalOf(board, result.goal)) };
}

export async function listGoals(session: Session): Promise<{ goals: GoalView[] }> {
  const board = await lookAt(session);
  return {
    goals: [...board.state.goals.values()]
      .sort((a, b) => a.createdAt - b.createdAt)
      .map((goal) => goalView(board, goal)),
  };
}

/** `delivery_branch` names the goal's branch, also before it exists. It escapes what git refuses in the goal's id. */
export async function showGoal(session: Session): Promise<GoalResult & { quota: QuotaView; delivery_branch: string }> {
  const board = await lookAt(session);
  const goal = accepted(callersGoal(board, session.goalId));
  return { goal: goalView(board, goal), quota: quotaView(board, goal), delivery_branch: branchOf(goal.id).name };
}

export const goalFields = () => ({
  check: optional(orNone(text())),
  hiddenCheck: optional(orNone(text())),
  checkTimeout: optional(duration()),
  scope: optional(orNone(list(glob()))),
  protect: optional(orNone(list(glob()))),
  private: optional(orNone(list(glob()))),
  guard: optional(orNone(list(text()))),
  source: optional(orNone(list(text()))),
});

const editInput = () =>
  object({
    goalText: optional(text()),
    ...goalFields(),
  });
export type EditGoalInput = InputOf<typeof editInput>;

/** A scope is replaced. The other lists are added to, so that an edit never lifts a rule by accident. */
export async function editGoal(session: Session, input: EditGoalInput): Promise<GoalResult> {
  const given = parse(editInput(), input);
  if (Object.values(given).every((value) => value === undefined))
    throw usageError("Say what to change.", "loopx goal edit --help");
  warnOfIdleSettings(session, { sources: given.source, scope: given.scope, protect: given.protect });
  warnOfCheckInSubfolder(session, given.check ?? given.hiddenCheck);
  const goal = accepted(callersGoal(await lookAt(session), session.goalId));
  const added = (held: string[] | undefined, more: string[] | null | undefined): string[] | null | undefined =>
    more && [...new Set([...(held ?? []), ...more])];
  const set = {
    objective: given.goalText,
    check: checkFrom(given.check, given.checkTimeout, goal.check),
    hiddenCheck: hiddenCheckFrom(given.hiddenCheck, given.checkTimeout ?? goal.check?.timeoutMs),
    scope: given.scope,
    protect: added(goal.protect, given.protect),
    private: added(goal.private, given.private),
    guards: added(goal.guards, given.guard),
    sources: added(goal.sources, given.source),
  };
  const { result, board } = await commit(session, { type: "editGoal", goal: goal.id, set });
  return goalResult({ result, board });
}

const noteInput = () => object({ note: optional(notes()) });
export type GoalNoteInput = InputOf<typeof noteInput>;

export async function pauseGoal(session: Session, input: GoalNoteInput = {}): Promise<GoalResult> {
  return goalResult(await commit(session, { type: "pauseGoal", goal: session.goalId, ...parse(noteInput(), input) }));
}

export async function resumeGoal(session: Session, input: GoalNoteInput = {}): Promise<GoalResult> {
  return goalResult(await commit(session, { type: "resumeGoal", goal: session.goalId, ...parse(noteInput(), input) }));
}

async function ended(session: Session, committed: Committed<{ goal: string }>): Promise<GoalResult> {
  const { id, branch } = goalOf(committed.board, committed.result.goal);
  if (branch && !session.dryRun) await (await import("../checkouts/worktrees.js")).dropWorktrees(session, id);
  return goalResult(committed);
}

const abandonInput = () => object({ note: notes() });
export type AbandonGoalInput = InputOf<typeof abandonInput>;

export async function abandonGoal(session: Session, input: AbandonGoalInput): Promise<GoalResult> {
  return ended(
    session,
    await commit(session, { type: "abandonGoal", goal: session.goalId, ...parse(abandonInput(), input) }),
  );
}

const closeInput = () => object({ force: flag(), acceptScope: flag(), acceptTests: flag(), note: optional(notes()) });
export type CloseGoalInput = InputOf<typeof closeInput>;

export async function closeGoal(caller: Session, input: CloseGoalInput = {}): Promise<GoalResult> {
  const given = parse(closeInput(), input);
  if (given.force && given.note === undefined) throw usageError("--force needs a --note that says why.");
  const context = { need: given.force ? {} : { todos: "all" as const } };
  const stored = await (await storeOf(caller)).read({});
  // Giving a goal up has to work where its sandbox no longer does.
  const session = given.force ? caller : await guardedFor(caller, accepted(findGoal(stored.state, caller.goalId)));
  const { state } = await lookAt(session, context);
  const goal = accepted(findGoal(state, session.goalId));
  const checks = given.force ? [] : finalChecks(state, goal);
  const command = { type: "closeGoal" as const, goal: goal.id, ...given };
  const assumed = await rehearse(
    session,
    { ...command, result: { revision: "", passed: checks.map((check) => check.command) } },
    context,
  );
  if (session.dryRun || !assumed.changed) return goalResult(assumed);
  const result = given.force ? undefined : await checkAtClose(session, goal, checks);
  if (result?.failed && !goal.branch) refuseIfWorkIsAbsent(session, state, goal, result.failed.result);
  const committed = await commit(session, { ...command, result }, context);
  const closed = goalOf(committed.board, goal.id);
  const against = closed.ending?.verified ? [] : objections(closed);
  for (const line of [...against, ...caveats(closed), ...mergeCaveats(session, closed)]) warn(session, line);
  return ended(session, committed);
}
