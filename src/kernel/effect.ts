// Actions on the outside world, which must never happen twice: intent first, then a receipt.
import { askToAccept, mayHaveRunOutside } from "./gate/allowance.js";
import { lapseIfMoved, openGate, pendingGates, withdraw } from "./gate/gate.js";
import { DEFAULTS, PATIENCE } from "./limits.js";
import { callersGoal, callersTurn, currentGoals, isEnded, openTurnOf, refuseIfEnded } from "./lookup.js";
import { COMMAND, SAY } from "./messages.js";
import type { Effect } from "./model.js";
import { personOnly, Refusal, unknownId } from "./refusal.js";
import { approvalOf, boardOf, gateOn } from "./todo/board.js";
import type { Transition } from "./transition.js";
import { brief, shellWord } from "./words.js";

/**
 * Whether an effect's outcome is unknown and its readback may still settle it. If the readback cannot, a person is
 * asked.
 */
export function needsReadback(effect: Effect): boolean {
  return effect.status === "unknown" && effect.readback !== undefined && (effect.unknowns ?? 0) < PATIENCE.readbacks;
}

/** Whether a running effect waits only for its processes to end. */
export function isOverdue({ status, timeoutAt, endedAt }: Effect, now: number): boolean {
  return status === "running" && (endedAt !== undefined || now >= timeoutAt);
}

/**
 * A command line as a person sees and accepts it. It includes the folder, since the same words do something else in
 * another one.
 */
function inFolder(folder: string | undefined, line: string): string {
  return folder === undefined ? line : `cd ${shellWord(folder)} && ${line}`;
}

function refuseUnapproved(tx: Transition, authority: string, question?: string): Refusal | undefined {
  const turn = openTurnOf(tx);
  if (!turn) {
    return new Refusal(
      "not_approved",
      `This effect needs "${authority}", which only an open turn on an approved todo holds.`,
      COMMAND.shouldRun,
    );
  }
  const todo = tx.todo(turn.todo);
  const approval = approvalOf(boardOf(tx), todo, authority, question);
  if (approval) lapseIfMoved(tx, approval);
  const board = boardOf(tx);
  const gate = gateOn(board, todo);
  if (gate) {
    const message = `${todo.id} waits for a person to answer ${gate.id}${gate.lapsed ? `: ${gate.lapsed}` : ""}.`;
    return new Refusal("gate_pending", message, COMMAND.update).keepingObservations();
  }
  if (approvalOf(board, todo, authority, question)) return undefined;
  if (question !== undefined) {
    const asked = openGate(tx, { goal: todo.goal, kind: "question", question, blocks: [todo.id], grants: authority });
    const message = `No person has approved this very input, so ${asked} shows it to one. Nothing was run.`;
    return new Refusal("gate_pending", message, COMMAND.update).keepingObservations();
  }
  return new Refusal(
    "not_approved",
    `Nobody has granted "${authority}" to ${todo.id}.`,
    COMMAND.askFor(todo.id, authority),
  );
}

export interface StartEffect extends Pick<Effect, "command" | "commandDigest" | "folder" | "readback" | "call"> {
  key: string;
  attemptId?: string;
  goal?: string;
  timeoutMs?: number;
  needsApproval?: string;
  retry?: boolean;
  /** A person does this very thing themselves, so it needs neither an approval nor an active goal. */
  personal?: boolean;
  /**
   * Shows the whole input. Anyone can word a gate that names the authority, so only the approval of these words counts.
   * It then allows the effect, also for a confined agent.
   */
  question?: string;
  /** One of loopx's own workflows composed it, so the authority that it needs is enough, also for a confined agent. */
  builtIn?: boolean;
}

export function isSameAction(effect: Effect, asked: Pick<Effect, "commandDigest" | "folder">): boolean {
  return effect.commandDigest === asked.commandDigest && effect.folder === asked.folder;
}

