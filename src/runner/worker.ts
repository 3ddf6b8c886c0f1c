import type { Denial } from "../kernel/model.js";
import { count, dollars, flag, inKeys, object, oneOf, optional, parse, quoted } from "../operations/core/input.js";
import type { Environment } from "../system/caller.js";
import { mask } from "../system/secrets.js";
import { inert } from "../system/text.js";
import type { Launcher } from "./launch.js";

/** One turn's work, as a worker receives it. */
export interface Job {
  prompt: string;
  goalId: string;
  todoId: string;
  turnId: string;
  /** The workspace's root. */
  cwd: string;
  /** The caller's environment, with LOOPX_AGENT, LOOPX_PROJECT, LOOPX_GOAL, LOOPX_TODO, LOOPX_TURN and LOOPX_CLAIM set. */
  env: Environment;
  /** Fires at the timeout, on an interruption, or when the lease is lost. The worker has to stop then. */
  signal: AbortSignal;
  log: (text: string) => void;
  /** Takes the process group that does the work, so that a later run can tell whether it has ended. */
  started?: (group: number) => void;
  /** In a team whose goal has a cost limit: the part of what is left that is set aside for this turn. */
  budgetUsd?: number;
  /** Takes the totals so far. If they reach one of the goal's limits, `signal` fires. They are charged unless the result has its own. */
  spent?: (totals: { tokens?: number; costUsd?: number }) => void;
  /** @internal Starts the worker's program, in the sandbox if the turn has one. */
  launch: Launcher;
  /** @internal The worker runs inside loopx's sandbox. */
  sandboxed?: boolean;
  /** @internal Takes each command or tool that a host denied. */
  denied?: (denial: Denial) => void;
  /** @internal Takes each path that the sandbox kept from being written, as the output spelled it. */
  refusedWrite?: (path: string) => void;
}

export interface WorkerResult {
  /** `outage`: its provider is down, which is waited out. `unavailable`: only a person can make it work, and `message` says how. */
  outcome: "succeeded" | "failed" | "rate_limited" | "outage" | "unavailable";
  /** When a rate limit ends, in epoch milliseconds. */
  resetAt?: number;
  message?: string;
  /** @internal It was stopped in good order, so its success does not say that the work is done. */
  unfinished?: boolean;
  tokens?: number;
  costUsd?: number;
}

/** A worker that returns nothing has succeeded, and one that throws has failed. */
export type Worker = (job: Job) => Promise<WorkerResult | undefined> | Promise<void>;

const resultFields = () => ({
  outcome: oneOf(["succeeded", "failed", "rate_limited", "outage", "unavailable"]),
  message: optional(quoted()),
  resetAt: optional(count()),
  tokens: optional(count()),
  costUsd: optional(dollars()),
  unfinished: flag(),
});

function readResult(given: unknown, log: Job["log"]): WorkerResult {
  const fields = resultFields();
  const result: Record<string, unknown> = typeof given === "object" ? { ...given } : {};
  if (typeof result.resetAt === "number") result.resetAt = Math.ceil(result.resetAt);
  try {
    return parse(object(fields), result);
  } catch (error) {
    const mistake = `its result is not valid. ${(inKeys(error) as Error).message}`;
    log(`warning: the worker failed: ${inert(mistake)}\n`);
    const said = fields.message.safeParse(result.message).data;
    // A valid cost is charged even if the rest is invalid. It may be spelled cost_usd, as in loopx's own output.
    return {
      outcome: "failed",
      message: said ? `${mistake} It said: ${said}` : mistake,
      tokens: fields.tokens.safeParse(result.tokens).data,
      costUsd: fields.costUsd.safeParse(result.costUsd).data ?? fields.costUsd.safeParse(result.cost_usd).data,
    };
  }
}

/** A worker is its caller's code. Whatever it does, the turn has to end, with figures that the quota can add up. */
export async function resultOf(worker: Worker, job: Job): Promise<WorkerResult> {
  try {
    return readResult((await worker(job)) ?? { outcome: "succeeded" }, job.log);
  } catch (error) {
    const message = error instanceof Error ? error.message : String(error);
    if (!job.signal.aborted) job.log(`warning: the worker failed: ${inert(await mask(message, job.env))}\n`);
    return { outcome: "failed", message };
  }
}
