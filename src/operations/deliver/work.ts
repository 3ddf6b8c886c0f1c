// Turns' changes as a commit of the project's repository can hold them.
import type { State } from "../../kernel/state.js";
import { listed } from "../../kernel/words.js";
import { type Objects, pathOf } from "../../system/checkpoints/objects.js";
import { converted, nestedMatcher, openRepository } from "../../system/checkpoints/repository.js";
import { MAX_KEPT_BYTES } from "../../system/checkpoints/take.js";
import { isKept } from "../../system/checkpoints/trees.js";
import { checkpointsOf } from "../checkpoints/snapshot.js";
import type { TurnWork } from "../checkpoints/steps.js";
import { placeOf, type Session, warn } from "../core/session.js";
import { privateMatcher } from "../publish-check/boundary.js";

export const repositoryOf = (session: Session): Objects => openRepository(placeOf(session), checkpointsOf(session));

/** Leaves out the files that no commit can or may have, and a warning names them. */
export function committable(session: Session, state: State, repository: Objects, steps: TurnWork[]): TurnWork[] {
  const isPrivate = privateMatcher(state);
  const unkept = new Set(steps.flatMap(({ deltas }) => deltas.flatMap((delta) => (isKept(delta) ? [] : delta.name))));
  const reasons: [why: string, matches: (name: string) => boolean][] = [
    ["are private", (name) => isPrivate(pathOf(name))],
    ["lie in a submodule or a nested repository, and have to be committed there", nestedMatcher(repository, "HEAD")],
    [
      `are larger than ${MAX_KEPT_BYTES / 2 ** 20} MB or unreadable, so loopx did not keep them`,
      (name) => unkept.has(name),
    ],
  ];
  const names = new Set(steps.flatMap(({ deltas }) => deltas.map(({ name }) => name)));
  for (const [why, matches] of reasons) {
    const leftOut = [...names].filter((name) => matches(name) && names.delete(name));
    if (leftOut.length > 0)
      warn(session, `the branch lacks the changes to files that ${why}: ${listed(leftOut.map(pathOf), 20)}.`);
  }
  const checkpoints = checkpointsOf(session);
  return steps.map(({ turn, deltas }) => {
    const moment = { checkpoint: (turn.endCheckpoint ?? turn.checkpoint) as string, head: turn.head };
    const wanted = deltas.filter(({ name }) => names.has(name));
    return { turn, deltas: converted(checkpoints, repository, moment, wanted) };
  });
}
