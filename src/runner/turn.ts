// One turn that the runner drives: claim, launch, write back if the worker did not, and account.
import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { withoutCaller } from "../hosts/identity.js";
import { MINUTE_MS, SECOND_MS } from "../kernel/limits.js";
import { claimOf, isLastLook, mayWrite, refuseIfForgotten } from "../kernel/lookup.js";
import type { Denial, Sandbox, Todo, Turn, Usage } from "../kernel/model.js";
import type { State } from "../kernel/state.js";
import { brief, count, duration, listed } from "../kernel/words.js";
import { checkpointsOf, mirrorCheckpoints, snapshotOf } from "../operations/checkpoints/snapshot.js";
import { commit } from "../operations/core/commit.js";
import { actingAs, type Session, storeOf, warn } from "../operations/core/session.js";
import { lookAt } from "../operations/core/transact.js";
import { knownRun } from "../operations/proof/compare.js";
import { checkWorkspace } from "../operations/turns/check.js";
import { keepingLease } from "../operations/turns/lease.js";
import { openTurn, type TurnResult, turnResult, visibleWork } from "../operations/turns/turns.js";
import { writeBack } from "../operations/turns/writeback.js";
import { goalOf } from "../operations/views/goal.js";
import { howDone } from "../operations/views/todo.js";
import { entriesOf } from "../system/checkpoints/trees.js";
import { LoopxError } from "../system/errors.js";
import { MAX_TIMER_MS } from "../system/process.js";
import { endProcessTree, leftRunning } from "../system/process-tree.js";
import { mask } from "../system/secrets.js";
import { inert } from "../system/text.js";
import { type Refused, reportDenials } from "./denials.js";
import { type Launcher, launchInSandbox, launchOpenly } from "./launch.js";
import { Meter } from "./meter.js";
import { recall } from "./prompt/memory.js";
import { mayPlan, needsPlan } from "./prompt/planning.js";
import { promptFor } from "./prompt/prompt.js";
import { forgetProcesses, noteProcesses } from "./takeover.js";
import { chargeUnbilled, forgetUsage } from "./unbilled.js";
import { resultOf, type Worker, type WorkerResult } from "./worker.js";

/** The runner renews its lease, so the lease can be short, and a runner that is killed frees its todo soon. */
const LEASE_TTL_MS = 5 * MINUTE_MS;

export interface TurnPlan {
  worker: Worker;
  /** The worker starts programs only through its job's `launch`. A user's function may start any, at any time. */
  usesLaunch?: boolean;
  timeoutMs: number;
  doneOnSuccess?: boolean;
  /** Weakened tests go back to the worker. */
  pushesBack?: boolean;
  /** The last look comes back after work that it has not seen. */
  looksAgain?: boolean;
  /** Whether a goal with no plan gets a planning turn. By default it does under an agent host, if it has no check. */
  planning?: boolean;
  /** What the worker leaves running is ended with the turn. Otherwise it is only warned of. */
  endsProcesses?: boolean;
  /** Set for an agent host: the commands that its worker may have loopx run. */
  allowed?: string[];
  /** The host denies its agent any other command. */
  heldToList?: boolean;
  /** The worker runs inside loopx's sandbox, and its goal gets these settings. */
  sandbox?: Sandbox;
  /** Who claims the turn. A team makes its members' ids from this. */
  agentId: string;
  /** The agent host, with its model after a colon if one was named. */
  host?: string;
  /** The hosts that would take over from it. */
  others?: string[];
}

/** What a team adds to a turn. */
export interface TeamTurn {
  /** The todo whose files were checked out in the worktree. */
  todoId?: string;
  team: Turn["team"];
  /** Added to the prompt. */
  advice: string;
  onClaimed: (todo: Todo) => void;
}

export interface TurnReport extends TurnResult {
  worker: WorkerResult["outcome"] | "timed_out" | "interrupted" | "over_budget";
}

const FATES = {
  failed: "failed",
  timed_out: "timed out",
  interrupted: "was interrupted",
  over_budget: "was stopped at the goal's limit",
};

const TROUBLES = { rate_limited: "limit", outage: "outage", unavailable: "unavailable" } as const;

