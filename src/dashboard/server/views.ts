import type { Todo } from "../../kernel/model.js";
import { type Board, byPriority } from "../../kernel/todo/board.js";
import type { Session } from "../../operations/core/session.js";
import { lookAt, namedGoal } from "../../operations/core/transact.js";
import { goalsInView } from "../../operations/status/status.js";
import { effectView } from "../../operations/views/effect.js";
import { type TodoView, todoView } from "../../operations/views/todo.js";
import { turnView } from "../../operations/views/turn.js";
import { graphIn } from "../../workflows/research/graph.js";
import { studyView } from "../../workflows/research/view.js";
import type { Activity, ColumnName, Overview } from "../api.js";
import { chartsOf } from "./charts.js";
import { deliveredTo } from "./delivered.js";
import { pictureOf } from "./picture.js";
import { inContext } from "./questions.js";

const SHOWN = { cards: 30, turns: 300, effects: 100 };

/** A limit of 0 means all, as on the command line. */
export function cards(board: Board, todos: Todo[], limit: number = SHOWN.cards): TodoView[] {
  return todos.slice(0, limit || undefined).map((todo) => todoView(board, todo));
}

export async function overview(session: Session, limit?: number): Promise<Omit<Overview, "projects">> {
  const { board, shown, columns, questions, holdups, ...asDrawn } = await pictureOf(session);
  const monitors = board.unfinished.filter((todo) => todo.monitor && shown.has(todo.goal));
  return {
    ...asDrawn,
    read_only: !session.actor.person,
    project: session.project.root,
    questions: await inContext(session, board, questions),
    holdups: await inContext(session, board, holdups),
    columns: Object.entries(columns).map(([name, todos]) => ({
      name: name as ColumnName,
      total: todos.length,
      todos: cards(board, todos.sort(byPriority), limit),
    })),
    open_turns: board.openTurns.filter((turn) => shown.has(turn.goal)).map(turnView),
    monitors: cards(board, monitors, 0),
  };
}

export async function activity(session: Session, limit?: number): Promise<Activity> {
  const board = await lookAt(session, { need: { todos: "all", turns: "all", effects: "all", facts: "all" } });
  const { state } = board;
  const goal = namedGoal(session, state);
  const newest = <T extends { goal?: string }>(table: Map<string, T>, time: (record: T) => number): T[] =>
    [...table.values()].filter((record) => !goal || record.goal === goal).sort((a, b) => time(b) - time(a));
  const done = newest(state.todos, (todo) => todo.finishedAt ?? 0).filter((todo) => todo.status === "done");
  const turns = newest(state.turns, (turn) => turn.claimedAt);
  const effects = newest(state.effects, (effect) => effect.startedAt);
  const graphs = (goal ? [goal] : [...state.goals.keys()]).flatMap((id) => graphIn(board, id) ?? []);
  const closed = goalsInView(session, board).find(({ status }) => status === "closed");
  const branch = closed && (await deliveredTo(session, board, closed));
  return {
    delivered: branch ? { goal_id: closed.id, branch } : null,
    studies: graphs.sort((a, b) => b.study.startedAt - a.study.startedAt).map(studyView),
    done: { total: done.length, todos: cards(board, done, limit) },
    turns: turns.slice(0, SHOWN.turns).map(turnView),
    effects: effects.slice(0, SHOWN.effects).map(effectView),
    charts: chartsOf(board, goal),
  };
}
