// What an undo does to the lists of changed tests, and of changed files of checks, that a todo and its goal keep.

import type { ProofFiles, Todo, Turn } from "../../kernel/model.js";
import { proofFilesOf } from "../../kernel/scope/work.js";
import type { State } from "../../kernel/state.js";
import type { RecordUndo } from "../../kernel/turn/undo.js";
import { UNDO_FACT } from "../../kernel/turn/undo.js";
import type { UndoRecord } from "./steps.js";
import { stillStands, turnsWhere } from "./steps.js";

const LISTS = [
  ["todos", "testsChanged"],
  ["todos", "checkFilesChanged"],
  ["goals", "testsChanged"],
  ["goals", "checkFilesChanged"],
] as const;

function standing(state: State, turns: Turn[], field: keyof ProofFiles): string[] {
  return turns.flatMap(
    (turn) => proofFilesOf(state, turn)[field]?.filter((path) => stillStands(state, turn, path)) ?? [],
  );
}

/** A path stays listed while any turn's change to it stands. `strays` come back on the goal's list of those instead. */
export function proofFilesAfter(
  state: State,
  todo: Todo,
  data: Pick<UndoRecord, "turns" | "undid">,
  strays: RecordUndo["strays"] = [],
): RecordUndo["proofFiles"] {
  const id = `undo-${Number.MAX_SAFE_INTEGER}`;
  const newest = { id, goal: todo.goal, kind: UNDO_FACT, version: 1, at: 0, by: "", data };
  const then = { ...state, facts: new Map(state.facts).set(id, newest) };
  return LISTS.flatMap(([of, field]) => {
    const turns = turnsWhere(state, (turn) => (of === "goals" ? turn.goal === todo.goal : turn.todo === todo.id));
    const [before, after] = [new Set(standing(state, turns, field)), new Set(standing(then, turns, field))];
    const isStray = (path: string): boolean => of === "goals" && strays.some(({ paths }) => paths.includes(path));
    const gone = [...before].filter((path) => !after.has(path));
    const back = [...after].filter((path) => !before.has(path) && !isStray(path));
    return gone.length + back.length > 0 ? { of, field, gone, back } : [];
  });
}
