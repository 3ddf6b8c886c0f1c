// Asking a person a question, and withdrawing it. What an answer does is in answer.ts.
import { callersGoal, findTodo, openTurnOf, refuseIfEnded } from "../lookup.js";
import { COMMAND } from "../messages.js";
import type { Gate, Grant, Todo } from "../model.js";
import { personOnly, Refusal, unknownId } from "../refusal.js";
import { isFinished } from "../retention.js";
import { isRevision } from "../revision.js";
import type { Transition } from "../transition.js";

type GateRequest = Pick<
  Gate,
  | "goal"
  | "kind"
  | "question"
  | "blocks"
  | "blocksGoal"
  | "options"
  | "grants"
  | "pinRevision"
  | "expiresMs"
  | "effect"
  | "commands"
  | "allows"
>;

export function openGate(tx: Transition, request: GateRequest, id?: string): string {
  const byCaller = request.kind === "question" || request.kind === "parked";
  tx.emit({
    type: "gate_asked",
    goal: request.goal,
    todo: request.blocks[0],
    text: request.question,
    ...(!byCaller && { automatic: true }),
  });
  const number = tx.next("gate", Number(/^g(\d{1,9})$/.exec(id ?? "")?.[1] ?? 0));
  const gate: Gate = {
    id: id ?? `g${number}`,
    ...request,
    status: "pending",
    askedAt: tx.fellDueAt ?? tx.now,
    askedBy: byCaller ? tx.actor.id : "loopx",
  };
  Object.assign(tx.events.at(-1) as object, { gate: gate.id });
  tx.put("gates", gate);
  for (const todo of gate.blocks) tx.patch("todos", todo, { hadGate: true });
  return gate.id;
}

/** Stops work on a todo until a person has answered. */
export function park(tx: Transition, todo: Todo, kind: Gate["kind"], question: string, allows?: Grant): void {
  openGate(tx, { goal: todo.goal, kind, question, blocks: [todo.id], allows });
  tx.patch("todos", todo.id, { status: "blocked" });
}

export function pendingGates(tx: Transition, matches: (gate: Gate) => boolean): Gate[] {
  return [...tx.state.gates.values()].filter((gate) => gate.status === "pending" && matches(gate));
}

/** The todos that a gate blocks and that have not ended. */
export function unfinishedOf(tx: Transition, gate: Gate): Todo[] {
  return gate.blocks.flatMap((id) => tx.state.todos.get(id) ?? []).filter((todo) => !isFinished(todo));
}

/** Opens again those of a gate's todos that no other gate holds. */
export function unpark(tx: Transition, gate: Gate): void {
  const parked = gate.blocks.filter((id) => tx.state.todos.get(id)?.status === "blocked");
  if (parked.length === 0) return;
  const held = new Set(pendingGates(tx, () => true).flatMap((other) => other.blocks));
  for (const id of parked) if (!held.has(id)) tx.patch("todos", id, { status: "open" });
}

export function withdraw(tx: Transition, gate: Gate, why: string): void {
  tx.emit({ type: "gate_withdrawn", goal: gate.goal, gate: gate.id, text: why });
  tx.patch("gates", gate.id, { status: "withdrawn", decidedAt: tx.now, note: why });
  unpark(tx, gate);
}

export function canLapse(gate: Gate): boolean {
  return gate.status === "approved" && !gate.used && (gate.kind === "question" || gate.kind === "approval");
}

export function expiryOf(gate: Gate): number | undefined {
  return canLapse(gate) && gate.expiresMs !== undefined ? (gate.decidedAt ?? 0) + gate.expiresMs : undefined;
}

export function lapse(tx: Transition, gate: Gate, why: string): void {
  tx.emit({ type: "approval_lapsed", goal: gate.goal, gate: gate.id, text: why, observed: true, automatic: true });
  tx.patch("gates", gate.id, {
    status: "pending",
    lapsed: why,
    lapses: (gate.lapses ?? 0) + 1,
    decidedAt: null,
    decidedBy: null,
    revision: null,
  });
}

export function lapseIfMoved(tx: Transition, gate: Gate): void {
  if (canLapse(gate) && gate.pinRevision && tx.checkout && !isRevision(gate.revision, tx.checkout.revision)) {
    lapse(tx, gate, "the files changed after it was approved");
  }
}

interface AskGate extends Pick<Gate, "question" | "blocksGoal" | "options" | "grants" | "pinRevision" | "expiresMs"> {
  id?: string;
  goal?: string;
  blocks?: string[];
}

export function askGate(tx: Transition, command: AskGate): { gate: string } | Refusal {
  const { id, question, options, grants, pinRevision, expiresMs } = command;
  const turn = openTurnOf(tx);
  const blocks = [...new Set(command.blocks ?? (turn && !command.blocksGoal ? [turn.todo] : []))];
  const goals = new Set<string>();
  for (const todo of blocks.map((blocked) => findTodo(tx.state, blocked))) {
    if (todo instanceof Refusal) return todo;
    if (isFinished(todo))
      return new Refusal("todo_finished", `${todo.id} is ${todo.status}, so a gate cannot block it.`);
    goals.add(todo.goal);
  }
  if (goals.size > 1) return new Refusal("usage", "A gate blocks todos of one goal only.");
  const goal = callersGoal(tx, [...goals][0] ?? command.goal);
  if (goal instanceof Refusal) return goal;
  const ended = refuseIfEnded(goal);
  if (ended) return ended;

  const blocksGoal = command.blocksGoal || blocks.length === 0 || undefined;
  const request: GateRequest = {
    goal: goal.id,
    kind: "question",
    question,
    blocks,
    blocksGoal,
    options,
    grants,
    pinRevision,
    expiresMs,
  };
  const asksTheSame = (gate: Gate): boolean =>
    Object.entries(request).every(
      ([field, value]) => JSON.stringify(gate[field as keyof Gate]) === JSON.stringify(value),
    );
  const existing = id === undefined ? pendingGates(tx, asksTheSame)[0] : tx.state.gates.get(id);
  if (existing && asksTheSame(existing)) return { gate: existing.id };
  if (existing || (id !== undefined && (tx.state.todos.has(id) || /^t\d+$/.test(id)))) {
    return new Refusal("id_conflict", `The id "${id}" is taken by something else.`, COMMAND.listAllGates);
  }
  return { gate: openGate(tx, request, id) };
}

/** Taking a question back lets the work go on, so it needs a person as an answer does. */
export function withdrawGate(tx: Transition, command: { gate: string; note?: string }): { gate: string } | Refusal {
  const gate = tx.state.gates.get(command.gate);
  if (!gate) return unknownId("gate", command.gate);
  const refusal = personOnly(tx.actor, "withdraw a gate");
  if (refusal) return refusal;
  if (gate.status !== "pending") return new Refusal("gate_decided", `${gate.id} is already ${gate.status}.`);
  if (gate.kind !== "question")
    return new Refusal("usage", `${gate.id} needs an answer, an approval or a rejection.`, COMMAND.listGates);
  withdraw(tx, gate, command.note ?? "withdrawn by a person");
  return { gate: gate.id };
}
