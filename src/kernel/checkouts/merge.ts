// A team's work is done in one worktree and merged in another. Until the merge, no other todo may build on that work.

import { park } from "../gate/gate.js";
import { KEPT } from "../limits.js";
import { findGoal, isEnded, refuseIfEnded } from "../lookup.js";
import type { Check, CheckResult, Goal, GoalBranch, Todo, Turn } from "../model.js";
import { Refusal } from "../refusal.js";
import { isFinished } from "../retention.js";
import type { State } from "../state.js";
import { patched } from "../state.js";
import { insertTodo, link } from "../todo/add.js";
import type { Board } from "../todo/board.js";
import { reopen } from "../todo/lifecycle.js";
import type { Transition } from "../transition.js";
import { brief, listed } from "../words.js";

/** A merge that fails this often goes to a person. */
const MERGE_ATTEMPTS = 4;

export function openBranch(
  tx: Transition,
  command: { goal?: string; name: string; setup?: string; followsProject?: boolean; isNew?: boolean },
): { goal: string } | Refusal {
  const goal = findGoal(tx.state, command.goal);
  if (goal instanceof Refusal) return goal;
  const ended = refuseIfEnded(goal);
  if (ended) return ended;
  const { name, setup = goal.branch?.setup, followsProject } = command;
  const branch = patched<GoalBranch>({ name }, { setup, followsProject });
  // A branch that was deleted starts again from other files than the closing checks saw.
  const startsAgain = command.isNew && goal.branch && goal.closing?.status === "passed";
  if (startsAgain || JSON.stringify(goal.branch) !== JSON.stringify(branch)) {
    tx.emit({ type: "branch_opened", goal: goal.id, text: name });
    tx.patch("goals", goal.id, { branch, ...(startsAgain && { closing: null, doubts: null }) });
  }
  return { goal: goal.id };
}

/**
 * Marks a todo as awaiting its merge. This is part of the commit that finishes the todo, so that nothing can start in
 * between.
 */
export function awaitMerge(tx: Transition, turn: Turn): void {
  const todo = tx.todo(turn.todo);
  const { branch } = tx.goal(todo.goal);
  const { unmerged } = tx.state.todos.get(todo.reviews ?? "") ?? {};
  if (todo.reviews && unmerged)
    tx.patch("todos", todo.reviews, { unmerged: { ...unmerged, reviews: (unmerged.reviews ?? 0) + 1 } });
  if (todo.reviews || !branch) return;
  if (!turn.team) {
    tx.patch("goals", todo.goal, { branch: { ...branch, bypassed: true } });
    return;
  }
  tx.patch("todos", todo.id, { unmerged: {} });
  const hasReview = [...tx.state.todos.values()].some((other) => other.reviews === todo.id && !isFinished(other));
  // The work that a repair mends has had its review.
  if (turn.team !== "reviewed" || hasReview || todo.repairs) return;
  const review = { text: `Review ${todo.id}: ${brief(todo.text, 1000)}`, reviews: todo.id, priority: todo.priority };
  link(tx, tx.todo(insertTodo(tx, todo.goal, review, "team")));
}

/** The todos that need no review and no repair before their merge, oldest first. */
export function mergeable(board: Board, goalId: string): Todo[] {
  // A review that waits for later work would never come, since that work waits for this merge.
  const holds = (review: Todo): boolean => (review.after ?? []).every((id) => id === review.reviews);
  return board.unmerged
    .filter((todo) => todo.goal === goalId && !todo.unmerged?.repair && !board.reviewsOf.get(todo.id)?.some(holds))
    .sort((a, b) => (a.finishedAt ?? 0) - (b.finishedAt ?? 0));
}

/** A todo, the todo whose failed merge it repairs, and so on back to the one that did the work. */
export function repairChain(state: State, todo: Todo): Todo[] {
  const repaired = state.todos.get(todo.repairs ?? "");
  return repaired?.unmerged?.repair === todo.id ? [todo, ...repairChain(state, repaired)] : [todo];
}

