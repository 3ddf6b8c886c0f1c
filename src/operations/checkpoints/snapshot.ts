// Looking at a workspace while keeping its files, and comparing it with an earlier look.

import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { sameClone } from "../../kernel/checkouts/clone.js";
import type { Mark, Turn } from "../../kernel/model.js";
import type { FileChange } from "../../kernel/scope/scope.js";
import { shareObjects } from "../../system/checkpoints/mirror.js";
import type { Checkpoints } from "../../system/checkpoints/objects.js";
import { CHECKPOINTS_FOLDER, openCheckpoints } from "../../system/checkpoints/objects.js";
import { takeCheckpoint } from "../../system/checkpoints/take.js";
import type { Delta } from "../../system/checkpoints/trees.js";
import { changeOf, deltasBetween } from "../../system/checkpoints/trees.js";
import { bestEffort } from "../../system/errors.js";
import { hasGit } from "../../system/git.js";
import { canBeObserved } from "../../system/project.js";
import { userPath } from "../../system/user-state.js";
import type { Manifest } from "../../system/workspace/manifest.js";
import { changesBetween, treeDifferences } from "../../system/workspace/manifest.js";
import type { Observation } from "../../system/workspace/observe.js";
import type { Session } from "../core/session.js";
import { storeOf } from "../core/session.js";
import { keepBlob, observeWorkspace } from "../core/transact.js";

export interface Snapshot extends Observation {
  root: string;
  /** Absent where git is not installed. */
  checkpoint?: string;
}

export function workspaceOf(session: Session, { workspace }: Pick<Turn, "workspace">): string {
  return resolve(session.project.root, workspace);
}

/** Whether the files of that checkout can be looked at from here. */
export function isVisible(session: Session, site: Pick<Turn, "workspace" | "clone">): boolean {
  return sameClone(site, session.actor) && canBeObserved(workspaceOf(session, site));
}

export const mirrorOf = ({ project, env }: Session): string | undefined =>
  userPath("checkpoints", { root: project.root, env });

export function checkpointsOf(session: Session): Checkpoints {
  const { project, env, dryRun } = session;
  const isNew = !existsSync(join(project.stateDir, CHECKPOINTS_FOLDER, "objects"));
  const checkpoints = openCheckpoints(project.stateDir, env, dryRun);
  const mirror = isNew && mirrorOf(session);
  if (mirror) shareObjects(mirror, join(checkpoints.root, "objects"));
  return checkpoints;
}

/** Before and after each worker, since one may delete the state folder along with the files that only checkpoints have. */
export function mirrorCheckpoints(session: Session): Promise<void> {
  const mirror = mirrorOf(session);
  return bestEffort(
    () => mirror && shareObjects(join(session.project.stateDir, CHECKPOINTS_FOLDER, "objects"), mirror),
  );
}

export async function snapshotOf(session: Session, root = session.project.workspace): Promise<Snapshot> {
  await storeOf(session);
  const seen = await observeWorkspace(session, root);
  const { env } = session;
  return { ...seen, root, checkpoint: hasGit(env) ? takeCheckpoint(checkpointsOf(session), { root, env }) : undefined };
}

/** What to store so that later files can be compared with these. `tips` are the commits that other branches are at. */
export async function markOf(
  session: Session,
  { checkpoint, manifest, head, ignored }: Snapshot,
  tips?: string[],
): Promise<Mark> {
  const edited = manifest.dirty.flatMap(([path, committed]) => (committed ? path : []));
  const ignoredBlob = ignored.length > 0 ? await keepBlob(session, ignored.join("\0")) : undefined;
  const kept: Manifest = checkpoint ? { head, dirty: [], modes: true, tips, edited, ignoredBlob } : manifest;
  return { checkpoint, head, manifestBlob: await keepBlob(session, JSON.stringify(kept)) };
}

export async function manifestOf(session: Session, blob: string | undefined): Promise<Manifest | undefined> {
  const text = blob && (await (await storeOf(session)).getBlob(blob));
  return text ? JSON.parse(text) : undefined;
}

/** The files, and the folders with their slash, that were there and that git ignored when a mark was made. */
export async function ignoredAtMark(session: Session, { manifestBlob }: Mark): Promise<string[]> {
  const blob = (await manifestOf(session, manifestBlob))?.ignoredBlob;
  return (blob && (await (await storeOf(session)).getBlob(blob))?.split("\0")) || [];
}

export interface ChangesSince {
  changes: FileChange[];
  /** The same changes with their content. Absent unless both sides are checkpoints. */
  deltas?: Delta[];
  /** The earlier files are gone, so `changes` is all that differs from their commit, or every file. */
  uncompared: boolean;
}

export async function compare(session: Session, mark: Mark, now: Snapshot): Promise<ChangesSince> {
  const deltas =
    mark.checkpoint && now.checkpoint
      ? deltasBetween(checkpointsOf(session), mark.checkpoint, now.checkpoint)
      : undefined;
  if (deltas) return { changes: deltas.map(changeOf), deltas, uncompared: false };
  const place = { root: now.root, env: session.env };
  const manifest = await manifestOf(session, mark.manifestBlob);
  const before = manifest ?? { head: mark.head, dirty: [] };
  const isWhole = manifest && !manifest.edited && treeDifferences(place, manifest.head, now.head) !== undefined;
  return { changes: changesBetween(place, before, now.manifest), uncompared: !isWhole };
}

/** What differs between two snapshots of one workspace. */
export function changesFrom(session: Session, before: Snapshot, after: Snapshot): FileChange[] {
  const deltas =
    before.checkpoint && after.checkpoint
      ? deltasBetween(checkpointsOf(session), before.checkpoint, after.checkpoint)
      : undefined;
  return (
    deltas?.map(changeOf) ?? changesBetween({ root: after.root, env: session.env }, before.manifest, after.manifest)
  );
}
