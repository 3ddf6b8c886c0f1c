// A turn answers only for its own changes. This sees what happened to protected files outside every turn, too.

import type { Step } from "../../kernel/decide.js";
import { needsBaseline } from "../../kernel/goal/goal.js";
import type { Goal } from "../../kernel/model.js";
import { matcher } from "../../kernel/scope/scope.js";
import { compare, snapshotOf } from "../checkpoints/snapshot.js";
import type { Session } from "../core/session.js";
import { warn } from "../core/session.js";
import { keepBlob } from "../core/transact.js";

/** Keeps the workspace's files, and gives the step that makes them the goal's start or its protected baseline. */
export async function observeBaseline(session: Session, goal: Goal): Promise<Step> {
  const { checkpoint, head, manifest } = await snapshotOf(session);
  const manifestBlob = needsBaseline(goal).protect ? await keepBlob(session, JSON.stringify(manifest)) : undefined;
  return { type: "recordBaseline", goal: goal.id, mark: { checkpoint, head, manifestBlob } };
}

/** Protected files that were changed or removed since then, by anyone. */
export async function protectedChanges(session: Session, goal: Goal, onBranch: boolean): Promise<string[]> {
  const { baselineCheckpoint: checkpoint, baselineBlob: manifestBlob, baselineHead: head } = goal;
  if (manifestBlob === undefined) return [];
  const now = await snapshotOf(session);
  const { changes, uncompared } = await compare(session, { checkpoint, manifestBlob, head }, now);
  if (uncompared)
    warn(
      session,
      `the record of the protected files is lost, so a change between turns may go unseen${head ? ". They are compared with the commit of that time" : ""}.`,
    );
  // A team's branch never had what was uncommitted, so there a file has to differ from the commit too.
  const sinceCommit = onBranch && head ? (await compare(session, { head }, now)).changes : changes;
  const [isProtected, differs] = [matcher(goal.protect), new Set(sinceCommit.map(({ path }) => path))];
  return changes
    .filter(({ path, kind }) => kind !== "added" && isProtected(path) && differs.has(path))
    .map(({ path }) => path);
}
