// `loopx undo`: taking changes back, and keeping all that came after them.
import { randomUUID } from "node:crypto";
import { rmdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { sameClone, sharesFiles } from "../../kernel/checkouts/clone.js";
import { callersTurn, mayWrite } from "../../kernel/lookup.js";
import type { Todo, Turn } from "../../kernel/model.js";
import { Refusal } from "../../kernel/refusal.js";
import { outOfScope } from "../../kernel/scope/scope.js";
import type { PutBack } from "../../kernel/scope/strays.js";
import { isInReach, straysOf } from "../../kernel/scope/strays.js";
import type { Board } from "../../kernel/todo/board.js";
import type { RecordUndo } from "../../kernel/turn/undo.js";
import { listed } from "../../kernel/words.js";
import { statsIn } from "../../system/checkpoints/files.js";
import { ignoredAt } from "../../system/checkpoints/ignored.js";
import { pathOf } from "../../system/checkpoints/objects.js";
import { replay } from "../../system/checkpoints/replay.js";
import { applyPlan, obstaclesTo, stagePlan } from "../../system/checkpoints/restore.js";
import { MAX_KEPT_BYTES } from "../../system/checkpoints/take.js";
import type { Delta } from "../../system/checkpoints/trees.js";
import { entriesOf, isKept, reversed, sameEntry, treeWith } from "../../system/checkpoints/trees.js";
import { bestEffort, EXIT, LoopxError, usageError } from "../../system/errors.js";
import { canBeObserved } from "../../system/project.js";
import { commit } from "../core/commit.js";
import type { InputOf } from "../core/input.js";
import { flag, notes, object, optional, parse, text } from "../core/input.js";
import type { Session } from "../core/session.js";
import { accepted, lookAt, rehearse } from "../core/transact.js";
import { goalOf } from "../views/goal.js";
import { plansFolder } from "./pending.js";
import type { Snapshot } from "./snapshot.js";
import { checkpointsOf, snapshotOf, workspaceOf } from "./snapshot.js";
import type { UndoRecord } from "./steps.js";
import { checkpointGone, deltasOfUndo, named, stepsOf, turnsWhere, undosIn, WHOLE_PAST } from "./steps.js";

export interface UndoView {
  /** "loopx undo" with this id puts the files back. */
  id: string;
  todo_id: string;
  files: string[];
  /** Files that git ignores, or ignored then. An undo never touches those. */
  left_alone: string[];
  /** The earlier undo that this one reversed. */
  undid: string | null;
  todo_status: Todo["status"];
  todo_status_before: Todo["status"];
}

/** Changes to take back in one workspace, newest first. `from` is the checkpoint from before them. */
interface Reversal {
  workspace: string;
  from: string;
  deltas: Delta[];
}

interface Request extends Pick<RecordUndo, "kind" | "note" | "cancel" | "ended">, Pick<UndoRecord, "turns" | "undid"> {
  todo: Todo;
  reversals: Reversal[];
}

/** What has to change in a workspace. It throws unless all of that can be done. */
function planFor(
  session: Session,
  id: string,
  now: Snapshot,
  reversals: Reversal[],
): { deltas: Delta[]; leftAlone: string[] } {
  const checkpoints = checkpointsOf(session);
  const place = { root: now.root, env: session.env };
  const current = entriesOf(checkpoints, now.checkpoint as string);
  const statsOf = statsIn(now.root);
  const isIgnoredNow = (name: string): boolean => !current.has(name) && statsOf(name)?.isDirectory() === false;
  const ignored = new Set(
    reversals.flatMap(({ from, deltas }) => [
      ...ignoredAt(
        checkpoints,
        place,
        from,
        deltas.flatMap((delta) => (delta.from ? [] : delta.name)),
      ),
      ...deltas.map(({ name }) => name).filter(isIgnoredNow),
    ]),
  );
  const backwards = reversals.flatMap(({ deltas }) => deltas.filter(({ name }) => !ignored.has(name)).map(reversed));
  const { deltas, conflicts } = replay(checkpoints, backwards, current);
  const inTheWay = [...conflicts, ...obstaclesTo(now.root, deltas)].map(pathOf);
  if (inTheWay.length > 0) {
    const message = `Later work is in the way of undoing ${id}: ${listed(inTheWay, 20)}. Nothing was changed. Undo that work first, or change these files by hand.`;
    throw new LoopxError("undo_conflict", message, {
      hint: `loopx diff ${id}`,
      exitCode: EXIT.refused,
      details: { files: inTheWay },
    });
  }
  const unkept = deltas.filter((delta) => !isKept(delta)).map(({ name }) => pathOf(name));
  if (unkept.length > 0) {
    const message = `${id} cannot be undone, since loopx keeps no file that is larger than ${MAX_KEPT_BYTES / 2 ** 20} MB or unreadable: ${listed(unkept)}. Nothing was changed. Put such a file back by hand, or delete it if it is new, and run the undo again.`;
    throw new LoopxError("file_not_kept", message, { hint: `loopx diff ${id}` });
  }
  return { deltas, leftAlone: [...ignored].map(pathOf) };
}

/** The strays that lose their change when these paths of the request's todo are taken back. */
function straysUndone({ state }: Board, { todo, reversals, undid }: Request): PutBack[] {
  const paths = new Set(reversals.flatMap(({ deltas }) => deltas.map(({ name }) => pathOf(name))));
  const starts = new Set(reversals.map(({ from }) => from));
  return straysOf(state, todo.goal)
    .filter((stray) => !undid && stray.todo === todo.id && starts.has(stray.checkpoint ?? ""))
    .map((stray) => ({ todo: todo.id, at: stray.at, paths: stray.paths.filter((path) => paths.has(path)) }));
}

/** Turns that are open in a workspace would otherwise take these deltas for their own work. */
function writtenBeside(
  session: Session,
  { state }: Board,
  workspace: string,
  deltas: Delta[],
): NonNullable<RecordUndo["beside"]> {
  const isBeside = (turn: Turn): boolean => mayWrite(state, turn) && sharesFiles(turn, { ...session.actor, workspace });
  return turnsWhere(state, isBeside).flatMap(({ id, checkpoint, checkWrote }) => {
    if (!checkpoint) return [];
    const [start, notItsOwn] = [entriesOf(checkpointsOf(session), checkpoint), new Map(checkWrote)];
    const untouched = deltas.filter(
      ({ name, from }) => sameEntry(start.get(name), from) || notItsOwn.get(pathOf(name)) === (from?.id ?? ""),
    );
    return [[id, untouched.map(({ name, to }) => [pathOf(name), to?.id ?? ""])]];
  });
}

async function perform(session: Session, board: Board, id: string, request: Request): Promise<UndoView> {
  const { todo, kind, note, cancel, ended, turns, undid, reversals } = request;
  const context = { need: { todos: [todo.id], agents: [session.actor.id] } };
  const command = {
    type: "recordUndo" as const,
    todo: todo.id,
    kind,
    note,
    cancel,
    ended,
    putBack: straysUndone(board, request),
    strays: undosIn(board.state).find((earlier) => earlier.id === undid)?.strays,
  };
  await rehearse(session, { ...command, files: 0, data: {} }, context);
  const checkpoints = checkpointsOf(session);
  const plans = [];
  for (const workspace of new Set(reversals.map((reversal) => reversal.workspace))) {
    const root = workspaceOf(session, { workspace });
    if (!canBeObserved(root))
      throw new LoopxError("checkout_missing", `${id} changed files in ${root}, which is gone. Nothing was changed.`);
    const now = await snapshotOf(session, root);
    const planned = planFor(
      session,
      id,
      now,
      reversals.filter((reversal) => reversal.workspace === workspace),
    );
    plans.push({
      ...planned,
      workspace,
      from: now.checkpoint as string,
      to: treeWith(checkpoints, now.checkpoint, planned.deltas),
    });
  }
  const files = plans.flatMap(({ deltas }) => deltas.map(({ name }) => pathOf(name)));
  // A person's undo is not a turn's work. An agent's is, even where it takes back an earlier turn's changes.
  const beside =
    kind === "own" ? [] : plans.flatMap(({ workspace, deltas }) => writtenBeside(session, board, workspace, deltas));
  const { machine, clone } = session.actor;
  const data: UndoRecord = {
    ...{ todo: todo.id, plan: randomUUID(), machine, clone, turns, undid },
    workspaces: plans.map(({ workspace, from, to }) => ({ workspace, from, to })),
    ended: todo.status === "done" ? { verified: todo.verified, turn: todo.turn } : undefined,
  };
  const folder = join(plansFolder(session.project), data.plan);
  try {
    if (!session.dryRun)
      stagePlan(checkpoints, folder, {
        workspaces: plans.map(({ workspace, deltas }) => ({ workspace, deltas })),
        refs: [],
      });
    const { result, board: after } = await commit(session, { ...command, files: files.length, data, beside }, context);
    if (!session.dryRun) applyPlan(folder, session.project.root, session.env);
    return {
      id: result.undo,
      todo_id: todo.id,
      files,
      left_alone: plans.flatMap(({ leftAlone }) => leftAlone),
      undid: undid ?? null,
      todo_status: (after.state.todos.get(todo.id) ?? todo).status,
      todo_status_before: todo.status,
    };
  } catch (error) {
    const { state } = await lookAt(session, { need: { facts: "all" } });
    if (!undosIn(state).some(({ plan }) => plan === data.plan)) rmSync(folder, { recursive: true, force: true });
    throw error;
  } finally {
    await bestEffort(() => rmdirSync(plansFolder(session.project)));
  }
}

/** Takes back what stands of these turns: everything, or with `onlyStrays` what they changed out of scope. */
async function ofTurns(
  session: Session,
  board: Board,
  todo: Todo,
  turns: Turn[],
  onlyStrays: boolean,
): Promise<Pick<Request, "turns" | "reversals">> {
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
    reversals: chosen
      .toReversed()
      .map(({ turn, deltas }) => ({ workspace: turn.workspace, from: turn.checkpoint as string, deltas })),
  };
}

