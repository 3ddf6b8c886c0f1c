// Entering a run among those on this machine, and stopping one.
import { spawn } from "node:child_process";
import { renameSync, rmSync, writeFileSync } from "node:fs";
import type { Socket } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { withoutCaller } from "../hosts/identity.js";
import { SECOND_MS } from "../kernel/limits.js";
import { listed } from "../kernel/words.js";
import type { Session } from "../operations/core/session.js";
import { lookAt, namedGoal } from "../operations/core/transact.js";
import type { RunRecord, RunView } from "../operations/status/runs.js";
import { canSignal, isAlive, runFile, runRecords, runsFolder, runView } from "../operations/status/runs.js";
import { draftOf } from "../system/durable.js";
import { bestEffort, LoopxError, refused, unlessMissing, usageError } from "../system/errors.js";
import { pidSpace, startOf } from "../system/liveness.js";
import { platform } from "../system/platform/platform.js";
import { makeSubfolder } from "../system/project.js";
import { userPath } from "../system/user-state.js";

/** A worker gets two seconds to end, and its turn then has to be written back. */
const STOP_WAIT_MS = 60 * SECOND_MS;

export interface Entered {
  note(change: Partial<RunRecord>): void;
  /** A run that is given an error stays listed, so that a person hears of it. */
  leave(error?: RunRecord["error"]): void;
}

export function refuseIfRunning(session: Session, goalId: string): void {
  const other = runRecords(session).find((run) => run.goal === goalId && run.pid !== process.pid && isAlive(run));
  if (other)
    throw refused(
      "already_running",
      `${goalId} is running already, as process ${other.pid}. "loopx stop" ends that run.`,
      "loopx logs --follow",
    );
}

function forgetDead(session: Session, goalId: string | undefined): void {
  for (const run of runRecords(session))
    if ((goalId ?? run.goal) === run.goal && !isAlive(run)) rmSync(runFile(session, run.pid), { force: true });
}

/** Leaves a shell behind that waits for this process to end, and then sends the notification if it died. */
function notifyOnDeath({ project, env }: Session, file: string): void {
  const targets = userPath("notify", { root: project.root, env });
  if (!platform().hasProcessGroups || !targets) return;
  const script = 'read _; sleep 1; test -e "$1" && test -d "$2" && shift 2 && exec "$@"';
  const deliver = [process.execPath, join(__dirname, "launch.cjs"), "notify", "deliver", "--project", project.root];
  const watcher = spawn("/bin/sh", ["-c", script, "loopx-watchdog", file, targets, ...deliver], {
    cwd: project.root,
    env: withoutCaller(env),
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  watcher.on("error", () => {}).unref();
  (watcher.stdin as Socket).on("error", () => {}).unref();
}

/** A night is its goal's only run. Two that start at the same moment may both be refused, and never both run. */
export function enterRun(session: Session, goalId: string, isNight: boolean): Entered {
  const { pid } = process;
  const file = runFile(session, pid);
  const record: RunRecord = {
    goal: goalId,
    pid,
    space: pidSpace(),
    processStart: startOf(pid),
    machine: session.actor.machine,
    startedAt: Date.now(),
    isNight,
  };
  const note = (change: Partial<RunRecord>): void => {
    const draft = draftOf(file);
    makeSubfolder(runsFolder(session));
    writeFileSync(draft, JSON.stringify(Object.assign(record, change)));
    renameSync(draft, file);
  };
  const leave = (error?: RunRecord["error"]): void => {
    if (error) unlessMissing(() => note({ error }));
    else rmSync(file, { force: true });
  };
  note({});
  try {
    if (isNight) refuseIfRunning(session, goalId);
  } catch (error) {
    leave();
    throw error;
  }
  forgetDead(session, goalId);
  if (isNight) notifyOnDeath(session, file);
  return { note: (change) => unlessMissing(() => note(change)), leave };
}

export interface Stopped {
  /** The runs that were told to end. */
  stopped: RunView[];
}

/** Ends the runs of the goal that was named, or of the only one that has any, and waits until they have written back. */
export async function stop(session: Session): Promise<Stopped> {
  const named = namedGoal(session, (await lookAt(session)).state);
  const runs = runRecords(session).filter((run) => (named ?? run.goal) === run.goal && isAlive(run));
  const goals = [...new Set(runs.map((run) => run.goal))];
  if (goals.length > 1)
    throw usageError(`Several goals are running: ${listed(goals, 20)}. Name one with --goal-id.`, "loopx status");
  if (!runs.every(canSignal))
    throw new LoopxError(
      "run_out_of_reach",
      "The run cannot be signalled from inside this sandbox or container. Stop it from outside.",
    );
  if (session.dryRun) return { stopped: runs.map(runView) };
  for (const { pid } of runs) await bestEffort(() => process.kill(pid, "SIGTERM"));
  for (let waitedMs = 0; waitedMs < STOP_WAIT_MS && runs.some(isAlive); waitedMs += 100) await sleep(100);
  const left = runs.find(isAlive);
  if (left)
    throw new LoopxError("still_running", `The run was told to end, but process ${left.pid} is still there.`, {
      hint: "loopx status",
    });
  forgetDead(session, named);
  return { stopped: runs.map(runView) };
}
