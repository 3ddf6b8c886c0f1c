// A turn's usage is charged when the turn ends. Until then it is noted in a file, so that a killed runner hides none of it.
// The journal would not do: a running figure may be an estimate, and a charge can never be lowered.
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Turn, Usage } from "../kernel/model.js";
import { commit } from "../operations/core/commit.js";
import { actingAs, type Session } from "../operations/core/session.js";
import { lookAt } from "../operations/core/transact.js";
import { hasRunner } from "../operations/turns/stranded.js";
import { bestEffort, unlessMissing } from "../system/errors.js";
import { leaveNote } from "./leave-note.js";

interface Note extends Usage {
  claimedAt: number;
}

const folderOf = ({ project }: Session): string => join(project.stateDir, "unbilled");

export function noteUsage(session: Session, { id, claimedAt }: Turn, usage: Usage): void {
  leaveNote(join(folderOf(session), id), { claimedAt, ...usage } satisfies Note);
}

export function forgetUsage(session: Session, turnId: string): Promise<void> {
  return bestEffort(() => rmSync(join(folderOf(session), turnId), { force: true }));
}

function noteOf(session: Session, turnId: string): Note | undefined {
  try {
    return JSON.parse(readFileSync(join(folderOf(session), turnId), "utf8"));
  } catch {
    // The kill came in the middle of the write.
    return undefined;
  }
}

/** Charges the turns that have ended without their runner. */
export async function chargeUnbilled(session: Session): Promise<void> {
  const ids = unlessMissing(() => readdirSync(folderOf(session))) ?? [];
  if (ids.length === 0) return;
  const { state } = await lookAt(session, { need: { turns: ids } });
  for (const id of ids) {
    const [turn, note] = [state.turns.get(id), noteOf(session, id)];
    if (turn?.status === "open" || (turn && hasRunner(session, turn))) continue;
    // After a restore, the id may be another turn's.
    if (note && note.claimedAt === turn?.claimedAt)
      await commit(actingAs(session, { turn: id }), { type: "spendSlot", tokens: note.tokens, costUsd: note.costUsd });
    await forgetUsage(session, id);
  }
}
