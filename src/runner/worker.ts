import type { Environment } from "../system/caller.js";

/** One turn's work, as a worker receives it. */
export interface Job {
  prompt: string;
  goalId: string;
  todoId: string;
  turnId: string;
  /** The workspace's root. */
  cwd: string;
  /** The caller's environment, with LOOPX_AGENT, LOOPX_PROJECT, LOOPX_GOAL, LOOPX_TODO and LOOPX_TURN set. */
  env: Environment;
  /** Fires at the timeout, on an interruption, or when the lease is lost. The worker has to stop then. */
  signal: AbortSignal;
  log: (text: string) => void;
}

export interface WorkerResult {
  /** `unavailable`: only a person can make it work, and `message` says how. */
  outcome: "succeeded" | "failed" | "rate_limited" | "unavailable";
  /** When a rate limit ends, in epoch milliseconds. */
  resetAt?: number;
  message?: string;
  tokens?: number;
  costUsd?: number;
}

export type Worker = (job: Job) => Promise<WorkerResult>;
