// The work as a graph: todos, the questions that hold them, and what comes after what.

import type { Gate, Todo } from "../../kernel/model.js";
import { dependenciesOf } from "../../kernel/retention.js";
import { type Board, byPriority } from "../../kernel/todo/board.js";
import { brief } from "../../kernel/words.js";
import { flag, type InputOf, object, page, pageSize, parse } from "../core/input.js";
import type { Session } from "../core/session.js";
import { lookAt } from "../core/transact.js";
import { type TodoView, todoView } from "../views/todo.js";
import { goalsInView } from "./status.js";

/** More than this is slow to lay out and hard to read. */
export const DRAWABLE_NODES = 60;
const TEXT_CHARS = 200;

export type NodeState =
  NonNullable<TodoView["class"]> | "ready" | "claimed" | "verified" | "unverified" | "cancelled" | "question";

export interface GraphNode {
  id: string;
  goal_id: string;
  kind: TodoView["kind"] | "gate";
  text: string;
  state: NodeState;
  /** Who holds it now. */
  agent_id: string | null;
}

/** `from` has to end before `to` can start. */
export interface GraphEdge {
  from: string;
  to: string;
  kind: "after" | "review" | "gate";
}

export interface WorkGraph {
  nodes: GraphNode[];
  edges: GraphEdge[];
  /** How many nodes were left out. */
  remaining: number;
}

function stateOf(todo: TodoView): NodeState {
  if (todo.status === "done") return todo.verified ? "verified" : "unverified";
  if (todo.status === "cancelled") return "cancelled";
  return todo.status === "claimed" ? "claimed" : (todo.class ?? "ready");
}

function nodeOf(board: Board, item: Todo | Gate): GraphNode {
  const { id, goal: goal_id } = item;
  if ("question" in item)
    return { id, goal_id, kind: "gate", text: brief(item.question, TEXT_CHARS), state: "question", agent_id: null };
  const todo = todoView(board, item);
  const text = brief(todo.text, TEXT_CHARS);
  return { id, goal_id, kind: todo.kind, text, state: stateOf(todo), agent_id: todo.claimed_by };
}

function edgesTo(board: Board, todo: Todo): GraphEdge[] {
  const gates = new Set([
    ...(board.gatesOn.get(todo.id) ?? []).filter((gate) => gate.status === "pending"),
    ...board.goalGates.filter((gate) => gate.goal === todo.goal && !todo.finishedAt),
  ]);
  return [
    ...[...new Set(dependenciesOf(todo))].map(
      (from): GraphEdge => ({ from, to: todo.id, kind: from === todo.reviews ? "review" : "after" }),
    ),
    ...[...gates].map(({ id }): GraphEdge => ({ from: id, to: todo.id, kind: "gate" })),
  ];
}

/**
 * Builds the graph. Past the limit it keeps, in order, questions and the todos that they block, work under way, open
 * work and the newest results.
 */
export function graphOf(board: Board, goalIds: Set<string>, limit: number, unfinishedOnly = false): WorkGraph {
  const { todos } = board.state;
  const own = ({ goal }: { goal: string }): boolean => goalIds.has(goal);
  const withSources = (todo: Todo): Todo[] => [todo, ...dependenciesOf(todo).flatMap((id) => todos.get(id) ?? [])];
  const gates = board.pendingGates.filter(own);
  const ranked = new Set<Todo | Gate>([
    ...gates.flatMap((gate) => [gate, ...gate.blocks.flatMap((id) => todos.get(id) ?? [])]),
    ...board.openTurns.filter(own).flatMap((turn) => todos.get(turn.todo) ?? []),
    ...board.unfinished.filter(own).sort(byPriority).flatMap(withSources),
    ...[...todos.values()]
      .filter((todo) => own(todo) && todo.status === "done")
      .sort((a, b) => (b.finishedAt ?? 0) - (a.finishedAt ?? 0)),
  ]);
  const wanted = [...ranked].filter((item) => !unfinishedOnly || !["done", "cancelled"].includes(item.status));
  const { shown, remaining } = page(wanted, limit);
  const shownGates = shown.filter((item) => "question" in item);
  const shownTodos = shown.filter((item) => "text" in item).sort((a, b) => a.order - b.order);
  const ids = new Set(shown.map(({ id }) => id));
  return {
    nodes: [...shownGates, ...shownTodos].map((item) => nodeOf(board, item)),
    edges: shownTodos.flatMap((todo) => edgesTo(board, todo)).filter(({ from }) => ids.has(from)),
    remaining,
  };
}

const graphInput = () => object({ limit: pageSize(DRAWABLE_NODES), unfinished: flag() });
export type WorkGraphInput = InputOf<typeof graphInput>;

export async function workGraph(session: Session, input: WorkGraphInput = {}): Promise<WorkGraph> {
  const { limit, unfinished } = parse(graphInput(), input);
  const board = await lookAt(session, { need: unfinished ? {} : { todos: "all" } });
  const goals = goalsInView(session, board);
  return graphOf(board, new Set(goals.map(({ id }) => id)), limit, unfinished);
}
