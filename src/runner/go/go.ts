// `loopx go`: defaults for `start-goal` and `run`, so that a night takes one sentence.
import which from "which";
import { HOST_NAMES, HOSTS, INSTALLABLE_HOSTS } from "../../hosts/hosts.js";
import { findGoal, isEnded } from "../../kernel/lookup.js";
import type { Goal } from "../../kernel/model.js";
import { personOnly } from "../../kernel/refusal.js";
import type { Board } from "../../kernel/todo/board.js";
import { branchOf } from "../../operations/checkouts/branch.js";
import { parse } from "../../operations/core/input.js";
import { isConnected, placeOf, refuseIfDeleted, type Session, warn } from "../../operations/core/session.js";
import { accepted, lookAt } from "../../operations/core/transact.js";
import { editGoal, goalFields, startFields, startGoal } from "../../operations/goals/goals.js";
import { quotaFields, setQuota } from "../../operations/goals/quota.js";
import type { RunRecord } from "../../operations/status/runs.js";
import type { Packet } from "../../operations/views/packet.js";
import { wakeLock } from "../../system/awake.js";
import { LoopxError, reportable, usageError } from "../../system/errors.js";
import { noSandbox, whyNoSandbox } from "../../system/sandbox/sandbox.js";
import { commitOf } from "../../system/worktree.js";
import type { Watcher } from "../activity.js";
import { choicesOf } from "../hire.js";
import { worksInPlace } from "../in-place.js";
import { enterRun, refuseIfRunning } from "../registry.js";
import { run, runFields } from "../run.js";
import { sandboxFields, withAbsolutePaths } from "../sandbox.js";
import { findProgram } from "../shell-worker.js";
import type { RunResult } from "../tally.js";
import { isLeftAlone } from "../team/member.js";
import type { Detached } from "./detach.js";
import { detach } from "./detach.js";
import type { GoFlags, GoInput, NightPlan } from "./flags.js";
import { goInput, isConfined, only, rememberFlags, withEarlierFlags } from "./flags.js";
import { inferredCheck, inferredSetup } from "./inferred.js";
import { refuseIfWorkStaysBehind } from "./left-behind.js";
import type { Summary } from "./summary.js";
import { openingOf, summaryOf, workerOf } from "./summary.js";

export interface GoResult extends RunResult, Summary {
  goal_id: string;
}

/** The worker that was named, or else the first agent host that is installed. */
function withWorker(session: Session, flags: GoFlags): GoFlags {
  const [program, ...args] = flags.command ?? [];
  const hosts = choicesOf(flags.host || program ? flags : { ...flags, model: undefined }).flat();
  for (const { name } of hosts) if (HOSTS[name].program) findProgram(session, HOSTS[name].program, HOSTS[name].install);
  if (program !== undefined && (!flags.host || hosts.some(({ name }) => !HOSTS[name].program))) {
    const path = findProgram(session, program);
    // A later `go` may be typed in another folder.
    return /[\\/]/.test(program) ? { ...flags, command: [path, ...args] } : flags;
  }
  if (flags.host) return flags;
  // The hosts that loopx can be installed into are the best tried.
  const known = [...new Set([...INSTALLABLE_HOSTS, ...HOST_NAMES])].filter((name) => HOSTS[name].program);
  const host = known.find((name) =>
    which.sync(HOSTS[name].program as string, { nothrow: true, path: session.env.PATH }),
  );
  if (host) return { ...flags, host };
  const choices = known.map((name) => `  ${HOSTS[name].title}: ${HOSTS[name].install}`);
  const message = [
    "No agent is installed. Install one of these, sign in to it, and run the command again:",
    ...choices,
    "Any other program can do the work too: loopx go TEXT -- COMMAND",
  ].join("\n");
  throw new LoopxError("worker_not_found", message);
}

/** Why the work is done in the person's own checkout although they did not ask for that. */
async function whyInPlace(session: Session, goal: Goal | undefined, goalRecurs: boolean): Promise<string | undefined> {
  if (goal && (await worksInPlace(session, goal.id))) return "the goal's workflow keeps its files here";
  if (!commitOf(placeOf(session), "HEAD")) return "it has no git commit to start a branch from";
  return goalRecurs ? "recurring work is never merged" : undefined;
}

function refuseMisuse(flags: GoFlags, inPlace: string | undefined): void {
  if (flags.once && flags.turns !== undefined) throw usageError("Give --once or --turns, not both.");
  if ((flags.workers !== undefined || flags.setup !== undefined) && (flags.here || inPlace))
    throw usageError(
      `--workers and --setup are for worktrees, and the work is done in this folder${inPlace ? `, since ${inPlace}` : ""}.`,
    );
}

/** Starts the goal that the text states. */
async function begin(session: Session, goalText: string, input: GoInput): Promise<string> {
  const settings = only(input, startFields());
  const known =
    isConnected(session) &&
    [...(await lookAt(session)).state.goals.values()].some((goal) => goal.objective === goalText.trim());
  const check = settings.check ?? (known || input.every ? undefined : inferredCheck(session));
  return (await startGoal(session, { ...settings, goalText, check })).goal.id;
}

