import { COMMON_HOOKS, type HookProtocol } from "../hooks/protocol.js";

export const hooks: HookProtocol = {
  ...COMMON_HOOKS,
  // Codex gives a hook none of its variables, so a call that no other host recognizes is taken to be from Codex.
  evidence: () => "default",
};