const undoInput = () => object({ id: optional(text()), note: optional(notes()), cancel: flag(), outOfScope: flag() });
export type UndoInput = InputOf<typeof undoInput>;

export async function undo(session: Session, input: UndoInput = {}): Promise<{ undo: UndoView }> {
  const { id: given, note, cancel, outOfScope: onlyStrays = false } = parse(undoInput(), input);
  const board = await lookAt(session, { need: { ...WHOLE_PAST, agents: [session.actor.id] } });
  const own = callersTurn(board);
  if (given === undefined && own instanceof Refusal && session.actor.person)
    throw usageError("Name the todo or the turn to undo.", "loopx todo list --all");
  const id = given ?? accepted(own).id;
  const { todo, turn, undo: earlier } = named(board.state, id);
  const isOwn = turn !== undefined && turn === own;
  const kind = earlier ? "undo" : isOwn ? "own" : onlyStrays ? "strays" : "work";
  await rehearse(
    session,
    { type: "recordUndo", todo: todo.id, kind, cancel, files: 0, data: {} },
    { need: { todos: [todo.id], agents: [session.actor.id] } },
  );
  if (earlier) {
    if (!earlier.stands) throw usageError(`${id} has been undone already.`, "loopx history --grep undo");
    const reversals = deltasOfUndo(session, earlier).map((part, index) => ({
      ...part,
      from: earlier.workspaces[index]?.from as string,
    }));
    return {
      undo: await perform(session, board, id, {
        todo,
        kind,
        note,
        cancel,
        ended: earlier.ended,
        turns: [],
        undid: id,
        reversals,
      }),
    };
  }
  const turns = turn && !(isOwn && onlyStrays) ? [turn] : turnsWhere(board.state, (each) => each.todo === todo.id);
  const parts = await ofTurns(session, board, todo, turns, onlyStrays);
  if (parts.reversals.length === 0 && (kind !== "work" || todo.status !== "done"))
    throw usageError(`${id} has no changes${onlyStrays ? " out of scope" : ""} to undo.`, `loopx diff ${id}`);
  return { undo: await perform(session, board, id, { todo, kind, note, cancel, ...parts }) };
}
