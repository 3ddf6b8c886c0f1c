// Observing what a turn did to the workspace.
import { resolve } from "node:path";
import type { Board } from "../kernel/board.js";
import { sameWorkspace, sharesFiles } from "../kernel/clone.js";
import type { Turn } from "../kernel/model.js";
import type { FileChange } from "../kernel/scope.js";
import type { Work } from "../kernel/work.js";
import { changesBetween, type Manifest } from "../system/workspace/manifest.js";
import type { Observation } from "../system/workspace/observe.js";
import { type Session, storeOf } from "./session.js";

export function workspaceOf(session: Session, turn: Pick<Turn, "workspace">): string {
  return resolve(session.project.root, turn.workspace);
}

async function manifestOf(session: Session, blob: string | undefined): Promise<Manifest | undefined> {
  const text = blob && (await (await storeOf(session)).getBlob(blob));
  return text ? JSON.parse(text) : undefined;
}

export async function workOf(
  session: Session,
  board: Board,
  turn: Pick<Turn, "todo" | "workspace" | "clone" | "revision" | "head" | "manifestBlob">,
  now: Observation,
): Promise<Work> {
  const place = { root: workspaceOf(session, turn), env: session.env };
  // Without its manifest, all that differs from the turn's commit has to count as its work.
  const since = async (blob: string | undefined): Promise<FileChange[]> =>
    changesBetween(place, (await manifestOf(session, blob)) ?? { head: turn.head, dirty: [] }, now.manifest);
  const strays: string[] = [];
  for (const { manifestBlob, paths, ...site } of board.state.todos.get(turn.todo)?.strays ?? []) {
    if (!sameWorkspace(site, turn)) continue;
    const differing = new Set((await since(manifestBlob)).map(({ path }) => path));
    strays.push(...paths.filter((path) => differing.has(path)));
  }
  return { changes: now.revision === turn.revision ? [] : await since(turn.manifestBlob), strays };
}

/** What expired turns in the caller's workspace left behind, for the claim that takes one over. */
export async function leftoversIn(session: Session, board: Board, now: Observation): Promise<[string, Work][]> {
  const found: [string, Work][] = [];
  for (const turn of board.state.turns.values()) {
    const isPending = turn.status === "expired" && board.state.todos.get(turn.todo)?.turn === turn.id;
    if (isPending && sharesFiles(turn, session.actor)) found.push([turn.id, await workOf(session, board, turn, now)]);
  }
  return found;
}
