// Sending a draft is a turn on its todo, which holds the approval, and one effect under the draft's id.

import { openTurnOf } from "../../kernel/lookup.js";
import { isFinished } from "../../kernel/retention.js";
import { commit } from "../../operations/core/commit.js";
import { duration, type InputOf, object, optional, parse, text } from "../../operations/core/input.js";
import type { Session } from "../../operations/core/session.js";
import { lookAt } from "../../operations/core/transact.js";
import { reconcileEffect, runEffect } from "../../operations/effects/effects.js";
import { providerFor } from "../../operations/extensions/providers.js";
import { claimTodo, releaseTodo } from "../../operations/turns/turns.js";
import { completeTodo } from "../../operations/turns/writeback.js";
import { asLoopxError, usageError } from "../../system/errors.js";
import { type DraftView, draftView } from "./drafts.js";
import { draftIn, needOf } from "./rules/drafts.js";

const sendInput = () => object({ draft: text(), timeout: optional(duration()) });

/** Throws while an earlier attempt's outcome is still open. */
async function settle(session: Session, key: string): Promise<void> {
  try {
    await reconcileEffect(session, { key });
  } catch (error) {
    if (asLoopxError(error)?.code !== "effect_failed") throw error;
  }
}

export async function sendDraft(
  caller: Session,
  input: InputOf<typeof sendInput>,
): Promise<{ draft: DraftView; ran: boolean }> {
  const { draft: key } = parse(sendInput(), input);
  const { timeout = "2m" } = input;
  const context = { need: { ...needOf(key), agents: [caller.actor.id] } };
  const board = await lookAt(caller, context);
  const draft = draftIn(board.state.facts.get(key));
  if (!draft) throw usageError(`There is no draft "${key}".`, "loopx office drafts");
  const session = { ...caller, goalId: draft.goal };
  const result = async (ran: boolean): Promise<{ draft: DraftView; ran: boolean }> => ({
    draft: draftView((await lookAt(session, context)).state, draft),
    ran,
  });
  providerFor(session, "effect", draft.content.provider);
  const earlier = board.state.effects.get(key)?.status;
  if (earlier === "running" || earlier === "unknown") await settle(session, key);
  const todo = board.state.todos.get(key);
  if (earlier === "applied" && todo && isFinished(todo)) return result(false);

  const isHeld = openTurnOf(board)?.todo === key;
  if (!isHeld) await claimTodo(session, { todoId: key });
  if (session.dryRun) return result(false);
  let ran: boolean;
  try {
    // These providers report a failure only when they are sure that nothing was sent, so trying again is safe.
    ({ ran } = await runEffect(session, { key, ...draft.content, timeout, retry: true }));
  } catch (error) {
    // An agent that claimed the todo may try again in its turn.
    if (!isHeld || session.actor.person) await releaseTodo(session, { todoId: key });
    throw error;
  }
  const evidence = `The effect "${key}" is applied.`;
  await commit(session, { type: "recordProof", todo: key, text: evidence }, context);
  await completeTodo(session, { todoId: key, evidence });
  return result(ran);
}
