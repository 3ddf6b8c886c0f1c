// Observing what a turn did to the workspace.
import { posix } from "node:path";
import { sameClone, sameWorkspace, sharesFiles } from "../../kernel/checkouts/clone.js";
import { SECOND_MS } from "../../kernel/limits.js";
import { mayWrite, mayWriteLate } from "../../kernel/lookup.js";
import type { Mark, Stray, Turn } from "../../kernel/model.js";
import { isRevision } from "../../kernel/revision.js";
import type { FileChange } from "../../kernel/scope/scope.js";
import { ownChanges } from "../../kernel/scope/scope.js";
import type { PutBack } from "../../kernel/scope/strays.js";
import { isInReach, straysOf } from "../../kernel/scope/strays.js";
import type { Work } from "../../kernel/scope/work.js";
import type { Board } from "../../kernel/todo/board.js";
import type { WriteBack } from "../../kernel/turn/judge.js";
import { UNDO_FACT } from "../../kernel/turn/undo.js";
import { withRoles } from "../../system/baseline/names.js";
import { pathOf } from "../../system/checkpoints/objects.js";
import { reversed, treeWith } from "../../system/checkpoints/trees.js";
import { incomingAmong, type WasInTurn } from "../../system/workspace/incoming.js";
import type { Manifest } from "../../system/workspace/manifest.js";
import { changesBetween } from "../../system/workspace/manifest.js";
import type { ChangesSince, Snapshot } from "../checkpoints/snapshot.js";
import { checkpointsOf, compare, isVisible, manifestOf, snapshotOf, workspaceOf } from "../checkpoints/snapshot.js";
import { type Session, storeOf } from "../core/session.js";
import { keepBlob } from "../core/transact.js";

/** It reads every turn, so it is asked only once other commits have come in. */
async function timesOfTurns(session: Session): Promise<WasInTurn> {
  const { state } = await (await storeOf(session)).read({ turns: "all" });
  const spans = [...state.turns.values()].map((turn) =>
    // Git rounds its times down. For a turn that may go on, the claim's manifest settles that first second.
    mayWrite(state, turn)
      ? { start: turn.claimedAt, end: Infinity }
      : { start: turn.claimedAt - SECOND_MS, end: turn.endedAt ?? Infinity },
  );
  return (atMs) => spans.some(({ start, end }) => start <= atMs && atMs <= end);
}

/** Tells the changes since a mark that only came with a pull, a merge or a switch of branch. */
async function incomingSince(session: Session, mark: Mark, now: Snapshot): Promise<(change: FileChange) => boolean> {
  const before =
    mark.head !== undefined && mark.head === now.head ? undefined : await manifestOf(session, mark.manifestBlob);
  if (!before || before.head === now.head) return () => false;
  const place = { root: now.root, env: session.env };
  // Commits have content as git's filters leave it, and a submodule as one entry. So has a manifest, but no checkpoint.
  const asCommitted = changesBetween(place, before, now.manifest);
  const paths = await incomingAmong(place, asCommitted, before, now.head, () => timesOfTurns(session));
  const kinds = new Map(asCommitted.map(({ path, kind }) => [path, kind]));
  const isInSubmodule = (path: string): boolean =>
    path.includes("/") && (paths.has(posix.dirname(path)) || isInSubmodule(posix.dirname(path)));
  return ({ path, kind }) => (paths.has(path) ? kinds.get(path) === kind : isInSubmodule(path));
}

/** What differs from a mark, apart from what other people's commits brought. */
async function changesSince(session: Session, mark: Mark, now: Snapshot): Promise<ChangesSince> {
  const compared = await compare(session, mark, now);
  const isIncoming = compared.changes.length > 0 ? await incomingSince(session, mark, now) : () => false;
  return { ...compared, changes: compared.changes.filter((change) => !isIncoming(change)) };
}

/** Those paths of these strays, oldest first, that the snapshot has as they were before. */
async function putBackIn(session: Session, strays: Stray[], now: Snapshot): Promise<PutBack[]> {
  // A file that is back as it was before one stray has lost every later one too.
  const restored = new Set<string>();
  const found: PutBack[] = [];
  for (const stray of strays) {
    const { changes, uncompared } = await changesSince(session, stray, now);
    const differing = changes.map(({ path }) => path);
    const isDiffering = new Set(differing);
    // The first release named a nested repository as a whole.
    const differs = (path: string): boolean =>
      isDiffering.has(path) || (!stray.checkpoint && differing.some((other) => other.startsWith(`${path}/`)));
    for (const path of uncompared ? [] : stray.paths) if (!differs(path)) restored.add(path);
    found.push({ todo: stray.todo, at: stray.at, paths: stray.paths.filter((path) => restored.has(path)) });
  }
  return found;
}

