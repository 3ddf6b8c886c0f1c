// A workflow keeps its files in the person's own checkout, so its goal gets no worktrees.
import { findGoal } from "../kernel/lookup.js";
import { Refusal } from "../kernel/refusal.js";
import type { Session } from "../operations/core/session.js";
import { lookAt } from "../operations/core/transact.js";
import { workflowsIn } from "../operations/core/workflow.js";

/** The workflows that keep a record for this goal. */
export async function workflowsOf(session: Session, goalId: string): Promise<Session["workflows"]> {
  const facts = session.workflows.flatMap(({ recordOf }) => recordOf?.(goalId) ?? []);
  const { state } = await lookAt(session, { need: { facts } });
  return workflowsIn(session.workflows, state, goalId);
}

/** The first release did not mark a workflow's goal, so there the workflow's record tells. */
export async function worksInPlace(session: Session, goalId = session.goalId): Promise<boolean> {
  const goal = findGoal((await lookAt(session)).state, goalId);
  return !(goal instanceof Refusal) && Boolean(goal.inPlace || (await workflowsOf(session, goal.id)).length > 0);
}
