import { concludeEffect } from "../effect.js";
import { COMMAND, flagsOf, SAY } from "../messages.js";
import type { Gate, Todo } from "../model.js";
import { personOnly, Refusal, unknownId } from "../refusal.js";
import { isFinished } from "../retention.js";
import { isRevision } from "../revision.js";
import { keepStrays } from "../scope/strays.js";
import { patched } from "../state.js";
import { insertTodo } from "../todo/add.js";
import { cancel } from "../todo/lifecycle.js";
import type { Transition } from "../transition.js";
import { liftHolds } from "../turn/holds.js";
import { brief, duration, listed } from "../words.js";
import { acceptCommands } from "./allowance.js";
import { canLapse, unpark } from "./gate.js";
import { joinGrants } from "./grant.js";
import { remember } from "./remarks.js";

export interface AnswerGate {
  gate: string;
  verdict: "approved" | "rejected" | "answered";
  answer?: string;
  note?: string;
  /** The revision of the todo's workspace now. A pinned approval covers it. */
  revision?: string;
  /** The question as the person read it. */
  question?: string;
  /** The revision that the person looked at. */
  shownRevision?: string;
  /** The person saw the gate pending, so a decision made since is refused even if it is the same. */
  ifPending?: boolean;
}

export function answerGate(tx: Transition, command: AnswerGate): { gate: string } | Refusal {
  const { verdict, answer, note } = command;
  const gate = tx.state.gates.get(command.gate);
  if (!gate) return unknownId("gate", command.gate);
  const refusal = personOnly(tx.actor, "answer a gate");
  if (refusal) return refusal;
  if (command.question !== undefined && command.question !== gate.question)
    return new Refusal("gate_changed", `${gate.id} now asks something else. Read it again.`, COMMAND.listGates);
  if (command.ifPending && gate.status !== "pending") {
    const by = gate.decidedBy ? ` by ${gate.decidedBy}` : "";
    return new Refusal("gate_decided", `${gate.id} is already ${gate.status}${by}.`, COMMAND.listAllGates);
  }
  if (gate.pinRevision && command.shownRevision !== undefined && command.shownRevision !== command.revision)
    return new Refusal("gate_changed", `The files have changed since ${gate.id} was shown, so nothing was approved.`);
  const repins =
    canLapse(gate) && gate.pinRevision && verdict === "approved" && !isRevision(gate.revision, command.revision);
  if (gate.status !== "pending" && !repins) {
    if (gate.status === verdict && gate.answer === answer && gate.note === note) return { gate: gate.id };
    const differs = gate.status === verdict ? `, in other words. These were not recorded. ${SAY.addToAnswer}` : ".";
    return new Refusal("gate_decided", `${gate.id} is already ${gate.status}${differs}`, COMMAND.listAllGates);
  }

  const said = [answer ?? verdict, note].filter(Boolean).join(": ");
  tx.emit({ type: `gate_${verdict}`, goal: gate.goal, gate: gate.id, todo: gate.blocks[0], text: said });
  tx.patch("gates", gate.id, {
    status: verdict,
    answer,
    note,
    decidedAt: tx.now,
    decidedBy: tx.actor.id,
    lapsed: null,
    revision: verdict === "approved" && gate.pinRevision ? command.revision : null,
    clone: (verdict === "approved" && gate.pinRevision && tx.actor.clone) || null,
  });
  rememberAnswer(tx, gate, said, answer === undefined && note === undefined);
  const answerWithQuestion = `${said} (asked: ${brief(gate.question, 120)})`;
  tx.patch("goals", gate.goal, {
    stalledTurns: null,
    offshoots: null,
    ...(gate.blocksGoal && { answer: answerWithQuestion }),
  });
  if (gate.kind === "worker") liftHolds(tx, gate.goal);
  if (gate.commands && verdict === "approved") acceptCommands(tx, gate);
  if (gate.allows && verdict === "approved")
    tx.patch("goals", gate.goal, { granted: joinGrants([tx.goal(gate.goal).granted, gate.allows]) });
  if (gate.kind === "hidden_check" && answer !== undefined)
    insertTodo(tx, gate.goal, { text: answer, check: tx.goal(gate.goal).check }, "person");
  if (gate.effect !== undefined) {
    if (verdict !== "answered") concludeEffect(tx, gate.effect, verdict === "approved", "a person");
    return { gate: gate.id };
  }

  const waiting = gate.blocks.flatMap((id) => tx.state.todos.get(id) ?? []).filter((todo) => !isFinished(todo));
  if (verdict === "rejected") {
    for (const todo of waiting) cancel(tx, todo, `${gate.id} was rejected`);
    if (gate.blocksGoal && tx.goal(gate.goal).status === "active") {
      tx.emit({ type: "goal_paused", goal: gate.goal, text: `${gate.id} was rejected` });
      tx.patch("goals", gate.goal, { status: "paused" });
    }
    return { gate: gate.id };
  }
  for (const todo of waiting) restart(tx, todo, gate, verdict, answerWithQuestion);
  unpark(tx, gate);
  return { gate: gate.id };
}

