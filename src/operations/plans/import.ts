// Brings work in from a checklist or another tool, in one commit.
import { basename, relative, resolve } from "node:path";
import { adopt, type ImportResult } from "../../importers/adopt.js";
import { markdown } from "../../importers/markdown.js";
import { importPython } from "../../importers/python/import.js";
import { findIn, sourceAt } from "../../importers/sources.js";
import type { Step } from "../../kernel/decide.js";
import { LIMITS } from "../../kernel/limits.js";
import { isEnded } from "../../kernel/lookup.js";
import type { State } from "../../kernel/state.js";
import { brief } from "../../kernel/words.js";
import { portablePath } from "../../system/project.js";
import { commit } from "../core/commit.js";
import { type InputOf, id, object, optional, parse, text } from "../core/input.js";
import type { Session } from "../core/session.js";
import { lookAt } from "../core/transact.js";
import { connect, trialIfNew } from "../project/connect.js";

const importInput = () => object({ path: optional(text()), goalId: optional(id()) });
export type ImportInput = InputOf<typeof importInput>;

/** Called before each stage with what that stage does, and how much of the work is done. */
type Progress = (stage: string, fraction: number) => void;

const EVERY_TODO = { need: { todos: "all" as const } };

/** The step that starts a goal, if the todos would have none to join. */
function goalStart(state: State, named: string | undefined, objective: string): Step[] {
  const goals = [...state.goals.values()];
  if (named === undefined ? goals.some((goal) => !isEnded(goal)) : state.goals.has(named)) return [];
  // Without an id of its own, the start would name the ended goal that has this objective.
  const ended = goals.find((goal) => goal.objective === objective)?.id;
  let n = 2;
  while (state.goals.has(`${ended}-${n}`)) n++;
  return [{ type: "startGoal", id: named ?? (ended && `${ended}-${n}`), objective }];
}

export async function importWork(
  session: Session,
  input: ImportInput = {},
  progress: Progress = () => {},
): Promise<ImportResult> {
  const given = parse(importInput(), { goalId: session.goalId, ...input });
  const { cwd, project } = session;
  const { source, path } =
    given.path === undefined ? findIn(project.workspace, cwd) : sourceAt(resolve(cwd, given.path), cwd);
  progress("reading", 0);
  const shown = relative(cwd, path) || ".";
  if (!("read" in source)) return { source: source.name, path: shown, ...(await importPython(session, path)) };
  const reading = await source.read(path);

  progress("comparing", 0.3);
  const trial = await trialIfNew(session);
  const { state } = await lookAt(trial ?? session, EVERY_TODO);
  const objective = reading.title?.trim() || `Finish the work in ${basename(path)}`;
  const start = goalStart(state, given.goalId, brief(objective, LIMITS.textChars));
  const starter = start.map(() => `t${(state.counters.get("todo")?.value ?? 0) + 1}`);
  // A tool's ids name its tasks wherever they are saved, but two checklists may well have a line in common.
  const origin = source === markdown ? `${source.name} ${portablePath(project.workspace, path)}` : source.name;
  const { todos, links, ids, alreadyThere, skipped } = adopt(state, origin, reading.items, starter);

  let held = state;
  if (todos.length > 0) {
    const steps: Step[] = [
      ...start,
      { type: "addTodos", goal: given.goalId, todos },
      ...links.map((link): Step => ({ type: "editTodo", ...link })),
    ];
    // `adopt` has already checked all that an empty project could refuse, so a large import needs no trial run.
    if (trial) await connect(session);
    progress("saving", 0.5);
    held = (await commit(session, { type: "batch", steps }, EVERY_TODO)).board.state;
  }
  return {
    source: source.name,
    path: shown,
    goal_ids: [...new Set([...ids.values()].flatMap((todo) => held.todos.get(todo)?.goal ?? []))],
    added: todos.length,
    already_there: alreadyThere,
    skipped: [...reading.skipped, ...skipped],
  };
}
