// Which checkpoints stay. One rule decides: a checkpoint is kept for 30 days of use after the work that it belongs to
// has ended. For a round of a recurring todo that work is the round, and for everything else it is the goal.

import { join } from "node:path";
import { CHECKPOINT_DAYS, DAY_MS } from "../../kernel/limits.js";
import { mayWrite } from "../../kernel/lookup.js";
import type { Goal, Turn } from "../../kernel/model.js";
import { isFinished } from "../../kernel/retention.js";
import type { State } from "../../kernel/state.js";
import { daysOfUseAgo } from "../../kernel/time/clock.js";
import { CHECKPOINTS_FOLDER } from "../../system/checkpoints/objects.js";
import { bytesIn, sweep } from "../../system/checkpoints/sweep.js";
import { asLoopxError } from "../../system/errors.js";
import { hasGit } from "../../system/git.js";
import { type Session, storeOf, warn } from "../core/session.js";
import { checkpointsOf, mirrorOf } from "./snapshot.js";
import { undosIn, WHOLE_PAST } from "./steps.js";

/** Whatever was used this recently stays, since a running command may be about to record it. */
const GRACE_MS = DAY_MS;

/** The trees that the history still needs. A record that gains a field with a checkpoint has to be added here. */
export function neededCheckpoints(state: State, now: number): string[] {
  const oldest = daysOfUseAgo(state, now, CHECKPOINT_DAYS);
  const isRecent = (endedAt: number | undefined): boolean => endedAt === undefined || endedAt >= oldest;
  const keepsAll = (goal: Goal | undefined): boolean => isRecent(goal?.ending?.at);
  const stays = (todoId: string, endedAt: number | undefined): boolean => {
    const todo = state.todos.get(todoId);
    return isRecent(endedAt) || (todo?.everyMs === undefined && keepsAll(state.goals.get(todo?.goal ?? "")));
  };
  const goals = [...state.goals.values()];
  const strays = goals.flatMap((goal) => goal.strays ?? []);
  const isInUse = (turn: Turn): boolean => {
    const todo = state.todos.get(turn.todo);
    return (
      mayWrite(state, turn) ||
      (todo?.turn === turn.id && !isFinished(todo)) ||
      strays.some(
        (stray) => stray.todo === turn.todo && (stray.checkpoint === turn.checkpoint || stray.at <= turn.claimedAt),
      )
    );
  };
  const trees = [
    ...goals
      .filter(keepsAll)
      .flatMap((goal) => [goal.start?.checkpoint, goal.baselineCheckpoint, goal.lastSeen?.checkpoint]),
    ...strays.map(({ checkpoint }) => checkpoint),
    ...[...state.turns.values()]
      .filter((turn) => stays(turn.todo, turn.endedAt ?? turn.leaseExpiresAt) || isInUse(turn))
      .flatMap((turn) => [turn.checkpoint, turn.endCheckpoint]),
    ...undosIn(state)
      .filter((undo) => stays(undo.todo, state.facts.get(undo.id)?.at))
      .flatMap(({ workspaces }) => workspaces.flatMap(({ from, to }) => [from, to])),
  ];
  return [...new Set(trees)].filter((tree) => tree !== undefined);
}

/** A failure is only a warning, since the command that this follows has done its work. */
export async function pruneCheckpoints(session: Session): Promise<void> {
  if (!hasGit(session.env)) return;
  try {
    const now = Date.now();
    const { state } = await (await storeOf(session)).read(WHOLE_PAST);
    sweep(checkpointsOf(session), neededCheckpoints(state, now), now - GRACE_MS, mirrorOf(session));
  } catch (error) {
    const known = asLoopxError(error);
    if (!known) throw error;
    warn(session, `old checkpoints could not be pruned. ${known.message}`);
  }
}

/** The room that the checkpoints and their mirror take, beyond what they share with the project's repository. */
export function checkpointBytes(session: Session): number {
  return bytesIn([join(session.project.stateDir, CHECKPOINTS_FOLDER), mirrorOf(session) ?? []].flat());
}
