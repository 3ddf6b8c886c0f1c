// Writing a turn back: observe the workspace, run the check, and let the kernel judge.

import { sameWorkspace } from "../../kernel/checkouts/clone.js";
import { acceptedCheck } from "../../kernel/gate/allowance.js";
import { KEPT } from "../../kernel/limits.js";
import { callersTurn } from "../../kernel/lookup.js";
import type { CheckResult, Doubt, Evidence, Todo, Turn } from "../../kernel/model.js";
import { isFinished } from "../../kernel/retention.js";
import type { Board } from "../../kernel/todo/board.js";
import { FLAKY } from "../../kernel/turn/flaky.js";
import type { WriteBack } from "../../kernel/turn/judge.js";
import { asksForDone } from "../../kernel/turn/judge.js";
import type { WrittenBack } from "../../kernel/turn/writeback.js";
import { claimsFirst } from "../../kernel/turn/writeback.js";
import { brief } from "../../kernel/words.js";
import { LoopxError, usageError } from "../../system/errors.js";
import type { Snapshot } from "../checkpoints/snapshot.js";
import { markOf, snapshotOf } from "../checkpoints/snapshot.js";
import { commit } from "../core/commit.js";
import {
  count,
  dollars,
  duration,
  flag,
  type InputOf,
  list,
  name,
  notes,
  object,
  oneOf,
  optional,
  type ParsedOf,
  parse,
  text,
} from "../core/input.js";
import { type Session, warn } from "../core/session.js";
import { accepted, keepBlob, lookAt, rehearse } from "../core/transact.js";
import type { Memo } from "../proof/compare.js";
import { type GateView, gateView } from "../views/gate.js";
import { goalOf } from "../views/goal.js";
import { type EvidenceView, evidenceView } from "../views/turn.js";
import type { CheckedWorkspace } from "./check.js";
import { checkWorkspace } from "./check.js";
import { pointTo } from "./evidence.js";
import { keepingLease } from "./lease.js";
import { reconcileFirst, type TurnResult, turnContext, turnResult } from "./turns.js";
import { lastSeenIn, leftoversIn, workOf } from "./work.js";

export interface WriteBackResult extends TurnResult {
  progress: boolean;
  evidence: EvidenceView;
  /** The ids of the todos that `followUp` added. */
  follow_ups: string[];
  /** The question that now stands in the todo's way, if any. */
  gate: GateView | null;
}

const fields = () => ({
  todoId: optional(text()),
  note: optional(notes()),
  evidence: optional(notes()),
  evidencePath: optional(list(text())),
  followUp: optional(list(text())),
  tokens: optional(count()),
  costUsd: optional(dollars()),
  checkTimeout: optional(duration()),
  acceptScope: flag(),
  testsChanged: optional(notes()),
});
const updateInput = () =>
  object({ ...fields(), status: optional(oneOf(["open", "done", "blocked", "changes-requested"])) });
const completeInput = () => object(fields());
const handoffInput = () => object({ ...fields(), to: name(), note: notes() });
export type UpdateTodoInput = InputOf<typeof updateInput>;
export type CompleteTodoInput = InputOf<typeof completeInput>;
export type HandOffTodoInput = InputOf<typeof handoffInput>;

export interface WriteBackRequest extends ParsedOf<typeof updateInput>, Pick<WriteBack, "handoffTo" | "worker"> {
  /** After an interruption there is no time for the check. */
  skipCheck?: boolean;
}

/** The turn's work and, for a todo that is claimed and completed in one step, the claim. */
async function startingPoint(
  session: Session,
  board: Board,
  turn: Turn | undefined,
  todo: Todo | undefined,
  now: Snapshot,
): Promise<Pick<WriteBack, "work" | "claim">> {
  if (turn && sameWorkspace(turn, session.actor)) return { work: await workOf(session, board, turn, now) };
  if (turn || !todo) return { work: { changes: [] } };
  await reconcileFirst(session, board);
  // A person's changes between turns join the baseline. An agent's are the work of the turn that it completes.
  const earlier = session.actor.person ? undefined : await lastSeenIn(session, now);
  const { checkpoint, manifestBlob, head } = earlier ?? (await markOf(session, now));
  const start = {
    ...session.actor,
    goal: todo.goal,
    todo: todo.id,
    revision: earlier ? "" : now.revision,
    checkpoint,
    manifestBlob,
    head,
  };
  return {
    work: await workOf(session, board, start, now),
    claim: { checkpoint, manifestBlob, leftovers: await leftoversIn(session, board, now) },
  };
}

