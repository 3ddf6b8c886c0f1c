import { totalsOf } from "../../kernel/checkouts/merge.js";
import { windowUse } from "../../kernel/goal/quota.js";
import { KEPT } from "../../kernel/limits.js";
import type { Doubt, Goal, ProofFiles } from "../../kernel/model.js";
import type { TestReason, TodoDoubt } from "../../kernel/proof/standing.js";
import { doubtsOfGoal, doubtsOfTodos, testReasonsOf } from "../../kernel/proof/standing.js";
import { straysInCheckouts } from "../../kernel/scope/strays.js";
import type { Board } from "../../kernel/todo/board.js";
import { iso } from "./time.js";

export interface GoalView {
  id: string;
  objective: string;
  status: Goal["status"];
  check: string | null;
  /** Whether it has a hidden check, whose command is never shown. */
  has_hidden_check: boolean;
  /** Its checks, probes and set-up run confined. */
  sandbox: boolean;
  /** What its latest closing checks left in doubt. */
  doubts: Doubt[];
  /** The doubts that a person settled by closing it with `--accept-tests`. */
  accepted_doubts: Doubt[];
  /** Its done todos' doubts, as far as they still stand. */
  todo_doubts: TodoDoubt[];
  /** What agents gave as their reasons for changing tests. */
  test_reasons: TestReason[];
  scope: string[];
  protect: string[];
  private: string[];
  guards: string[];
  sources: string[];
  todos: { unfinished: number; done: number; verified: number; cancelled: number };
  tests_changed: string[];
  check_files_changed: string[];
  /** Files that turns changed out of scope, and that nobody has taken back or accepted. */
  out_of_scope: string[];
  /** The todos whose turns made those changes. */
  out_of_scope_todos: string[];
  /** As of its latest closing checks. */
  protected_changed: string[];
  /** Where a team has merged its work. */
  branch: string | null;
  created_at: string;
  ended_at: string | null;
  /** Whether it closed with its checks passing. Null until it ends. */
  verified: boolean | null;
  note: string | null;
}

export function goalView(board: Board, goal: Goal): GoalView {
  const withStrays = (paths: string[] | undefined, field: "tests" | "checkFiles" | "paths"): string[] =>
    [...new Set([...(paths ?? []), ...straysInCheckouts(goal).flatMap((stray) => stray[field] ?? [])])].slice(
      0,
      KEPT.testPaths,
    );
  // A team's changes count while their work is still on its way to the branch.
  const underWay = goal.branch
    ? [...board.unfinished, ...board.unmerged].filter((todo) => todo.goal === goal.id && !todo.reviews)
    : [];
  const changed = (field: keyof ProofFiles): string[] => [goal, ...underWay].flatMap((record) => record[field] ?? []);
  return {
    id: goal.id,
    objective: goal.objective,
    status: goal.status,
    check: goal.check?.command ?? null,
    sandbox: goal.sandbox !== undefined,
    has_hidden_check: goal.hiddenCheck !== undefined,
    ...doubtsOfGoal(goal),
    todo_doubts: doubtsOfTodos(goal),
    test_reasons: testReasonsOf(goal),
    scope: goal.scope ?? [],
    protect: goal.protect ?? [],
    private: goal.private ?? [],
    guards: goal.guards ?? [],
    sources: goal.sources ?? [],
    todos: totalsOf(board, goal),
    tests_changed: withStrays(changed("testsChanged"), "tests"),
    check_files_changed: withStrays(changed("checkFilesChanged"), "checkFiles"),
    out_of_scope: withStrays([], "paths"),
    out_of_scope_todos: [...new Set(straysInCheckouts(goal).map(({ todo }) => todo))],
    protected_changed: goal.protectedChanged ?? [],
    branch: goal.branch?.name ?? null,
    created_at: iso(goal.createdAt),
    ended_at: iso(goal.ending?.at),
    verified: goal.ending?.verified ?? null,
    note: goal.ending?.note ?? null,
  };
}

/** Null means no limit. */
export interface SlotCounts {
  allowed_slots: number | null;
  spent_slots: number;
  reserved_slots: number;
  remaining_slots: number | null;
}

export interface QuotaView extends SlotCounts {
  goal_id: string;
  window_seconds: number;
  /** Over the goal's whole life. Null when nobody reported any. */
  spent_turns: number;
  spent_tokens: number | null;
  spent_cost_usd: number | null;
  /** The turns that reported tokens and no cost. If there are any, the true cost is higher. */
  unpriced_turns: number;
  window_spent_tokens: number | null;
  window_spent_cost_usd: number | null;
  window_tokens: number | null;
  window_cost_usd: number | null;
  max_turns: number | null;
  max_tokens: number | null;
  max_cost_usd: number | null;
  deadline: string | null;
  share: number;
  stall_limit: number | null;
  todo_turns: number | null;
}

export function slotCounts({ state, now }: Board, goal: Goal): SlotCounts {
  const { slots, reserved } = windowUse(state, goal, now);
  const allowed = goal.quota.slots ?? null;
  return {
    allowed_slots: allowed,
    spent_slots: slots,
    reserved_slots: reserved,
    remaining_slots: allowed === null ? null : Math.max(0, allowed - slots - reserved),
  };
}

export function quotaView(board: Board, goal: Goal): QuotaView {
  const { quota, spent } = goal;
  const use = windowUse(board.state, goal, board.now);
  return {
    goal_id: goal.id,
    ...slotCounts(board, goal),
    window_seconds: quota.windowMs / 1000,
    spent_turns: spent.turns,
    spent_tokens: spent.tokens ?? null,
    spent_cost_usd: spent.costUsd ?? null,
    unpriced_turns: spent.unpriced ?? 0,
    window_spent_tokens: use.tokens ?? null,
    window_spent_cost_usd: use.costUsd ?? null,
    window_tokens: quota.windowTokens ?? null,
    window_cost_usd: quota.windowCostUsd ?? null,
    max_turns: quota.maxTurns ?? null,
    max_tokens: quota.maxTokens ?? null,
    max_cost_usd: quota.maxCostUsd ?? null,
    deadline: iso(quota.deadline),
    share: quota.share,
    stall_limit: quota.stallLimit ?? null,
    todo_turns: quota.todoTurns ?? null,
  };
}

export function goalOf(board: Board, id: string): Goal {
  return board.state.goals.get(id) as Goal;
}
