// Who is behind a tool call: always an agent, and the same one as in its host's shell.
import type { Actor } from "../kernel/model.js";
import { declaredAgent } from "../operations/core/declared.js";
import type { Session } from "../operations/core/session.js";
import { hostAgentId } from "../system/caller.js";

interface Peer {
  /** Codex names its thread in each call, and gives the server almost no environment. */
  threadId: unknown;
  clientName: string | undefined;
  /** Tells this server's client from other clients that name no session. */
  connectionId: string;
}

export function callerOf(session: Session, { threadId, clientName, connectionId }: Peer): Actor {
  const { actor } = session;
  const thread = typeof threadId === "string" && threadId !== "" ? threadId : undefined;
  if (declaredAgent(session)) return { ...actor, session: thread ?? actor.session ?? connectionId };
  if (thread) return { ...actor, person: false, id: hostAgentId("codex", thread), session: thread };
  if (!actor.person) return actor;
  if (/^cursor/i.test(clientName ?? "")) return { ...actor, person: false, id: hostAgentId("cursor", undefined) };
  return { ...actor, person: false, id: hostAgentId("mcp", connectionId), session: connectionId };
}
