// Starting a night in a process that outlives the terminal.
import { spawn } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { declaredAgent } from "../../operations/core/declared.js";
import type { Session } from "../../operations/core/session.js";
import { runFile, runLogOf, runRecords } from "../../operations/status/runs.js";
import { withFile } from "../../system/durable.js";
import { EXIT, LoopxError } from "../../system/errors.js";
import { makeSubfolder } from "../../system/project.js";
import { tail } from "../../system/text.js";
import { refuseIfRunning } from "../registry.js";
import type { NightPlan } from "./flags.js";

export interface Detached {
  goal_id: string;
  /** Null when the work is done in the person's own checkout. */
  branch: string | null;
  /** Null in a dry run. */
  pid: number | null;
}

/** Gives the run's process id once it has begun, or throws what kept it from beginning. */
export async function detach(session: Session, plan: NightPlan): Promise<number> {
  const { project, goalId = "", actor } = session;
  const log = runLogOf(session, goalId);
  const agent = declaredAgent(session);
  const args = [
    ...[
      join(__dirname, "launch.cjs"),
      "go",
      "--project",
      project.root,
      "--goal-id",
      goalId,
      "--detached",
      JSON.stringify(plan),
    ],
    ...(agent ? ["--agent-id", agent] : []),
    ...(actor.capabilities ?? []).flatMap((name) => ["--available-capability", name]),
  ];
  makeSubfolder(dirname(log));
  const options = { cwd: session.cwd, env: session.env, detached: true, windowsHide: true };
  const child = withFile(
    log,
    "w",
    (fd) => spawn(process.execPath, args, { ...options, stdio: ["ignore", fd, fd] }),
    0o600,
  );
  const pid = await new Promise<number>((resolve, reject) =>
    child.once("spawn", () => resolve(child.pid as number)).once("error", reject),
  );
  for (;;) {
    const { exitCode, signalCode } = child;
    const run = runRecords(session).find((each) => each.pid === pid);
    if (run?.error && !run.begun) {
      rmSync(runFile(session, pid), { force: true });
      throw new LoopxError(run.error.code, run.error.message, {
        hint: run.error.hint ?? undefined,
        exitCode: run.error.exitCode,
      });
    }
    // A run with nothing to do may have begun and ended between two looks.
    if (run?.begun || exitCode === 0 || (exitCode ?? 0) >= EXIT.wait) break;
    if (exitCode === EXIT.refused) refuseIfRunning(session, goalId);
    if (exitCode !== null || signalCode !== null)
      throw new LoopxError(
        "run_failed",
        `The run ended before it began: ${tail(readFileSync(log, "utf8").trim(), 1000)}`,
      );
    await sleep(25);
  }
  child.unref();
  return pid;
}
