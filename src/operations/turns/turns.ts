// Opening a turn, keeping it, and giving it up.

import { needsReadback } from "../../kernel/effect.js";
import type { Turn } from "../../kernel/model.js";
import type { Work } from "../../kernel/scope/work.js";
import type { Board } from "../../kernel/todo/board.js";
import type { Claim } from "../../kernel/turn/claim.js";
import { turnToRelease } from "../../kernel/turn/release.js";
import { branchTips } from "../../system/workspace/incoming.js";
import { isVisible, markOf, snapshotOf, workspaceOf } from "../checkpoints/snapshot.js";
import { commit } from "../core/commit.js";
import { duration, type InputOf, notes, object, optional, type ParsedOf, parse, text } from "../core/input.js";
import { placeOf, type Session } from "../core/session.js";
import { accepted, type Committed, type Context, lookAt } from "../core/transact.js";
import { type TodoView, todoViewOf } from "../views/todo.js";
import { type TurnView, turnView } from "../views/turn.js";
import { leftoversIn, workOf } from "./work.js";

export interface TurnResult {
  todo: TodoView;
  turn: TurnView;
}

export function turnResult({
  result,
  board,
}: Pick<Committed<{ turn: string; todo: string }>, "result" | "board">): TurnResult {
  return { todo: todoViewOf(board, result.todo), turn: turnView(board.state.turns.get(result.turn) as Turn) };
}

/** The caller's turns, and the todo that it names. */
export function turnContext(session: Session, todoId: string | undefined): Context {
  return { need: { agents: [session.actor.id], todos: [todoId] } };
}

/** A claim asks the readback of an unknown effect first. */
export async function reconcileFirst(session: Session, board: Board): Promise<void> {
  for (const effect of board.state.effects.values()) {
    const applies =
      needsReadback(effect) && (session.goalId === undefined || (effect.goal ?? session.goalId) === session.goalId);
    if (applies && !session.dryRun) await (await import("../effects/effects.js")).askReadback(session, effect);
  }
}

const leaseInput = () => object({ todoId: optional(text()), ttl: optional(duration()) });
export type LeaseInput = InputOf<typeof leaseInput>;

export async function openTurn(
  session: Session,
  { todoId, ttl }: ParsedOf<typeof leaseInput>,
  launch?: Pick<Claim, "launched" | "host" | "pushesBack" | "looksAgain" | "allowed" | "team">,
  beforeClaim?: (turn: Turn) => void,
): Promise<Committed<{ turn: string; todo: string }>> {
  const context = turnContext(session, todoId);
  const checkout = await snapshotOf(session);
  const board = await lookAt(session, { ...context, checkout });
  await reconcileFirst(session, board);
  const leftovers = await leftoversIn(session, board, checkout);
  // A team merges whatever a worktree holds, so there all of it has to be in scope.
  const tips = launch?.team ? undefined : branchTips(placeOf(session), checkout.head);
  const { checkpoint, manifestBlob } = await markOf(session, checkout, tips);
  const beforeCommit: Context["beforeCommit"] = ({ events, state }) => {
    const turn = state.turns.get(events.find(({ type }) => type === "turn_claimed")?.turn ?? "");
    if (turn) beforeClaim?.(turn);
  };
  return commit(
    session,
    {
      type: "claim",
      goal: session.goalId,
      todo: todoId,
      leaseTtlMs: ttl,
      checkpoint,
      manifestBlob,
      leftovers,
      ...launch,
    },
    { ...context, checkout: board.checkout, beforeCommit },
  );
}

export async function claimTodo(session: Session, input: LeaseInput = {}): Promise<TurnResult> {
  return turnResult(await openTurn(session, parse(leaseInput(), input)));
}

export async function renewLease(session: Session, input: LeaseInput = {}): Promise<TurnResult> {
  const { todoId, ttl } = parse(leaseInput(), input);
  return turnResult(
    await commit(session, { type: "renew", todo: todoId, leaseTtlMs: ttl }, turnContext(session, todoId)),
  );
}

/** A turn's work so far, if its workspace can be seen from here. */
export async function visibleWork(session: Session, board: Board, turn: Turn): Promise<Work | undefined> {
  if (turn.machine !== session.actor.machine || !isVisible(session, turn)) return undefined;
  return workOf(session, board, turn, await snapshotOf(session, workspaceOf(session, turn)));
}

const releaseInput = () => object({ todoId: optional(text()), turnId: optional(text()), note: optional(notes()) });
export type ReleaseTodoInput = InputOf<typeof releaseInput>;

export async function releaseTodo(session: Session, input: ReleaseTodoInput = {}): Promise<TurnResult> {
  const { todoId, turnId, note } = parse(releaseInput(), input);
  const context = turnContext(session, todoId);
  const board = await lookAt(session, context);
  const work = await visibleWork(session, board, accepted(turnToRelease(board, todoId)));
  return turnResult(await commit(session, { type: "release", todo: todoId, turn: turnId, note, work }, context));
}
