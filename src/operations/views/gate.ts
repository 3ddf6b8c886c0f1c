import { flagsOf } from "../../kernel/messages.js";
import type { Gate } from "../../kernel/model.js";
import { iso, seconds } from "./time.js";

export interface GateView {
  id: string;
  goal_id: string;
  kind: Gate["kind"];
  question: string;
  status: Gate["status"];
  blocks: string[];
  blocks_goal: boolean;
  options: string[];
  grants: string | null;
  /** The flags that an approval adds for the rest of the goal, if the question is about denials. */
  allows?: string;
  pin_revision: boolean;
  revision: string | null;
  expires_seconds: number | null;
  /** Why an earlier approval no longer holds. */
  lapsed: string | null;
  asked_at: string;
  asked_by: string;
  decided_at: string | null;
  decided_by: string | null;
  answer: string | null;
  note: string | null;
}

export function gateView(gate: Gate): GateView {
  return {
    id: gate.id,
    goal_id: gate.goal,
    kind: gate.kind,
    question: gate.question,
    status: gate.status,
    blocks: gate.blocks,
    blocks_goal: gate.blocksGoal ?? false,
    options: gate.options ?? [],
    grants: gate.grants ?? null,
    ...(gate.allows && { allows: flagsOf(gate.allows) }),
    pin_revision: gate.pinRevision ?? false,
    revision: gate.revision ?? null,
    expires_seconds: seconds(gate.expiresMs),
    lapsed: gate.lapsed ?? null,
    asked_at: iso(gate.askedAt),
    asked_by: gate.askedBy,
    decided_at: iso(gate.decidedAt),
    decided_by: gate.decidedBy ?? null,
    answer: gate.answer ?? null,
    note: gate.note ?? null,
  };
}