/** Records the intent to run an effect. `started` is false when an earlier run under the same key rules out another. */
export function startEffect(tx: Transition, command: StartEffect): { key: string; started: boolean } | Refusal {
  const { key, folder } = command;
  const shown = inFolder(folder, command.command);
  const before = tx.state.effects.get(key);
  if (before && !isSameAction(before, command)) {
    return new Refusal(
      "key_conflict",
      before.commandDigest === command.commandDigest
        ? `The key "${key}" belongs to this command in another folder: ${before.folder ?? "the workspace root"}.`
        : `The key "${key}" belongs to another command: ${brief(before.command)}`,
      COMMAND.listEffects,
    );
  }
  if (before && !(before.status === "failed" && (before.absent || command.retry))) return { key, started: false };
  const goal = tx.state.goals.size === 0 ? undefined : callersGoal(tx, command.goal);
  if (goal instanceof Refusal) return goal;
  const named = tx.actor.turn === undefined ? undefined : callersTurn(tx);
  const refusal = command.personal
    ? personOnly(tx.actor, "run this effect")
    : ((named instanceof Refusal ? named : undefined) ??
      (goal && refuseIfEnded(goal)) ??
      (goal?.status === "paused" ? new Refusal("goal_paused", SAY.paused(goal.id)) : undefined) ??
      (command.needsApproval === undefined
        ? undefined
        : refuseUnapproved(tx, command.needsApproval, command.question)));
  if (refusal) return refusal;
  const turn = openTurnOf(tx);
  const commands = [shown, command.readback]
    .filter((line) => line !== undefined)
    .filter((line) => !mayHaveRunOutside(tx, goal?.id, line));
  if (commands.length > 0 && !((command.question || command.builtIn) && command.needsApproval)) {
    const gate = goal && askToAccept(tx, goal.id, commands, turn ? [turn.todo] : []);
    const message = `This agent is not allowed to run "${brief(commands[0] as string)}", so a person has to accept it${gate ? ` in ${gate}` : ""}. Nothing was run.`;
    return new Refusal("gate_pending", message, turn ? COMMAND.update : COMMAND.listGates).keepingObservations();
  }
  tx.emit({
    type: "effect_started",
    goal: goal?.id,
    todo: turn?.todo,
    turn: turn?.id,
    effect: key,
    text: shown,
  });
  tx.put("effects", {
    id: key,
    goal: goal?.id,
    turn: turn?.id,
    command: shown,
    commandDigest: command.commandDigest,
    workspace: tx.actor.workspace,
    folder,
    readback: command.readback ?? before?.readback,
    call: command.call,
    status: "running",
    attempt: (before?.attempt ?? 0) + 1,
    attemptId: command.attemptId,
    startedAt: tx.now,
    timeoutAt: tx.now + (command.timeoutMs ?? DEFAULTS.effectTimeoutMs),
  });
  return { key, started: true };
}

function settleEffect(
  tx: Transition,
  effect: Effect,
  status: Exclude<Effect["status"], "running">,
  text?: string,
): void {
  tx.emit({ type: `effect_${status}`, goal: effect.goal, effect: effect.id, text, observed: true });
  tx.patch("effects", effect.id, { status, endedAt: effect.endedAt ?? tx.now });
  if (status === "unknown") return;
  for (const gate of pendingGates(tx, (pending) => pending.effect === effect.id))
    withdraw(tx, gate, `the effect turned out ${status}`);
}

/** Ends the wait for an overdue effect, whose processes have ended or cannot be seen. */
export function timeOutEffect(tx: Transition, effect: Effect, isUnseen: boolean): void {
  const { exitCode, endedAt = Math.min(effect.timeoutAt, tx.now) } = effect;
  if (exitCode && !isUnseen) settleEffect(tx, effect, "failed", `exit ${exitCode}`);
  else settleEffect(tx, { ...effect, endedAt }, "unknown", "no receipt came before its timeout");
  if (isUnseen) tx.patch("effects", effect.id, { unseen: true });
}

