// A confined worker's files outlast its run, and a later command starts git on them.
import type { Goal } from "../../kernel/model.js";
import type { Session } from "../core/session.js";

/** The session for a command on a goal's files. If the goal has a sandbox, git starts nothing that its worker left. */
export async function guardedFor(session: Session, goal: Goal | undefined): Promise<Session> {
  return goal?.sandbox && !session.inside ? (await import("./confined.js")).guarded(session) : session;
}