/** A goal's totals. A team's todo counts as done, together with its reviews and repairs, once it is on the branch. */
export function totalsOf(board: Board, goal: Goal): Goal["finished"] & { unfinished: number } {
  const totals = { unfinished: board.unfinished.filter((todo) => todo.goal === goal.id).length, ...goal.finished };
  for (const { goal: id, unmerged, verified } of board.unmerged) {
    if (id !== goal.id) continue;
    totals.done -= 1 + (unmerged?.reviews ?? 0);
    if (verified) totals.verified--;
    // Otherwise its repair stands for what is left to do.
    if (!unmerged?.repair) totals.unfinished++;
  }
  return { ...totals, done: Math.max(0, totals.done), verified: Math.max(0, Math.min(totals.verified, totals.done)) };
}

type MergeFailure =
  { conflicts: string[] } | { check: Check; result: CheckResult } | { rejectedBy: "setup" | "hooks"; output: string };

export type MergeResult = { commit: string } | MergeFailure;

function problemOf(failure: MergeFailure): string {
  if ("conflicts" in failure)
    return `Resolve the merge conflict in ${listed(failure.conflicts, 20)}, keeping what both sides meant`;
  if ("check" in failure) return "Make the check pass again now that other work is merged in";
  return failure.rejectedBy === "setup"
    ? "Make the set-up work again"
    : "Make the project's commit hooks accept the work, without changing them";
}

/** From here on the goal answers for the todo's work, even if the todo is reopened and cancelled. */
function noteReachesBranch(tx: Transition, todo: Todo): void {
  tx.patch("todos", todo.id, { reachedBranch: true });
  for (const field of ["testsChanged", "checkFilesChanged"] as const)
    tx.include("goals", todo.goal, field, todo[field] ?? [], KEPT.testPaths);
}

export function recordMerge(tx: Transition, command: { todo: string; result: MergeResult }): { repair?: string } {
  const todo = tx.state.todos.get(command.todo);
  if (!todo?.unmerged || todo.unmerged.repair || isEnded(tx.goal(todo.goal))) return {};
  const { result } = command;
  const chain = repairChain(tx.state, todo);
  if ("commit" in result) {
    for (const { id } of chain) {
      tx.emit({ type: "todo_merged", goal: todo.goal, todo: id, text: result.commit });
      tx.patch("todos", id, { unmerged: null });
    }
    noteReachesBranch(tx, todo);
    return {};
  }
  const original = chain.at(-1) as Todo;
  const failed = "check" in result ? result : undefined;
  const problem = problemOf(result);
  tx.emit({ type: "merge_failed", goal: todo.goal, todo: todo.id, text: problem, observed: true });
  // The repair carries this work to the branch, whatever becomes of the todo.
  noteReachesBranch(tx, todo);
  const printed = "output" in result ? `\n\nIt failed with:\n${result.output}` : "";
  const text = `${problem}. The work is that of ${original.id}: ${brief(original.text, 1000)}${printed}`;
  const item = { text, check: failed?.check ?? original.check, scope: original.scope, priority: 0 };
  const repair = insertTodo(tx, todo.goal, item, "team");
  tx.patch("todos", repair, { repairs: todo.id, passedAtFirst: item.check && false, lastCheck: failed?.result });
  tx.patch("todos", todo.id, { unmerged: { ...todo.unmerged, repair } });
  if (chain.length % MERGE_ATTEMPTS === 0) {
    const question = `The work of ${original.id} has failed to merge ${chain.length} times. Say what the next repair should do. ${problem}.`;
    park(tx, tx.todo(repair), "stall", question);
  }
  return { repair };
}

/** Work whose repair was cancelled will never be merged, so its todo is not done after all. */
export function reopenUnrepaired(tx: Transition): void {
  for (const todo of [...tx.state.todos.values()]) {
    const repair = todo.unmerged?.repair;
    if (repair === undefined || tx.state.todos.get(repair)?.status !== "cancelled") continue;
    reopen(tx, todo, `Its work is not merged, and ${repair}, the repair, was cancelled.`);
  }
}
