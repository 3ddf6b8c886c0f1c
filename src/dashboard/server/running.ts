// What the open turns are doing. None of it is committed, so the page asks again and again while a turn is open.
import type { Session } from "../../operations/core/session.js";
import { lookAt } from "../../operations/core/transact.js";
import { strandedTurns } from "../../operations/turns/stranded.js";
import { progressOf } from "../../runner/logs.js";
import type { Running } from "../api.js";

export async function running(session: Session): Promise<Running> {
  const board = await lookAt(session);
  const stranded = new Set(strandedTurns(session, board).map(({ turn }) => turn));
  return {
    turns: board.openTurns.map((turn) => {
      const { actions, tokens = turn.tokens, costUsd = turn.costUsd } = progressOf(session, turn.id);
      return {
        id: turn.id,
        actions,
        tokens: tokens ?? null,
        cost_usd: costUsd ?? null,
        abandoned: stranded.has(turn) || turn.leaseExpiresAt <= board.now,
      };
    }),
  };
}