export async function writeBack(session: Session, request: WriteBackRequest): Promise<WriteBackResult> {
  const { todoId, note, tokens, costUsd, acceptScope, handoffTo, worker } = request;
  const status = request.status === "open" ? undefined : request.status;
  if ((status === "blocked" || status === "changes-requested") && note === undefined) {
    throw usageError(`--status ${status} needs a --note with the ${status === "blocked" ? "question" : "findings"}.`);
  }
  const checkout = await snapshotOf(session);
  const board = await lookAt(session, { ...turnContext(session, todoId), checkout });
  const context = { ...turnContext(session, todoId), checkout: board.checkout };
  const turn = claimsFirst(board, { todo: todoId, status }) ? undefined : accepted(callersTurn(board, todoId));
  const todo = board.state.todos.get(turn?.todo ?? (todoId as string));
  const start = await startingPoint(session, board, turn, todo, checkout);
  const { changes } = start.work;
  if (start.work.uncompared)
    warn(
      session,
      `the files from before ${turn?.id ?? todoId} are gone, so loopx cannot tell all that it changed, and verifies nothing.`,
    );
  const command = {
    type: "writeBack" as const,
    todo: todoId,
    ...{ status, note, tokens, costUsd, acceptScope, handoffTo, worker },
    ...start,
    evidenceText: request.evidence,
    evidenceFiles: request.evidencePath?.length
      ? request.evidencePath.map((path) => pointTo(session, path))
      : undefined,
    followUps: request.followUp,
    testReason: request.testsChanged,
    uncommitted: checkout.manifest.dirty.map(([path, , id]): [string, string] => [path, id]),
    changedBlob:
      changes.length > KEPT.changedPaths
        ? await keepBlob(session, JSON.stringify(changes.map(({ path }) => path)))
        : undefined,
  };

  const check = todo && !isFinished(todo) && !request.skipCheck ? acceptedCheck(todo) : undefined;
  let ran: CheckedWorkspace | undefined;
  let doubts: Doubt[] | undefined;
  const memo: Memo = new Map();
  if (todo && check) {
    const assumed: CheckResult = { command: check.command, outcome: "passed", durationMs: 0 };
    const rehearsed = await rehearse(
      session,
      { ...command, check: status === "done" ? { result: assumed } : undefined },
      context,
    );
    if (session.dryRun) return resultOf(rehearsed);
    // What an earlier run of the check wrote in this turn is still not the turn's own.
    const byCheck = new Map(turn?.checkWrote);
    const own = { ...start.work, changes: changes.filter(({ path, id }) => byCheck.get(path) !== id) };
    const run = async (): Promise<CheckedWorkspace> => {
      const checked = await checkWorkspace(
        session,
        goalOf(board, todo.goal),
        check,
        checkout,
        own,
        request.checkTimeout,
      );
      const { trial } = checked;
      if (todo.everyMs || !trial.passed || !asksForDone(board, todo, command, true)) return checked;
      const finishing = { todo, turn, start: (turn ?? start.claim)?.checkpoint, work: own, now: checkout, trial, memo };
      const timed = { ...check, timeoutMs: request.checkTimeout ?? check.timeoutMs };
      const proved = await (await import("../proof/prove.js")).proveTodo(session, timed, finishing);
      doubts = proved.doubts;
      return { ...checked, runs: proved.runs };
    };
    ran = await (turn ? keepingLease(session, turn, board.now, run) : run());
  }
  const passed = ran?.trial.passed
    ? { command: ran.result.command, revision: ran.after, trial: ran.trial, snapshot: checkout }
    : undefined;
  const committed = await commit(
    session,
    { ...command, check: ran, doubts },
    { ...context, earlier: { passed, memo } },
  ).catch(async (error: unknown) => {
    // No turn was opened to keep the failure, and a second try that passes has to be known for what it is.
    if (!turn && ran && error instanceof LoopxError && error.code === "check_failed")
      await commit(session, { type: "recordCheck", todo: todoId, check: ran }, context);
    throw error;
  });
  const isDone = committed.board.state.todos.get(committed.result.todo)?.status === "done";
  for (const { message } of doubts ?? [])
    warn(session, `${committed.result.todo} is ${isDone ? "done, but not verified" : "not done"}. ${message}`);
  const kept = committed.board.state.turns.get(committed.result.turn)?.evidence?.check;
  if (kept?.flaky) warn(session, `the check "${brief(kept.command)}" ${FLAKY}.`);
  return resultOf(committed);
}

function resultOf(committed: { result: WrittenBack; board: Board }): WriteBackResult {
  const { result, board } = committed;
  const gate = board.gatesOn.get(result.todo)?.find(({ status }) => status === "pending");
  const evidence = evidenceView(board.state.turns.get(result.turn)?.evidence as Evidence);
  return {
    ...turnResult(committed),
    progress: result.progress,
    evidence,
    follow_ups: result.followUps,
    gate: gate ? gateView(gate) : null,
  };
}

export async function updateTodo(session: Session, input: UpdateTodoInput = {}): Promise<WriteBackResult> {
  return writeBack(session, parse(updateInput(), input));
}

export async function completeTodo(session: Session, input: CompleteTodoInput = {}): Promise<WriteBackResult> {
  return writeBack(session, { ...parse(completeInput(), input), status: "done" });
}

export async function handOffTodo(session: Session, input: HandOffTodoInput): Promise<WriteBackResult> {
  const { to, ...given } = parse(handoffInput(), input);
  return writeBack(session, { ...given, handoffTo: to });
}