export function describeTurn({ todo, turn, worker }: TurnReport): string {
  const free = turn.cost_usd || turn.tokens ? ", so only its usage counts" : ", at no cost";
  if (worker === "rate_limited") return `rate limited${turn.slots ? " after its writeback" : free}`;
  if (worker === "outage") return `the worker or its provider was down${turn.slots ? " after its writeback" : free}`;
  if (worker === "unavailable") return `the worker cannot run until a person has answered${turn.slots ? "" : free}`;
  const trouble = worker === "succeeded" ? "" : `the worker ${FATES[worker]}; `;
  if (todo.status === "done") return `${trouble}${todo.id} is done, ${howDone(todo)}`;
  if (todo.kind === "recurring")
    return `${trouble}round ${trouble || turn.evidence?.check?.passed === false ? "failed" : "done"}`;
  if (!(turn.progress && turn.evidence?.changed_count) && todo.class === "waiting" && todo.kind === "work")
    return `${trouble}planned; ${todo.id} now waits for other todos`;
  if (todo.doubts.length > 0 && todo.status === "open")
    return `${trouble}the tests were weakened, so ${todo.id} goes back to the worker`;
  const stalled = todo.stalled_turns > 1 ? ` for ${count(todo.stalled_turns, "turn")}` : "";
  return `${trouble}${turn.progress ? "progress" : `no progress${stalled}`}${todo.status === "blocked" ? `; ${todo.id} waits for a person` : ""}`;
}

type Ending = Omit<WorkerResult, "outcome"> & { outcome: TurnReport["worker"] };

/** Only a check that failed before the first turn can show, by passing, that the work was done. */
async function checkBeforeFirstTurn(session: Session, todo: Todo, needsSayingDone: boolean): Promise<void> {
  if (!todo.check || todo.everyMs || todo.passedAtFirst !== undefined) return;
  const before = await snapshotOf(session);
  const goal = goalOf(await lookAt(session), todo.goal);
  const check = await checkWorkspace({ ...session, log: () => {} }, goal, todo.check, before, { changes: [] });
  // This is also the baseline's count of tests.
  const runs = before.checkpoint
    ? [knownRun(todo.check, before.checkpoint, entriesOf(checkpointsOf(session), before.checkpoint), check.trial)]
    : [];
  await commit(session, { type: "recordCheck", check: { ...check, runs }, first: true });
  if (check.result.outcome === "passed" && needsSayingDone)
    session.log(`The check of ${todo.id} passes already, so it is not done until "loopx todo complete" says so.\n`);
}

/** The state with the session's turn, or nothing if the store cannot be read just now. */
async function stateFor(session: Session): Promise<{ state: State; now: number } | undefined> {
  return (await storeOf(session)).read({ turns: [session.actor.turn] }).catch(() => undefined);
}

/** Whether a restore has removed the session's turn from the history. False if the store cannot be read. */
async function isForgotten(session: Session): Promise<boolean> {
  const state = (await stateFor(session))?.state;
  return state !== undefined && refuseIfForgotten(state, session.actor) !== undefined;
}

/** Calls `onGone` once the worker has no turn to work for, unless `until` comes first. */
async function watchTurn(session: Session, until: AbortSignal, onGone: () => void, meter: Meter): Promise<void> {
  while (await sleep(SECOND_MS, true, { signal: until }).catch(() => false)) {
    // If the project was moved, the lease can no longer be renewed and will run out, so the worker has to stop.
    if (!existsSync(session.project.root)) return onGone();
    const seen = await stateFor(session);
    if (seen) meter.see(seen);
    const state = seen?.state;
    if (state && (refuseIfForgotten(state, session.actor) || state.turns.get(session.actor.turn ?? "")?.calledOff))
      return onGone();
  }
}

/** A server that outlived its turn would answer the next turn's check with this turn's code. */
async function seeToLeftRunning(
  session: Session,
  turn: Turn,
  group: number,
  { endsProcesses }: TurnPlan,
): Promise<void> {
  const marks = [`LOOPX_CLAIM=${claimOf(turn)}`, `LOOPX_PROJECT=${session.project.root}`];
  const left = leftRunning(group, marks);
  if (left.length === 0) return;
  if (endsProcesses) await endProcessTree(group, left);
  else
    warn(
      session,
      `the worker of ${turn.id} left processes running (${listed(left.map((id) => (id < 0 ? `group ${-id}` : String(id))))}), and later checks may talk to them.`,
    );
}

