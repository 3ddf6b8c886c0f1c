// The loop of `loopx run`: it drives one turn after another for as long as the goal's decision allows one.
import { setTimeout as sleep } from "node:timers/promises";
import { EXAMPLE_HOST, HOST_NAMES, type HostName } from "../hosts/hosts.js";
import { identify } from "../hosts/identity.js";
import { allowanceOf } from "../kernel/gate/allowance.js";
import { DEFAULTS, SECOND_MS } from "../kernel/limits.js";
import { isLastLook } from "../kernel/lookup.js";
import { personOnly } from "../kernel/refusal.js";
import { notify } from "../operations/core/commit.js";
import {
  count,
  duration,
  flag,
  type InputOf,
  list,
  name,
  object,
  oneOf,
  optional,
  parse,
  text,
  words,
} from "../operations/core/input.js";
import { actingAs, refuseIfShortened, type Session, storeOf, warn } from "../operations/core/session.js";
import { accepted, lookAt } from "../operations/core/transact.js";
import { movedFindings } from "../operations/doctor/moved.js";
import { guarded } from "../operations/sandbox/confined.js";
import { shouldRun } from "../operations/status/should-run.js";
import { goalOf } from "../operations/views/goal.js";
import type { Packet } from "../operations/views/packet.js";
import { exitCodeOf } from "../operations/views/packet.js";
import { exitOnSignal, usageError } from "../system/errors.js";
import { refuseIfGone } from "../system/project.js";
import { inert } from "../system/text.js";
import { type Watcher, watchedBy } from "./activity.js";
import { limitSpending } from "./budget.js";
import type { Conduct } from "./conduct.js";
import { type HostOptions, hostWorker } from "./host-worker.js";
import { logged } from "./logs.js";
import { askToApprovePlan } from "./planning.js";
import { liftSandbox, sandboxFields, sandboxFor } from "./sandbox.js";
import { shellLineWorker, shellWorker } from "./shell-worker.js";
import { endStrandedTurns } from "./takeover.js";
import { type RunResult, Tally } from "./tally.js";
import type { Plans } from "./team/member.js";
import { driveTurn, type TurnPlan } from "./turn.js";
import type { Worker } from "./worker.js";

/** While it waits, the runner looks this often for an answer or for new work. */
const WATCH_MS = SECOND_MS;
const MAX_WORKERS = 32;

export const runFields = () => ({
  command: optional(words()),
  host: optional(oneOf(HOST_NAMES)),
  model: optional(name()),
  allow: optional(list(text())),
  workers: optional(count(1, MAX_WORKERS)),
  setup: optional(text()),
  reviewHost: optional(oneOf(HOST_NAMES)),
  reviewCommand: optional(text()),
  turns: optional(count(1)),
  once: flag(),
  timeout: optional(duration()),
  wait: flag(),
  plan: flag(),
  doneOnSuccess: flag(),
  ...sandboxFields(),
});
const runInput = () => object(runFields());

/** The work is done by `host` (which gets `command` as further arguments), by `command`, or by a `worker` function. */
export type RunInput = InputOf<typeof runInput> & { worker?: Worker };

/** Whether the next todo is a review or the last look, which the reviewer takes. */
async function isJudgment(session: Session, { todo }: Packet): Promise<boolean> {
  const board = await lookAt(session);
  const next = board.state.todos.get(todo?.id ?? "");
  return next !== undefined && (next.reviews !== undefined || isLastLook(goalOf(board, next.goal), next));
}

async function runTurns(caller: Session, { plan, reviewPlan }: Plans, conduct: Conduct): Promise<RunResult> {
  // The runner acts for its worker, so it has neither a person's rights nor its caller's turn.
  const session = actingAs(caller, { person: false, session: undefined, turn: undefined });
  if (session.dryRun) await refuseIfShortened(session, await storeOf(session));
  const signal = session.signal();
  const tally = new Tally();
  let announced = "";
  let warned = new Set<string>();
  await conduct.begun?.();
  for (;;) {
    refuseIfGone(session.project.root);
    if (conduct.approvesPlan) await askToApprovePlan(session, session.goalId);
    const finished = tally.totals.turns_run === conduct.turns;
    const packet = await shouldRun(session, { poll: !finished && !signal?.aborted });
    await notify(session);
    const end = (exitCode: number): RunResult => ({ ...packet, ...tally.totals, exit_code: exitCode });
    if (signal?.aborted) return end(exitOnSignal(signal));
    if (finished) return end(0);
    const stranded =
      packet.decision === "wait" || packet.decision === "ask" ? await endStrandedTurns(caller) : undefined;
    if (stranded?.ended) continue;
    for (const message of stranded?.left ?? []) if (!warned.has(message)) warn(session, message);
    warned = new Set(stranded?.left);
    if (session.dryRun || packet.decision === "stop" || (!packet.should_run && !conduct.waitsThrough(packet)))
      return end(exitCodeOf(packet));
    conduct.working?.(packet.should_run);
    if (!packet.should_run) {
      const waitingFor = `${packet.reason} ${packet.gate?.id}`;
      const question = packet.gate ? `\n${packet.gate.id}  ${packet.gate.question}` : "";
      if (announced !== waitingFor) session.log(inert(`waiting: ${packet.message}${question}\n`));
      announced = waitingFor;
      const dueInMs =
        packet.scheduler_hint.next_run_at === null
          ? WATCH_MS
          : Date.parse(packet.scheduler_hint.next_run_at) - Date.now();
      await sleep(Math.max(50, Math.min(WATCH_MS, dueInMs)), undefined, { signal }).catch(() => {});
      continue;
    }
    announced = "";
    try {
      const judges = reviewPlan && (await isJudgment(session, packet));
      const agent = judges ? actingAs(session, { id: reviewPlan.agentId }) : session;
      tally.record(session, await driveTurn(agent, judges ? reviewPlan : plan));
    } catch (error) {
      if (!tally.lostRace(error)) throw error;
    }
  }
}

