// A person's verdict on the tests that one todo changed. It never settles a doubt of the goal, whose comparison also
// covers turns that this person has not read.

import { KEPT } from "../limits.js";
import { findTodo, refuseIfEnded } from "../lookup.js";
import { COMMAND } from "../messages.js";
import { personOnly, Refusal } from "../refusal.js";
import { countFinished } from "../todo/lifecycle.js";
import type { Transition } from "../transition.js";
import { canBeAccepted } from "./doubts.js";

/** With `turn`, the verdict is on the work as that turn left it, and is refused once another turn has followed. */
export function acceptTests(tx: Transition, command: { todo: string; turn?: string }): { todo: string } | Refusal {
  const todo = findTodo(tx.state, command.todo);
  if (todo instanceof Refusal) return todo;
  const { id, check, doubts = [] } = todo;
  const goal = tx.goal(todo.goal);
  const refusal = personOnly(tx.actor, "accept changed tests") ?? refuseIfEnded(goal);
  if (refusal || todo.acceptedDoubts) return refusal ?? { todo: id };
  if (command.turn !== undefined && command.turn !== todo.turn) {
    const message = `${id} was last worked on in ${todo.turn ?? "no turn"}, not in ${command.turn}. Read its changes again.`;
    return new Refusal("stale_evidence", message, COMMAND.showTodo(id));
  }
  const accepted = doubts.filter(canBeAccepted);
  if (todo.status !== "done" || accepted.length === 0) {
    const why = todo.status === "done" ? "has no doubt about its tests" : "is not done";
    return new Refusal("usage", `${id} ${why}, so there is nothing to accept.`, COMMAND.showTodo(id));
  }
  const left = doubts.filter((doubt) => !canBeAccepted(doubt));
  const verified = left.length === 0 && !goal.uncompared?.includes(todo.turn ?? "");
  tx.emit({ type: "tests_accepted", goal: goal.id, todo: id });
  countFinished(tx, todo, -1);
  tx.patch("todos", id, {
    acceptedDoubts: accepted,
    doubts: left.length > 0 ? left : null,
    verified: verified || null,
  });
  countFinished(tx, tx.todo(id), 1);
  if (verified && check) tx.include("goals", goal.id, "provedBy", [check.command], KEPT.provingChecks);
  return { todo: id };
}
