// What a host sends to `loopx hook`, and what it reads back. Unknown fields are ignored.
import type { Environment } from "../../system/caller.js";

/** How many times in a row the stop hook continues a session before its user has to speak. */
export const MAX_CONTINUATIONS = 25;

/**
 * The signs by which a host recognizes its own call, the strongest first. The installed command is the same for
 * every host, so the call goes to the host that has the strongest sign.
 */
export const EVIDENCE = ["payload", "environment", "default"] as const;

export type Payload = Record<string, unknown>;

/** The facts that hosts put into different fields of their payloads. */
export interface HookFacts {
  sessionId: string | undefined;
  /** Set by a host that may deliver a call twice. Both copies have the same value. */
  delivery?: string;
  /** True when no hook has continued the session since its user last spoke. */
  followsUser: boolean;
}

export interface HookProtocol {
  /** What shows that this host sent the call, or undefined if it did not. */
  evidence(payload: Payload, env: Environment): (typeof EVIDENCE)[number] | undefined;
  /** True when the agent's commands cannot tell their session, so the agent must be told to pass `--agent-id`. */
  needsAgentId: boolean;
  read(payload: Payload): HookFacts;
  /** The reply that adds `text` to the context of a session that starts. */
  contextReply(text: string): object;
  /** The reply that keeps a session from stopping, with `text` as its next instruction. */
  continueReply(text: string): object;
}

export const textOf = (value: unknown): string | undefined => (typeof value === "string" && value ? value : undefined);

/** The protocol that Claude Code and Codex share. */
export const COMMON_HOOKS: Omit<HookProtocol, "evidence"> = {
  needsAgentId: false,
  read: (payload) => ({ sessionId: textOf(payload.session_id), followsUser: payload.stop_hook_active === false }),
  contextReply: (text) => ({ hookSpecificOutput: { hookEventName: "SessionStart", additionalContext: text } }),
  continueReply: (text) => ({ decision: "block", reason: text }),
};
