// The one place that says whether a todo is runnable, and if not, why.
import { absentWork, pinnedElsewhere, sharesFiles } from "../checkouts/clone.js";
import { canLapse } from "../gate/gate.js";
import { isEnded, liveTurnOn } from "../lookup.js";
import { COMMAND } from "../messages.js";
import type { Checkout, Gate, Goal, Todo, Turn } from "../model.js";
import type { Blocker } from "../refusal.js";
import { dependenciesOf, isFinished } from "../retention.js";
import { isRevision } from "../revision.js";
import { scopesOverlap } from "../scope/scope.js";
import type { View } from "../transition.js";
import { brief, count, listed, roughly } from "../words.js";

/** A view with the indexes that make each question about a todo cheap. */
export interface Board extends View {
  unfinished: Todo[];
  unmerged: Todo[];
  /** Finished ones too, since a stale result is polled again. */
  monitors: Todo[];
  /** The unfinished todos that were handed to some agent. */
  handed: Todo[];
  /** The unfinished todos that come round again. */
  recurring: Todo[];
  /** Only those that the live state still holds, as it does while something waits for them. */
  cancelled: Todo[];
  openTurns: Turn[];
  pendingGates: Gate[];
  gatesOn: Map<string, Gate[]>;
  /** Those of the pending gates that block a whole goal. */
  goalGates: Gate[];
  reviewsOf: Map<string, Todo[]>;
}

export function boardOf({ state, now, actor, checkout }: View): Board {
  const board: Board = {
    state,
    now,
    actor,
    checkout,
    unfinished: [],
    unmerged: [],
    monitors: [],
    handed: [],
    recurring: [],
    cancelled: [],
    openTurns: [],
    pendingGates: [],
    gatesOn: new Map(),
    goalGates: [],
    reviewsOf: new Map(),
  };
  // Every command passes over all live todos before V8 has optimized anything, and there `forEach` costs a quarter of
  // what `for…of` does.
  state.todos.forEach((todo) => {
    if (todo.unmerged) board.unmerged.push(todo);
    if (todo.monitor) board.monitors.push(todo);
    if (todo.status === "cancelled") board.cancelled.push(todo);
    if (isFinished(todo)) return;
    if (todo.everyMs) board.recurring.push(todo);
    if (todo.keptFor) board.handed.push(todo);
    board.unfinished.push(todo);
    if (todo.reviews) addTo(board.reviewsOf, todo.reviews, todo);
  });
  for (const turn of state.turns.values()) if (turn.status === "open") board.openTurns.push(turn);
  for (const gate of state.gates.values()) {
    if (gate.status === "pending") board.pendingGates.push(gate);
    for (const id of gate.blocks) addTo(board.gatesOn, id, gate);
  }
  board.pendingGates.sort((a, b) => a.askedAt - b.askedAt);
  board.goalGates = board.pendingGates.filter((gate) => gate.blocksGoal);
  return board;
}

function addTo<T>(lists: Map<string, T[]>, key: string, item: T): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}

export function byPriority(a: Todo, b: Todo): number {
  return a.priority - b.priority || a.order - b.order;
}

export function gateOn(board: Board, todo: Todo): Gate | undefined {
  return (
    board.gatesOn.get(todo.id)?.find((gate) => gate.status === "pending") ??
    board.goalGates.find((gate) => gate.goal === todo.goal)
  );
}

export function approvalOf(board: Board, todo: Todo, authority: string, question?: string): Gate | undefined {
  return board.gatesOn
    .get(todo.id)
    ?.find((gate) => canLapse(gate) && gate.grants === authority && gate.question === (question ?? gate.question));
}

/** A pinned monitor's result counts for one commit, and only while the workspace matches that commit. */
export function isStale(monitor: Todo, checkout: Checkout | undefined): boolean {
  if (!monitor.pinRevision || !monitor.polling || !checkout) return false;
  if (checkout.head === undefined) return !isRevision(monitor.polling.revision, checkout.revision);
  return checkout.head !== monitor.polling.head || !checkout.clean;
}

/** Whether a decision can depend on the workspace, which costs a call to git to look at. */
export function dependsOnCheckout({ state, monitors }: Board): boolean {
  for (const gate of state.gates.values()) if (gate.pinRevision && canLapse(gate)) return true;
  return monitors.some((todo) => todo.pinRevision);
}

