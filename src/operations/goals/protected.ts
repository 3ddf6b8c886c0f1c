// A turn answers only for its own changes. This sees what happened to protected files outside every turn, too.

import type { Step } from "../../kernel/decide.js";
import type { Goal } from "../../kernel/model.js";
import { matcher } from "../../kernel/scope/scope.js";
import { changesBetween } from "../../system/workspace/manifest.js";
import { type Session, storeOf, warn } from "../core/session.js";
import { observeWorkspace } from "../core/transact.js";
import { manifestOf } from "../turns/work.js";

/** Keeps the workspace's manifest, and gives the step that makes it the goal's baseline. */
export async function observeBaseline(session: Session, goal: Goal): Promise<Step> {
  const { manifest } = await observeWorkspace(session);
  const blob = await (await storeOf(session)).putBlob(JSON.stringify(manifest));
  return { type: "recordBaseline", goal: goal.id, blob, head: manifest.head };
}

/** Protected files that were changed or removed since then, by anyone. */
export async function protectedChanges(session: Session, goal: Goal, onBranch: boolean): Promise<string[]> {
  const noted = await manifestOf(session, goal.baselineBlob);
  // It stands in for a manifest that is lost. And a team's branch never had what was uncommitted.
  const committed = (!noted || onBranch) && goal.baselineHead ? { head: goal.baselineHead, dirty: [] } : undefined;
  const baselines = [noted, committed].filter((baseline) => baseline !== undefined);
  if (!noted && goal.baselineBlob !== undefined)
    warn(
      session,
      `the record of the protected files is lost, so a change between turns may go unseen${committed ? ". They are compared with the commit of that time" : ""}.`,
    );
  const place = { root: session.project.workspace, env: session.env };
  const { manifest } = await observeWorkspace(session);
  const isProtected = matcher(goal.protect);
  const [first = [], second = first] = baselines.map((baseline) =>
    changesBetween(place, baseline, manifest).filter(({ path }) => isProtected(path)),
  );
  const differs = new Set(second.map(({ path }) => path));
  return first.filter(({ path, kind }) => kind !== "added" && differs.has(path)).map(({ path }) => path);
}
