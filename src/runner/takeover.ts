// A runner records its processes, so that if it is killed, the next runner can tell and end its turn.
import { rmSync } from "node:fs";
import type { Turn } from "../kernel/model.js";
import { actingAs, type Session } from "../operations/core/session.js";
import { lookAt } from "../operations/core/transact.js";
import { type Processes, processesFile, strandedTurns } from "../operations/turns/stranded.js";
import { releaseTodo } from "../operations/turns/turns.js";
import { bestEffort, EXIT, LoopxError } from "../system/errors.js";
import { pidSpace } from "../system/liveness.js";
import { leaveNote } from "./leave-note.js";

/** The first note comes before the claim, so that no open turn lacks one. Without a note the lease alone decides. */
export function noteProcesses(session: Session, turn: Turn, worker?: Processes["worker"]): void {
  const noted: Processes = { space: pidSpace(), claimedAt: turn.claimedAt, runner: process.pid, worker };
  leaveNote(processesFile(session, turn.id), noted);
}

export function forgetProcesses(session: Session, turn: Turn): Promise<void> {
  return bestEffort(() => rmSync(processesFile(session, turn.id), { force: true }));
}

/**
 * Ends the turns whose runner and worker have both ended: the caller's own, and anyone's if the caller is a person.
 * Returns whether it ended any, and warnings about the turns that it left open.
 */
export async function endStrandedTurns(caller: Session): Promise<{ ended: boolean; left: string[] }> {
  const result = { ended: false, left: [] as string[] };
  for (const { turn, idle, message } of strandedTurns(caller, await lookAt(caller))) {
    // A team saves what is in its worktrees when it starts again.
    if (!idle || turn.team || caller.dryRun || !(caller.actor.person || caller.actor.id === turn.agent)) {
      result.left.push(message);
      continue;
    }
    const note = `The runner of ${turn.id} stopped before the turn ended. What its worker changed is still there.`;
    try {
      await releaseTodo(actingAs(caller, { turn: turn.id }), { note });
      caller.log(`${turn.id}  released: its runner and its worker are gone\n`);
    } catch (error) {
      // Another run ended it first.
      if (!(error instanceof LoopxError) || error.exitCode !== EXIT.refused) throw error;
    }
    await forgetProcesses(caller, turn);
    result.ended = true;
  }
  return result;
}
