// Loads what a prompt recalls. Only a last look reads every finished todo; any other turn reads the few that its goal names.

import { isLastLook } from "../../kernel/lookup.js";
import type { Goal, Todo, Turn } from "../../kernel/model.js";
import type { Board } from "../../kernel/todo/board.js";
import { UNDO_FACT } from "../../kernel/turn/undo.js";
import { stepsOf, undosIn } from "../../operations/checkpoints/steps.js";
import { type Session, storeOf } from "../../operations/core/session.js";
import { lookAt } from "../../operations/core/transact.js";
import { goalOf } from "../../operations/views/goal.js";
import { pathOf } from "../../system/checkpoints/objects.js";

export interface Memory {
  /** It holds the live records, and the finished todos that are recalled. */
  board: Board;
  goal: Goal;
  todo: Todo;
  /** The todo's earlier turns, oldest first. A recurring todo's rounds are left out. */
  turns: Turn[];
  /** The files that those turns changed, apart from what was undone. */
  changed: string[];
  /** The kept output of the todo's latest check. */
  checkOutput?: string;
}

/** A turn's evidence names its files, unless they are many, the turn never wrote back, or an undo has touched it. */
async function changedBy(session: Session, board: Board, turns: Turn[]): Promise<string[]> {
  const undone = new Set(undosIn(board.state).flatMap((undo) => undo.turns.map(({ turn }) => turn)));
  const isNamed = ({ id, evidence }: Turn): boolean =>
    evidence !== undefined && evidence.changedCount === evidence.changed.length && !undone.has(id);
  const others = turns.filter((turn) => !isNamed(turn));
  const { steps, unkept } = await stepsOf(session, board, others);
  const paths = [
    ...[...turns.filter(isNamed), ...unkept].flatMap(({ evidence }) => evidence?.changed ?? []),
    ...steps.flatMap(({ deltas }) => deltas.map(({ name }) => pathOf(name))),
  ];
  return [...new Set(paths)].sort();
}

export async function recall(session: Session, turn: Turn): Promise<Memory> {
  const live = await lookAt(session);
  const [goal, todo] = [goalOf(live, turn.goal), live.state.todos.get(turn.todo) as Todo];
  const earlier = todo.everyMs ? [] : (todo.recentTurns ?? []).filter((id) => id !== turn.id);
  const board = await lookAt(session, {
    checkout: live.checkout,
    need: {
      todos: isLastLook(goal, todo) ? "all" : [todo.id, ...(goal.doneTodos ?? []), ...(goal.remarkedTodos ?? [])],
      turns: earlier,
      facts: earlier.length > 0 && live.state.counters.has(UNDO_FACT) ? "all" : [],
    },
  });
  const turns = earlier.flatMap((id) => board.state.turns.get(id) ?? []);
  const blob = todo.lastCheck?.outputBlob;
  return {
    board,
    goal,
    todo,
    turns,
    changed: await changedBy(session, board, turns),
    checkOutput: blob && (await (await storeOf(session)).getBlob(blob)),
  };
}

/** The goal's other todos that the board holds. */
export function othersIn({ board, goal, todo }: Memory): Todo[] {
  return [...board.state.todos.values()].filter((other) => other.goal === goal.id && other.id !== todo.id);
}