async function launch(
  session: Session,
  turn: Turn,
  plan: TurnPlan,
  lost: AbortSignal,
  refused: Refused,
  advice?: string,
): Promise<Ending> {
  const board = await lookAt(session);
  if (board.state.turns.get(turn.id)?.calledOff) return { outcome: "interrupted" };
  const prompt = await promptFor(session, turn, plan);
  const env = {
    ...withoutCaller(session.env),
    LOOPX_AGENT: turn.agent,
    LOOPX_PROJECT: session.project.root,
    LOOPX_GOAL: turn.goal,
    LOOPX_TODO: turn.todo,
    LOOPX_TURN: turn.id,
    LOOPX_CLAIM: claimOf(turn),
  };
  let workerGroup: number | undefined;
  const stop = new AbortController();
  const abort = (): void => stop.abort();
  const timer = setTimeout(() => stop.abort("timeout"), Math.min(plan.timeoutMs, MAX_TIMER_MS));
  const ended = new AbortController();
  const meter = new Meter(session, turn, board, () => stop.abort("budget"));
  const watching = watchTurn(session, ended.signal, abort, meter);
  const signals = [lost, session.signal()];
  for (const signal of signals) signal?.addEventListener("abort", abort);
  const launchNoted: Launcher = (...args) => {
    noteProcesses(session, turn, "unknown");
    return (plan.sandbox ? launchInSandbox(session, goalOf(board, turn.goal)) : launchOpenly)(...args);
  };
  try {
    const job = {
      prompt: advice ? `${prompt}\n## Worktree\n${inert(advice)}\n` : prompt,
      env,
      goalId: turn.goal,
      todoId: turn.todo,
      turnId: turn.id,
      cwd: session.project.workspace,
      signal: stop.signal,
      log: session.log,
      spent: (totals: Usage) => meter.note(totals),
      sandboxed: plan.sandbox !== undefined,
      launch: launchNoted,
      denied: (denial: Denial) => void refused.denials.push(denial),
      refusedWrite: (path: string) => void refused.paths.add(path),
      started: (group: number) => {
        workerGroup = group;
        noteProcesses(session, turn, group);
      },
    };
    await mirrorCheckpoints(session);
    if (!plan.usesLaunch) noteProcesses(session, turn, "unknown");
    const result = meter.atLeastSpent(await resultOf(plan.worker, job));
    if (workerGroup !== undefined) await seeToLeftRunning(session, turn, workerGroup, plan);
    if (!stop.signal.aborted) return result;
    // A host's last figures come with its result, and that turn was over already.
    if (stop.signal.reason === "budget")
      return plan.host && result.outcome === "succeeded" && !result.unfinished
        ? result
        : { ...result, outcome: "over_budget", message: undefined };
    const timedOut = stop.signal.reason === "timeout";
    return {
      ...result,
      outcome: timedOut ? "timed_out" : "interrupted",
      message: timedOut ? `still running after ${duration(plan.timeoutMs)}` : undefined,
    };
  } finally {
    clearTimeout(timer);
    for (const signal of signals) signal?.removeEventListener("abort", abort);
    ended.abort();
    meter.close();
    await watching;
  }
}

function isInterruption(error: unknown): boolean {
  return error instanceof LoopxError && error.code === "interrupted";
}

