import { existsSync } from "node:fs";
import { resolve } from "node:path";
import which from "which";
import type { Session } from "../operations/core/session.js";
import { LoopxError } from "../system/errors.js";
import { watchForRefusedWrites } from "../system/failure/refused-write.js";
import { MAX_TIMER_MS } from "../system/process.js";
import { maskingWriter } from "../system/secrets.js";
import type { Worker } from "./worker.js";

/** EX_TEMPFAIL, from sysexits.h. */
const RATE_LIMITED = 75;

/** Where a program is, so that a missing one is an error before any claim. */
export function findProgram(session: Session, program: string, install?: string): string {
  const path = which.sync(/[\\/]/.test(program) ? resolve(session.cwd, program) : program, {
    nothrow: true,
    path: session.env.PATH,
  });
  if (path) return path;
  const fault =
    /[\\/]/.test(program) && existsSync(resolve(session.cwd, program))
      ? 'is not executable ("chmod +x" makes it so)'
      : "is not installed, or not on the PATH";
  throw new LoopxError(
    "worker_not_found",
    `"${program}" ${fault}.${install ? ` Name another host, or install it: ${install}` : ""}`,
  );
}

/** Any program as a worker: it gets the prompt on stdin. */
export function shellWorker(session: Session, [program = "", ...args]: readonly string[]): Worker {
  return shellLineWorker([findProgram(session, program), ...args]);
}

/** The same for a line that the platform's shell reads, or for a program that has been found already. */
export function shellLineWorker(command: string | readonly string[]): Worker {
  return async (job) => {
    const output = maskingWriter(job.env, job.log);
    const watch = job.sandboxed && job.refusedWrite ? watchForRefusedWrites(job.refusedWrite) : undefined;
    const ran = await job.launch(command, {
      root: job.cwd,
      env: job.env,
      input: job.prompt,
      signal: job.signal,
      timeoutMs: MAX_TIMER_MS,
      onStart: job.started,
      onOutput: (text) => {
        output.write(text);
        watch?.(text);
      },
    });
    watch?.("\n");
    await output.end();
    if (ran.exitCode === 0) return { outcome: "succeeded" };
    if (ran.exitCode === RATE_LIMITED) return { outcome: "rate_limited" };
    return {
      outcome: "failed",
      message: ran.exitCode === undefined ? ran.ending.replace("_", " ") : `exit ${ran.exitCode}`,
    };
  };
}
