// What there is to undo of a todo, as far as the journal tells. Only the undo itself finds out whether later work is in the way.
import type { Todo, Turn } from "../../kernel/model.js";
import type { Need } from "../../kernel/retention.js";
import type { State } from "../../kernel/state.js";
import { UNDO_FACT } from "../../kernel/turn/undo.js";
import { pastOf, stillStands, type Undo, undosIn, wasDiscarded } from "./steps.js";

/** The records that the functions below need. Each is named by its id, so no history is read. */
export function undoNeed({ counters }: State, todo: Todo): Need {
  const facts = Array.from({ length: counters.get(UNDO_FACT)?.value ?? 0 }, (_, index) => `undo-${index + 1}`);
  return { todos: [todo.id], turns: todo.recentTurns, facts };
}

function stands(state: State, turn: Turn): boolean {
  const { evidence, checkpoint, endCheckpoint = checkpoint } = turn;
  if (wasDiscarded(state, turn)) return false;
  if (!evidence) return endCheckpoint !== checkpoint;
  const { changed, changedCount } = evidence;
  return changedCount > changed.length || changed.some((path) => stillStands(state, turn, path));
}

/** Whether an ended turn of the todo made a change that nobody has taken back. */
export function hasStandingChanges(state: State, todo: Todo): boolean {
  const turns = pastOf(state).turns.get(todo.id) ?? [];
  return turns.some((turn) => stands(state, turn));
}

/** The undo that keeps a todo's changes out of the files, unless a turn has worked on the todo since. */
export function undoToReverse(state: State, todo: Todo): string | undefined {
  const undos = undosIn(state).filter((undo) => undo.todo === todo.id);
  const takesBack = ({ undid }: Undo): boolean => !undos.some((earlier) => earlier.id === undid && takesBack(earlier));
  const [latest] = undos;
  const workedUntil = state.turns.get(todo.turn ?? "")?.endedAt ?? Infinity;
  return latest && takesBack(latest) && (state.facts.get(latest.id)?.at ?? 0) >= workedUntil ? latest.id : undefined;
}
