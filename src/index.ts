// The library: `runTurn`, and the same operations that the command line calls.
import * as operations from "./operations/index.js";
import { closeSession, openSession, type Session, type SessionOptions } from "./operations/session.js";
import { type RunInput, type RunResult, run } from "./runner/run.js";
import { asLoopxError, usageError } from "./system/errors.js";

export type { SessionOptions as ProjectOptions } from "./operations/session.js";
export type { EffectView as Effect } from "./operations/views/effect.js";
export type { GateView as Gate } from "./operations/views/gate.js";
export type { GoalView as Goal, QuotaView as Quota } from "./operations/views/goal.js";
export type { Packet } from "./operations/views/packet.js";
export type { TodoView as Todo } from "./operations/views/todo.js";
export type { EvidenceView as Evidence, TurnView as Turn } from "./operations/views/turn.js";
export type { RunResult } from "./runner/run.js";
export type { Job, Worker, WorkerResult } from "./runner/worker.js";
export { LoopxError } from "./system/errors.js";

type Operations = typeof operations & { run: typeof run };

/** What every method takes beside its own flags, for that one call. */
export type CallOptions = Pick<SessionOptions, "goalId" | "dryRun">;

type WithCallOptions<Input extends unknown[]> = Input extends []
  ? [input?: CallOptions]
  : { [Index in keyof Input]: Input[Index] & CallOptions };

/**
 * A project as one caller sees it. Each method takes its command's flags in camel case, resolves to
 * what `--json` prints, and rejects with a `LoopxError`.
 */
export type Project = {
  [Name in keyof Operations]: Operations[Name] extends (session: Session, ...input: infer Input) => infer Result
    ? (...input: WithCallOptions<Input>) => Result
    : never;
} & { close(): Promise<void> };

export function openProject(options: SessionOptions = {}): Project {
  const session = openSession(options);
  const bind = ([name, operation]: [string, unknown]): [string, unknown] => [
    name,
    async (given: unknown = {}) => {
      if (typeof given !== "object" || Array.isArray(given)) throw usageError("The input has to be an object.");
      const { goalId = session.goalId, dryRun, ...input }: CallOptions = given ?? {};
      const caller = { ...session, goalId, dryRun: session.dryRun || Boolean(dryRun) };
      try {
        return await (operation as (session: Session, input: unknown) => Promise<unknown>)(caller, input);
      } catch (error) {
        throw asLoopxError(error) ?? error;
      }
    },
  ];
  return {
    ...Object.fromEntries(Object.entries({ ...operations, run }).map(bind)),
    close: () => closeSession(session),
  } as Project;
}

export type RunTurnOptions = SessionOptions & Pick<RunInput, "command" | "worker" | "timeout" | "doneOnSuccess">;

/** One whole turn, if the decision allows one: claim, run the worker, write back, account. `turns_run` says whether it did. */
export async function runTurn({
  command,
  worker,
  timeout,
  doneOnSuccess,
  ...options
}: RunTurnOptions): Promise<RunResult> {
  const project = openProject(options);
  try {
    return await project.run({ command, worker, timeout, doneOnSuccess, once: true });
  } finally {
    await project.close();
  }
}
