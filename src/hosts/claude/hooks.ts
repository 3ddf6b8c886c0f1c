import { COMMON_HOOKS, type HookProtocol } from "../hooks/protocol.js";

export const hooks: HookProtocol = {
  ...COMMON_HOOKS,
  // Another host may have inherited the variable, so it counts only when it names the calling session.
  evidence: (payload, env) => (env.CLAUDE_CODE_SESSION_ID === payload.session_id ? "environment" : undefined),
};
