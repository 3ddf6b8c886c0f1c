import { DAY_MS } from "../../kernel/limits.js";
import { currentGoals, findGoal, isEnded } from "../../kernel/lookup.js";
import type { Goal, Todo, Turn } from "../../kernel/model.js";
import { standingDoubts } from "../../kernel/proof/standing.js";
import { type Board, byPriority } from "../../kernel/todo/board.js";
import { brief } from "../../kernel/words.js";
import { page } from "../core/input.js";
import { type Session, storeOf } from "../core/session.js";
import { accepted, lookAt, observeWorkspace } from "../core/transact.js";
import { questionsIn } from "../status/questions.js";
import { effectView } from "../views/effect.js";
import { gateView } from "../views/gate.js";
import { goalView, quotaView } from "../views/goal.js";
import { iso } from "../views/time.js";
import { costOf, isCharged, spendByDay, timeOf, turnsByAgent, turnsByHost } from "./cost.js";
import type { Cut, Finished, Lines, ReportData } from "./data.js";
import { changedFiles } from "./files.js";
import { linesOf } from "./lines.js";
import { finishedViews, TEXT_CHARS, unfinishedView } from "./todos.js";

function verifiedRevision({ ending, closing, check, doubts }: Goal): string | null {
  if (ending) return (ending.verified && ending.revision) || null;
  return check && !doubts && closing?.status === "passed" ? closing.revision : null;
}

/** A report's data, and what it was made from. */
export interface Gathered {
  data: ReportData;
  board: Board;
  goals: Goal[];
  turns: Turn[];
}

const WEEK_MS = 7 * DAY_MS;

export interface Extent {
  /** "latest_week" goes a week back from the latest turn, so that time away hides no work. */
  since?: number | "latest_week";
  limit: number;
}

/** With `since` it covers every goal that was alive in the period; without, the current goals' whole life. */
export async function gather(session: Session, { since: from, limit }: Extent): Promise<Gathered> {
  const store = await storeOf(session);
  const checkout = await observeWorkspace(session);
  const board = await lookAt(session, {
    need: { todos: "all", turns: "all", gates: "all", effects: "all", facts: "all" },
    checkout,
  });
  const { state } = board;
  const times = [...state.turns.values()]
    .filter((turn) => turn.goal === (session.goalId ?? turn.goal))
    .map(timeOf)
    .sort((a, b) => a - b);
  const since = from === "latest_week" ? Math.min(board.now, times.at(-1) ?? board.now) - WEEK_MS : from;
  const inPeriod = (at: number | undefined): boolean => since === undefined || (at ?? 0) >= since;
  const unnamed = (): Goal[] =>
    since === undefined
      ? currentGoals(state)
      : [...state.goals.values()].filter((goal) => !isEnded(goal) || inPeriod(goal.ending?.at));
  const goals = session.goalId === undefined ? unnamed() : [accepted(findGoal(state, session.goalId))];
  const ids = new Set(goals.map(({ id }) => id));
  const cut = <T, View = T>(all: T[], view = (item: T): View => item as unknown as View): Cut<View> => {
    const { shown, remaining } = page(all, limit);
    return { items: shown.map((item) => view(item)), remaining };
  };

  const ended = [...state.todos.values()]
    .filter((todo) => ids.has(todo.goal) && inPeriod(todo.finishedAt))
    .sort((a, b) => (b.finishedAt ?? 0) - (a.finishedAt ?? 0) || b.order - a.order);
  const done = ended.filter(({ status }) => status === "done");
  const verified = done.filter((todo) => todo.verified);
  const unverified = done.filter((todo) => !todo.verified);
  const cancelled = ended.filter(({ status }) => status === "cancelled");
  const unfinished = board.unfinished.filter(({ goal }) => ids.has(goal)).sort(byPriority);
  const shown = [verified, unverified, cancelled, unfinished].flatMap((todos) => cut(todos).items);
  const lines = await linesOf(session, board, shown);
  const finished = async (todos: Todo[]): Promise<Cut<Finished & Lines>> => {
    const { items, remaining } = cut(todos);
    const views = await finishedViews(session, board, items);
    return { items: views.map((view) => ({ ...view, ...lines(view.id) })), remaining };
  };
  const turns = [...state.turns.values()].filter((turn) => ids.has(turn.goal) && inPeriod(timeOf(turn)));
  const charged = turns.filter(isCharged);
  const files = await changedFiles(store, board, turns);
  const decisions = [...state.gates.values()]
    .filter(({ goal, status, decidedAt }) => ids.has(goal) && status !== "pending" && inPeriod(decidedAt))
    .sort((a, b) => (b.decidedAt ?? 0) - (a.decidedAt ?? 0));
  const effects = [...state.effects.values()]
    .filter(({ goal }) => goal === undefined || ids.has(goal))
    .filter(({ status, endedAt }) => status === "running" || status === "unknown" || inPeriod(endedAt))
    .sort((a, b) => b.startedAt - a.startedAt);
  // The question is asked without the caller's identity, so that the report is the same for every reader.
  const anyone = { ...board, actor: { ...board.actor, id: "", turn: undefined, capabilities: undefined } };
  const before = times.filter((at) => !inPeriod(at));
  const data: ReportData = {
    at: iso(board.now),
    since: iso(since),
    earlier:
      before.length > 0
        ? { turns: before.length, first_at: iso(before[0] as number), last_at: iso(before.at(-1) as number) }
        : null,
    workspace: { revision: checkout.revision, head: checkout.head ?? null, clean: checkout.clean },
    doubts: cut(goals.flatMap((goal) => standingDoubts(goal).map((doubt) => ({ ...doubt, goal_id: goal.id })))),
    goals: cut(goals, (goal) => ({
      ...goalView(board, goal),
      quota: quotaView(board, goal),
      verified_revision: verifiedRevision(goal),
    })),
    questions: cut(questionsIn(board, goals)),
    verified: await finished(verified),
    unverified: await finished(unverified),
    cancelled: cut(cancelled, (todo) => ({
      id: todo.id,
      goal_id: todo.goal,
      text: brief(todo.text, TEXT_CHARS),
      finished_at: iso(todo.finishedAt),
      ...lines(todo.id),
    })),
    unfinished: cut(unfinished, (todo) => ({ ...unfinishedView(anyone, todo), ...lines(todo.id) })),
    flaky_checks: cut(
      goals.flatMap(({ id, flakyChecks = [] }) => flakyChecks.map((command) => ({ goal_id: id, command }))),
    ),
    tests_changed: cut(files.tests),
    check_files_changed: cut(files.checks),
    files_changed: cut(files.all),
    turns_with_unlisted_files: files.unlisted,
    decisions: cut(decisions, gateView),
    effects: cut(effects, effectView),
    cost: costOf(charged),
    spend_by_day: spendByDay(charged),
    turns_by_agent: cut(turnsByAgent(charged)),
    turns_by_host: cut(turnsByHost(turns, state.todos)),
  };
  return { data, board, goals, turns };
}
