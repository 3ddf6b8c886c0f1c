import { listed } from "../../kernel/words.js";
import { parentOf, statsIn } from "../../system/checkpoints/files.js";
import { ignoredAt } from "../../system/checkpoints/ignored.js";
import { pathOf } from "../../system/checkpoints/objects.js";
import { replay } from "../../system/checkpoints/replay.js";
import { obstaclesTo } from "../../system/checkpoints/restore.js";
import { MAX_KEPT_BYTES } from "../../system/checkpoints/take.js";
import type { Delta } from "../../system/checkpoints/trees.js";
import { entriesOf, isKept, reversed, treeWith } from "../../system/checkpoints/trees.js";
import { LoopxError } from "../../system/errors.js";
import { canBeObserved } from "../../system/project.js";
import type { Session } from "../core/session.js";
import type { Snapshot } from "./snapshot.js";
import { checkpointsOf, snapshotOf, workspaceOf } from "./snapshot.js";
import { InTheWay } from "./undo-conflict.js";

/** Changes to take back in one workspace, newest first. `from` is the checkpoint from before them. */
export interface Reversal {
  /** Absent for the changes of an earlier undo. */
  turn?: string;
  workspace: string;
  from: string;
  deltas: Delta[];
  /** What git ignored then, as `ignoredAtMark` gives it. */
  ignored?: string[];
}

export function refuseIfUnkept(id: string, deltas: Delta[]): void {
  const unkept = deltas.filter((delta) => !isKept(delta)).map(({ name }) => pathOf(name));
  if (unkept.length === 0) return;
  const message = `${id} cannot be undone, since loopx keeps no file that is larger than ${MAX_KEPT_BYTES / 2 ** 20} MB or unreadable: ${listed(unkept)}. Nothing was changed. Put such a file back by hand, or delete it if it is new, and run the undo again.`;
  throw new LoopxError("file_not_kept", message, { hint: `loopx diff ${id}` });
}

/** The files that only look new, since they were there before and git ignored them. */
function addedAmong(deltas: Delta[], ignored: string[] = []): string[] {
  const paths = new Set(ignored);
  const isInside = (name: string): boolean =>
    name !== "" && (paths.has(`${pathOf(name)}/`) || isInside(parentOf(name)));
  return deltas.flatMap(({ name, from }) =>
    !from && (paths.has(pathOf(name)) || isInside(parentOf(name))) ? name : [],
  );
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
    reversals.flatMap(({ from, deltas, ignored: then }) => [
      ...addedAmong(deltas, then),
      // That list does not reach into submodules, whose .gitignore files the checkpoint has.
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
  const blocked = [...conflicts, ...obstaclesTo(now.root, deltas)].map(pathOf);
  if (blocked.length > 0) throw new InTheWay(blocked, current);
  refuseIfUnkept(id, deltas);
  return { deltas, leftAlone: [...ignored].map(pathOf) };
}

export interface WorkspacePlan {
  workspace: string;
  deltas: Delta[];
  leftAlone: string[];
  /** The workspace's checkpoint, and the same with the deltas. */
  from: string;
  to: string;
}

export async function planFiles(session: Session, id: string, reversals: Reversal[]): Promise<WorkspacePlan[]> {
  const plans: WorkspacePlan[] = [];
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
    const from = now.checkpoint as string;
    plans.push({ ...planned, workspace, from, to: treeWith(checkpointsOf(session), from, planned.deltas) });
  }
  return plans;
}
