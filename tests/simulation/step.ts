import type { Command } from "../../src/kernel/decide.js";
import type { Decision } from "../../src/kernel/decision.js";
import type { Actor, Checkout, Todo } from "../../src/kernel/model.js";
import type { State } from "../../src/kernel/state.js";

/** One command, as a witness outside the kernel sees it. */
export interface Step {
  actor: Actor;
  command: Command;
  /** "ok", or the code of the refusal. */
  code: string;
  /** What `should-run` told this actor just before. */
  said: Decision;
  before: State;
  after: State;
  checkout: Checkout;
  now: number;
  /** All the time by which the clock has gone forwards. No more than this has really passed. */
  elapsed: number;
}

export type Checker = (step: Step) => void;

export function demand(holds: unknown, rule: string): asserts holds {
  if (!holds) throw new Error(`broken: ${rule}`);
}

export const hasEnded = (todo: Todo | undefined): boolean => todo?.status === "done" || todo?.status === "cancelled";

/** The todos on which this step opened a turn. */
export function claimed({ before, after }: Step): Todo[] {
  return [...after.turns.values()].flatMap((turn) =>
    before.turns.has(turn.id) ? [] : (after.todos.get(turn.todo) ?? []),
  );
}
