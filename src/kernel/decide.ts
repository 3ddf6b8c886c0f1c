// The kernel's entry point. Deciding a command gives events or a named refusal.

import { confirmCommit } from "./checkouts/clone.js";
import { openBranch, recordMerge } from "./checkouts/merge.js";
import { catchUp, followUp } from "./consequences.js";
import { recordReadback, recordReceipt, startEffect } from "./effect.js";
import { recordFact } from "./facts.js";
import { answerGate } from "./gate/answer.js";
import { askGate, withdrawGate } from "./gate/gate.js";
import { abandonGoal, closeGoal, recordClosing } from "./goal/closure.js";
import { editGoal, pauseGoal, recordBaseline, resumeGoal, startGoal } from "./goal/goal.js";
import { importGate, importSpends } from "./goal/imported.js";
import { setQuota, spendSlot } from "./goal/quota.js";
import { setSandbox } from "./goal/sandbox.js";
import { refuseIfForgotten } from "./lookup.js";
import type { Actor, Checkout, Lingering } from "./model.js";
import { recordProbe, takeProbes } from "./monitor.js";
import { acceptTests } from "./proof/accept.js";
import { Refusal } from "./refusal.js";
import { addNote, registerAgent } from "./roster.js";
import type { Event, State } from "./state.js";
import { noteClock } from "./time/clock.js";
import { addTodos } from "./todo/add.js";
import { type Board, boardOf } from "./todo/board.js";
import { editTodo, splitTodo } from "./todo/edit.js";
import { cancelTodo, reopenTodo } from "./todo/lifecycle.js";
import { Transition } from "./transition.js";
import { recordCheck } from "./turn/check.js";
import { claim, renew } from "./turn/claim.js";
import { recordDenials } from "./turn/denials.js";
import { offerWorker } from "./turn/holds.js";
import { interrupt, release } from "./turn/release.js";
import { recordUndo } from "./turn/undo.js";
import { writeBack } from "./turn/writeback.js";
import { overtakeTodos, recordProof } from "./workflow.js";

const RULES = {
  /** Commits what time alone has changed, and nothing else. */
  catchUp: (_tx: Transition, _command: object): object => ({}),
  startGoal,
  editGoal,
  setSandbox,
  recordBaseline,
  pauseGoal,
  resumeGoal,
  closeGoal,
  abandonGoal,
  recordClosing,
  openBranch,
  recordMerge,
  setQuota,
  spendSlot,
  addTodos,
  editTodo,
  acceptTests,
  splitTodo,
  cancelTodo,
  reopenTodo,
  confirmCommit,
  claim,
  renew,
  release,
  interrupt,
  offerWorker,
  recordCheck,
  writeBack,
  recordDenials,
  recordUndo,
  askGate,
  answerGate,
  withdrawGate,
  takeProbes,
  recordProbe,
  startEffect,
  recordReceipt,
  recordReadback,
  registerAgent,
  addNote,
  recordFact,
  recordProof,
  overtakeTodos,
  importSpends,
  importGate,
};

type Rules = typeof RULES;

/** A command that makes one change of state, as opposed to a batch. */
export type Step = { [K in keyof Rules]: { type: K } & Parameters<Rules[K]>[1] }[keyof Rules];

/** A batch is accepted whole or not at all. */
export type Command = Step | { type: "batch"; steps: Step[] };

export type ResultOf<C extends Command> = C extends { type: infer K extends keyof Rules }
  ? Exclude<ReturnType<Rules[K]>, Refusal>
  : unknown[];

/** Who gives a command, and what their workspace looked like if the command depends on it. */
export interface Caller {
  actor: Actor;
  checkout?: Checkout;
  lingering?: Lingering;
}

export interface Outcome<R> {
  result: R | Refusal;
  /** What to commit. After a refusal it holds observations at most. */
  events: Event[];
  state: State;
}

const WITHIN_A_TURN: readonly Command["type"][] = ["renew", "recordCheck", "writeBack"];

function run(tx: Transition, command: Command): unknown {
  if (command.type !== "batch") {
    const { type, ...input } = command;
    return (RULES[type] as (tx: Transition, input: unknown) => unknown)(tx, input);
  }
  const results: unknown[] = [];
  for (const step of command.steps) {
    const result = run(tx, step);
    if (result instanceof Refusal) return new Refusal(result.code, result.message, result.hint).about(result.ids);
    results.push(result);
  }
  return results;
}

export function decide<C extends Command>(state: State, command: C, caller: Caller, now: number): Outcome<ResultOf<C>> {
  const forgotten = refuseIfForgotten(state, caller.actor);
  if (forgotten) return { result: forgotten, events: [], state };
  const tx = new Transition(state, now, caller.actor, caller.checkout);
  const { turn = state.agents.get(caller.actor.id)?.turn } = caller.actor;
  catchUp(tx, caller.lingering, WITHIN_A_TURN.includes(command.type) ? turn : undefined);
  const caughtUp = command.type === "catchUp" ? 0 : tx.events.length;
  const result = run(tx, command) as ResultOf<C> | Refusal;
  if (result instanceof Refusal) {
    if (!result.keepsObservations) return { result, events: [], state };
  } else if (tx.events.length === caughtUp) return { result, events: [], state: tx.state };
  else followUp(tx);
  if (tx.events.length > 0) noteClock(tx);
  return { result, events: tx.events, state: tx.state };
}

/** The state as it stands at `now`, with what time alone has changed. Nothing is recorded. */
export function look(state: State, caller: Caller, now: number): Board {
  const tx = new Transition(state, now, caller.actor, caller.checkout);
  catchUp(tx, caller.lingering);
  return boardOf(tx);
}