/** Applies the goal's own flags to a goal that exists. */
async function adjust(session: Session, input: GoInput): Promise<void> {
  if (input.every !== undefined)
    throw usageError('--every belongs to a new goal. "loopx todo add TEXT --every D" adds recurring work to this one.');
  const [plan, quota] = [only(input, { ...goalFields(), hiddenCheck: true }), only(input, quotaFields())];
  if (Object.keys(plan).length > 0) await editGoal(session, plan);
  if (Object.keys(quota).length > 0) await setQuota(session, quota);
}

/** Settles the goal, the worker and the place. Nothing is recorded until all of them are known to be sound. */
async function prepare(caller: Session, input: GoInput): Promise<{ session: Session; goalId: string } & NightPlan> {
  const parsed = parse(goInput(), input);
  const { text, goalText = text } = parsed;
  if (text !== undefined && input.goalText !== undefined)
    throw usageError("Give the objective once, as a text or with --goal-text.");
  if (caller.actor.turn !== undefined) accepted(personOnly(caller.actor, "start a night from inside a turn"));
  if (goalText === undefined && !isConnected(caller)) await refuseIfDeleted(caller);
  if (goalText === undefined && !isConnected(caller))
    throw usageError('Say what the goal is: loopx go "Clear the open bugs"', "loopx go --help");
  const given: GoFlags = {
    ...only(input, { ...runFields(), here: true }),
    ...only(withAbsolutePaths(caller, parsed), sandboxFields()),
  };
  const board = isConnected(caller) ? await lookAt(caller) : undefined;
  const existing =
    goalText === undefined
      ? accepted(findGoal((board as Board).state, caller.goalId))
      : [...(board?.state.goals.values() ?? [])].find(
          (goal) => goal.objective === goalText && !isEnded(goal) && goal.id === (caller.goalId ?? goal.id),
        );
  if (existing) refuseIfRunning(caller, existing.id);
  const flags = withWorker(caller, existing ? withEarlierFlags(caller, existing.id, given) : given);
  if (input.check !== undefined) flags.checkGiven = true;
  const recurs =
    input.every !== undefined ||
    Boolean(board?.unfinished.some((todo) => todo.goal === existing?.id && isLeftAlone(todo) && todo.everyMs));
  const inPlace = await whyInPlace(caller, existing, recurs);
  refuseMisuse(flags, inPlace);
  if (existing && !flags.here && !inPlace) await refuseIfWorkStaysBehind(caller, existing);
  if (!existing && !flags.here && !inPlace) flags.setup ??= inferredSetup(caller);
  const unconfined = flags.sandbox === false ? undefined : await whyNoSandbox(placeOf(caller));
  // Its agents wrote checks that no person has seen.
  if (unconfined && (flags.sandbox || existing?.sandbox))
    throw noSandbox(`${unconfined} With --no-sandbox, the worker and its checks run with your rights.`);
  const goalId = existing?.id ?? (await begin(caller, goalText as string, input));
  const session = { ...caller, goalId };
  if (existing) await adjust(session, input);
  if (!session.dryRun) await rememberFlags(session, goalId, flags);
  return { session, goalId, flags, inPlace, unconfined };
}

/** A night sleeps through whatever time will end. One that nobody watches also waits for answers, until only closing is left. */
function waitsThrough({ decision, reason, scheduler_hint }: Packet, isDetached: boolean): boolean {
  if (isDetached) return reason !== "confirm_closure";
  return decision === "wait" && scheduler_hint.next_run_at !== null;
}

/** Runs a prepared night in this process. */
export async function runNight(
  session: Session,
  plan: NightPlan,
  watch?: Watcher,
  isDetached = false,
): Promise<GoResult> {
  const goalId = session.goalId as string;
  const { flags, inPlace } = plan;
  const { here, checkGiven, ...runFlags } = flags;
  const entered = enterRun(session, goalId, true);
  const working = wakeLock(session.env);
  let failure: RunRecord["error"];
  try {
    const result = await run(session, { ...runFlags, sandbox: isConfined(plan) }, watch, {
      here: Boolean(here || inPlace),
      planning: flags.plan ?? !checkGiven,
      waitsThrough: (packet) => !flags.once && waitsThrough(packet, isDetached),
      working,
      async begun() {
        session.log(await openingOf(session, plan));
        entered.note({ begun: true });
      },
    });
    return { ...result, ...(await summaryOf(session, goalId, Boolean(here || inPlace))), goal_id: goalId };
  } catch (error) {
    // In a terminal the person reads the error there.
    if (isDetached) {
      const { code, message, hint, exitCode } = reportable(error, () => {});
      failure = { code, message, hint, exitCode };
    }
    throw error;
  } finally {
    working(false);
    entered.leave(failure);
  }
}

export async function go(caller: Session, input: GoInput = {}, watch?: Watcher): Promise<GoResult | Detached> {
  const { session, goalId, ...plan } = await prepare(caller, input);
  const here = Boolean(plan.flags.here || plan.inPlace);
  if (plan.unconfined) warn(session, `there is no sandbox here, so the worker has your rights. ${plan.unconfined}`);
  if (session.dryRun) {
    session.log(`Worker: ${workerOf(plan.flags)}\n`);
    return { goal_id: goalId, branch: here ? null : branchOf(goalId).name, pid: null };
  }
  if (!input.detach) return runNight(session, plan, watch);
  const pid = await detach(session, plan);
  session.log(await openingOf(session, plan));
  return { goal_id: goalId, branch: here ? null : branchOf(goalId).name, pid };
}
