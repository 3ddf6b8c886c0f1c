// Opening a turn, and keeping its lease.

import { sharesFiles } from "../checkouts/clone.js";
import { type Decision, decision, goalWideHold, mayRun, overBudget } from "../decision.js";
import { addClosureTodo } from "../goal/closure.js";
import { DUE_FRACTION } from "../goal/goal.js";
import { windowFull } from "../goal/quota.js";
import { DEFAULTS, KEPT } from "../limits.js";
import { callersTurn, findGoal, findTodo, mayWrite, mayWriteLate, openTurnOf } from "../lookup.js";
import { COMMAND } from "../messages.js";
import type { Checkout, Mark, Todo, Turn } from "../model.js";
import { Refusal, type RefusalCode } from "../refusal.js";
import { recordWork, type Work } from "../scope/work.js";
import { type Board, blockers, boardOf, scopeRival } from "../todo/board.js";
import type { Transition } from "../transition.js";

export interface Claim extends Omit<Mark, "head"> {
  goal?: string;
  todo?: string;
  leaseTtlMs?: number;
  /** The runner is about to start a worker. */
  launched?: boolean;
  host?: string;
  /** For a launched turn. Any other pushes back if its caller runs inside an agent host. */
  pushesBack?: boolean;
  looksAgain?: boolean;
  team?: Turn["team"];
  allowed?: string[];
  /** What expired turns in this workspace left behind, by turn id. */
  leftovers?: [turn: string, work: Work][];
}

function refusalFor(decided: Decision): Refusal {
  const code = decided.decision === "continue" ? "turn_open" : (decided.reason as RefusalCode);
  return new Refusal(code, decided.message, decided.next ?? COMMAND.status);
}

/** The todo to open a turn on; "closure" when it has to be made first. */
function choose(board: Board, command: Claim): Todo | "closure" | Refusal {
  if (command.todo !== undefined) {
    const todo = findTodo(board.state, command.todo);
    if (todo instanceof Refusal) return todo;
    const goal = findGoal(board.state, todo.goal);
    if (goal instanceof Refusal) return goal;
    const [blocker] = blockers(board, todo);
    const general = decision(board, goal);
    const isOverBudget = ["cap_reached", "quota_exhausted", "rate_limited"].includes(general.reason);
    const stopped = goalWideHold(board, goal) ?? (isOverBudget ? general : undefined);
    if (stopped) return refusalFor(stopped);
    return blocker ? new Refusal(blocker.code, blocker.message, blocker.hint ?? COMMAND.explainTodo(todo.id)) : todo;
  }
  const goal = command.goal === undefined ? undefined : findGoal(board.state, command.goal);
  if (goal instanceof Refusal) return goal;
  const decided = decision(board, goal);
  if (!decided.goal || goalWideHold(board, decided.goal)) return refusalFor(decided);
  if (mayRun(decided)) return decided.todo ?? "closure";
  if (overBudget(board, decided.goal)?.reason === decided.reason) return refusalFor(decided);
  return new Refusal("nothing_runnable", `Nothing is runnable. ${decided.message}`, decided.next ?? COMMAND.status);
}

