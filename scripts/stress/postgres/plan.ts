// What the clients and the judge agree on before a run against PostgreSQL.
import { type Acknowledgement, LIMITED_GOALS } from "../plan.js";

export interface Size {
  clients: number;
  /** Of the goal without a quota. The goals with one come on top. */
  todos: number;
  restarts: number;
}

export function limitedGoals(todos: number): string[] {
  return LIMITED_GOALS.slice(0, Math.ceil(todos / 25));
}

export interface Acknowledged extends Acknowledgement {
  /** The todo that the commit finished. */
  done?: { goal: string; todo: string };
}

/** A write that ended in an error. */
export interface Failed {
  stamp: string;
  code: string;
}

export type Entry = Acknowledged | Failed;

/** The one error after which a write may or may not have been kept. */
export const IN_DOUBT = "commit_unknown";

/** What a client may be told while the server is away or held up. Any other failure is a fault. */
export const OUTAGES = [IN_DOUBT, "store_unreachable", "store_busy"];
