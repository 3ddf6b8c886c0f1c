// May this agent run, and on what? `should-run` reports this, and `claim` obeys it.

import { mergeable } from "./checkouts/merge.js";
import { needsReadback } from "./effect.js";
import { expiryOf } from "./gate/gate.js";
import { closingQuestion } from "./goal/closing-question.js";
import { closingState } from "./goal/closure.js";
import { capReached, windowFull, windowUse } from "./goal/quota.js";
import { currentGoals, isEnded, isLastLook, isOneOfSeveral, openTurnOf } from "./lookup.js";
import { COMMAND, SAY } from "./messages.js";
import type { Gate, Goal, Todo, Turn } from "./model.js";
import type { AskReason, Blocker, StopReason, WaitReason } from "./refusal.js";
import { type Board, bestRunnable, blockers, dueAtOf } from "./todo/board.js";
import { callersHolds, describeHold, holdOn, isAboutOneHost } from "./turn/holds.js";
import { describeCause, type Stall, stallOf } from "./turn/progress.js";
import { brief, count, listed, roughly } from "./words.js";

type Verdict =
  | { decision: "continue"; reason: "todo_ready" | "turn_open" }
  | { decision: "repair"; reason: "reconcile_effect" | "replan" | "self_repair" }
  | { decision: "wait"; reason: WaitReason }
  | { decision: "ask"; reason: AskReason }
  | { decision: "stop"; reason: StopReason };

export type Decision = Verdict & {
  message: string;
  next?: string;
  goal?: Goal;
  todo?: Todo;
  turn?: Turn;
  gate?: Gate;
  stall?: Stall;
  /** When time alone could change the decision. */
  changesAt?: number;
};

/** What stops the caller whichever todo is meant: an ended or paused goal, its own open turn, or an unknown effect. */
export function goalWideHold(board: Board, goal: Goal): Decision | undefined {
  const { state, actor, now } = board;
  if (isEnded(goal))
    return { decision: "stop", reason: "goal_closed", message: `The goal ${goal.id} is ${goal.status}.`, goal };
  if (goal.status === "paused") {
    return {
      decision: "stop",
      reason: "goal_paused",
      message: SAY.paused(goal.id),
      goal,
    };
  }
  const named = state.turns.get(actor.turn ?? "");
  const turn = openTurnOf(board) ?? openTurnOf({ ...board, actor: { ...actor, turn: undefined } });
  if (named?.launched && named.status !== "open") {
    return {
      decision: "wait",
      reason: "turn_ended",
      message: `${named.id} has ended. The runner starts the next turn, so this worker can exit.`,
      goal,
    };
  }
  if (turn) {
    const own = { goal: state.goals.get(turn.goal), todo: state.todos.get(turn.todo), turn };
    const isHolder = actor.turn === turn.id || (actor.session !== undefined && actor.session === turn.session);
    const message = `${turn.agent} has a turn open on ${turn.todo}, for another ${roughly(turn.leaseExpiresAt - now)}.`;
    if (isHolder) return { decision: "continue", reason: "turn_open", message, next: COMMAND.update, ...own };
    // The command that takes the todo over is not offered in `next`, because a script would follow it even while the
    // holder is alive.
    const wayOut = `${message} If its worker is gone, a person ends it with "${COMMAND.releaseTodo(turn.todo)}".`;
    return { decision: "wait", reason: "turn_open", message: wayOut, changesAt: turn.leaseExpiresAt, ...own };
  }
  for (const effect of state.effects.values()) {
    if (!needsReadback(effect) || (effect.goal ?? goal.id) !== goal.id) continue;
    const message = `Nobody knows yet whether the effect "${effect.id}" happened. Its readback has to say before work goes on.`;
    return {
      decision: "repair",
      reason: "reconcile_effect",
      message,
      next: COMMAND.reconcileEffect(effect.id),
      goal,
    };
  }
  return undefined;
}