export function dependencyBlockers(board: Board, todo: Todo): Blocker[] {
  const found = todo.after || todo.reviews ? openDependencies(board, todo) : [];
  const ahead = board.state.goals.get(todo.goal)?.starter === todo.id ? aheadOfStarter(board, todo) : 0;
  if (ahead > 0) {
    const message = `${todo.id} is the last look at the objective, and waits for ${count(ahead, "other todo")}.`;
    found.push({ code: "dependency_open", message, hint: COMMAND.listTodos });
  }
  return found;
}

function openDependencies(board: Board, todo: Todo): Blocker[] {
  const found: Blocker[] = [];
  for (const id of dependenciesOf(todo)) {
    const dependency = board.state.todos.get(id);
    if (dependency?.status === "cancelled") {
      const hint = todo.reviews === id ? COMMAND.showTodo(id) : COMMAND.explainTodo(todo.id);
      const message = `${todo.id} waits for ${id}, which was cancelled. Reopen ${id}, cancel ${todo.id}, or drop the link with "${COMMAND.removeLink(todo.id, id)}".`;
      found.push({ code: "dependency_open", message, hint, cancelled: id });
    } else if (dependency && dependency.status !== "done") {
      found.push({
        code: "dependency_open",
        message: `${todo.id} waits for ${id}, which is ${liveTurnOn(board.state, dependency) ? "claimed" : dependency.status}.`,
        hint: COMMAND.explainTodo(id),
      });
    } else if (todo.reviews !== id) {
      for (const review of board.reviewsOf.get(id) ?? []) {
        if (review.id === todo.id || review.after?.includes(todo.id)) continue;
        found.push({
          code: "dependency_open",
          message: `${todo.id} waits for ${review.id}, the review of ${id}.`,
          hint: COMMAND.explainTodo(review.id),
        });
      }
      if (dependency?.unmerged) {
        const message = `${todo.id} waits for the work of ${id} to be merged.`;
        found.push({ code: "dependency_open", message, hint: COMMAND.showTodo(id) });
      }
    }
  }
  return found;
}

export function aheadOfStarter(board: Board, starter: Todo): number {
  if (starter.everyMs) return 0;
  // Work that is under way, or has a check to pass, never waits for something that has no end.
  const holdsBack = (todo: Todo): boolean =>
    todo.monitor ? !(starter.turn || starter.check) || todo.monitor.until !== undefined : !todo.everyMs;
  return [...board.unfinished, ...board.unmerged].filter(
    (todo) => todo.goal === starter.goal && todo.id !== starter.id && holdsBack(todo),
  ).length;
}

export function gateBlocker(board: Board, todo: Todo): Blocker | undefined {
  const gate = gateOn(board, todo);
  if (gate) {
    const message = `${todo.id} waits for a person to answer ${gate.id}: ${brief(gate.question, 200)}`;
    return {
      code: "gate_pending",
      message: gate.lapsed ? `${message} (${gate.lapsed})` : message,
      hint: COMMAND.listGates,
    };
  }
  if (todo.needsApproval && !approvalOf(board, todo, todo.needsApproval)) {
    return {
      code: "gate_pending",
      message: `${todo.id} needs a person to grant "${todo.needsApproval}".`,
      hint: COMMAND.listGates,
    };
  }
  return undefined;
}

export function dueAtOf(todo: Todo): number {
  return Math.max(todo.notBefore ?? 0, todo.dueAt ?? 0);
}

export function scopeRival(board: Board, todo: Todo): Turn | undefined {
  const { state, actor } = board;
  return board.openTurns.find(
    (turn) =>
      turn.todo !== todo.id && sharesFiles(turn, actor) && scopesOverlap(todo.scope, state.todos.get(turn.todo)?.scope),
  );
}

function lackingAmong({ state, actor }: Board, capabilities: string[]): string[] {
  const registered = state.agents.get(actor.id)?.capabilities;
  return capabilities.filter((name) => !actor.capabilities?.includes(name) && !registered?.includes(name));
}