/** Names the agent after its host, so that two hosts count as two agents. An id that the caller chose is kept. */
function asHost(session: Session, host: HostName | undefined): Session {
  const chosen = session.actor.id !== identify({ ...session.env, LOOPX_AGENT: undefined }).id;
  if (!host || chosen) return session;
  return actingAs(session, {
    id: session.actor.person ? `${host}@${session.actor.machine}` : `${host}-for-${session.actor.id}`,
  });
}

/** What `go` sets beyond the flags of `run`. */
export interface Night extends Pick<Conduct, "waitsThrough" | "begun" | "working">, Pick<TurnPlan, "planning"> {
  /** The work is done in the caller's checkout. */
  here: boolean;
}

export async function run(
  caller: Session,
  { worker, ...input }: RunInput,
  watch: Watcher = () => {},
  night?: Night,
): Promise<RunResult> {
  const given = parse(runInput(), input);
  const {
    command = [],
    host,
    model,
    allow,
    workers,
    setup,
    reviewHost,
    reviewCommand,
    once,
    wait,
    doneOnSuccess,
  } = given;
  // An agent that is limited to certain commands could otherwise run any command, by naming it as the worker.
  if (caller.actor.turn !== undefined && allowanceOf(await lookAt(caller)))
    accepted(personOnly(caller.actor, "start a run from inside an agent host's turn"));
  const isTeam = night ? !night.here : [workers, reviewHost, reviewCommand].some((value) => value !== undefined);
  if (reviewHost && reviewCommand) throw usageError("Give --review-host or --review-command, not both.");
  if (once && given.turns !== undefined) throw usageError("Give --once or --turns, not both.");
  if (Boolean(host || command.length) === Boolean(worker))
    throw usageError(
      `Say what does the work: loopx run --host ${EXAMPLE_HOST}, or loopx run -- COMMAND`,
      "loopx run --help",
    );
  if (model && !host) throw usageError("--model needs --host.");
  if (allow && !host && !reviewHost) throw usageError("--allow needs --host.");
  if (setup && !isTeam) throw usageError("--setup needs --workers.");
  if (given.plan && isTeam && !night)
    throw usageError('Have the plan approved first, with "loopx run --plan" alone; then start the team.');

  if (worker && given.sandbox)
    throw usageError("A worker that is a function runs in your own process, which no sandbox confines.");
  const sandbox = await sandboxFor(caller, given);
  if (given.sandbox === false) await liftSandbox(caller);

  const session = asHost(sandbox && !isTeam ? await guarded(caller) : caller, host);
  const watched = watchedBy(watch);
  const planFor = (does: Worker): TurnPlan => ({
    worker: watched(logged(session, does)),
    timeoutMs: given.timeout ?? DEFAULTS.workerTimeoutMs,
    doneOnSuccess,
    sandbox,
    ...(night && { pushesBack: true, endsProcesses: true, planning: night.planning }),
  });
  const reportCost: boolean[] = [];
  const hosted = (hostName: HostName, options: HostOptions): TurnPlan => {
    const agent = hostWorker(session, hostName, options);
    reportCost.push(agent.reportsCost);
    return {
      ...planFor(agent.worker),
      allowed: agent.allowed,
      heldToList: agent.heldToList,
      pushesBack: true,
      endsProcesses: true,
    };
  };
  const plan = host ? hosted(host, { model, allow, args: command }) : planFor(worker ?? shellWorker(session, command));
  // A review that ends without a verdict has accepted nothing.
  const reviewer = reviewHost
    ? { ...hosted(reviewHost, { allow }), agentId: asHost(caller, reviewHost).actor.id }
    : reviewCommand !== undefined && {
        ...planFor(shellLineWorker(reviewCommand)),
        agentId: `${session.actor.id.slice(0, 100)}-review`,
      };
  const reviewPlan = reviewer ? { ...reviewer, doneOnSuccess: false } : undefined;
  if (reportCost.length > 0) await limitSpending(caller, reportCost.every(Boolean));
  for (const { message, hint } of movedFindings(session, await lookAt(session)))
    warn(session, `${message} Next: ${hint}`);
  const conduct: Conduct = {
    ...night,
    turns: once ? 1 : given.turns,
    approvesPlan: given.plan,
    waitsThrough: (packet) => Boolean(wait || night?.waitsThrough(packet)),
  };
  if (!isTeam) return runTurns(session, { plan, reviewPlan }, conduct);
  const { runTeam } = await import("./team/run.js");
  return runTeam(session, {
    ...conduct,
    plan,
    reviewPlan,
    workers: workers ?? 1,
    setup,
    followsProject: night && true,
  });
}
