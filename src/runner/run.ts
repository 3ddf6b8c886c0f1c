// Turn after turn, until the decision says no.
import { setTimeout as sleep } from "node:timers/promises";
import { allowanceOf } from "../kernel/allowance.js";
import { DEFAULTS, SECOND_MS } from "../kernel/limits.js";
import { personOnly } from "../kernel/refusal.js";
import { count as countOf } from "../kernel/words.js";
import { count, duration, flag, type InputOf, object, optional, parse, words } from "../operations/input.js";
import { actingAs, type Session } from "../operations/session.js";
import { shouldRun } from "../operations/should-run.js";
import { accepted, lookAt } from "../operations/transact.js";
import { exitCodeOf, type Packet } from "../operations/views/packet.js";
import { EXIT, LoopxError, usageError } from "../system/errors.js";
import { inert } from "../system/text.js";
import { askToApprovePlan } from "./planning.js";
import { shellWorker } from "./shell-worker.js";
import { driveTurn, type TurnPlan, type TurnReport } from "./turn.js";
import type { Worker } from "./worker.js";

/** While it waits, the runner looks this often for an answer or for new work. */
const WATCH_MS = SECOND_MS;
/** A claim can lose a race after a yes. This many in a row is something else. */
const MAX_REFUSALS = 20;
const KEPT_REPORTS = 100;

const runInput = () =>
  object({
    command: optional(words()),
    turns: optional(count(1)),
    once: flag(),
    timeout: optional(duration()),
    wait: flag(),
    plan: flag(),
    doneOnSuccess: flag(),
  });

/** The work is done by `command`, a program and its arguments, or by a `worker` function. */
export type RunInput = InputOf<typeof runInput> & { worker?: Worker };

export interface RunResult extends Packet {
  turns_run: number;
  /** The latest hundred. */
  turns: TurnReport[];
  /** What `loopx run` exits with. */
  exit_code: number;
}

function describe({ todo, turn, worker }: TurnReport): string {
  if (worker === "rate_limited") return turn.slots ? "rate limited after its writeback" : "rate limited, at no cost";
  if (worker === "unavailable") return "the worker cannot run";
  const trouble =
    worker === "succeeded" ? "" : `the worker ${worker === "interrupted" ? "was " : ""}${worker.replace("_", " ")}; `;
  if (todo.status === "done")
    return `${trouble}${todo.id} is done, ${todo.verified ? "verified by its check" : "unverified"}`;
  const stalled = todo.stalled_turns > 1 ? ` for ${countOf(todo.stalled_turns, "turn")}` : "";
  return `${trouble}${turn.progress ? "progress" : `no progress${stalled}`}${todo.status === "blocked" ? `; ${todo.id} waits for a person` : ""}`;
}

export async function runTurns(
  caller: Session,
  plan: TurnPlan,
  limit: { turns?: number; wait?: boolean; plan?: boolean },
): Promise<RunResult> {
  // The runner acts for its worker, so it has neither a person's rights nor its caller's turn.
  const session = actingAs(caller, { person: false, session: undefined, turn: undefined });
  const signal = session.signal();
  const turns: TurnReport[] = [];
  let turnsRun = 0;
  let refusals = 0;
  let announced = "";
  for (;;) {
    if (limit.plan) await askToApprovePlan(session, session.goalId);
    const finished = turnsRun === limit.turns;
    const packet = await shouldRun(session, { poll: !finished && !signal?.aborted });
    const end = (exitCode: number): RunResult => ({ ...packet, turns_run: turnsRun, turns, exit_code: exitCode });
    if (signal?.aborted) return end(signal.reason === "SIGTERM" ? 143 : 130);
    if (finished) return end(0);
    if (session.dryRun || packet.decision === "stop" || (!packet.should_run && !limit.wait))
      return end(exitCodeOf(packet));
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
      const report = await driveTurn(session, plan);
      session.log(`${report.turn.id}  ${describe(report)}\n`);
      if (turns.push(report) > KEPT_REPORTS) turns.shift();
      if (report.turn.slots > 0) turnsRun++;
      refusals = 0;
    } catch (error) {
      if (!(error instanceof LoopxError) || error.exitCode !== EXIT.refused || ++refusals > MAX_REFUSALS) throw error;
    }
  }
}

export async function run(session: Session, { worker, ...input }: RunInput): Promise<RunResult> {
  const {
    command,
    turns,
    once,
    timeout = DEFAULTS.workerTimeoutMs,
    wait,
    plan: showsPlan,
    doneOnSuccess,
  } = parse(runInput(), input);
  // Its worker would be any command at all.
  if (session.actor.turn !== undefined && allowanceOf(await lookAt(session)))
    accepted(personOnly(session.actor, "start a run from inside an agent host's turn"));
  if (once && turns !== undefined) throw usageError("Give --once or --turns, not both.");
  if (Boolean(command?.length) === Boolean(worker))
    throw usageError("Say what does the work: loopx run -- COMMAND", "loopx run --help");
  const plan = { worker: worker ?? shellWorker(session, command ?? []), timeoutMs: timeout, doneOnSuccess };
  return runTurns(session, plan, { turns: once ? 1 : turns, wait, plan: showsPlan });
}