async function finish(session: Session, turnId: string, ending: Ending, plan: TurnPlan): Promise<void> {
  const { outcome, tokens, costUsd } = ending;
  const board = await lookAt(session);
  const turn = board.state.turns.get(turnId) as Turn;
  if (outcome === "rate_limited" || outcome === "outage" || outcome === "unavailable") {
    const message = ending.message && (await mask(ending.message, session.env));
    await commit(session, {
      type: "interrupt",
      trouble: { cause: TROUBLES[outcome], resetAt: ending.resetAt, message, others: plan.others },
      tokens,
      costUsd,
      work: await visibleWork(session, board, turn),
    });
    if (turn.status !== "written_back") return;
  }
  if (mayWrite(board.state, turn)) {
    const worker = {
      died: outcome === "failed" || outcome === "timed_out" || outcome === "over_budget",
      overBudget: outcome === "over_budget",
      vouches: outcome === "succeeded" && !ending.unfinished && Boolean(plan.doneOnSuccess),
    };
    const evidence = worker.died
      ? `The worker ${FATES[outcome as keyof typeof FATES]}${outcome === "over_budget" ? "." : `: ${ending.message ?? "no reason given"}`}`
      : worker.vouches
        ? "The worker exited 0."
        : undefined;
    const write = (skipCheck: boolean): Promise<unknown> => writeBack(session, { worker, evidence, skipCheck });
    await write(outcome === "interrupted").catch(async (error: unknown) => {
      if (isInterruption(error) && (await lookAt(session)).state.turns.get(turnId)?.status === "open")
        await write(true);
      // Another agent took the todo while the check ran. The turn is charged all the same.
      else if (!isInterruption(error) && !(error instanceof LoopxError && error.code === "lease_lost")) throw error;
    });
  }
  await commit(session, { type: "spendSlot", tokens, costUsd });
}

/** Throws the refusal if the claim is refused. After that, the turn ends and is accounted for, unless a restore forgets it. */
export async function driveTurn(runner: Session, plan: TurnPlan, inTeam?: TeamTurn): Promise<TurnReport> {
  await chargeUnbilled(runner);
  const claimed = await openTurn(
    actingAs(runner, { hosts: [plan.host ?? ""] }),
    { ttl: LEASE_TTL_MS, todoId: inTeam?.todoId },
    {
      launched: true,
      host: plan.host,
      pushesBack: plan.pushesBack,
      looksAgain: plan.looksAgain,
      team: inTeam?.team,
      allowed: plan.allowed,
    },
    (turn) => noteProcesses(runner, turn),
  );
  const turn = claimed.board.state.turns.get(claimed.result.turn) as Turn;
  const todo = claimed.board.state.todos.get(turn.todo) as Todo;
  inTeam?.onClaimed(todo);
  const session = actingAs(runner, { turn: turn.id, claim: claimOf(turn) });
  session.log(`${turn.id}  ${todo.id}  ${inert(brief(todo.text))}${plan.others?.length ? `  (${plan.host})` : ""}\n`);
  const lost = new AbortController();
  const refused: Refused = { denials: [], paths: new Set() };
  const work = async (): Promise<Ending> => {
    if (plan.sandbox) await commit(session, { type: "setSandbox", goal: turn.goal, sandbox: plan.sandbox });
    const goal = goalOf(claimed.board, turn.goal);
    const plans = mayPlan(claimed.board, goal, todo, plan) && needsPlan(await recall(session, turn), plan);
    if (plans) session.log("This turn plans: it splits the goal into todos.\n");
    else if (isLastLook(goal, todo)) session.log("This turn is the last look: it compares the result with the goal.\n");
    await checkBeforeFirstTurn(session, todo, !plans && !plan.doneOnSuccess).catch((error: unknown) => {
      if (!isInterruption(error)) throw error;
    });
    return session.signal()?.aborted
      ? { outcome: "interrupted" }
      : launch(session, turn, plan, lost.signal, refused, inTeam?.advice);
  };
  try {
    const ending = await keepingLease(session, turn, claimed.board.now, work, () => lost.abort());
    await finish(session, turn.id, ending, plan);
    await forgetUsage(session, turn.id);
    await mirrorCheckpoints(session);
    await forgetProcesses(session, turn);
    let board = await lookAt(session);
    if (await reportDenials(session, board, turn.id, refused, plan.sandbox !== undefined))
      board = await lookAt(session);
    return { ...turnResult({ result: claimed.result, board }), worker: ending.outcome };
  } catch (error) {
    if (!(await isForgotten(session))) throw error;
    const message = `The project's state was replaced while ${turn.id} ran, and no longer holds that turn. Its worker has ended, and the turn is neither written back nor charged. What it changed in the workspace is still there.`;
    throw new LoopxError("state_changed", message, { hint: "loopx status", cause: error });
  }
}
