import type { Quota } from "./model.js";

export const SECOND_MS = 1000;
export const MINUTE_MS = 60 * SECOND_MS;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

/** The clock is noted to this precision, and a smaller step backwards is no jump. */
export const CLOCK_SLACK_MS = MINUTE_MS;

export const DEFAULT_QUOTA: Readonly<Quota> = {
  slots: 100,
  windowMs: DAY_MS,
  share: 1,
  stallLimit: 3,
  todoTurns: 25,
};

export const DEFAULTS = {
  priority: 2,
  leaseTtlMs: 30 * MINUTE_MS,
  checkTimeoutMs: 10 * MINUTE_MS,
  effectTimeoutMs: 10 * MINUTE_MS,
  probeTimeoutMs: MINUTE_MS,
  workerTimeoutMs: HOUR_MS,
  backoffFactor: 16,
} as const;

/** How often something may go wrong before a person is asked. */
export const PATIENCE = {
  probeErrors: 5,
  readbacks: 3,
  reviewRounds: 3,
  rateLimits: 10,
  goalStallFactor: 3,
} as const;

/** Limits on input. Anything larger is refused. */
export const LIMITS = {
  textChars: 32_000,
  nameChars: 128,
  globStars: 4,
  globChoices: 10,
  listItems: 1000,
  itemsPerCommand: 200_000,
  openTodos: 200_000,
  fileBytes: 64 * 1024 * 1024,
} as const;

/** How much of a growing list a record keeps. The history has the rest. */
export const KEPT = {
  seen: 300,
  recentTurns: 30,
  changedPaths: 20,
  testPaths: 200,
  notes: 20,
  remarks: 200,
  recalledTodos: 12,
  idleAgents: 20,
  acceptedCommands: 200,
  denials: 5,
  provingChecks: 10,
  knownRuns: 40,
} as const;

/** How long a checkpoint outlasts the goal or the round that it belongs to. */
export const CHECKPOINT_DAYS = 30;
