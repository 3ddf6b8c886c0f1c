// What an undo is to take back, worked out from the id that it was given.

import { sameClone } from "../../kernel/checkouts/clone.js";
import { callersTurn, mayWrite } from "../../kernel/lookup.js";
import type { Todo, Turn } from "../../kernel/model.js";
import { outOfScope } from "../../kernel/scope/scope.js";
import { isInReach, straysOf } from "../../kernel/scope/strays.js";
import type { Board } from "../../kernel/todo/board.js";
import type { RecordUndo } from "../../kernel/turn/undo.js";
import { listed } from "../../kernel/words.js";
import { pathOf } from "../../system/checkpoints/objects.js";
import type { Delta } from "../../system/checkpoints/trees.js";
import { LoopxError, usageError } from "../../system/errors.js";
import type { Session } from "../core/session.js";
import { stampsOf } from "../deliver/message.js";
import { goalOf } from "../views/goal.js";
import { ignoredAtMark } from "./snapshot.js";
import type { UndoRecord } from "./steps.js";
import { checkpointGone, deltasOfUndo, named, stepsOf, turnsWhere, undosIn } from "./steps.js";
import type { Reversal } from "./undo-files.js";
import type { RefRequest } from "./undo-refs.js";

export interface UndoRequest
  extends Pick<RecordUndo, "kind" | "note" | "cancel" | "ended">,
    Pick<UndoRecord, "turns" | "undid"> {
  todo: Todo;
  reversals: Reversal[];
  /** Set when the goal's refs may hold some of the work. */
  refs?: Pick<RefRequest, "whole" | "reopens" | "earlier">;
  /** The caller's open turn, if that is what is undone. */
  own?: Turn;
}

/** Takes back what stands of these turns: everything, or with `onlyStrays` what they changed out of scope. */
async function ofTurns(
  session: Session,
  board: Board,
  todo: Todo,
  turns: Turn[],
  onlyStrays: boolean,
): Promise<Pick<UndoRequest, "turns" | "reversals">> {
  const { steps, unkept, missing } = await stepsOf(session, board, turns);
  const strays = straysOf(board.state, todo.goal).filter((stray) => stray.todo === todo.id);
  const needed = missing.find((turn) => !onlyStrays || strays.some((stray) => stray.checkpoint === turn.checkpoint));
  if (needed) throw checkpointGone(session, needed.id, needed);
  const lacking = onlyStrays
    ? strays.filter(({ checkpoint }) => !checkpoint).map(() => todo.id)
    : unkept.map(({ id }) => id);
  if (lacking.length > 0) {
    const message = `loopx has no checkpoint of ${listed([...new Set(lacking)])}, which ran under an earlier release, without git, or out of this machine's sight. Nothing was changed. Put its files back by hand.`;
    throw new LoopxError("checkpoint_missing", message, { hint: `loopx diff ${todo.id}` });
  }
  const elsewhere = steps.find(({ turn }) => !sameClone(turn, session.actor));
  if (elsewhere) throw checkpointGone(session, elsewhere.turn.id, elsewhere.turn);
  const goal = goalOf(board, todo.goal);
  const strayPaths = (turn: Turn, deltas: Delta[]): Set<string> =>
    new Set([
      ...strays.flatMap((stray) =>
        isInReach(stray, turn) && (stray.checkpoint === turn.checkpoint || stray.at <= turn.claimedAt)
          ? stray.paths
          : [],
      ),
      ...(mayWrite(board.state, turn)
        ? outOfScope(
            goal,
            todo,
            deltas.map(({ name }) => pathOf(name)),
          )
        : []),
    ]);
  const chosen = steps
    .map(({ turn, deltas }) => {
      const paths = onlyStrays ? strayPaths(turn, deltas) : undefined;
      return { turn, deltas: deltas.filter(({ name }) => paths?.has(pathOf(name)) ?? true) };
    })
    .filter(({ deltas }) => deltas.length > 0);
  return {
    // A turn that may still write has no end yet, and will simply end without these changes.
    turns: chosen
      .filter(({ turn }) => !mayWrite(board.state, turn))
      .map(({ turn, deltas }) => ({
        turn: turn.id,
        paths: onlyStrays ? deltas.map(({ name }) => pathOf(name)) : undefined,
      })),
    reversals: await Promise.all(
      chosen.toReversed().map(async ({ turn, deltas }) => ({
        turn: turn.id,
        workspace: turn.workspace,
        from: turn.checkpoint as string,
        deltas,
        ignored: await ignoredAtMark(session, turn),
      })),
    ),
  };
}

/** A todo's work on a team's refs goes as a whole, also where its turns have no checkpoints. */
async function ofTodo(
  session: Session,
  board: Board,
  todo: Todo,
  turns: Turn[],
): Promise<Pick<UndoRequest, "turns" | "reversals">> {
  const found = await stepsOf(session, board, turns);
  const unkept = [...found.unkept, ...found.missing].filter(({ team }) => team);
  const parts = await ofTurns(
    session,
    board,
    todo,
    turns.filter((turn) => !unkept.includes(turn)),
    false,
  );
  return { ...parts, turns: [...parts.turns, ...unkept.map(({ id }) => ({ turn: id }))] };
}

export async function requestFor(
  session: Session,
  board: Board,
  id: string,
  input: { note?: string; cancel?: boolean; outOfScope?: boolean },
  hasRefs: boolean,
): Promise<UndoRequest> {
  const { note, cancel, outOfScope: onlyStrays = false } = input;
  const { todo, turn, undo: earlier } = named(board.state, id);
  const kind = undoKindOf(board, id, onlyStrays);
  const request = { todo, kind, note, cancel };
  if (earlier) {
    if (!earlier.stands) throw usageError(`${id} has been undone already.`, "loopx history --grep undo");
    const reversals = deltasOfUndo(session, earlier).map((part, index) => ({
      ...part,
      from: earlier.workspaces[index]?.from as string,
    }));
    const refs = hasRefs ? { whole: false, reopens: false, earlier: earlier.refs } : undefined;
    // An undo that put a done todo's work back is undone like that work itself.
    const restored = undosIn(board.state).find((each) => each.id === earlier.undid)?.ended;
    return {
      ...request,
      ...(restored && { kind: "work" }),
      ended: restored ? undefined : earlier.ended,
      turns: [],
      undid: id,
      reversals,
      refs,
    };
  }
  const all = turnsWhere(board.state, (each) => each.todo === todo.id);
  const turns = turn && !(kind === "own" && onlyStrays) ? [turn] : all;
  const whole =
    kind === "work" && [...stampsOf(board.state, todo).keys()].every((standing) => !turn || standing === turn.id);
  const parts = await (whole ? ofTodo(session, board, todo, turns) : ofTurns(session, board, todo, turns, onlyStrays));
  if (parts.reversals.length + parts.turns.length === 0 && (kind !== "work" || todo.status !== "done"))
    throw usageError(`${id} has no changes${onlyStrays ? " out of scope" : ""} to undo.`, `loopx diff ${id}`);
  const refs = hasRefs ? { whole, reopens: kind === "work" } : undefined;
  return { ...request, ...parts, refs, own: kind === "own" ? turn : undefined };
}

export function undoKindOf(board: Board, id: string, onlyStrays = false): RecordUndo["kind"] {
  const { turn, undo: earlier } = named(board.state, id);
  return earlier ? "undo" : turn === callersTurn(board) ? "own" : onlyStrays ? "strays" : "work";
}
