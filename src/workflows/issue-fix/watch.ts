import { isEnded } from "../../kernel/lookup.js";
import type { Session } from "../../operations/core/session.js";
import type { Reaction } from "../../operations/monitors/reactions.js";
import { goalOf } from "../../operations/views/goal.js";
import { pullFrom } from "./github.js";
import { type Loaded, load, mergeKey, tipOf } from "./record.js";
import type { Pull } from "./rules/model.js";
import { type PullObservation, stepsAfter } from "./rules/watch.js";

export function observationOf(session: Session, { fix, board }: Loaded, pull: Pull): PullObservation {
  return {
    pull,
    now: board.now,
    tip: tipOf(session, fix.branch),
    open: board.unfinished.filter((todo) => todo.goal === fix.goal).map((todo) => todo.id),
    merging: (board.state.effects.get(mergeKey(fix))?.status ?? "failed") !== "failed",
  };
}

export const reaction: Reaction = async (session, monitor, { data }) => {
  const [loaded, pull] = await Promise.all([load(session, monitor.goal), pullFrom(session, data)]);
  if (!loaded || !pull || isEnded(goalOf(loaded.board, monitor.goal))) return { steps: [], need: {} };
  return { steps: stepsAfter(loaded.fix, observationOf(session, loaded, pull)), need: loaded.need };
};