/** What stops runnable work: a lifetime cap, a full window, or a hold on the caller's worker. */
export function overBudget(board: Board, goal: Goal): Decision | undefined {
  const { state, now } = board;
  const cap = capReached(state, goal, now);
  if (cap) {
    const message = `The goal ${goal.id} has reached ${cap.what}. A person can raise it with "${COMMAND.setQuota(cap.flag)}".`;
    return { decision: "ask", reason: "cap_reached", message, next: COMMAND.quotaStatus, goal, changesAt: cap.until };
  }
  const full = windowFull(state, goal, now);
  if (full) {
    const message = `The quota of ${full.what} is used up${full.until ? `; there is room again in ${roughly(full.until - now)}` : ""}.`;
    return {
      decision: "wait",
      reason: "quota_exhausted",
      message,
      next: COMMAND.quotaStatus,
      goal,
      changesAt: earliest([full.until, goal.quota.deadline], now),
    };
  }
  const holds = callersHolds(board, goal);
  const [hold] = holds;
  if (!hold) return undefined;
  const said = holds.map((each) => describeHold(each, now)).join(" ");
  if (hold.cause === "unavailable")
    return { decision: "ask", reason: "gate_pending", message: said, next: COMMAND.listGates, goal };
  // A caller that names no host waits for them all, although the work may well go on.
  const atWork = board.openTurns.flatMap((turn) =>
    turn.goal === goal.id && turn.host && !holdOn(goal, turn.host, now) ? turn.host : [],
  );
  const meanwhile = atWork.length > 0 ? `Work goes on with ${listed([...new Set(atWork)])}. ` : "";
  return {
    decision: "wait",
    reason: "rate_limited",
    message: meanwhile + said,
    goal,
    changesAt: earliest([hold.until, goal.quota.deadline], now),
  };
}

function runnable(goal: Goal, todo: Todo): Decision {
  const stall = stallOf(goal, todo);
  if (!stall || stall.class === "retry") {
    return {
      decision: "continue",
      reason: "todo_ready",
      message: `${todo.id} is ready.`,
      next: COMMAND.claim,
      goal,
      todo,
      stall,
    };
  }
  const remedy = stall.class === "replan" ? "Split or replace it" : "Mend the environment";
  const message = `${todo.id} made no progress in ${count(stall.turns, "turn")}: ${describeCause(stall.cause)}. ${remedy} in this turn.`;
  return { decision: "repair", reason: stall.class, message, next: COMMAND.claim, goal, todo, stall };
}

function earliest(times: (number | undefined)[], now: number): number | undefined {
  let first: number | undefined;
  for (const time of times) if (time !== undefined && (first === undefined || time < first)) first = time;
  return first === undefined ? undefined : Math.max(first, now);
}

/** The decision when no todo is runnable: ask if a person can change that, and otherwise wait. */
function idle(board: Board, goal: Goal, gate: Gate | undefined): Decision {
  const { now } = board;
  const held = board.unfinished
    .filter((todo) => todo.goal === goal.id)
    .map((todo) => ({ todo, blockers: blockers(board, todo) }));
  const first = (matches: (blocker: Blocker) => boolean | undefined): Blocker | undefined =>
    held.find((item) => item.blockers.some(matches))?.blockers.find(matches);
  const monitors = held
    .filter((item) => item.todo.monitor && item.blockers.every(({ code }) => code !== "dependency_open"))
    .map((item) => item.todo);
  const stale = first(({ code }) => code === "stale_evidence");
  const turns = board.openTurns.filter((turn) => turn.goal === goal.id);
  const unmerged = board.unmerged.filter((todo) => todo.goal === goal.id);
  const closing = held.length + unmerged.length === 0 ? closingState(goal, now) : undefined;
  const changesAt = earliest(
    [
      ...held.flatMap((item) => item.blockers.map((blocker) => blocker.until)),
      ...monitors.flatMap((todo) => [
        todo.polling?.errors && gate ? undefined : Math.max(dueAtOf(todo), todo.probingUntil ?? 0),
        (todo.monitor?.deadline ?? 0) > now ? todo.monitor?.deadline : undefined,
      ]),
      ...held.flatMap(({ todo }) => board.gatesOn.get(todo.id)?.map(expiryOf) ?? []),
      ...turns.map((turn) => turn.leaseExpiresAt),
      ...[...board.state.effects.values()].map((effect) =>
        effect.status === "running" && effect.timeoutAt > now ? effect.timeoutAt : undefined,
      ),
      goal.closing?.status === "running" ? goal.closing.until : undefined,
    ],
    now,
  );
  const ask = (reason: AskReason, message: string, next: string): Decision => ({
    decision: "ask",
    reason,
    message,
    next,
    goal,
    changesAt,
  });
  const wait = (reason: WaitReason, message: string, next?: string): Decision => ({
    decision: "wait",
    reason,
    message,
    next,
    goal,
    changesAt,
  });

  if (gate) return ask("gate_pending", `A person has to answer ${gate.id}.`, COMMAND.listGates);
  if (closing === "passed")
    return ask("confirm_closure", closingQuestion(goal, isOneOfSeveral(board.state, goal)), COMMAND.reviewPacket);
  const orphan = first((blocker) => blocker.cancelled !== undefined);
  if (orphan) return ask("dependency_cancelled", orphan.message, orphan.hint as string);
  if (closing === "running")
    return wait(
      "peers_working",
      `The goal's closing checks are running. If their runner is gone, a person runs them again with "${COMMAND.closeGoal}".`,
    );
  const peer = first(({ code, kept }) => (code === "already_claimed" && !kept) || code === "scope_conflict");
  if (peer) return wait("peers_working", peer.message);
  const merge = mergeable(board, goal.id)[0];
  if (merge)
    return wait(
      "peers_working",
      `${merge.id} is done, and waits for "${COMMAND.go}" or "${COMMAND.runTeam}" to merge it.`,
    );
  const absent = first(({ code }) => code === "commit_missing");
  if (absent) return wait("not_eligible", absent.message, absent.hint);
  if (stale) return wait("monitor_pending", stale.message, stale.hint);
  const watched = monitors.find(({ polling }) => polling?.errors) ?? monitors[0];
  if (watched) {
    const { id, text, polling } = watched;
    const trouble = polling?.errors ? `. Its probe is failing: ${brief(polling.summary ?? "", 120)}` : "";
    return wait("monitor_pending", `Waiting on ${id}: ${brief(text, 60)}${trouble}`);
  }
  const early = first(({ code }) => code === "not_due");
  if (early) return wait("not_due", early.message);
  const other = first(({ code }) => code !== "dependency_open") ?? first(() => true);
  return wait("not_eligible", other?.message ?? "The work needs another agent or checkout.", other?.hint);
}

