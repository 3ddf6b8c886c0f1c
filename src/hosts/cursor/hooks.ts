// Cursor sends JSON of its own shape, even when it runs the hooks that were installed for Claude Code.
import { type HookProtocol, textOf } from "../hooks/protocol.js";

export const hooks: HookProtocol = {
  evidence: (payload) => ("cursor_version" in payload || "conversation_id" in payload ? "payload" : undefined),
  // Cursor tells its shell nothing about the conversation.
  needsAgentId: true,
  read: (payload) => ({
    sessionId: textOf(payload.conversation_id) ?? textOf(payload.session_id),
    delivery: textOf(payload.generation_id) && `${payload.generation_id}/${payload.loop_count}`,
    followsUser: payload.loop_count === 0,
  }),
  contextReply: (text) => ({ additional_context: text }),
  continueReply: (text) => ({ followup_message: text }),
};
