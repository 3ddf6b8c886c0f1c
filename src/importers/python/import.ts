// A project of the Python LoopX, brought here in one commit.
import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Step } from "../../kernel/decide.js";
import type { PastSpend } from "../../kernel/goal/imported.js";
import { DEFAULT_QUOTA } from "../../kernel/limits.js";
import { isEnded } from "../../kernel/lookup.js";
import type { Goal, Quota } from "../../kernel/model.js";
import type { State } from "../../kernel/state.js";
import { duration } from "../../kernel/words.js";
import { commit } from "../../operations/core/commit.js";
import type { Session } from "../../operations/core/session.js";
import { lookAt, rehearse } from "../../operations/core/transact.js";
import { connect, trialIfNew } from "../../operations/project/connect.js";
import { STATE_FOLDER } from "../../system/project.js";
import type { ImportResult } from "../adopt.js";
import { faultAt, type Source } from "../source.js";
import { type RegisteredGoal, readRegistry } from "./registry.js";
import { readSpends } from "./runs.js";
import { type Entry, readStateFile, type StateFile } from "./state-file.js";
import { type Work, workSteps } from "./work.js";

const REGISTRY = "registry.json";
const NEED = { need: { todos: "all", gates: "all", agents: "all" } } as const;
const FREE_TEXT = ["next action", "non-goals", "progress ledger", "recent user feedback"];

type Found = RegisteredGoal & StateFile & { spends: PastSpend[] };

/** The registry that a path means: the file, its folder, or the project. */
function registryAt(path: string): string | undefined {
  const places = [path, join(path, REGISTRY), join(path, STATE_FOLDER, REGISTRY)];
  return places.find((place) => basename(place) === REGISTRY && existsSync(place));
}

export const python: Pick<Source, "name" | "find" | "recognises"> = {
  name: "python-loopx",
  find: (root) => registryAt(join(root, STATE_FOLDER)),
  recognises: (path) => registryAt(path) !== undefined,
};

async function readGoals(session: Session, file: string, skipped: string[]): Promise<Found[]> {
  const { goals, runtimeRoot } = readRegistry(file);
  const home = session.env.HOME ?? session.env.USERPROFILE;
  const roots = [...new Set([runtimeRoot, home && join(home, ".codex", "loopx")])].filter(Boolean) as string[];
  const found: Found[] = [];
  for (const goal of goals) {
    const content = await readStateFile(goal.stateFile);
    found.push({ ...goal, ...content, spends: readSpends(roots, goal.id, skipped) });
    const events = join(dirname(goal.stateFile), "events.jsonl");
    if (existsSync(events)) skipped.push(`${goal.id}: todos that only ${events} holds were not read.`);
    const left = FREE_TEXT.filter((heading) => content.prose.has(heading));
    if (left.length > 0) skipped.push(`${goal.id}: the free text (${left.join(", ")}) stays in ${goal.stateFile}.`);
  }
  return found;
}

/** The goal's own id, unless an unrelated goal has it. */
function goalIdFor(state: State, { id, objective }: Found): string {
  const held = state.goals.get(id);
  return !held || held.objective === objective || held.carriedUntil !== undefined ? id : `${id}-imported`;
}

/**
 * Chooses the id of each imported entry. The source's ids are unique only within a goal, so an id that another goal
 * uses gets this goal's id as a prefix.
 */
function idChooser(state: State, goal: string, owners: Map<string, string>): Work["placeOf"] {
  return ({ todo_id }: Entry) => {
    const holder = (id: string): string | undefined => (state.todos.get(id) ?? state.gates.get(id))?.goal;
    const prefixed = `${goal}.${todo_id}`;
    const isFree = (holder(todo_id) ?? owners.get(todo_id) ?? goal) === goal && !/^[tg]\d+$/.test(todo_id);
    const id = isFree && holder(prefixed) === undefined ? todo_id : prefixed;
    owners.set(id, goal);
    return { id, held: holder(id) === goal };
  };
}

/** An agent's import may tighten the quota that the goal would have anyway, and no more. */
function quotaFor(session: Session, found: Found, held: Goal | undefined, skipped: string[]): Partial<Quota> {
  const ceiling = held?.quota ?? DEFAULT_QUOTA;
  const { slots = ceiling.slots, windowMs } = found.quota;
  if (session.actor.person || slots === undefined) return { slots, windowMs };
  const given = { slots: Math.min(slots, ceiling.slots ?? slots), windowMs: Math.max(windowMs, ceiling.windowMs) };
  if (given.slots !== slots || given.windowMs !== windowMs) {
    skipped.push(
      `${found.id}: only a person can give it ${slots} turns per ${duration(windowMs)}, with "loopx quota set"; it has ${given.slots} per ${duration(given.windowMs)}.`,
    );
  }
  return given;
}

/** `path` is one that `python` recognises. */
export async function importPython(session: Session, path: string): Promise<Omit<ImportResult, "source" | "path">> {
  const file = registryAt(path) as string;
  const skipped: string[] = [];
  const goals = await readGoals(session, file, skipped);
  if (goals.length === 0) throw faultAt({ file }, "it lists no goal.");
  const trial = await trialIfNew(session);
  const { state, now } = await lookAt(trial ?? session, NEED);
  const result = { goal_ids: [] as string[], added: 0, already_there: 0, skipped };
  // Goals start first, since one goal's spends or gates can keep an agent from starting the next.
  const [starts, rest]: [Step[], Step[]] = [[], []];
  const owners = new Map<string, string>();
  for (const found of goals) {
    const goal = goalIdFor(state, found);
    const held = state.goals.get(goal);
    result.goal_ids.push(goal);
    const work = workSteps({
      goal,
      now,
      entries: new Map(found.entries.map((entry) => [entry.todo_id, entry])),
      placeOf: idChooser(state, goal, owners),
      person: session.actor.person,
      skip: ({ todo_id }, what) => skipped.push(`${todo_id}: ${what}.`),
    });
    result.already_there += work.held;
    if (held && isEnded(held)) {
      skipped.push(`${goal}: the goal has ended here, so nothing more was added to it.`);
      continue;
    }
    result.added += work.added;
    // A goal's settings are imported only the first time, so that a repeated import undoes no change that was made in
    // loopx.
    if (held?.carriedUntil === undefined) {
      const { objective, scope, guards } = found;
      const quota = quotaFor(session, found, held, skipped);
      if (held) starts.push({ type: "setQuota", goal, quota });
      else starts.push({ type: "startGoal", id: goal, objective, scope, guards, quota });
      if (held && (scope || guards)) skipped.push(`${goal}: it was here already, and keeps its scope and guards.`);
      if (found.paused) rest.push({ type: "pauseGoal", goal, note: "it was paused when it was imported" });
    }
    for (const id of found.agents) rest.push({ type: "registerAgent", id });
    for (const step of work.steps) rest.push(step);
    rest.push({ type: "importSpends", goal, spends: found.spends });
  }
  const command = { type: "batch" as const, steps: [...starts, ...rest] };
  if (trial) {
    // An import that is refused must not leave a project behind.
    await rehearse(trial, command, NEED);
    await connect(session);
  }
  await commit(session, command, NEED);
  return result;
}