export function decideGoal(board: Board, goal: Goal): Decision {
  const gates = board.pendingGates.filter((pending) => pending.goal === goal.id);
  const gate = gates.find((pending) => !isAboutOneHost(pending));
  const decide = (): Decision => {
    const stopped = goalWideHold(board, goal);
    if (stopped) return stopped;
    const todo = bestRunnable(board, goal.id);
    if (todo) return overBudget(board, goal) ?? runnable(goal, todo);
    if (gate || !goal.closing || closingState(goal, board.now) !== "failed") return idle(board, goal, gate);
    const message =
      goal.closing.status === "failed"
        ? `Every todo has ended, but a closing check fails: ${brief(goal.closing.check.command, 80)}`
        : "Every todo has ended, but the closing checks never finished.";
    const spent = overBudget(board, goal);
    if (spent) return { ...spent, message: `${spent.message} ${message}` };
    return { decision: "repair", reason: "replan", message, next: COMMAND.claim, goal };
  };
  return { ...decide(), gate: gate ?? gates[0] };
}

const RANK = { continue: 0, repair: 0, ask: 1, wait: 2, stop: 3 };

/** The decision for one goal, or across all: run, then ask, then wait, then stop. */
export function decision(board: Board, named?: Goal): Decision {
  const shareUsed = (goal: Goal): number => {
    const use = windowUse(board.state, goal, board.now);
    return (use.slots + use.reserved) / goal.quota.share;
  };
  const goals = named ? [named] : currentGoals(board.state);
  if (goals.length > 1) goals.sort((a, b) => shareUsed(a) - shareUsed(b));
  const all = goals.map((goal) => decideGoal(board, goal)).sort((a, b) => RANK[a.decision] - RANK[b.decision]);
  const [best] = all;
  if (!best)
    return { decision: "stop", reason: "no_goal", message: "This project has no goal yet.", next: COMMAND.startGoal };
  return {
    ...best,
    gate: best.gate ?? all.find((other) => other.gate)?.gate,
    changesAt: mayRun(best)
      ? undefined
      : earliest(
          all.map((other) => other.changesAt),
          board.now,
        ),
  };
}

export function mayRun({ decision }: Decision): boolean {
  return decision === "continue" || decision === "repair";
}

export type TodoClass = "waiting" | "retry" | "replan" | "self_repair" | "blocking" | "closure";

/** Why an unfinished todo is not simply ready, or nothing if it is. */
export function classify(board: Board, todo: Todo, found = blockers(board, todo)): TodoClass | undefined {
  const goal = board.state.goals.get(todo.goal) as Goal;
  if (found.length > 0) {
    // An approval is asked for only once the todo is otherwise runnable.
    const isEarly = found.some(({ code }) => code === "dependency_open" || code === "not_due");
    const asked = board.gatesOn.get(todo.id)?.some((gate) => gate.status === "pending");
    if (asked || found.some(({ code, cancelled }) => cancelled || (code === "gate_pending" && !isEarly)))
      return "blocking";
    if (found.some(({ code, kept }) => code !== "already_claimed" || kept)) return "waiting";
  }
  return stallOf(goal, todo)?.class ?? (todo.origin === "closure" || isLastLook(goal, todo) ? "closure" : undefined);
}
