// The runs on this machine. Each has a file in the state folder for as long as it lives, and one that died leaves it there.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { isEnded } from "../../kernel/lookup.js";
import type { Board } from "../../kernel/todo/board.js";
import { brief } from "../../kernel/words.js";
import { hasEnded, isFromEarlierBoot, pidSpace, startOf } from "../../system/liveness.js";
import type { Session } from "../core/session.js";
import { iso } from "../views/time.js";
import type { Question } from "./questions.js";

export interface RunRecord {
  goal: string;
  pid: number;
  /** These tell the process from a later one with its id. */
  space?: string;
  processStart?: string;
  machine: string;
  startedAt: number;
  /** Set by `go`, whose death a person has to hear of. */
  isNight?: boolean;
  /** Its worker, its branch and its budget are in place. */
  begun?: boolean;
  /** What ended a detached run. */
  error?: { code: string; message: string; hint: string | null; exitCode: number };
}

export interface RunView {
  goal_id: string;
  pid: number;
  started_at: string;
}

export const runsFolder = ({ project }: Pick<Session, "project">): string => join(project.stateDir, "runs");

export const runFile = (session: Pick<Session, "project">, pid: number): string =>
  join(runsFolder(session), `${pid}.json`);

/** Where a detached run writes what a terminal would have shown. */
export const runLogOf = ({ project }: Session, goalId: string): string =>
  join(project.stateDir, "logs", `${encodeURIComponent(goalId)}.run`);

export function runRecords(session: Pick<Session, "project">): RunRecord[] {
  const folder = runsFolder(session);
  if (!existsSync(folder)) return [];
  return readdirSync(folder).flatMap((name) => {
    try {
      return name.endsWith(".json") ? (JSON.parse(readFileSync(join(folder, name), "utf8")) as RunRecord) : [];
    } catch {
      // It ended just now.
      return [];
    }
  });
}

/** Whether this process sees the same process ids as the run does. */
export const canSignal = ({ space }: RunRecord): boolean => space === pidSpace();

/** From inside a sandbox a run cannot be seen, and is taken to be alive. After a restart of the machine it is not. */
export function isAlive(run: RunRecord): boolean {
  if (run.error) return false;
  if (!canSignal(run)) return !isFromEarlierBoot(run.space);
  return !hasEnded(run.pid) && startOf(run.pid) === run.processStart;
}

export function runView({ goal, pid, startedAt }: RunRecord): RunView {
  return { goal_id: goal, pid, started_at: iso(startedAt) };
}

/** A question for each night that ended without finishing, while its goal goes on. */
export function deadRuns(runs: RunRecord[], { state }: Board): Question[] {
  return runs.flatMap((run) => {
    const goal = state.goals.get(run.goal);
    if (!run.isNight || !goal || isEnded(goal) || isAlive(run)) return [];
    const how = run.error
      ? `stopped with an error: ${brief(run.error.message, 300)}`
      : "died: it was killed, or the machine restarted.";
    const question = `The run that began at ${iso(run.startedAt)} ${how} Its work is kept, and "loopx go --goal-id ${goal.id}" goes on with it.`;
    return { goal_id: goal.id, reason: "run_died", question, gate: null };
  });
}
