import { classify, type TodoClass } from "../../kernel/decision.js";
import { liveTurnOn } from "../../kernel/lookup.js";
import type { Doubt, Todo } from "../../kernel/model.js";
import { doubtsInBrief } from "../../kernel/proof/standing.js";
import { isFinished } from "../../kernel/retention.js";
import { type Board, dueAtOf } from "../../kernel/todo/board.js";
import { iso, seconds } from "./time.js";

export type TodoKind = "work" | "recurring" | "monitor";

export interface MonitorView {
  command: string | null;
  url: string | null;
  file: string | null;
  provider: string | null;
  input: Record<string, unknown> | null;
  until: string | null;
  fail_on: string | null;
  deadline: string | null;
  max_every_seconds: number | null;
  last_polled_at: string | null;
  last_output: string | null;
  errors: number;
}

export interface TodoView {
  id: string;
  goal_id: string;
  text: string;
  kind: TodoKind;
  status: Todo["status"] | "claimed";
  class: TodoClass | null;
  verified: boolean;
  /** Why its check proves less than it seems to. */
  doubts: Doubt[];
  /** The doubts that a person settled with `todo edit --accept-tests`. */
  accepted_doubts: Doubt[];
  /** The reason that was given with `--tests-changed`. */
  test_reason: string | null;
  /** Its check has both passed and failed on one revision. */
  flaky: boolean;
  /** A team finished it, and its work is not on the goal's branch yet. */
  awaits_merge: boolean;
  repairs: string | null;
  claimed_by: string | null;
  priority: number;
  check: string | null;
  after: string[];
  reviews: string | null;
  needs_approval: string | null;
  pin_revision: boolean;
  requires: string[];
  workspace: string | null;
  scope: string[];
  every_seconds: number | null;
  due_at: string | null;
  notes: string[];
  handoff: string | null;
  last_failure: string | null;
  answer: string | null;
  stalled_turns: number;
  tests_changed: string[];
  monitor: MonitorView | null;
  created_at: string;
  finished_at: string | null;
}

export function kindOf(todo: Todo): TodoKind {
  return todo.monitor ? "monitor" : todo.everyMs ? "recurring" : "work";
}

export function isFlaky({ state }: Board, { goal, check }: Todo): boolean {
  return Boolean(check && state.goals.get(goal)?.flakyChecks?.includes(check.command));
}

/** How a done todo is known to be done. */
export function howDone({ verified, flaky, check, doubts, accepted_doubts }: TodoView): string {
  if (!verified) return doubts.length > 0 ? `but not verified: ${doubtsInBrief(doubts)}` : "unverified";
  const accepted = accepted_doubts.length > 0 ? ", with changed tests that a person accepted" : "";
  return check === null ? "verified by loopx" : `verified by ${flaky ? "a flaky" : "its"} check${accepted}`;
}

export function lastFailureOf({ lastCheck }: Todo): string | null {
  if (!lastCheck || lastCheck.outcome === "passed") return null;
  return (
    lastCheck.summary ??
    `The check printed nothing (${lastCheck.exitCode === undefined ? lastCheck.outcome : `exit ${lastCheck.exitCode}`}).`
  );
}

function monitorView({ monitor, polling }: Todo): MonitorView | null {
  if (!monitor) return null;
  return {
    command: null,
    url: null,
    file: null,
    provider: null,
    input: null,
    ...monitor.probe,
    until: monitor.until ?? null,
    fail_on: monitor.failOn ?? null,
    deadline: iso(monitor.deadline),
    max_every_seconds: seconds(monitor.maxEveryMs),
    last_polled_at: iso(polling?.polledAt),
    last_output: polling?.summary ?? null,
    errors: polling?.errors ?? 0,
  };
}

export function todoView(board: Board, todo: Todo): TodoView {
  const finished = isFinished(todo);
  const holder = finished ? undefined : liveTurnOn(board.state, todo);
  return {
    id: todo.id,
    goal_id: todo.goal,
    text: todo.text,
    kind: kindOf(todo),
    status: holder ? "claimed" : todo.status,
    class: finished ? null : (classify(board, todo) ?? null),
    verified: todo.status === "done" && todo.verified === true,
    doubts: todo.doubts ?? [],
    accepted_doubts: todo.acceptedDoubts ?? [],
    test_reason: todo.testReason ?? null,
    flaky: isFlaky(board, todo),
    awaits_merge: todo.unmerged !== undefined,
    repairs: todo.repairs ?? null,
    claimed_by: holder?.agent ?? null,
    priority: todo.priority,
    check: todo.check?.command ?? null,
    after: todo.after ?? [],
    reviews: todo.reviews ?? null,
    needs_approval: todo.needsApproval ?? null,
    pin_revision: todo.pinRevision ?? false,
    requires: todo.requires ?? [],
    workspace: todo.workspace ?? null,
    scope: todo.scope ?? [],
    every_seconds: seconds(todo.everyMs),
    due_at: finished ? null : iso(dueAtOf(todo) || undefined),
    notes: todo.notes ?? [],
    handoff: todo.notes?.at(-1) ?? null,
    last_failure: lastFailureOf(todo),
    answer: todo.answer ?? null,
    stalled_turns: todo.stalledTurns ?? 0,
    tests_changed: todo.testsChanged ?? [],
    monitor: monitorView(todo),
    created_at: iso(todo.createdAt),
    finished_at: iso(todo.finishedAt),
  };
}

export function todoViewOf(board: Board, id: string): TodoView {
  return todoView(board, board.state.todos.get(id) as Todo);
}
