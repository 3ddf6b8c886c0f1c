// Running a todo's check in its workspace, and telling what the check wrote from what the turn did.
import type { Check, Goal } from "../../kernel/model.js";
import type { Trial } from "../../kernel/proof/doubts.js";
import type { Work } from "../../kernel/scope/work.js";
import type { CheckRun } from "../../kernel/turn/check.js";
import { listed } from "../../kernel/words.js";
import type { Snapshot } from "../checkpoints/snapshot.js";
import { changesFrom, snapshotOf } from "../checkpoints/snapshot.js";
import type { Session } from "../core/session.js";
import { warn } from "../core/session.js";

export interface CheckedWorkspace extends CheckRun {
  trial: Trial;
  /** The revision that the check left. */
  after: string;
}

/** Runs a check, and notes which files it wrote that the turn had left alone. */
export async function checkWorkspace(
  session: Session,
  goal: Goal,
  check: Check,
  before: Snapshot,
  work: Work,
  timeoutMs?: number,
): Promise<CheckedWorkspace> {
  const { result, trial } = await (await import("../proof/run-check.js")).runCheck(session, goal, check, { timeoutMs });
  const after = await snapshotOf(session);
  const touched = new Set(work.changes.map(({ path }) => path));
  const during = changesFrom(session, before, after);
  const wrote = during.filter(({ path }) => !touched.has(path));
  const rewritten = during.filter(({ kind }) => kind !== "added").map(({ path }) => path);
  if (rewritten.length > 0)
    warn(
      session,
      `files changed while the check ran, and its result is for how they were before: ${listed(rewritten)}.`,
    );
  return {
    result,
    trial,
    wrote,
    rewrote:
      rewritten.length > 0 && work.changes.length > 0
        ? (await import("../proof/prove.js")).rewrittenTests(session, before, after)
        : undefined,
    left: after.checkpoint,
    revisions: [before.revision, after.revision],
    after: after.revision,
  };
}
