// Which files the turns changed, and for which todos.

import type { Turn } from "../../kernel/model.js";
import { proofFilesOf } from "../../kernel/scope/work.js";
import type { State } from "../../kernel/state.js";
import type { Board } from "../../kernel/todo/board.js";
import type { Store } from "../../store/store.js";
import { isInResult, stillStands, wasDiscarded } from "../checkpoints/steps.js";
import type { ChangedFile } from "./data.js";

const TODOS_PER_FILE = 5;

/** A change that was undone is left out. */
function byFile(state: State, turns: Turn[], pathsOf: (turn: Turn) => string[] | undefined): ChangedFile[] {
  const todos = new Map<string, Set<string>>();
  for (const turn of turns) {
    for (const path of pathsOf(turn)?.filter((each) => stillStands(state, turn, each)) ?? [])
      todos.set(path, (todos.get(path) ?? new Set<string>()).add(turn.todo));
  }
  return [...todos]
    .map(([path, ids]) => ({ path, todo_ids: [...ids].sort().slice(0, TODOS_PER_FILE), todo_count: ids.size }))
    .sort((a, b) => (a.path < b.path ? -1 : 1));
}

export async function changedFiles(
  store: Store,
  { state }: Board,
  all: Turn[],
): Promise<{ tests: ChangedFile[]; checks: ChangedFile[]; all: ChangedFile[]; unlisted: number }> {
  const turns = all.filter((turn) => isInResult(state, turn) && !wasDiscarded(state, turn));
  const whole = new Map<string, string[]>();
  let unlisted = 0;
  for (const { id, evidence } of turns) {
    if (!evidence || evidence.changedCount <= evidence.changed.length) continue;
    const list = evidence.changedBlob && (await store.getBlob(evidence.changedBlob));
    if (list) whole.set(id, JSON.parse(list));
    else unlisted++;
  }
  return {
    tests: byFile(state, turns, (turn) => proofFilesOf(state, turn).testsChanged),
    checks: byFile(state, turns, (turn) => proofFilesOf(state, turn).checkFilesChanged),
    all: byFile(state, turns, (turn) => whole.get(turn.id) ?? turn.evidence?.changed),
    unlisted,
  };
}
