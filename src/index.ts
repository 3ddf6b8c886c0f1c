// The library: `runTurn`, and the same operations that the command line calls.

import { inKeys, object, parse } from "./operations/core/input.js";
import { CALL_FIELDS, INPUT_FIELDS, onlyObject, SESSION_FIELDS, TURN_FIELDS } from "./operations/core/options.js";
import { closeSession, openSession, type Session, type SessionOptions } from "./operations/core/session.js";
import * as operations from "./operations/index.js";
import { type RunInput, run } from "./runner/run.js";
import type { RunResult } from "./runner/tally.js";
import { asLoopxError, usageError } from "./system/errors.js";
import { WORKFLOWS } from "./workflows/list.js";

export type { Diff, DiffFile } from "./operations/checkpoints/diff.js";
export type { UndoView as Undo } from "./operations/checkpoints/undo.js";
export type { SessionOptions as ProjectOptions } from "./operations/core/session.js";
export type { DeliveryView as Delivery } from "./operations/deliver/deliver.js";
export type { EffectView as Effect } from "./operations/views/effect.js";
export type { GateView as Gate } from "./operations/views/gate.js";
export type { GoalView as Goal, QuotaView as Quota } from "./operations/views/goal.js";
export type { Packet } from "./operations/views/packet.js";
export type { TodoView as Todo } from "./operations/views/todo.js";
export type { EvidenceView as Evidence, TurnView as Turn } from "./operations/views/turn.js";
export type { RunResult } from "./runner/tally.js";
export type { Job, Worker, WorkerResult } from "./runner/worker.js";
export { LoopxError } from "./system/errors.js";

type Operations = typeof operations & { run(session: Session, input: RunInput): Promise<RunResult> };

/** What every method takes beside its own flags, for that one call. */
export type CallOptions = Pick<SessionOptions, "goalId" | "dryRun">;

type WithCallOptions<Input extends unknown[]> = Input extends []
  ? [input?: CallOptions]
  : Input extends [infer Needed, ...unknown[]]
    ? [input: Needed & CallOptions]
    : [input?: Input[0] & CallOptions];

/**
 * A project as one caller sees it. Each method takes its command's flags in camel case, resolves to
 * what `--json` prints, and rejects with a `LoopxError`.
 */
export type Project = {
  [Name in keyof Operations]: Operations[Name] extends (session: Session, ...input: infer Input) => infer Result
    ? (...input: WithCallOptions<Input>) => Result
    : never;
} & { close(): Promise<void> };

function rethrow(error: unknown, alsoTaken?: string[]): never {
  throw inKeys(asLoopxError(error) ?? error, alsoTaken);
}

function runForProgram(session: Session, input: RunInput): Promise<RunResult> {
  parse(object({ worker: TURN_FIELDS.worker }), { worker: input.worker });
  return run(session, input);
}

function methodFor(session: Session, name: string, operation: (session: Session, input: never) => Promise<unknown>) {
  const fields = INPUT_FIELDS[name as keyof typeof INPUT_FIELDS];
  return async (...args: unknown[]): Promise<unknown> => {
    try {
      const { goalId, dryRun, ...input } = onlyObject(name, args);
      if (fields) parse(object(fields), input);
      const call = parse(object(CALL_FIELDS), { goalId, dryRun });
      const caller = {
        ...session,
        goalId: call.goalId ?? session.goalId,
        dryRun: session.dryRun || Boolean(call.dryRun),
      };
      return await operation(caller, input as never);
    } catch (error) {
      rethrow(error, [...(name === "run" ? ["worker"] : []), ...Object.keys(CALL_FIELDS)]);
    }
  };
}

export function openProject(options?: SessionOptions): Project;
export function openProject(...args: unknown[]): Project {
  try {
    const session = openSession(parse(object(SESSION_FIELDS), onlyObject("openProject", args)), WORKFLOWS);
    const methods = Object.entries({ ...operations, run: runForProgram });
    return {
      ...Object.fromEntries(methods.map(([name, operation]) => [name, methodFor(session, name, operation)])),
      close: () => closeSession(session),
    } as Project;
  } catch (error) {
    rethrow(error);
  }
}

export type RunTurnOptions = SessionOptions & Pick<RunInput, "command" | "worker" | "timeout" | "doneOnSuccess">;

/** One whole turn, if the decision allows one: claim, run the worker, write back, account. `turns_run` says whether it did. */
export function runTurn(options: RunTurnOptions): Promise<RunResult>;
export async function runTurn(...args: unknown[]): Promise<RunResult> {
  let project: Project | undefined;
  try {
    const given = onlyObject("runTurn", args);
    parse(object({ ...TURN_FIELDS, ...SESSION_FIELDS }), given);
    const { command, worker, timeout, doneOnSuccess, ...options } = given as RunTurnOptions;
    if (Boolean(command?.length) === Boolean(worker)) throw usageError('runTurn needs either "command" or "worker".');
    project = openProject(options);
    return await project.run({ command, worker, timeout, doneOnSuccess, once: true });
  } catch (error) {
    rethrow(error);
  } finally {
    await project?.close();
  }
}
