import { randomUUID } from "node:crypto";
import { rmdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { sharesFiles } from "../../kernel/checkouts/clone.js";
import { callersTurn, isEnded, mayWrite } from "../../kernel/lookup.js";
import { COMMAND } from "../../kernel/messages.js";
import type { Todo, Turn } from "../../kernel/model.js";
import { Refusal } from "../../kernel/refusal.js";
import type { PutBack } from "../../kernel/scope/strays.js";
import { straysOf } from "../../kernel/scope/strays.js";
import type { Board } from "../../kernel/todo/board.js";
import type { RecordUndo } from "../../kernel/turn/undo.js";
import { listed } from "../../kernel/words.js";
import { keptRefs } from "../../system/checkpoints/commits.js";
import type { Checkpoints } from "../../system/checkpoints/objects.js";
import { pathOf } from "../../system/checkpoints/objects.js";
import { replay } from "../../system/checkpoints/replay.js";
import { applyPlan, stagePlan } from "../../system/checkpoints/restore.js";
import type { Delta } from "../../system/checkpoints/trees.js";
import { entriesOf, reversed, sameEntry, treeWith } from "../../system/checkpoints/trees.js";
import { bestEffort, usageError } from "../../system/errors.js";
import { commitOf } from "../../system/worktree.js";
import { branchOf, isRepository, withRefsLocked } from "../checkouts/branch.js";
import { refOf } from "../checkouts/worktrees.js";
import { commit } from "../core/commit.js";
import type { InputOf } from "../core/input.js";
import { flag, notes, object, optional, parse, text } from "../core/input.js";
import { placeOf, type Session, storeOf, warn } from "../core/session.js";
import { accepted, lookAt, rehearse } from "../core/transact.js";
import { workflowsIn } from "../core/workflow.js";
import { guardedFor } from "../sandbox/guarded.js";
import { goalOf } from "../views/goal.js";
import { plansFolder } from "./pending.js";
import { checkpointsOf } from "./snapshot.js";
import type { UndoRecord } from "./steps.js";
import { named, turnsWhere, undosIn, WHOLE_PAST } from "./steps.js";
import { conflictError, InTheWay } from "./undo-conflict.js";
import type { Reversal } from "./undo-files.js";
import { planFiles } from "./undo-files.js";
import { awaitSavedWork, planRefs } from "./undo-refs.js";
import type { UndoRequest } from "./undo-request.js";
import { requestFor, undoKindOf } from "./undo-request.js";
import { proofFilesAfter } from "./undo-tests.js";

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

/** What a team did is taken back on its refs. Only an agent in its own turn changes a worktree, and only the one it is in. */
function placesOf(
  { state }: Board,
  { todo, reversals, own }: UndoRequest,
): { inFiles: Reversal[]; onRefs: Reversal[] } {
  const worktrees = new Set(
    turnsWhere(state, (turn) => turn.todo === todo.id && Boolean(turn.team)).map(({ workspace }) => workspace),
  );
  const teams = reversals.filter(({ workspace }) => worktrees.has(workspace));
  const others = reversals.filter(({ workspace }) => !worktrees.has(workspace));
  if (!own?.team) return { inFiles: others, onRefs: teams };
  return { inFiles: teams.map((reversal) => ({ ...reversal, workspace: own.workspace })), onRefs: [] };
}

/** Two trees that differ by what is taken back on refs, so that `diff` can show that too. */
function shownFor(checkpoints: Checkpoints, onRefs: Reversal[]): UndoRecord["workspaces"] {
  const { deltas } = replay(
    checkpoints,
    onRefs.flatMap((reversal) => reversal.deltas.map(reversed)),
  );
  const [from, to] =
    deltas.length > 0 ? [deltas.map(reversed), deltas].map((side) => treeWith(checkpoints, undefined, side)) : [];
  return from && to && onRefs[0] ? [{ workspace: onRefs[0].workspace, from, to }] : [];
}

/** The strays that lose their change when these paths of the request's todo are taken back. */
function straysUndone({ state }: Board, { todo, reversals, undid }: UndoRequest): PutBack[] {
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

/** The notes of the turns that an undo takes back whole. An undo of that undo brings the same turns back. */
function notesOf(
  board: Board,
  { turns, undid }: Pick<UndoRecord, "turns" | "undid">,
): NonNullable<RecordUndo["notes"]> {
  const earlier = undosIn(board.state).find(({ id }) => id === undid);
  if (earlier) {
    const { texts, areUndone } = notesOf(board, earlier);
    return { texts, areUndone: !areUndone };
  }
  const texts = turns.flatMap(({ turn, paths }) => (paths ? [] : (board.state.turns.get(turn)?.note ?? [])));
  return { texts, areUndone: true };
}

function endingOf({ verified, turn, unmerged, doubts, acceptedDoubts, testReason }: Todo): UndoRecord["ended"] {
  return { verified, turn, unmerged, doubts, acceptedDoubts, testReason };
}

/** Work may rest on a todo without touching its lines, and then no conflict shows it. */
function warnOfDependents(session: Session, board: Board, { id, goal }: Todo): void {
  const done = [...board.state.todos.values()].filter(({ status, after }) => status === "done" && after?.includes(id));
  const advice = isEnded(goalOf(board, goal)) ? "" : ' "loopx goal close" runs every check again.';
  if (done.length > 0)
    warn(
      session,
      `done work came after ${id} and may need what was undone: ${listed(done.map((todo) => todo.id))}.${advice}`,
    );
}

/** A turn whose runner died, or whose agent left, is ended later. Nothing tells its changes from those made meanwhile. */
function warnOfLateEnds(session: Session, { state }: Board, reversals: Reversal[], undoId: string): void {
  const late = reversals.flatMap(({ turn: id = "" }) => {
    const turn = state.turns.get(id);
    return turn && turn.status !== "written_back" ? id : [];
  });
  if (late.length > 0)
    warn(
      session,
      `${listed(late)} ended without a report, so all that changed here until then counted as its work. If some of these changes were yours, "${COMMAND.undo(undoId)}" puts them back.`,
    );
}

async function perform(session: Session, board: Board, id: string, request: UndoRequest): Promise<UndoView> {
  const { todo, kind, note, cancel, ended, turns, undid } = request;
  const context = { need: { todos: [todo.id], agents: [session.actor.id] } };
  const strays = undosIn(board.state).find((earlier) => earlier.id === undid)?.strays;
  const command = {
    type: "recordUndo" as const,
    todo: todo.id,
    kind,
    note,
    cancel,
    ended,
    notes: notesOf(board, request),
    putBack: straysUndone(board, request),
    strays,
    proofFiles: proofFilesAfter(board.state, todo, { turns, undid }, strays),
  };
  await rehearse(session, { ...command, files: 0, data: {} }, context);
  const checkpoints = checkpointsOf(session);
  const { inFiles, onRefs } = placesOf(board, request);
  const plans = await planFiles(session, id, inFiles);
  const refs = request.refs && (await planRefs(session, board, id, { ...request.refs, todo, reversals: onRefs }));
  const moves = refs?.moves ?? [];
  const files = [
    ...new Set([...plans.flatMap(({ deltas }) => deltas.map(({ name }) => pathOf(name))), ...(refs?.files ?? [])]),
  ];
  // A person's undo is not a turn's work. An agent's is, even where it takes back an earlier turn's changes.
  const beside =
    kind === "own" ? [] : plans.flatMap(({ workspace, deltas }) => writtenBeside(session, board, workspace, deltas));
  const { machine, clone } = session.actor;
  const data: UndoRecord = {
    ...{ todo: todo.id, plan: randomUUID(), machine, clone, turns, undid },
    workspaces: [
      ...plans.map(({ workspace, from, to }) => ({ workspace, from, to })),
      ...shownFor(checkpoints, onRefs),
    ],
    refs: refs?.moves,
    ended: todo.status === "done" ? endingOf(todo) : undefined,
  };
  const folder = join(plansFolder(session.project), data.plan);
  try {
    if (!session.dryRun)
      stagePlan(checkpoints, folder, {
        workspaces: plans.map(({ workspace, deltas }) => ({ workspace, deltas })),
        refs: [...keptRefs(data.plan, moves), ...moves],
      });
    const { result, board: after } = await commit(
      session,
      { ...command, files: files.length, data, beside },
      { ...context, changeFiles: () => applyPlan(folder, session.project.root, session.env) },
    );
    if (!undid && files.length > 0) warnOfDependents(session, board, todo);
    if (kind !== "own") warnOfLateEnds(session, board, inFiles, result.undo);
    if (refs?.mayBeCopied)
      warn(
        session,
        `your checkout may have the work of ${todo.id} too, by a squash or a rebase. If so, "${COMMAND.diff(result.undo)} | git apply" takes it out there.`,
      );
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

const undoInput = () => object({ id: optional(text()), note: optional(notes()), cancel: flag(), outOfScope: flag() });
export type UndoInput = InputOf<typeof undoInput>;

export async function undo(caller: Session, input: UndoInput = {}): Promise<{ undo: UndoView }> {
  const given = parse(undoInput(), input);
  const { state } = await (await storeOf(caller)).read({});
  const session = await guardedFor(
    caller,
    [...state.goals.values()].find(({ sandbox }) => sandbox),
  );
  const look = (): Promise<Board> => lookAt(session, { need: { ...WHOLE_PAST, agents: [session.actor.id] } });
  const board = await look();
  const own = callersTurn(board);
  if (given.id === undefined && own instanceof Refusal && session.actor.person)
    throw usageError("Name the todo or the turn to undo.", "loopx todo list --all");
  const id = given.id ?? accepted(own).id;
  const { todo } = named(board.state, id);
  const kind = undoKindOf(board, id, given.outOfScope);
  const isStage = workflowsIn(session.workflows, board.state, todo.goal).some((each) => each.verdictsCommand);
  if (isStage && kind === "work" && todo.status === "done" && !given.cancel)
    throw usageError(
      `${todo.id} is a stage of a workflow, and cannot be done again. With --cancel its files are taken back, and its verdict stays on record.`,
    );
  await rehearse(
    session,
    { type: "recordUndo", todo: todo.id, kind, cancel: given.cancel, files: 0, data: {} },
    { need: { todos: [todo.id], agents: [session.actor.id] } },
  );
  const isTeams = turnsWhere(board.state, (turn) => turn.todo === todo.id).some(({ team }) => team);
  const hasBranch = (): boolean => commitOf(placeOf(session), refOf(branchOf(todo.goal))) !== undefined;
  const hasRefs = kind !== "own" && isRepository(session) && (isTeams || hasBranch());
  const act = async (now: Board): Promise<{ undo: UndoView }> => ({
    undo: await perform(session, now, id, await requestFor(session, now, id, given, hasRefs)).catch(async (error) => {
      throw error instanceof InTheWay ? await conflictError(session, now, id, error) : error;
    }),
  });
  if (!hasRefs) return act(board);
  return withRefsLocked(session, async () => {
    if (isTeams) await awaitSavedWork(session, todo);
    return act(await look());
  });
}
