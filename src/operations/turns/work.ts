// Observing what a turn did to the workspace.
import { resolve } from "node:path";
import { sameWorkspace, sharesFiles } from "../../kernel/checkouts/clone.js";
import { SECOND_MS } from "../../kernel/limits.js";
import { mayWrite, mayWriteLate } from "../../kernel/lookup.js";
import type { Turn } from "../../kernel/model.js";
import type { FileChange } from "../../kernel/scope/scope.js";
import type { Work } from "../../kernel/scope/work.js";
import type { Board } from "../../kernel/todo/board.js";
import type { WriteBack } from "../../kernel/turn/judge.js";
import { withRoles } from "../../system/test-files.js";
import { incomingAmong, type WasInTurn } from "../../system/workspace/incoming.js";
import { changesBetween, type Manifest } from "../../system/workspace/manifest.js";
import type { Observation } from "../../system/workspace/observe.js";
import { type Session, storeOf } from "../core/session.js";

export function workspaceOf(session: Session, turn: Pick<Turn, "workspace">): string {
  return resolve(session.project.root, turn.workspace);
}

export async function manifestOf(session: Session, blob: string | undefined): Promise<Manifest | undefined> {
  const text = blob && (await (await storeOf(session)).getBlob(blob));
  return text ? JSON.parse(text) : undefined;
}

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

export async function workOf(
  session: Session,
  board: Board,
  turn: Pick<Turn, "todo" | "workspace" | "clone" | "revision" | "head" | "manifestBlob">,
  now: Observation,
): Promise<WriteBack["work"]> {
  const place = { root: workspaceOf(session, turn), env: session.env };
  let movedFrom: string | undefined;
  const since = async (blob: string | undefined): Promise<FileChange[]> => {
    // Without its manifest, all that differs from the turn's commit has to count as its work.
    const before = (await manifestOf(session, blob)) ?? { head: turn.head, dirty: [] };
    if (before.head !== now.head) movedFrom ??= before.head;
    const changes = changesBetween(place, before, now.manifest);
    const arrived = await incomingAmong(place, changes, before, now.head, () => timesOfTurns(session));
    return changes.filter(({ path }) => !arrived.has(path));
  };
  const strays: string[] = [];
  for (const { manifestBlob, paths, ...site } of board.state.todos.get(turn.todo)?.strays ?? []) {
    if (!sameWorkspace(site, turn)) continue;
    const differing = new Set((await since(manifestBlob)).map(({ path }) => path));
    strays.push(...paths.filter((path) => differing.has(path)));
  }
  const changes = now.revision === turn.revision ? [] : await since(turn.manifestBlob);
  const todo = board.state.todos.get(turn.todo);
  const checks = [todo?.check, board.state.goals.get(todo?.goal ?? "")?.check].map((check) => check?.command);
  return { changes: withRoles(changes, checks), strays, movedFrom };
}

/** What expired turns in the caller's workspace left behind, for the claim that takes one over. */
export async function leftoversIn(session: Session, board: Board, now: Observation): Promise<[string, Work][]> {
  const found: [string, Work][] = [];
  for (const turn of board.state.turns.values()) {
    if (mayWriteLate(board.state, turn) && sharesFiles(turn, session.actor))
      found.push([turn.id, await workOf(session, board, turn, now)]);
  }
  return found;
}
