// Who is behind a tool call: always an agent, and the same one as in its host's shell.

import { agentOfMcpCall, hostAgentId, hostOfMcpClient } from "../hosts/identity.js";
import type { Actor } from "../kernel/model.js";
import { declaredAgent } from "../operations/core/declared.js";
import type { Session } from "../operations/core/session.js";

interface Peer {
  /** The call's `_meta`, in which some hosts name their session. */
  meta: Record<string, unknown> | undefined;
  clientName: string | undefined;
  /** Tells this server's client from other clients that name no session. */
  connectionId: string;
}

export function callerOf(session: Session, { meta, clientName, connectionId }: Peer): Actor {
  const named = agentOfMcpCall(meta);
  const host = hostOfMcpClient(clientName);
  const actor = { ...session.actor, hosted: session.actor.hosted || Boolean(named ?? host) };
  if (declaredAgent(session)) return { ...actor, session: named?.session ?? actor.session ?? connectionId };
  if (named) return { ...actor, person: false, ...named };
  if (!actor.person) return actor;
  if (host) return { ...actor, person: false, id: host };
  return { ...actor, person: false, id: hostAgentId("mcp", connectionId), session: connectionId };
}
