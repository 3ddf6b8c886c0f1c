// Finding todos among all of a project's, and the todos that one is linked to.
import { findTodo } from "../../kernel/lookup.js";
import type { Todo } from "../../kernel/model.js";
import { dependenciesOf, isFinished } from "../../kernel/retention.js";
import { byPriority } from "../../kernel/todo/board.js";
import type { Session } from "../../operations/core/session.js";
import { accepted, lookAt, namedGoal } from "../../operations/core/transact.js";
import { sortTodos } from "../../operations/status/status.js";
import type { Found, Links, PileName } from "../api.js";
import { cards } from "./views.js";

export interface Search {
  limit?: number;
  /** A todo has to hold every one of these words. */
  q?: string;
  /** The name of a pile, or "unverified". */
  show?: string;
}

const folded = (text: string): string => text.normalize("NFKC").toLowerCase();

export async function search(session: Session, { q = "", show, limit }: Search): Promise<Found> {
  const board = await lookAt(session, { need: { todos: "all" } });
  const goal = namedGoal(session, board.state);
  const words: string[] = folded(q).match(/\S+/g) ?? [];
  const matches = ({ id, text, check, notes = [] }: Todo): boolean => {
    const said = folded([id, text, check?.command, ...notes].join("\n"));
    return words.every((word) => said.includes(word));
  };
  const isNamed = ({ id }: Todo): number => Number(words.includes(folded(id)));
  const newest = (a: Todo, b: Todo): number => (b.finishedAt ?? 0) - (a.finishedAt ?? 0);
  const goals = new Set(goal ? [goal] : board.state.goals.keys());
  const finished = [...board.state.todos.values()].filter((todo) => isFinished(todo) && goals.has(todo.goal));
  const piles: Record<PileName, Todo[]> = {
    ...sortTodos(board, goals).byClass,
    done: finished.filter(({ status, verified }) => status === "done" && !(show === "unverified" && verified)),
    cancelled: finished.filter(({ status }) => status === "cancelled"),
  };
  const wanted = show === "unverified" ? "done" : show;
  const names = (Object.keys(piles) as PileName[]).filter((name) => (wanted ?? name) === name);
  return {
    q,
    show: show ?? "",
    piles: names.map((name) => {
      const todos = piles[name].filter(matches);
      todos.sort((a, b) => isNamed(b) - isNamed(a) || newest(a, b) || byPriority(a, b));
      return { name, total: todos.length, todos: cards(board, todos, limit) };
    }),
  };
}

export async function links(session: Session, todoId: string): Promise<Links> {
  const board = await lookAt(session, { need: { todos: [todoId] } });
  const todo = accepted(findTodo(board.state, todoId));
  const awaited = dependenciesOf(todo).flatMap((id) => board.state.todos.get(id) ?? []);
  const waiting = board.unfinished.filter((other) => dependenciesOf(other).includes(todoId));
  return { awaited: cards(board, awaited, 0), dependents: waiting.map(({ id }) => id) };
}