/** The same for every checkout that has strays of the goal. One that is gone may have been merged into the caller's. */
export async function putBackAnywhere(session: Session, strays: Stray[]): Promise<PutBack[]> {
  const rootOf = (stray: Stray): string =>
    isVisible(session, stray) ? workspaceOf(session, stray) : session.project.workspace;
  const ours = strays.filter((stray) => sameClone(stray, session.actor));
  const found: PutBack[] = [];
  for (const root of new Set(ours.map(rootOf)))
    found.push(
      ...(await putBackIn(
        session,
        ours.filter((stray) => rootOf(stray) === root),
        await snapshotOf(session, root),
      )),
    );
  return found;
}

/** A turn, or what one that is about to be claimed will be. */
export type TurnStart = Mark &
  Pick<Turn, "goal" | "todo" | "workspace" | "clone" | "team" | "revision" | "peerScope" | "checkWrote">;

export async function workOf(
  session: Session,
  { state }: Board,
  turn: TurnStart,
  now: Snapshot,
): Promise<WriteBack["work"]> {
  const compared = await changesSince(session, turn, now);
  const isGuess = compared.uncompared && !isRevision(turn.revision, now.revision);
  const changes = compared.uncompared && !isGuess ? [] : compared.changes;
  const todo = state.todos.get(turn.todo);
  const own = new Set((todo ? ownChanges(turn, todo, changes) : changes).map(({ path }) => path));
  const others = compared.deltas?.filter(({ name }) => !own.has(pathOf(name)));
  const strays = straysOf(state, turn.goal).filter((stray) => isInReach(stray, turn));
  const checks = [todo?.check, state.goals.get(turn.goal)?.check].map((check) => check?.command);
  return {
    changes: withRoles(changes, checks),
    checkpoint: others?.length
      ? treeWith(checkpointsOf(session), now.checkpoint, others.map(reversed))
      : now.checkpoint,
    seen: now.checkpoint,
    putBack: await putBackIn(session, strays, now),
    uncompared: isGuess || undefined,
    movedFrom: [turn, ...strays].find(({ head }) => head !== now.head)?.head,
  };
}

/** The caller's workspace as loopx last saw it: at the end of a turn of any goal, after an undo, or at a goal's start. */
export async function lastSeenIn(session: Session, now: Snapshot): Promise<Mark | undefined> {
  const { state } = await (await storeOf(session)).read({ facts: "all" });
  const undone = [...state.facts.values()]
    .filter(({ kind }) => kind === UNDO_FACT)
    .flatMap(({ at, data }) => {
      const { workspaces, clone } = data as { workspaces: { workspace: string; to: string }[]; clone?: string };
      return workspaces.map(({ workspace, to }) => ({ workspace, clone, checkpoint: to, head: now.head, at }));
    });
  const seen = [...state.goals.values()].flatMap(({ start, lastSeen, createdAt }) => [
    ...(start?.workspace ? [{ ...start, workspace: start.workspace, at: createdAt }] : []),
    ...(lastSeen ? [lastSeen] : []),
  ]);
  const last = [...seen, ...undone]
    .filter((mark) => sameWorkspace(mark, session.actor))
    .sort((a, b) => a.at - b.at)
    .at(-1);
  if (!last?.checkpoint) return undefined;
  const manifest: Manifest = { head: last.head, dirty: [], modes: true, tips: [], edited: [] };
  return {
    checkpoint: last.checkpoint,
    head: last.head,
    manifestBlob: await keepBlob(session, JSON.stringify(manifest)),
  };
}

/** What expired turns in the caller's workspace left behind, for the claim that takes one over. */
export async function leftoversIn(session: Session, board: Board, now: Snapshot): Promise<[string, Work][]> {
  const found: [string, Work][] = [];
  for (const turn of board.state.turns.values()) {
    if (mayWriteLate(board.state, turn) && sharesFiles(turn, session.actor))
      found.push([turn.id, await workOf(session, board, turn, now)]);
  }
  return found;
}
