// What a host sends to a hook, and what it reads back. Unknown fields are ignored.
import { usageError } from "../../system/errors.js";

export interface HookCall {
  /** Cursor has a shape of its own, also when it runs Claude Code's hooks. */
  isCursor: boolean;
  sessionId: string;
  cwd: string | undefined;
  /** The same for both copies of a call that Cursor delivers twice. */
  delivery: string | undefined;
  /** No hook has continued the session since its user last spoke. */
  followsUser: boolean;
  /** The user interrupted, the host failed, or the agent may only plan. */
  mustRest: boolean;
}

const textOf = (value: unknown): string | undefined => (typeof value === "string" && value ? value : undefined);

export function readHookCall(stdin: string): HookCall {
  const payload: Record<string, unknown> = JSON.parse(stdin.trim()) ?? {};
  const sessionId = textOf(payload.conversation_id) ?? textOf(payload.session_id);
  if (!sessionId) throw usageError("The host's JSON names no session.");
  const isCursor = "cursor_version" in payload || "conversation_id" in payload;
  const generation = textOf(payload.generation_id);
  return {
    isCursor,
    sessionId,
    cwd: textOf(payload.cwd) ?? textOf([payload.workspace_roots].flat()[0]),
    delivery: isCursor && generation ? `${generation}/${payload.loop_count}` : undefined,
    followsUser: isCursor ? payload.loop_count === 0 : payload.stop_hook_active === false,
    mustRest: payload.status === "aborted" || payload.status === "error" || payload.permission_mode === "plan",
  };
}

export function contextReply({ isCursor }: HookCall, text: string): object {
  return isCursor
    ? { additional_context: text }
    : { hookSpecificOutput: { hookEventName: "SessionStart", additionalContext: text } };
}

export function continueReply({ isCursor }: HookCall, text: string): object {
  return isCursor ? { followup_message: text } : { decision: "block", reason: text };
}
