// The whole output of the latest check that an agent saw only part of.

import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { bestEffort } from "../../system/errors.js";
import { makeSubfolder } from "../../system/project.js";
import type { Session } from "../core/session.js";

export const checkLogOf = ({ project }: Session, turn: string | undefined): string =>
  join(project.stateDir, "logs", `${encodeURIComponent(turn ?? "latest")}.check`);

export function keepCheckLog(session: Session, text: string): Promise<void> {
  return bestEffort(() => {
    makeSubfolder(dirname(checkLogOf(session, undefined)));
    // Workers beside each other each find their own under their turn.
    for (const turn of new Set([undefined, session.actor.turn]))
      writeFileSync(checkLogOf(session, turn), text, { mode: 0o600 });
  });
}
