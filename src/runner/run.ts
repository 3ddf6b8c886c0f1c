// The loop of `loopx run`: it drives one turn after another for as long as the goal's decision allows one.
import { setTimeout as sleep } from "node:timers/promises";
import { EXAMPLE_HOST, HOSTS } from "../hosts/hosts.js";
import { allowanceOf } from "../kernel/gate/allowance.js";
import { DEFAULTS, SECOND_MS } from "../kernel/limits.js";
import { personOnly } from "../kernel/refusal.js";
import { notify } from "../operations/core/commit.js";
import { hostList } from "../operations/core/host-list.js";
import {
  count,
  duration,
  flag,
  type InputOf,
  list,
  name,
  object,
  optional,
  parse,
  text,
  words,
} from "../operations/core/input.js";
import { actingAs, isConnected, refuseIfShortened, type Session, storeOf, warn } from "../operations/core/session.js";
import { accepted, lookAt } from "../operations/core/transact.js";
import { movedFindings } from "../operations/doctor/moved.js";
import { guarded } from "../operations/sandbox/confined.js";
import { exitCodeOf } from "../operations/views/packet.js";
import { exitOnSignal, usageError } from "../system/errors.js";
import { refuseIfGone } from "../system/project.js";
import { inert } from "../system/text.js";
import { type Watcher, watchedBy } from "./activity.js";
import { limitSpending } from "./budget.js";
import type { Conduct } from "./conduct.js";
import type { Crew } from "./crew.js";
import { decideFor, everyone, hostsOf, offerCrew } from "./crew.js";
import { choicesOf, hire } from "./hire.js";
import { worksInPlace } from "./in-place.js";
import { logged } from "./logs.js";
import { askToApprovePlan } from "./planning.js";
import { liftSandbox, sandboxFields, sandboxFor } from "./sandbox.js";
import { endStrandedTurns } from "./takeover.js";
import { type RunResult, Tally } from "./tally.js";
import { driveTurn, type TurnPlan } from "./turn.js";
import type { Worker } from "./worker.js";

/** While it waits, the runner looks this often for an answer or for new work. */
const WATCH_MS = SECOND_MS;
const MAX_WORKERS = 32;

export const runFields = () => ({
  command: optional(words()),
  host: optional(hostList()),
  model: optional(name()),
  allow: optional(list(text())),
  workers: optional(count(1, MAX_WORKERS)),
  setup: optional(text()),
  planHost: optional(hostList()),
  reviewHost: optional(hostList()),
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

async function runTurns(caller: Session, crew: Crew, conduct: Conduct): Promise<RunResult> {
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
    const { packet, plan } = await decideFor(session, crew, !finished && !signal?.aborted);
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
      tally.record(session, await driveTurn(actingAs(session, { id: plan.agentId }), plan));
    } catch (error) {
      if (!tally.lostRace(error)) throw error;
    }
  }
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
  const { command = [], host, allow, workers, setup, reviewHost, reviewCommand, once, wait, doneOnSuccess } = given;
  // An agent that is limited to certain commands could otherwise run any command, by naming it as the worker.
  if (caller.actor.turn !== undefined && allowanceOf(await lookAt(caller)))
    accepted(personOnly(caller.actor, "start a run from inside an agent host's turn"));
  if (reviewHost && reviewCommand) throw usageError("Give --review-host or --review-command, not both.");
  if (once && given.turns !== undefined) throw usageError("Give --once or --turns, not both.");
  if (Boolean(host || command.length) === Boolean(worker))
    throw usageError(
      `Say what does the work: loopx run --host ${EXAMPLE_HOST}, or loopx run -- COMMAND`,
      "loopx run --help",
    );
  const hosts = choicesOf(given).flat();
  if (allow && hosts.length === 0) throw usageError("--allow needs --host.");
  const isNamed = (reviewHost ?? reviewCommand) !== undefined;
  const inPlace = !night && Boolean(isNamed || host) && isConnected(caller) && (await worksInPlace(caller));
  const isTeam = night ? !night.here : workers !== undefined || (isNamed && !inPlace);
  if (setup && !isTeam) throw usageError("--setup needs --workers.");
  if (given.plan && isTeam && !night)
    throw usageError('Have the plan approved first, with "loopx run --plan" alone; then start the team.');

  if (worker && given.sandbox)
    throw usageError("A worker that is a function runs in your own process, which no sandbox confines.");
  const sandbox = await sandboxFor(caller, given);
  if (given.sandbox === false) await liftSandbox(caller);

  const confined = sandbox && !isTeam ? await guarded(caller) : caller;
  const watched = watchedBy(watch);
  const planFor = (does: Worker): Omit<TurnPlan, "agentId"> => ({
    worker: watched(logged(confined, does)),
    usesLaunch: does !== worker,
    timeoutMs: given.timeout ?? DEFAULTS.workerTimeoutMs,
    doneOnSuccess,
    sandbox,
    ...(night && { pushesBack: true, looksAgain: true, endsProcesses: true, planning: night.planning }),
  });
  const crew = hire(confined, { ...given, worker }, planFor, !isTeam && (inPlace || night !== undefined));
  const session = actingAs(confined, { id: (crew.workers[0] as TurnPlan).agentId, hosts: hostsOf(everyone(crew)) });
  if (hosts.length > 0)
    await limitSpending(
      caller,
      hosts.every(({ name }) => HOSTS[name].reportsCost),
    );
  const board = await lookAt(session);
  for (const { message, hint } of movedFindings(session, board)) warn(session, `${message} Next: ${hint}`);
  await offerCrew(session, crew, board);
  const conduct: Conduct = {
    ...night,
    turns: once ? 1 : given.turns,
    approvesPlan: given.plan,
    waitsThrough: (packet) => Boolean(wait || night?.waitsThrough(packet)),
  };
  if (!isTeam) return runTurns(session, crew, conduct);
  const { runTeam } = await import("./team/run.js");
  return runTeam(session, {
    ...conduct,
    crew,
    workers: workers ?? 1,
    setup,
    followsProject: night && true,
  });
}
