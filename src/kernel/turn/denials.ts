// What a turn was denied. Its todo keeps that for the next prompt, and a denial that holds the todo up becomes a question.
import { park, pendingGates } from "../gate/gate.js";
import { joinGrants } from "../gate/grant.js";
import { KEPT } from "../limits.js";
import { flagsOf } from "../messages.js";
import type { Denial, Grant, Todo } from "../model.js";
import { personOnly, type Refusal, unknownId } from "../refusal.js";
import { isFinished } from "../retention.js";
import type { Transition } from "../transition.js";
import { brief } from "../words.js";

export function describeDenial({ what, remedy, why }: Denial): string {
  return `denied: ${what}\n  ${remedy === undefined ? why : `To allow it: ${remedy}`}`;
}

function keysOf({ allow, write, what }: Denial): string[] {
  return allow ?? [write ?? what];
}

/** An agent seldom repeats itself to the letter, so two denials are the same if one value would lift both. */
function isSame(one: Denial, other: Denial): boolean {
  return keysOf(one).some((key) => keysOf(other).includes(key));
}

/** Leaves out each denial that asks for nothing more than those before it. */
export function distinctDenials<T extends Denial>(denials: T[]): T[] {
  const seen = new Set<string>();
  return denials.filter((denial) => {
    const before = seen.size;
    for (const key of keysOf(denial)) seen.add(key);
    return seen.size > before;
  });
}

function asking(opening: string, denials: Denial[]): { question: string; allows?: Grant } {
  const allows = joinGrants(denials.map(({ allow, write }) => ({ allow, write: write ? [write] : [] })));
  const offer = allows && `Approving adds ${flagsOf(allows)} for the rest of the goal. An answer in words does not.`;
  return { question: [opening, ...denials.map(describeDenial), offer].filter(Boolean).join("\n"), allows };
}

function ask(tx: Transition, todo: Todo, all: Denial[], repeated: Denial[]): void {
  const [parking] = pendingGates(
    tx,
    ({ kind, blocks }) => (kind === "parked" || kind === "stall") && blocks.includes(todo.id),
  );
  if (parking && !parking.allows && all.length > 0) tx.patch("gates", parking.id, asking(parking.question, all));
  if (todo.status !== "open" || repeated.length === 0) return;
  const opening = `${todo.id} "${brief(todo.text, 60)}" was denied this in two turns that made no progress. May it be allowed?`;
  const { question, allows } = asking(opening, repeated);
  park(tx, todo, "denied", question, allows);
}

/** The runner gives this once for a turn, after its writeback. */
export function recordDenials(tx: Transition, command: { turn: string; denials: Denial[] }): undefined | Refusal {
  if (tx.actor.sandboxed) return personOnly({ ...tx.actor, person: false }, "record denials from inside a sandbox");
  const turn = tx.state.turns.get(command.turn);
  if (!turn) return unknownId("turn", command.turn);
  const todo = tx.state.todos.get(turn.todo);
  if (!todo || isFinished(todo) || todo.turn !== turn.id || turn.status !== "written_back") return undefined;
  const earlier = todo.denials ?? [];
  if (earlier.length + command.denials.length === 0) return undefined;

  const stalled = todo.everyMs ? Boolean(todo.failedRounds) : !turn.progress;
  const fresh = distinctDenials(command.denials).map((denial) => ({ ...denial, ...(stalled && { stalled }) }));
  const repeated = fresh.filter(
    (denial) => stalled && denial.remedy !== undefined && earlier.some((old) => old.stalled && isSame(old, denial)),
  );
  const few = <T extends Denial>(denials: T[]): T[] => distinctDenials(denials).slice(0, KEPT.denials);
  const all = few([...fresh, ...earlier]);
  const kept = stalled ? all : few(fresh);
  const text = few(fresh).map(({ what }) => what);
  tx.emit({ type: "denials_noted", goal: turn.goal, todo: todo.id, turn: turn.id, text: text.join("; ") || "none" });
  tx.patch("todos", todo.id, { denials: kept.length > 0 ? kept : null });
  ask(tx, todo, all, few(repeated));
  return undefined;
}
