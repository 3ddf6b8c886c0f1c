// Which checkpoints stay. One rule decides: a checkpoint is kept for 30 days of use after the work that it belongs to
// has ended. For a round of a recurring todo that work is the round, and for everything else it is the goal.

import { join } from "node:path";
import { CHECKPOINT_DAYS, DAY_MS } from "../../kernel/limits.js";
import { mayWrite } from "../../kernel/lookup.js";
import type { Goal, Turn } from "../../kernel/model.js";
import { isFinished } from "../../kernel/retention.js";
import type { State } from "../../kernel/state.js";
import { daysOfUseAgo } from "../../kernel/time/clock.js";
import { KEPT_REFS, keptRefs } from "../../system/checkpoints/commits.js";
import { CHECKPOINTS_FOLDER } from "../../system/checkpoints/objects.js";
import { bytesIn, sweep } from "../../system/checkpoints/sweep.js";
import { asLoopxError } from "../../system/errors.js";
import { hasGit, tryGit } from "../../system/git.js";
import { type Session, storeOf, warn } from "../core/session.js";
import { checkpointsOf, mirrorOf } from "./snapshot.js";
import { type Undo, undosIn, WHOLE_PAST } from "./steps.js";

/** Whatever was used this recently stays, since a running command may be about to record it. */
const GRACE_MS = DAY_MS;

/**
 * The trees that the history still needs, and the undos that are too old to be undone. A record that gains a field with
 * a checkpoint has to be added here.
 */
function sortByAge(state: State, now: number): { needed: string[]; expired: Undo[] } {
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
  const undos = undosIn(state);
  const undoStays = ({ id, todo }: Undo): boolean => stays(todo, state.facts.get(id)?.at);
  const trees = [
    ...goals
      .filter(keepsAll)
      .flatMap((goal) => [goal.start?.checkpoint, goal.baselineCheckpoint, goal.lastSeen?.checkpoint]),
    ...strays.map(({ checkpoint }) => checkpoint),
    ...[...state.turns.values()]
      .filter((turn) => stays(turn.todo, turn.endedAt ?? turn.leaseExpiresAt) || isInUse(turn))
      .flatMap((turn) => [turn.checkpoint, turn.endCheckpoint]),
    ...undos.filter(undoStays).flatMap(({ workspaces }) => workspaces.flatMap(({ from, to }) => [from, to])),
  ];
  return {
    needed: [...new Set(trees)].filter((tree) => tree !== undefined),
    expired: undos.filter((undo) => !undoStays(undo)),
  };
}

/** Lets go of the commits that these undos dropped. Where .git cannot be written, a later pruning does it. */
function deleteKeptRefs(session: Session, undos: Undo[]): void {
  const refs = new Set(undos.flatMap(({ plan, refs = [] }) => keptRefs(plan, refs).map(({ ref }) => ref)));
  if (refs.size === 0) return;
  const place = { root: session.project.root, env: session.env };
  for (const ref of tryGit(place, ["for-each-ref", "--format=%(refname)", KEPT_REFS]).stdout.split("\n"))
    if (refs.has(ref)) tryGit(place, ["update-ref", "-d", ref]);
}

/** A failure is only a warning, since the command that this follows has done its work. */
export async function pruneCheckpoints(session: Session): Promise<void> {
  if (!hasGit(session.env)) return;
  try {
    const now = Date.now();
    const { state } = await (await storeOf(session)).read(WHOLE_PAST);
    const { needed, expired } = sortByAge(state, now);
    sweep(checkpointsOf(session), needed, now - GRACE_MS, mirrorOf(session));
    deleteKeptRefs(session, expired);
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