const QUESTION_CHARS = 400;

/** The answer goes to what the gate blocked. Words on a gate that blocked nothing go to the goal. */
function rememberAnswer(tx: Transition, gate: Gate, text: string, bare: boolean): void {
  const remark = { text, asked: brief(gate.question, QUESTION_CHARS), ...(bare && { bare }) };
  const todos = gate.blocks.filter((id) => tx.state.todos.has(id));
  if (gate.blocksGoal || (todos.length === 0 && !bare)) remember(tx, "goals", gate.goal, remark);
  for (const id of todos) remember(tx, "todos", id, remark);
}

function restart(tx: Transition, todo: Todo, gate: Gate, verdict: AnswerGate["verdict"], answer: string): void {
  tx.patch("todos", todo.id, { answer, stalledTurns: null, stallCause: null, turnCount: null, denials: null });
  if (gate.kind === "scope" && verdict === "approved") keepStrays(tx, todo.goal, (stray) => stray.todo === todo.id);
  if (gate.kind === "review") {
    for (const review of tx.state.todos.values()) {
      if (review.reviews === todo.id && !isFinished(review)) tx.patch("todos", review.id, { reviewRounds: null });
    }
  }
  if (gate.kind === "deadline" && todo.monitor && (todo.monitor.deadline ?? Infinity) <= tx.now) {
    tx.patch("todos", todo.id, { monitor: patched(todo.monitor, { deadline: null }) });
  }
  if ((gate.kind === "probe_errors" || gate.kind === "repairs") && todo.polling) {
    const count = gate.kind === "repairs" ? { repairs: null } : { errors: null };
    tx.patch("todos", todo.id, { polling: patched(todo.polling, count), dueAt: null });
  }
}

/**
 * Whether the gate needs an approval or a rejection. An answer in words neither grants an authority nor settles these
 * kinds.
 */
export function needsVerdict({ kind, grants }: { kind: Gate["kind"]; grants?: string | null }): boolean {
  return Boolean(grants) || kind === "effect" || kind === "commands";
}

/** What `answerGate` does with a rejection, for a person to read before giving one. */
export function ifRejected({
  kind,
  blocks,
  blocksGoal,
}: Pick<Gate, "blocks" | "blocksGoal"> & { kind?: Gate["kind"] }): string {
  if (kind === "effect") return "records that the effect did not happen";
  const results = [
    blocks.length > 0 && `cancels ${listed(blocks, 3)}`,
    blocksGoal && "pauses the goal",
    kind === "scope" && "takes back what is out of scope",
  ];
  return results.filter(Boolean).join(" and ") || "records your refusal";
}

const ALSO_APPROVED: Partial<Record<Gate["kind"], string>> = {
  scope: "Accepts the changes outside the scope.",
  commands: "Allows the commands named above.",
  deadline: "Drops the missed deadline.",
};

/** What `answerGate` does with an approval, in sentences for a person to read before giving one. */
export function ifApproved({ kind, blocks, grants, pinRevision, expiresMs, allows }: Gate): string {
  if (kind === "effect") return "Records that the effect happened, so it never runs again.";
  const todos = listed(blocks);
  return [
    ALSO_APPROVED[kind],
    allows && `Adds ${flagsOf(allows)} for the rest of the goal.`,
    grants === undefined
      ? `Lets ${todos || "the goal"} go on.`
      : `Grants “${grants}” to ${todos ? `${todos} only` : "no todo"}.`,
    pinRevision && "Lapses if the files change.",
    expiresMs !== undefined && `Lapses after ${duration(expiresMs, 2)}.`,
  ]
    .filter(Boolean)
    .join(" ");
}
