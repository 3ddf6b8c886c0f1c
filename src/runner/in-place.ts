// A workflow keeps its files in the person's own checkout, so its goal gets no worktrees.
import { findGoal } from "../kernel/lookup.js";
import { Refusal } from "../kernel/refusal.js";
import type { Session } from "../operations/core/session.js";
import { lookAt } from "../operations/core/transact.js";

/** The first release did not mark a workflow's goal, so there the workflow's record tells. */
export async function worksInPlace(session: Session, goalId = session.goalId): Promise<boolean> {
  const goal = findGoal((await lookAt(session)).state, goalId);
  if (goal instanceof Refusal) return false;
  if (goal.inPlace) return true;
  const facts = session.workflows.flatMap(({ recordOf }) => recordOf?.(goal.id) ?? []);
  const { state } = await lookAt(session, { need: { facts } });
  return facts.some((id) => state.facts.has(id));
}
