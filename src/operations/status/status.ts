// One screen's worth of the project, whatever its size.

import { classify, type TodoClass } from "../../kernel/decision.js";
import { currentGoals, findGoal, isEnded } from "../../kernel/lookup.js";
import type { Goal, Todo } from "../../kernel/model.js";
import { type Board, blockers, byPriority } from "../../kernel/todo/board.js";
import { describeCause } from "../../kernel/turn/progress.js";
import { brief, count, listed } from "../../kernel/words.js";
import type { Session } from "../core/session.js";
import { accepted, lookAt } from "../core/transact.js";
import { type Stranded, strandedTurns } from "../turns/stranded.js";
import { type GoalView, goalOf, goalView, type QuotaView, quotaView } from "../views/goal.js";
import type { Packet } from "../views/packet.js";
import { iso } from "../views/time.js";
import { type TurnView, turnView } from "../views/turn.js";
import type { Question } from "./questions.js";
import { questionsIn } from "./questions.js";
import type { RunRecord, RunView } from "./runs.js";
import { deadRuns, isAlive, runRecords, runView } from "./runs.js";
import { packetFor } from "./should-run.js";

const SHOWN = { questions: 10, goals: 10, turns: 10, next: 5, held: 10 };

export interface TodoLine {
  id: string;
  goal_id: string;
  text: string;
  class: TodoClass | null;
  why: string | null;
}

export interface Status extends Pick<Packet, "decision" | "reason" | "message" | "scheduler_hint" | "next"> {
  at: string;
  /** True when `at` was asked for: the decision and its hints are then those of that time. */
  past: boolean;
  questions: Question[];
  goals: (GoalView & { quota: QuotaView })[];
  /** `stranded` says what to do about a turn whose runner has died. */
  turns: (TurnView & { todo_text: string; stranded: string | null })[];
  /** The runs that are alive on this machine. */
  runs: RunView[];
  /** What is runnable next, and what is not. */
  runnable: TodoLine[];
  held: TodoLine[];
  /** Done, but not on its goal's branch yet. */
  awaiting_merge: TodoLine[];
  /** Every unfinished todo is counted once. */
  classes: Record<TodoClass | "ready" | "claimed", number>;
  /** How many of each list were left out. */
  remaining: Record<"questions" | "goals" | "turns" | "runnable" | "held" | "awaiting_merge", number>;
}

const URGENCY: TodoClass[] = ["blocking", "self_repair", "replan", "retry", "closure", "waiting"];

function lineFor(board: Board, todo: Todo): TodoLine {
  const found = blockers(board, todo);
  const name = classify(board, todo, found);
  const stalled =
    todo.stallCause && `${count(todo.stalledTurns ?? 0, "turn")} without progress: ${describeCause(todo.stallCause)}`;
  const polled = todo.monitor && (todo.polling ? `last saw: ${todo.polling.summary || "nothing"}` : "not polled yet");
  // The reader could take a review that every agent at work is barred from.
  const authors = board.state.todos.get(todo.reviews ?? "")?.authors;
  const barred = authors?.length ? `needs an agent other than ${listed(authors, 3)}` : undefined;
  const failing =
    todo.everyMs && todo.failedRounds ? `failed its last ${count(todo.failedRounds, "round")}` : undefined;
  const blocker =
    found.find(({ cancelled }) => cancelled) ??
    found.find(({ code }) => code === "gate_pending" && name === "blocking") ??
    found.find(({ code }) => code !== "not_claimable");
  const why = failing ?? blocker?.message ?? polled ?? stalled ?? barred;
  return {
    id: todo.id,
    goal_id: todo.goal,
    text: brief(todo.text, 200),
    class: name ?? null,
    why: why ?? null,
  };
}

/** The goal that was named, else those that have not ended, else the newest. */
export function goalsInView({ goalId }: Session, { state }: Board): Goal[] {
  if (goalId !== undefined) return [accepted(findGoal(state, goalId))];
  const going = [...state.goals.values()].filter((goal) => !isEnded(goal));
  return going.length > 0 ? going : currentGoals(state);
}

export type ByClass = Record<keyof Status["classes"], Todo[]>;

