// What the writers and the judge agree on before a run.
import type { Event } from "../../src/kernel/state.js";
import { sha256 } from "../../src/system/digest.js";

export interface Size {
  /** The writers go on until this many writes are acknowledged. */
  writes: number;
  /** The number of writes from one fault to the next. */
  faultEvery: number;
  /** Each round of the binary's commands has a turn, an undo and an effect. */
  rounds: number;
  seed: string;
}

/** It has no quota, and leases so short that paused and killed writers lose them. */
export const FREE_GOAL = "free";

/** Many small quotas, so that the race for a last slot is run many times. */
export const LIMITED_GOALS = Array.from({ length: 40 }, (_, n) => `limited-${n}`);
export const TURN_LIMIT = 5;

export const LONGEST_REST_MS = 8000;

/** A writer logs this once the store has said that its commit is durable. */
export interface Acknowledgement {
  /** `PROCESS/ATTEMPT`, which is also the commit's author. */
  stamp: string;
  digest: string;
}

export function digestOf(events: Event[]): string {
  return sha256(JSON.stringify(events));
}
