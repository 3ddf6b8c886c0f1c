// What counts as progress, and what follows when there is none.

import { openGate, park, pendingGates, withdraw } from "../gate/gate.js";
import { DEFAULT_QUOTA, KEPT, PATIENCE } from "../limits.js";
import { isEnded, wholeBranchOf } from "../lookup.js";
import { COMMAND, SAY } from "../messages.js";
import type { Evidence, Goal, StallCause, Todo, Turn } from "../model.js";
import { isFinished } from "../retention.js";
import { isRevision } from "../revision.js";
import type { Board } from "../todo/board.js";
import type { Transition } from "../transition.js";
import { brief, count } from "../words.js";

export interface Stall {
  class: "retry" | "replan" | "self_repair";
  turns: number;
  cause: StallCause;
}

/** How a worker ended that did not write back. */
export interface WorkersEnd {
  died: boolean;
  vouches: boolean;
  /** It was a limit of tokens or cost that ended it. */
  overBudget?: boolean;
}

const CAUSES: Record<StallCause, { what: string; fix: string | ((todo: string) => string); environment?: true }> = {
  no_change: { what: "no file changed", fix: "Say what to try next, or split it into smaller todos." },
  same_revision: { what: "the files went back to an earlier state", fix: "Say which of the versions to keep." },
  same_evidence: {
    what: "the same evidence file came back",
    fix: SAY.makeRecurring,
  },
  same_failure: {
    what: "the check kept failing in the same way",
    fix: "Say what to try next, or mend the check if it is wrong.",
  },
  more_failures: {
    what: "the check failed more than before",
    fix: "Say what to try next, or split it into smaller todos.",
  },
  tests_weakened: { what: "the check passed only with weakened tests", fix: SAY.weakenedAgain },
  empty_todo: { what: "todos were finished with nothing to show", fix: "Say what is really left, or close the goal." },
  released: { what: "turns were released without a writeback", fix: "Say what to try next." },
  over_budget: { what: "the worker was stopped at the goal's limit", fix: SAY.moreBudget },
  lease_expired: {
    what: "turns ran out of time before they were written back",
    fix: SAY.longerLease,
    environment: true,
  },
  worker_died: {
    what: "the worker exited with an error or timed out",
    fix: (todo) => `${SAY.seeLogs(todo)} ${SAY.longerTimeout} ${SAY.saysOutage}`,
    environment: true,
  },
  check_cannot_start: {
    what: "the check could not start",
    fix: SAY.mendCheck,
    environment: true,
  },
};

export function describeCause(cause: StallCause): string {
  return CAUSES[cause].what;
}

export function stallOf(goal: Goal, todo: Todo): Stall | undefined {
  const { stalledTurns: turns, stallCause: cause } = todo;
  if (!turns || !cause) return undefined;
  if (turns < (goal.quota.stallLimit ?? Infinity)) return { class: "retry", turns, cause };
  return { class: CAUSES[cause].environment ? "self_repair" : "replan", turns, cause };
}

/** Whether a person is asked if the todo's next turn makes no progress either. */
export function isLastTry(goal: Goal, todo: Todo): boolean {
  return (stallOf(goal, todo)?.class ?? "retry") !== "retry";
}

export function evidenceDigest(evidence: Evidence): string | undefined {
  return evidence.files?.map((file) => file.sha256.slice(0, 16)).join(" ");
}

/** Why a written-back turn made no progress, or nothing if it made some. */
export function whyNoProgress(
  todo: Todo,
  evidence: Evidence,
  done: boolean,
  worker: WorkersEnd | undefined,
): StallCause | undefined {
  const seen = new Set(todo.seen);
  const { check } = evidence;
  const newRevision = evidence.changedCount > 0 && !todo.seen?.some((item) => isRevision(item, evidence.revision));
  const newFile = evidenceDigest(evidence)
    ?.split(" ")
    .some((digest) => !seen.has(digest));
  if (done) {
    const invented = todo.origin === "agent" || todo.origin === "monitor";
    return invented && !check && !newRevision && !newFile ? "empty_todo" : undefined;
  }
  const failureSeen = check?.fingerprint !== undefined && seen.has(check.fingerprint);
  const worse = check?.failures !== undefined && check.failures > (todo.failures ?? Infinity);
  if ((newRevision || newFile) && !failureSeen && !worse) return undefined;
  if (check?.outcome === "cannot_start") return "check_cannot_start";
  if (worker?.died) return worker.overBudget ? "over_budget" : "worker_died";
  if (newRevision || newFile) return failureSeen ? "same_failure" : "more_failures";
  if (evidence.changedCount > 0 && !evidence.files) return "same_revision";
  return evidence.files ? "same_evidence" : "no_change";
}

export function recordSeen(tx: Transition, todo: Todo, evidence: Evidence): void {
  const digest = evidenceDigest(evidence);
  const news = [evidence.revision, evidence.check?.fingerprint, ...(digest?.split(" ") ?? [])];
  if (!todo.everyMs)
    tx.include(
      "todos",
      todo.id,
      "seen",
      news.filter((item) => item !== undefined),
      KEPT.seen,
    );
  tx.patch("todos", todo.id, {
    lastEvidence: digest,
    failures: evidence.check && (evidence.check.outcome === "passed" ? 0 : (evidence.check.failures ?? null)),
  });
}