/** Each unfinished todo of these goals is in one class. `runnable` and `held` go across the classes. */
export function sortTodos(board: Board, goalIds: Set<string>) {
  const byClass: ByClass = {
    ...{ ready: [], claimed: [] },
    ...{ waiting: [], retry: [], replan: [], self_repair: [], blocking: [], closure: [] },
  };
  const runnable: Todo[] = [];
  const held: [urgency: number, todo: Todo][] = [];
  board.unfinished.forEach((todo) => {
    if (!goalIds.has(todo.goal)) return;
    const found = blockers(board, todo);
    const name = classify(board, todo, found);
    const claimed = found.length > 0 && found.some(({ code, kept }) => code === "already_claimed" && !kept);
    byClass[name ?? (claimed ? "claimed" : "ready")].push(todo);
    if (found.length === 0) runnable.push(todo);
    else if (name && !claimed) held.push([URGENCY.indexOf(name), todo]);
  });
  return { byClass, runnable, held };
}

/** All that waits for a person in these goals, with the runs that died first. */
export function waitingIn(board: Board, goals: Goal[], runs: RunRecord[]): Question[] {
  const own = runs.filter((run) => goals.some(({ id }) => id === run.goal));
  return [...deadRuns(own, board), ...questionsIn(board, goals)];
}

export function statusOf(session: Session, board: Board, stranded: Stranded[] = [], runs: RunRecord[] = []): Status {
  const goals = goalsInView(session, board);
  const ids = new Set(goals.map((goal) => goal.id));
  const { byClass, runnable, held } = sortTodos(board, ids);
  const sizes = Object.entries(byClass).map(([name, todos]) => [name, todos.length]);
  const ownRuns = runs.filter((run) => ids.has(run.goal));
  const questions = waitingIn(board, goals, runs);
  const turns = board.openTurns.filter((turn) => ids.has(turn.goal));
  const unmerged = board.unmerged.filter((todo) => ids.has(todo.goal));
  const { decision, reason, message, scheduler_hint, next } = packetFor(session, board);
  const left = (items: unknown[], shown: number): number => Math.max(0, items.length - shown);
  return {
    at: iso(board.now),
    past: false,
    questions: questions.slice(0, SHOWN.questions),
    goals: goals.slice(0, SHOWN.goals).map((goal) => ({ ...goalView(board, goal), quota: quotaView(board, goal) })),
    ...{ decision, reason, message, scheduler_hint, next },
    turns: turns.slice(0, SHOWN.turns).map((turn) => ({
      ...turnView(turn),
      todo_text: brief(board.state.todos.get(turn.todo)?.text ?? "", 200),
      stranded: stranded.find((item) => item.turn === turn)?.message ?? null,
    })),
    runs: ownRuns.filter(isAlive).map(runView),
    runnable: runnable
      .sort(byPriority)
      .slice(0, SHOWN.next)
      .map((todo) => lineFor(board, todo)),
    held: held
      .sort((a, b) => a[0] - b[0] || byPriority(a[1], b[1]))
      .slice(0, SHOWN.held)
      .map(([, todo]) => lineFor(board, todo)),
    awaiting_merge: unmerged
      .slice(0, SHOWN.next)
      .map(({ id, goal, text }) => ({ id, goal_id: goal, text: brief(text, 200), class: null, why: null })),
    classes: Object.fromEntries(sizes),
    remaining: {
      questions: left(questions, SHOWN.questions),
      goals: left(goals, SHOWN.goals),
      turns: left(turns, SHOWN.turns),
      runnable: left(runnable, SHOWN.next),
      held: left(held, SHOWN.held),
      awaiting_merge: left(unmerged, SHOWN.next),
    },
  };
}

export interface StatusInput {
  /** Shows the project as it stood then: ISO 8601, or a duration back from now. */
  at?: string;
}

/** Adds a line to the text while the person's checkout lacks the goal's result. */
async function withAwaitedMerge(session: Session, goal: Goal, text: string): Promise<string> {
  if (!goal.branch) return text;
  const { awaitedMerge } = await import("../checkouts/result.js");
  return [text, ...awaitedMerge(session, goal)].join("\n");
}

export async function status(session: Session, input: StatusInput = {}): Promise<Status> {
  // Validation and replay load only when asked for, since plain `status` is polled.
  if (Object.values(input).every((value) => value === undefined)) {
    const board = await lookAt(session);
    const now = statusOf(session, board, strandedTurns(session, board), runRecords(session));
    for (const asked of now.questions.filter(({ reason }) => reason === "confirm_closure"))
      asked.question = await withAwaitedMerge(session, goalOf(board, asked.goal_id), asked.question);
    const [goal] = goalsInView(session, board);
    if (goal?.status === "closed") now.message = await withAwaitedMerge(session, goal, now.message);
    return now;
  }
  const { lookBack } = await import("./past.js");
  return { ...statusOf(session, await lookBack(session, input)), past: true };
}