/** Every reason why the board's actor cannot claim this todo, in the order that they are reported. */
export function blockers(board: Board, todo: Todo): Blocker[] {
  const { state, now, actor } = board;
  if (isFinished(todo))
    return [{ code: "todo_finished", message: `${todo.id} is ${todo.status}.`, hint: COMMAND.showTodo(todo.id) }];
  const found = dependencyBlockers(board, todo);
  const gate = board.pendingGates.length > 0 || todo.needsApproval ? gateBlocker(board, todo) : undefined;
  if (gate) found.push(gate);
  if (todo.monitor) {
    found.push({
      code: "not_claimable",
      message: `${todo.id} is a monitor: only its probe ends it.`,
      hint: COMMAND.pollMonitor(todo.id),
    });
    return found;
  }
  const lacking = todo.requires && lackingAmong(board, todo.requires);
  if (lacking?.length) {
    found.push({
      code: "capability_missing",
      message: `${todo.id} needs an agent with ${listed(lacking)}.`,
      hint: COMMAND.listAgents,
    });
  }
  if (todo.workspace !== undefined && todo.workspace !== actor.workspace) {
    found.push({
      code: "wrong_workspace",
      message: `${todo.id} belongs in the checkout "${todo.workspace}", and this is "${actor.workspace}" (both from the project's root).${todo.origin === "undo" ? " If that checkout is gone, a person cancels the todo." : ""}`,
    });
  }
  const rival = todo.scope && scopeRival(board, todo);
  if (rival) {
    const message = `${rival.agent} is working on ${rival.todo} in this checkout, and its scope overlaps that of ${todo.id}.`;
    found.push({ code: "scope_conflict", message, until: rival.leaseExpiresAt });
  }
  if (todo.reviews && state.todos.get(todo.reviews)?.authors?.includes(actor.id)) {
    found.push({
      code: "self_review",
      message: `${actor.id} worked on ${todo.reviews}, so another agent has to review it. A person starts one: a new host session, or "${COMMAND.runReviewer}".`,
    });
  }
  const dueAt = dueAtOf(todo);
  if (dueAt > now)
    found.push({ code: "not_due", message: `${todo.id} is due in ${roughly(dueAt - now)}.`, until: dueAt });
  const holder = liveTurnOn(state, todo);
  if (holder) {
    const message = `${holder.agent} holds ${todo.id} for another ${roughly(holder.leaseExpiresAt - now)}.`;
    found.push({ code: "already_claimed", message, until: holder.leaseExpiresAt });
  } else if (todo.keptFor && todo.keptFor.agent !== actor.id && todo.keptFor.until > now) {
    const message = `${todo.id} is kept for ${todo.keptFor.agent}, for another ${roughly(todo.keptFor.until - now)}.`;
    found.push({ code: "already_claimed", message, until: todo.keptFor.until, kept: true });
  }
  // The remaining reasons concern dependencies and gates, and most todos have neither.
  if (holder || !(todo.after || todo.reviews || board.gatesOn.has(todo.id))) return found;
  found.push(...absentWork(board, todo), ...pinnedElsewhere(board, todo, board.gatesOn.get(todo.id)));
  for (const id of todo.after ?? []) {
    const monitor = state.todos.get(id);
    if (!monitor?.monitor || monitor.status !== "done" || !isStale(monitor, board.checkout)) continue;
    if (isEnded(state.goals.get(monitor.goal) as Goal)) {
      const message = `The result of ${id} is for an earlier version of the files, and its goal has ended, so it is not polled again. Cancel ${todo.id}, or drop the link with "${COMMAND.removeLink(todo.id, id)}".`;
      found.push({ code: "stale_evidence", message, hint: COMMAND.explainTodo(todo.id), cancelled: id });
      continue;
    }
    const dirty = board.checkout?.head !== undefined && !board.checkout.clean;
    const message = dirty
      ? `The result of ${id} counts for a commit, and the workspace has uncommitted changes. Commit them, and ${id} is polled again.`
      : `The result of ${id} is for an earlier version of the files, so it has to be polled again.`;
    // A poller holds the probe that it has taken until this time, even if that poller has died.
    const until = (monitor.probingUntil ?? 0) > now ? monitor.probingUntil : undefined;
    found.push({ code: "stale_evidence", message, hint: dirty ? COMMAND.gitStatus : COMMAND.pollMonitor(id), until });
  }
  return found;
}

/** The todo that the actor should take next in a goal: one handed to it, then priority, then age. */
export function bestRunnable(board: Board, goalId: string): Todo | undefined {
  const { unfinished, handed, actor, now } = board;
  const better = (best: Todo | undefined, todo: Todo): Todo | undefined =>
    (best && byPriority(todo, best) > 0) || todo.goal !== goalId || blockers(board, todo).length > 0 ? best : todo;
  const own = handed.filter(({ keptFor }) => keptFor?.agent === actor.id && keptFor.until > now);
  return own.reduce(better, undefined) ?? unfinished.reduce(better, undefined);
}
