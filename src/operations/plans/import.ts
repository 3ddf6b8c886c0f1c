// Brings work in from a checklist or another tool, in one commit.
import { basename, relative, resolve } from "node:path";
import { adopt, type ImportResult } from "../../importers/adopt.js";
import { readIssues, repoOf } from "../../importers/github.js";
import { importPython } from "../../importers/python/import.js";
import { Report } from "../../importers/report.js";
import type { Reading } from "../../importers/source.js";
import { findIn, sourceAt } from "../../importers/sources.js";
import type { Step } from "../../kernel/decide.js";
import { LIMITS } from "../../kernel/limits.js";
import { isEnded } from "../../kernel/lookup.js";
import type { State } from "../../kernel/state.js";
import { brief } from "../../kernel/words.js";
import { usageError } from "../../system/errors.js";
import { commit } from "../core/commit.js";
import { type InputOf, id, list, object, optional, parse, text } from "../core/input.js";
import type { Session } from "../core/session.js";
import { lookAt } from "../core/transact.js";
import { connect, trialIfNew } from "../project/connect.js";

const importInput = () =>
  object({ path: optional(text()), goalId: optional(id()), label: optional(list(text())), repo: optional(text()) });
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

/** What a source holds, and how the result names it. */
interface Arrival extends Pick<ImportResult, "source" | "path"> {
  reading: Reading;
  report: Report;
}

export async function importWork(
  session: Session,
  input: ImportInput = {},
  progress: Progress = () => {},
): Promise<ImportResult> {
  const given = parse(importInput(), { goalId: session.goalId, ...input });
  const { cwd, project } = session;
  const report = new Report(cwd);
  progress("reading", 0);
  if (given.label?.length || given.repo !== undefined) {
    if (!given.label?.length || given.path !== undefined)
      throw usageError("GitHub issues are imported by their label, and without a path.", "loopx import --label NAME");
    const repo = repoOf(session, given.repo);
    const reading = await readIssues(session, repo, given.label, report);
    return save(session, given.goalId, { source: "github", path: repo, reading, report }, progress);
  }
  const {
    source,
    path,
    others = [],
  } = given.path === undefined ? findIn(project.workspace, cwd) : sourceAt(resolve(cwd, given.path), cwd);
  const named = { source: source.name, path: relative(cwd, path) || "." };
  if (!("read" in source)) return { ...named, ...(await importPython(session, path)) };
  for (const file of others) report.odd({ file }, "this was not imported. Name its path to import it too.");
  const reading = await source.read(path, { report, workspace: project.workspace });
  const title = reading.title?.trim() || `Finish the work in ${basename(path)}`;
  const arrival = { ...named, source: source.dialectOf ?? source.name, reading: { ...reading, title }, report };
  return save(session, given.goalId, arrival, progress);
}

async function save(
  session: Session,
  goal: string | undefined,
  arrival: Arrival,
  progress: Progress,
): Promise<ImportResult> {
  const { source, path, reading, report } = arrival;
  progress("comparing", 0.3);
  const trial = await trialIfNew(session);
  const { state } = await lookAt(trial ?? session, EVERY_TODO);
  const start = goalStart(state, goal, brief(reading.title ?? path, LIMITS.textChars));
  const starter = start.map(() => `t${(state.counters.get("todo")?.value ?? 0) + 1}`);
  const { todos, links, ids, alreadyThere } = adopt(state, reading.origin ?? source, reading.items, report, starter);

  let held = state;
  if (todos.length > 0) {
    const steps: Step[] = [
      ...start,
      { type: "addTodos", goal, todos },
      ...links.map((link): Step => ({ type: "editTodo", ...link })),
    ];
    // `adopt` has already checked all that an empty project could refuse, so a large import needs no trial run.
    if (trial) await connect(session);
    progress("saving", 0.5);
    held = (await commit(session, { type: "batch", steps }, EVERY_TODO)).board.state;
  }
  return {
    source,
    path,
    goal_ids: [...new Set([...ids.values()].flatMap((todo) => held.todos.get(todo)?.goal ?? []))],
    added: todos.length,
    already_there: alreadyThere,
    skipped: report.lines(),
  };
}
