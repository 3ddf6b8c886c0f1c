// The commands that a person is offered for starting work.
import { COMMAND } from "../../kernel/messages.js";
import type { GoalView, QuotaView } from "../../operations/views/goal.js";

export const FIRST_GOAL = 'loopx go "WHAT YOU WANT DONE"';

/** A goal that began in the person's checkout goes on there, since a new branch would lack its uncommitted work. */
export function workOn({ id, branch }: GoalView, { spent_turns }: QuotaView, isOneOfSeveral = false): string {
  const go = `loopx go${COMMAND.goalFlag(id, isOneOfSeveral)}`;
  return branch ? go : `${go}${spent_turns > 0 ? " --here" : ""}, or loopx todo claim to take a turn by hand`;
}
