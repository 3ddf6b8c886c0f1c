import { COMMAND } from "./messages.js";
import type { Actor } from "./model.js";

/** One reason why a todo cannot be claimed. */
export interface Blocker {
  code: BlockerCode;
  message: string;
  hint?: string;
  /** When time alone could lift it. */
  until?: number;
  /** A dependency that will never be done. */
  cancelled?: string;
  /** The todo is kept for another agent, who has not claimed it yet. */
  kept?: boolean;
}

/** Codes that mean the request itself was wrong, rather than refused by a rule. */
export type UsageCode = "usage" | "unknown_id" | "limit_exceeded";

export type BlockerCode =
  | "dependency_open"
  | "gate_pending"
  | "capability_missing"
  | "wrong_workspace"
  | "scope_conflict"
  | "self_review"
  | "not_due"
  | "already_claimed"
  | "stale_evidence"
  | "commit_missing"
  | "todo_finished"
  | "not_claimable";

export type StopReason = "no_goal" | "goal_paused" | "goal_closed";
export type AskReason = "cap_reached" | "gate_pending" | "confirm_closure" | "dependency_cancelled";
export type WaitReason =
  | "turn_open"
  | "turn_ended"
  | "quota_exhausted"
  | "rate_limited"
  | "peers_working"
  | "monitor_pending"
  | "not_due"
  | "not_eligible";

export type RefusalCode =
  | UsageCode
  | BlockerCode
  | StopReason
  | AskReason
  | WaitReason
  | "reconcile_effect"
  | "nothing_runnable"
  | "human_only"
  | "id_conflict"
  | "cycle"
  | "no_turn"
  | "lease_lost"
  | "lease_expired"
  | "no_writeback"
  | "no_evidence"
  | "evidence_missing"
  | "check_failed"
  | "proof_weakened"
  | "already_running"
  | "out_of_scope"
  | "undo_conflict"
  | "deliver_conflict"
  | "todos_open"
  | "gate_changed"
  | "gate_decided"
  | "key_conflict"
  | "not_approved";

/** A rule's answer when it says no. It is returned, never thrown. */
export class Refusal {
  constructor(
    readonly code: RefusalCode,
    readonly message: string,
    /** A command to run next. Agents follow it, so it never discards data or bypasses a person. */
    readonly hint?: string,
    /** Events that record what was observed before the refusal. They are committed although the command is refused. */
    readonly keepsObservations = false,
    /** The ids at fault, where a caller that sent many at once could not tell them otherwise. */
    readonly ids: readonly string[] = [],
  ) {}

  keepingObservations(): Refusal {
    return new Refusal(this.code, this.message, this.hint, true, this.ids);
  }

  about(ids: readonly string[]): Refusal {
    return new Refusal(this.code, this.message, this.hint, this.keepsObservations, ids);
  }
}

export function unknownId(kind: "goal" | "todo" | "gate" | "effect" | "turn", id: string): Refusal {
  const { listGoals: goal, listAllTodos: todo, listAllGates: gate, listEffects: effect, history: turn } = COMMAND;
  return new Refusal("unknown_id", `There is no ${kind} "${id}".`, { goal, todo, gate, effect, turn }[kind]);
}

export function personOnly(actor: Actor, action: string): Refusal | undefined {
  if (actor.person) return undefined;
  return new Refusal(
    "human_only",
    `Only a person may ${action}, and "${actor.id}" is an agent. Leave it to the owner, who sees open questions in the status.`,
    COMMAND.status,
  );
}
