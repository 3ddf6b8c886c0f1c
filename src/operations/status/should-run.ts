import { decision } from "../../kernel/decision.js";
import { findGoal } from "../../kernel/lookup.js";
import { dueMonitors } from "../../kernel/monitor.js";
import type { Board } from "../../kernel/todo/board.js";
import type { Session } from "../core/session.js";
import { accepted, lookAt } from "../core/transact.js";
import { type Packet, packetOf } from "../views/packet.js";

export interface ShouldRunInput {
  /** False leaves due monitors unpolled, so that nothing at all is written. */
  poll?: boolean;
}

export function packetFor(session: Session, board: Board): Packet {
  const goal = session.goalId === undefined ? undefined : accepted(findGoal(board.state, session.goalId));
  return packetOf(board, decision(board, goal));
}

export async function shouldRun(session: Session, { poll = true }: ShouldRunInput = {}): Promise<Packet> {
  const board = await lookAt(session);
  if (!poll || session.dryRun || dueMonitors(board, session.goalId).length === 0) return packetFor(session, board);
  await (await import("../monitors/poll.js")).pollMonitors(session, {});
  return packetFor(session, await lookAt(session));
}
