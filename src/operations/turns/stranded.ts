// Turns whose runner has died. While it drives a turn, a runner leaves a note of its processes.
// The note is no lock: where it proves nothing, the lease alone decides.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Turn } from "../../kernel/model.js";
import type { Board } from "../../kernel/todo/board.js";
import { groupHasEnded, hasEnded, pidSpace } from "../../system/liveness.js";
import type { Session } from "../core/session.js";

export interface Processes {
  space?: string;
  claimedAt: number;
  runner: number;
  /** The worker's process group. Absent before the launch, and "unknown" for a worker that names none. */
  worker?: number | "unknown";
}

export interface Stranded {
  turn: Turn;
  /** Its worker has ended too, so ending the turn is safe. */
  idle: boolean;
  message: string;
}

export function processesFile({ project }: Session, turnId: string): string {
  return join(project.stateDir, "logs", `${turnId}.pids`);
}

function processesOf(session: Session, turn: Turn): Processes | undefined {
  try {
    const noted: Processes = JSON.parse(readFileSync(processesFile(session, turn.id), "utf8"));
    const isOurs = noted.claimedAt === turn.claimedAt && turn.machine === session.actor.machine;
    return isOurs && noted.space !== undefined && noted.space === pidSpace() ? noted : undefined;
  } catch {
    return undefined;
  }
}

export function hasRunner(session: Session, turn: Turn): boolean {
  const noted = processesOf(session, turn);
  return noted !== undefined && !hasEnded(noted.runner);
}

export function strandedTurns(session: Session, board: Board): Stranded[] {
  return board.openTurns.flatMap((turn) => {
    const noted = turn.launched ? processesOf(session, turn) : undefined;
    if (!noted || !hasEnded(noted.runner)) return [];
    // Read again, since it may have launched its worker just before it ended.
    const last = processesOf(session, turn);
    if (!last) return [];
    const { worker } = last;
    const idle = worker === undefined || (worker !== "unknown" && groupHasEnded(worker));
    const release = `"loopx todo release ${turn.todo}"`;
    const message = idle
      ? `The runner of ${turn.id} is gone, and nothing works on ${turn.todo}. Start "loopx go" or "loopx run" again, or end the turn with ${release}.`
      : `The runner of ${turn.id} is gone, but its worker ${worker === "unknown" ? "may still run" : `still runs, as process group ${worker}`}. Once that has ended, a person ends the turn with ${release}.`;
    return { turn, idle, message };
  });
}
