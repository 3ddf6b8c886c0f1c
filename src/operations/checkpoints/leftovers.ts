// What to do about the files of a todo whose work has just been turned down.

import { COMMAND } from "../../kernel/messages.js";
import type { Todo } from "../../kernel/model.js";
import { straysOf } from "../../kernel/scope/strays.js";
import type { Board } from "../../kernel/todo/board.js";
import { count, listed } from "../../kernel/words.js";
import { asLoopxError } from "../../system/errors.js";
import { inert } from "../../system/text.js";
import type { Session } from "../core/session.js";
import { warn } from "../core/session.js";
import { lookAt } from "../core/transact.js";
import { diffOf } from "./diff.js";
import { stepsOf, turnsWhere } from "./steps.js";
import { undo } from "./undo.js";

/** Takes back a todo's changes out of scope. If that cannot be done, the decision stands and a warning says why. */
async function takeBackStrays(session: Session, todoId: string): Promise<void> {
  try {
    const { files } = (await undo(session, { id: todoId, outOfScope: true })).undo;
    session.log(`Took back what ${todoId} changed out of scope: ${inert(listed(files, 20))}\n`);
  } catch (error) {
    const known = asLoopxError(error);
    if (!known) throw error;
    warn(session, `what ${todoId} changed out of scope is still there. ${known.message}`);
  }
}

/**
 * After a scope gate's answer or a cancellation. Changes out of scope are taken back if a person rejected them, or if
 * they are in loopx's own worktrees. For all else that is still in the files, the person is given the command.
 */
export async function seeToLeftovers(session: Session, { state }: Board, todo: Todo, rejected: boolean): Promise<void> {
  if (session.dryRun || todo.turn === undefined) return;
  const strays = straysOf(state, todo.goal).filter((stray) => stray.todo === todo.id);
  if (strays.length > 0 && (rejected || strays.every(({ team }) => team))) await takeBackStrays(session, todo.id);
  else if (strays.length > 0)
    warn(
      session,
      `${todo.id} changed files out of scope: ${listed(strays.flatMap(({ paths }) => paths))}. "${COMMAND.undoStrays(todo.id)}" takes them back.`,
    );
  if (todo.status !== "cancelled") return;
  const board = await lookAt(session, { need: { turns: "all", facts: "all", todos: [todo.id] } });
  const turns = turnsWhere(board.state, (turn) => turn.todo === todo.id && !turn.team);
  const { steps } = await stepsOf(session, board, turns).catch(() => ({ steps: [] }));
  const { files } = diffOf(
    session,
    board,
    steps.flatMap(({ deltas }) => deltas),
    false,
  );
  if (files.length > 0)
    warn(
      session,
      `${todo.id} has changed ${count(files.length, "file")}, which cancelling leaves as they are: ${listed(files.map(({ path }) => path))}. "${COMMAND.undo(todo.id)}" takes that back.`,
    );
}
