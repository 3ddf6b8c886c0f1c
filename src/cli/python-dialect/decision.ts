// The decision packet, in the words that the Python LoopX's hosts read.

import type { Session } from "../../operations/core/session.js";
import { listGates } from "../../operations/gates/gates.js";
import { listGoals } from "../../operations/goals/goals.js";
import type { Packet } from "../../operations/views/packet.js";

type Outcome = [state: string, effectiveAction: string, hint: string];

const RUN: Outcome = ["eligible", "normal_run", "run_now"];
const PAUSED: Outcome = ["paused", "quota_skip", "stop_until_explicit_resume"];
const FINISHED: Outcome = ["terminal_no_followup", "terminal_no_followup", "stop_until_explicit_resume"];

function outcomeOf({ decision, reason, quota, gate }: Packet, closed: boolean): Outcome {
  if (closed) return FINISHED;
  if (decision === "stop") return PAUSED;
  if (reason === "turn_open") return RUN;
  if (decision === "repair") return ["eligible", "autonomous_replan_required", "run_now"];
  if (decision === "continue") return gate ? ["operator_gate", "operator_gate_notify", "run_now"] : RUN;
  if (quota?.allowed_slots === 0) return PAUSED;
  if (decision === "ask") return ["operator_gate", "operator_gate_notify", "backoff_waiting_for_user"];
  if (reason === "quota_exhausted" || reason === "rate_limited")
    return ["throttled", "throttled_skip", "backoff_until_state_change"];
  return ["eligible", "monitor_quiet_skip", "backoff_until_material_transition"];
}

function schedulerHint(packet: Packet, action: string): object {
  const progression = action === "run_now" ? [3, 6, 10] : [15, 30];
  const wait = Math.ceil((packet.scheduler_hint.wait_seconds || Number.POSITIVE_INFINITY) / 60);
  const minutes = Math.min(wait, progression[0] as number);
  const intervals = {
    recommended_interval_minutes: minutes,
    max_interval_minutes: progression.at(-1),
    example_progression_minutes: progression,
  };
  return {
    ...packet.scheduler_hint,
    action,
    reason_code: packet.reason,
    reason: packet.message,
    codex_app: { ...intervals, recommended_rrule: `FREQ=MINUTELY;INTERVAL=${minutes}` },
    cold_path_detail: { local_scheduler: intervals },
    unchanged_poll: { local_scheduler: intervals },
    reset_policy: {
      reset_token: [packet.reason, packet.todo?.id, packet.gate?.id, packet.quota?.spent_slots].join(":"),
    },
  };
}

const CLOSURE = {
  terminal_state: {
    schema_version: "goal_terminal_state_v0",
    kind: "no_followup",
    derived: true,
    source: "validated_goal_closure",
  },
  source_completeness: {
    schema_version: "goal_terminal_source_completeness_v0",
    user_todos: "valid",
    agent_todos: "valid",
  },
};

export async function decisionFields(packet: Packet, session: Session): Promise<Record<string, unknown>> {
  const goal = (await listGoals(session)).goals.find(({ id }) => id === packet.goal_id);
  const { gates } = await listGates({ ...session, goalId: goal?.id }, { limit: 0 });
  const closed = goal?.status === "closed";
  const [state, effective_action, action] = outcomeOf(packet, closed);
  const should_run = action === "run_now";
  const asks = state === "operator_gate";
  return {
    mode: "should-run",
    should_run,
    state,
    effective_action,
    recommended_action: packet.todo?.text ?? packet.message,
    gate_prompt: asks ? (packet.gate?.question ?? packet.message) : null,
    selected_todo: packet.todo && { todo_id: packet.todo.id, text: packet.todo.text },
    agent_identity: { agent_id: packet.agent_id },
    agent_todo_summary: { open_count: goal?.todos.unfinished ?? 0, done_count: goal?.todos.done ?? 0 },
    user_todo_summary: { open_count: gates.length },
    interaction_contract: {
      user_channel: { action_required: asks, notify: asks },
      agent_channel: { must_attempt: should_run },
      cli_channel: { next_cli_actions: packet.next ? [packet.next] : [] },
    },
    scheduler_hint: schedulerHint(packet, action),
    goal_frontier_projection: closed ? CLOSURE : { terminal_state: null, source_completeness: null },
  };
}