export function claim(tx: Transition, command: Claim): { turn: string; todo: string } | Refusal {
  const { actor, now } = tx;
  const { revision, head } = tx.checkout as Checkout;
  const board = boardOf(tx);
  const chosen = choose(board, command);
  // Seeing that an approval lapsed is worth keeping, since a person has to be asked again.
  if (chosen instanceof Refusal)
    return tx.events.some((event) => event.type === "approval_lapsed") ? chosen.keepingObservations() : chosen;
  const named = command.goal === undefined ? undefined : tx.goal(command.goal);
  const todo =
    chosen === "closure" ? addClosureTodo(tx, decision(board, named).goal as NonNullable<Decision["goal"]>) : chosen;

  const id = `turn-${(tx.state.counters.get("turn")?.value ?? 0) + 1}`;
  tx.emit({ type: "turn_claimed", goal: todo.goal, todo: todo.id, turn: id });
  tx.next("turn");
  const previous = tx.state.turns.get(todo.turn ?? "");
  if (previous && mayWriteLate(tx.state, previous)) {
    tx.patch("turns", previous.id, { status: "lost" });
    const work = new Map(command.leftovers).get(previous.id);
    if (work) recordWork(tx, previous, work);
  }
  const peers = board.openTurns.filter((turn) => sharesFiles(turn, actor));
  const scopeOf = (owner: Todo, viewer: string): string[] =>
    owner.scope ?? (owner.goal === viewer ? [] : (tx.goal(owner.goal).scope ?? []));
  const peerScope = [...new Set(peers.flatMap((peer) => scopeOf(tx.todo(peer.todo), todo.goal)))];
  // An expired turn may yet write back, or be asked what it left behind.
  for (const turn of [...tx.state.turns.values()]) {
    if (mayWrite(tx.state, turn) && sharesFiles(turn, actor))
      tx.include("turns", turn.id, "peerScope", scopeOf(todo, turn.goal));
  }

  const leaseTtlMs = command.leaseTtlMs ?? DEFAULTS.leaseTtlMs;
  const turn: Turn = {
    id,
    goal: todo.goal,
    todo: todo.id,
    agent: actor.id,
    session: actor.session,
    machine: actor.machine,
    clone: actor.clone,
    workspace: actor.workspace,
    status: "open",
    claimedAt: now,
    leaseTtlMs,
    leaseExpiresAt: now + leaseTtlMs,
    revision,
    head,
    checkpoint: command.checkpoint,
    manifestBlob: command.manifestBlob,
    launched: command.launched,
    host: command.host,
    looksAgain: command.looksAgain,
    pushesBack: (command.launched ? command.pushesBack : actor.hosted) || undefined,
    team: command.team,
    allowed: command.allowed,
    peerScope: peerScope.length > 0 ? peerScope : undefined,
  };
  tx.put("turns", turn);
  tx.put("agents", { ...tx.state.agents.get(actor.id), id: actor.id, seenAt: now, turn: id });
  tx.patch("todos", todo.id, {
    turn: id,
    host: command.host ?? null,
    keptFor: null,
    dueAt: todo.everyMs && now + Math.round(todo.everyMs * DUE_FRACTION),
  });
  tx.append("todos", todo.id, "recentTurns", [id], KEPT.recentTurns);
  if (!todo.everyMs) tx.include("todos", todo.id, "seen", [revision], KEPT.seen);
  return { turn: id, todo: todo.id };
}

export function renew(
  tx: Transition,
  command: { todo?: string; leaseTtlMs?: number },
): { turn: string; todo: string } | Refusal {
  const turn = callersTurn(tx, command.todo);
  if (turn instanceof Refusal) return turn;
  if (turn.status === "expired" && !mayRevive(tx, turn)) {
    const message = `The time of ${turn.id} ran out, and its place has been given away. It can still be written back.`;
    return new Refusal("lease_expired", message, COMMAND.update);
  }
  const leaseTtlMs = command.leaseTtlMs ?? turn.leaseTtlMs;
  tx.emit({ type: "lease_renewed", goal: turn.goal, todo: turn.todo, turn: turn.id });
  tx.patch("turns", turn.id, { status: "open", endedAt: null, leaseTtlMs, leaseExpiresAt: tx.now + leaseTtlMs });
  if (turn.status === "expired")
    tx.put("agents", { ...tx.state.agents.get(turn.agent), id: turn.agent, seenAt: tx.now, turn: turn.id });
  return { turn: turn.id, todo: turn.todo };
}

/** An expired lease gave up its slot and its scope, so it comes back only if both are still free. */
function mayRevive(tx: Transition, turn: Turn): boolean {
  const todo = tx.todo(turn.todo);
  const holder = { ...boardOf(tx), actor: { ...tx.actor, id: turn.agent, turn: undefined, workspace: turn.workspace } };
  const hasSlot =
    Boolean(turn.slots) ||
    !(windowFull(tx.state, tx.goal(turn.goal), tx.now) || overBudget(holder, tx.goal(turn.goal)));
  return todo.status === "open" && hasSlot && !openTurnOf(holder) && !scopeRival(holder, todo);
}
