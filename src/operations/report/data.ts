// What a report holds. Every rendering is made from this alone.
import type { Doubt, EvidenceFile, TestCount } from "../../kernel/model.js";
import type { StandingDoubt } from "../../kernel/proof/standing.js";
import type { Question } from "../status/questions.js";
import type { EffectView } from "../views/effect.js";
import type { GateView } from "../views/gate.js";
import type { GoalView, QuotaView } from "../views/goal.js";

/** The start of a list, and how much of it was left out. */
export interface Cut<T> {
  items: T[];
  remaining: number;
}

/** What still stands of a todo's turns, over its whole life. Null when a checkpoint of theirs is missing. */
export interface Lines {
  lines_added: number | null;
  lines_removed: number | null;
}

export interface Finished {
  id: string;
  goal_id: string;
  text: string;
  finished_at: string | null;
  agent_id: string | null;
  /**
   * The check that passed. It is null for a todo that was only reported as done, and for a monitor, which its probe
   * ended.
   */
  check: string | null;
  /** What that check counted. Null when loopx cannot read its runner's output. */
  tests: TestCount | null;
  doubts: Doubt[];
  /** The reason that was given with `--tests-changed`. */
  test_reason: string | null;
  /** That check has both passed and failed on one revision. */
  flaky: boolean;
  revision: string | null;
  head: string | null;
  /** Whether its checkout now differs from `revision`. Null when that cannot be seen from here. */
  moved_since: boolean | null;
  /** The worker's own words. Null too when its evidence is private. */
  said: string | null;
  evidence_files: (EvidenceFile & { private: boolean })[];
}

/** A sum is null when no turn reported it, and a lower bound while some turns did not. */
export interface Cost {
  turns: number;
  turns_with_progress: number;
  slots: number;
  tokens: number | null;
  cost_usd: number | null;
  turns_without_tokens: number;
  turns_without_cost: number;
}

export interface Unfinished {
  id: string;
  goal_id: string;
  text: string;
  /** Null when it is ready for any agent. */
  waits_on: "person" | "agent" | "todo" | "monitor" | "time" | null;
  why: string;
}

export interface ChangedFile {
  path: string;
  /** The first few of `todo_count` todos whose turns changed it. */
  todo_ids: string[];
  todo_count: number;
}

export interface ReportData {
  at: string;
  /** Null for the goals' whole life. */
  since: string | null;
  /** The turns that ended before the period, if any did. */
  earlier: { turns: number; first_at: string; last_at: string } | null;
  workspace: { revision: string; head: string | null; clean: boolean };
  /** The doubts that stand against these goals and their done todos, whatever the period. */
  doubts: Cut<StandingDoubt & { goal_id: string }>;
  goals: Cut<GoalView & { quota: QuotaView; verified_revision: string | null }>;
  questions: Cut<Question>;
  verified: Cut<Finished & Lines>;
  unverified: Cut<Finished & Lines>;
  cancelled: Cut<Pick<Finished, "id" | "goal_id" | "text" | "finished_at"> & Lines>;
  unfinished: Cut<Unfinished & Lines>;
  flaky_checks: Cut<{ goal_id: string; command: string }>;
  tests_changed: Cut<ChangedFile>;
  check_files_changed: Cut<ChangedFile>;
  files_changed: Cut<ChangedFile>;
  /** How many turns have a list of files that was pruned. `files_changed` has only the first files of those turns. */
  turns_with_unlisted_files: number;
  decisions: Cut<GateView>;
  effects: Cut<EffectView>;
  cost: Cost;
  /** Every UTC day with a turn, oldest first. It is never cut, so that a chart can be drawn. */
  spend_by_day: (Cost & { day: string })[];
  turns_by_agent: Cut<Cost & { agent_id: string }>;
  /** The turns that the runner gave to each agent host and model. `turns_held` met a limit or an outage, and cost no slot. */
  turns_by_host: Cut<Cost & { host: string | null; model: string | null; todos_done: number; turns_held: number }>;
}
