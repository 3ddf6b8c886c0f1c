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
import type { Checkpoints } from "../../system/checkpoints/objects.js";
import { pathOf } from "../../system/checkpoints/objects.js";
import { replay } from "../../system/checkpoints/replay.js";
import { applyPlan, stagePlan } from "../../system/checkpoints/restore.js";
import type { Delta } from "../../system/checkpoints/trees.js";
import { entriesOf, reversed, sameEntry, treeWith } from "../../system/checkpoints/trees.js";
import { bestEffort, LoopxError, usageError } from "../../system/errors.js";
import { commitOf } from "../../system/worktree.js";
import { branchOf, isRepository, withRefsLocked } from "../checkouts/branch.js";
import { placeOf, refOf } from "../checkouts/worktrees.js";
import { commit } from "../core/commit.js";
import type { InputOf, ParsedOf } from "../core/input.js";
import { flag, notes, object, optional, parse, text } from "../core/input.js";
import type { Session } from "../core/session.js";
import { accepted, lookAt, rehearse } from "../core/transact.js";
import { stampsOf } from "../deliver/message.js";
import { goalOf } from "../views/goal.js";
import { plansFolder } from "./pending.js";
import { checkpointsOf, ignoredAtMark } from "./snapshot.js";
import type { UndoRecord } from "./steps.js";
import { checkpointGone, deltasOfUndo, named, stepsOf, turnsWhere, undosIn, WHOLE_PAST } from "./steps.js";
import { conflictError, InTheWay } from "./undo-conflict.js";
import type { Reversal } from "./undo-files.js";
import { planFiles } from "./undo-files.js";
import type { RefRequest } from "./undo-refs.js";
import { awaitSavedWork, keepers, planRefs } from "./undo-refs.js";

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

interface Request extends Pick<RecordUndo, "kind" | "note" | "cancel" | "ended">, Pick<UndoRecord, "turns" | "undid"> {
  todo: Todo;
  reversals: Reversal[];
  /** Set when the goal's refs may hold some of the work. */
  refs?: Pick<RefRequest, "whole" | "reopens" | "earlier">;
  /** The caller's open turn, if that is what is undone. */
  own?: Turn;
}

/** What a team did is taken back on its refs. Only an agent in its own turn changes a worktree, and only the one it is in. */
function placesOf({ state }: Board, { todo, reversals, own }: Request): { inFiles: Reversal[]; onRefs: Reversal[] } {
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
  const { todo, kind, note, cancel, ended, turns, undid } = request;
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
    ended: todo.status === "done" ? { verified: todo.verified, turn: todo.turn, unmerged: todo.unmerged } : undefined,
  };
  const folder = join(plansFolder(session.project), data.plan);
  try {
    if (!session.dryRun)
      stagePlan(checkpoints, folder, {
        workspaces: plans.map(({ workspace, deltas }) => ({ workspace, deltas })),
        refs: [...keepers(data.plan, moves), ...moves],
      });
    const { result, board: after } = await commit(
      session,
      { ...command, files: files.length, data, beside },
      { ...context, changeFiles: () => applyPlan(folder, session.project.root, session.env) },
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

const undoInput = () => object({ id: optional(text()), note: optional(notes()), cancel: flag(), outOfScope: flag() });
export type UndoInput = InputOf<typeof undoInput>;

/** A todo's work on a team's refs goes as a whole, also where its turns have no checkpoints. */
async function ofTodo(
  session: Session,
  board: Board,
  todo: Todo,
  turns: Turn[],
): Promise<Pick<Request, "turns" | "reversals">> {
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

async function requestFor(
  session: Session,
  board: Board,
  id: string,
  input: ParsedOf<typeof undoInput>,
  hasRefs: boolean,
): Promise<Request> {
  const { note, cancel, outOfScope: onlyStrays = false } = input;
  const { todo, turn, undo: earlier } = named(board.state, id);
  const kind = kindOf(board, id, onlyStrays);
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

function kindOf(board: Board, id: string, onlyStrays = false): RecordUndo["kind"] {
  const { turn, undo: earlier } = named(board.state, id);
  return earlier ? "undo" : turn === callersTurn(board) ? "own" : onlyStrays ? "strays" : "work";
}

export async function undo(session: Session, input: UndoInput = {}): Promise<{ undo: UndoView }> {
  const given = parse(undoInput(), input);
  const look = (): Promise<Board> => lookAt(session, { need: { ...WHOLE_PAST, agents: [session.actor.id] } });
  const board = await look();
  const own = callersTurn(board);
  if (given.id === undefined && own instanceof Refusal && session.actor.person)
    throw usageError("Name the todo or the turn to undo.", "loopx todo list --all");
  const id = given.id ?? accepted(own).id;
  const { todo } = named(board.state, id);
  const kind = kindOf(board, id, given.outOfScope);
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
