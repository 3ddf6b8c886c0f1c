// The name of everything that can happen. These names are stored, and `history` shows them, so none is ever renamed.

type GoalEvent =
  | `goal_${"started" | "edited" | "paused" | "resumed" | "closed" | "abandoned"}`
  | "protected_files_noted"
  | "checkpoint_kept"
  | "closing_checks_passed"
  | "closing_check_failed"
  | "branch_opened"
  | "quota_set"
  | "spends_carried";

type TodoEvent =
  | `todo_${"added" | "edited" | "done" | "cancelled" | "reopened" | "merged"}`
  | "tests_accepted"
  | "starter_removed"
  | "work_undone"
  | "merge_failed"
  | "proof_recorded";

type TurnEvent =
  | `turn_${"claimed" | "written_back" | "released" | "settled"}`
  | `lease_${"renewed" | "expired"}`
  | `check_${"passed" | "failed"}`
  | "rate_limited"
  | "provider_down"
  | "denials_noted"
  | "worker_unavailable";

type GateEvent = `gate_${"asked" | "approved" | "rejected" | "answered" | "withdrawn"}` | "approval_lapsed";

type MonitorEvent = "monitor_added" | `probe_${"started" | "changed" | "unchanged" | "failed"}`;

type EffectEvent = `effect_${"started" | "applied" | "failed" | "unknown"}` | "effect_lingers" | "readback_unknown";

/** A workflow names the kinds of its own facts, as in "hypothesis_recorded". */
type FactEvent = `${string}_recorded`;

export type EventType =
  | GoalEvent
  | TodoEvent
  | TurnEvent
  | GateEvent
  | MonitorEvent
  | EffectEvent
  | FactEvent
  | `clock_${"set_back" | "caught_up"}`
  | "project_connected"
  | "agent_registered"
  | "note_added";