export function concludeEffect(tx: Transition, key: string, happened: boolean, witness: string): void {
  settleEffect(
    tx,
    tx.state.effects.get(key) as Effect,
    happened ? "applied" : "failed",
    `${witness} says that it ${happened ? "happened" : "did not happen"}`,
  );
  if (!happened) tx.patch("effects", key, { absent: true });
}

export interface Receipt extends Pick<Effect, "attempt" | "exitCode" | "outputBlob" | "outputCut"> {
  key: string;
  /** Something that the command started is still alive. */
  lingers?: boolean;
}

/** With no exit code the command was cut off, and may or may not have acted. */
export function recordReceipt(tx: Transition, receipt: Receipt): { key: string } | Refusal {
  const { key, exitCode, outputBlob, outputCut } = receipt;
  const effect = tx.state.effects.get(key);
  if (!effect) return unknownId("effect", key);
  const status = exitCode === undefined ? "unknown" : exitCode === 0 ? "applied" : "failed";
  // A success is recorded however late it is reported. Any other late result must not replace a newer one.
  const outdated = effect.attempt !== receipt.attempt || effect.status === "failed";
  if (effect.status === "applied" || (outdated && status !== "applied")) return { key };
  if (receipt.lingers && status !== "applied") {
    tx.emit({ type: "effect_lingers", goal: effect.goal, effect: key, observed: true });
    tx.patch("effects", key, { endedAt: tx.now });
  } else {
    settleEffect(tx, effect, status, exitCode ? `exit ${exitCode}` : undefined);
    if (effect.unseen) tx.patch("effects", key, { unseen: null });
  }
  tx.patch("effects", key, { exitCode, outputBlob, outputCut });
  return { key };
}

export interface Readback {
  key: string;
  attempt: number;
  command: string;
  /** Absent when the readback could not tell. */
  happened?: boolean;
}

export function recordReadback(tx: Transition, readback: Readback): { key: string } | Refusal {
  const { key, happened } = readback;
  const effect = tx.state.effects.get(key);
  if (!effect) return unknownId("effect", key);
  if (effect.attempt !== readback.attempt || effect.status === "applied" || effect.status === "running") return { key };
  // Whoever picks the readback picks its answer, and so whether the effect runs a second time.
  const swapped =
    readback.command !== effect.readback &&
    (effect.status === "unknown" || !mayHaveRunOutside(tx, effect.goal, readback.command));
  const refusal = swapped && personOnly(tx.actor, "give this effect another readback");
  if (refusal) return refusal;
  if (happened === false && effect.unseen && effect.status === "unknown") {
    // It has not happened yet. Only a person can find out whether it still may.
    tx.emit({ type: "readback_unknown", goal: effect.goal, effect: key, observed: true });
    tx.patch("effects", key, { unknowns: PATIENCE.readbacks });
  } else if (happened !== undefined) concludeEffect(tx, key, happened, "its readback");
  else {
    tx.emit({ type: "readback_unknown", goal: effect.goal, effect: key, observed: true });
    tx.patch("effects", key, { unknowns: (effect.unknowns ?? 0) + 1, absent: null });
  }
  tx.patch("effects", key, { readback: readback.command });
  return { key };
}

/** Asks a person about each unknown effect that no readback will settle. */
export function askAboutEffects(tx: Transition): void {
  for (const effect of [...tx.state.effects.values()]) {
    if (effect.status !== "unknown" || needsReadback(effect)) continue;
    const goal = tx.state.goals.get(effect.goal ?? "") ?? currentGoals(tx.state)[0];
    if (!goal || isEnded(goal) || pendingGates(tx, (gate) => gate.effect === effect.id).length > 0) continue;
    const caution = effect.unseen ? " loopx cannot see its process, so first make sure that it has ended." : "";
    const question = `Did the effect "${effect.id}" happen? It ran "${brief(effect.command, 120)}", and no receipt came.${caution} Approve if it did; reject if it did not, and it may run again.`;
    openGate(tx, { goal: goal.id, kind: "effect", effect: effect.id, question, blocks: [], blocksGoal: true });
  }
}