/** An expired turn counts as a stall. When it then writes back with progress, the questions that this raised are withdrawn. */
export function withdrawStallQuestions(tx: Transition, turn: Turn): void {
  if (!turn.counted || tx.todo(turn.todo).everyMs) return;
  const raisedByExpiry = pendingGates(
    tx,
    (gate) => gate.kind === "stall" && (gate.blocksGoal ? gate.goal === turn.goal : gate.blocks.includes(turn.todo)),
  );
  for (const gate of raisedByExpiry) withdraw(tx, gate, `${turn.id} wrote back late, with progress`);
}

/** Counts a turn that has ended, once, towards its todo's and its goal's limits. */
export function countTurn(tx: Transition, turn: Turn, cause: StallCause | undefined): void {
  const [todo, goal] = [tx.todo(turn.todo), tx.goal(turn.goal)];
  if (cause === "lease_expired") countRound(tx, todo, true);
  if (todo.everyMs || isEnded(goal)) return;
  const step = turn.counted ? 0 : 1;
  // Two checks that break each other would otherwise be "fixed" in turn for ever.
  const goalMoved = !cause && !(todo.origin === "closure" && isFinished(todo));
  tx.patch("goals", goal.id, { stalledTurns: goalMoved ? null : (goal.stalledTurns ?? 0) + step });
  if (!isFinished(todo)) {
    tx.patch("todos", todo.id, {
      turnCount: (todo.turnCount ?? 0) + step,
      stalledTurns: cause ? (todo.stalledTurns ?? 0) + step : null,
      stallCause: cause ?? null,
    });
    // The last turn before a question may go to another host, which is another agent.
    if (turn.host && todo.keptFor?.agent === turn.agent && isLastTry(goal, tx.todo(todo.id)))
      tx.patch("todos", todo.id, { keptFor: null });
    stopIfStuck(tx, tx.todo(todo.id), goal);
  }
  const question = whyGoalIsStuck(tx.goal(goal.id), todo, cause);
  if (question && pendingGates(tx, (gate) => gate.goal === goal.id && gate.blocksGoal === true).length === 0)
    openGate(tx, { goal: goal.id, kind: "stall", question, blocks: [], blocksGoal: true });
}

function whyGoalIsStuck(goal: Goal, todo: Todo, cause: StallCause | undefined): string | undefined {
  const { stalledTurns = 0, offshoots = 0, quota } = goal;
  if (stalledTurns >= (quota.stallLimit ?? Infinity) * PATIENCE.goalStallFactor) {
    const last = cause
      ? `Last, on ${todo.id}, ${CAUSES[cause].what}.`
      : "Its closing checks keep failing after each repair.";
    return `The goal has had ${count(stalledTurns, "turn")} without progress on any todo. ${last} What should change? Rejecting pauses the goal.`;
  }
  // However low --todo-turns is set, a few follow-ups are ordinary.
  if (offshoots < Math.max(quota.todoTurns ?? Infinity, DEFAULT_QUOTA.todoTurns ?? 0)) return undefined;
  return `While working on todos that agents added, they have added ${offshoots} more, and no check has proved any meanwhile. See "${COMMAND.listTodos}". Is this still the way to the objective? Rejecting pauses the goal.`;
}

/** A recurring todo never stalls, but a person has to learn that its rounds fail. */
export function countRound(tx: Transition, todo: Todo, failed: boolean): void {
  if (todo.everyMs) tx.patch("todos", todo.id, { failedRounds: failed ? (todo.failedRounds ?? 0) + 1 : null });
}

export function failingRounds({ state, recurring }: Board): Todo[] {
  return recurring.filter(({ goal, failedRounds }) => {
    if (!failedRounds) return false;
    const { status, quota } = state.goals.get(goal) as Goal;
    return status === "active" && failedRounds >= (quota.stallLimit ?? Infinity);
  });
}

function likelyFix(todo: Todo, goal: Goal, cause: StallCause): string {
  if (cause === "no_change" && todo.lastCheck?.outcome === "passed") return SAY.checkNeverFailed(todo.id);
  if (cause === "check_cannot_start" && wholeBranchOf(goal)) return SAY.needsSetup;
  const { fix } = CAUSES[cause];
  return typeof fix === "string" ? fix : fix(todo.id);
}

function stopIfStuck(tx: Transition, todo: Todo, goal: Goal): void {
  if (todo.status !== "open") return;
  const { stallLimit = Infinity, todoTurns = Infinity } = goal.quota;
  const name = `${todo.id} "${brief(todo.text, 60)}"`;
  const said = todo.lastCheck?.summary && brief(todo.lastCheck.summary, 200);
  const tried = [
    ...(todo.doubts ?? []).map(({ message }) => message),
    // The check may fail on work that a dead worker never did, or a script may exit because the check refused its work.
    said && `${todo.stallCause === "worker_died" ? "Apart from that, the" : "The"} check says: ${said}`,
    todo.notes && `Last note: ${brief(todo.notes.at(-1) as string, 200)}`,
  ].filter(Boolean);
  if (todo.stallCause && (todo.stalledTurns ?? 0) > stallLimit) {
    const { what } = CAUSES[todo.stallCause];
    const opening = `${name} made no progress in ${count(todo.stalledTurns ?? 0, "turn")}: ${what}.`;
    park(tx, todo, "stall", [opening, ...tried, likelyFix(todo, goal, todo.stallCause)].join("\n"));
  } else if ((todo.turnCount ?? 0) >= todoTurns) {
    const opening = `${name} has had ${count(todo.turnCount ?? 0, "turn")} and is not done.`;
    park(tx, todo, "stall", [opening, ...tried, SAY.goOnOrSplit(String(todoTurns))].join("\n"));
  }
}
