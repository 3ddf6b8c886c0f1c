import type { CheckResult, Evidence, EvidenceFile, TestCount, Turn } from "../../kernel/model.js";
import { count } from "../../kernel/words.js";
import { iso } from "./time.js";

export interface CheckView {
  command: string;
  passed: boolean;
  outcome: CheckResult["outcome"];
  exit_code: number | null;
  duration_ms: number;
  failures: number | null;
  /** Null when loopx cannot read the runner's output. */
  tests: TestCount | null;
  summary: string | null;
  /** It has both passed and failed on one revision. */
  flaky: boolean;
}

function checkView(check: CheckResult | undefined): CheckView | null {
  if (!check) return null;
  const { command, outcome, exitCode = null, durationMs, failures = null, summary = null } = check;
  return {
    command,
    passed: outcome === "passed",
    outcome,
    exit_code: exitCode,
    duration_ms: durationMs,
    failures,
    tests: check.tests ?? null,
    summary,
    flaky: check.flaky ?? false,
  };
}

/** A check's count of tests in words. */
export function testsInWords(tests: TestCount | null): string {
  if (!tests) return "tests uncounted";
  const { passed, failed, skipped } = tests;
  return [
    count(passed + failed, "test"),
    failed > 0 && `${failed} failing`,
    skipped > 0 && `not counting ${skipped} skipped`,
  ]
    .filter(Boolean)
    .join(", ");
}

export interface EvidenceView {
  revision: string;
  machine: string | null;
  head: string | null;
  /** The first few of `changed_count`. */
  changed_files: string[];
  changed_count: number;
  tests_changed: string[];
  check_files_changed: string[];
  files: EvidenceFile[];
  text: string | null;
  check: CheckView | null;
}

export function evidenceView(evidence: Evidence): EvidenceView {
  return {
    revision: evidence.revision,
    machine: evidence.machine ?? null,
    head: evidence.head ?? null,
    changed_files: evidence.changed,
    changed_count: evidence.changedCount,
    tests_changed: evidence.testsChanged ?? [],
    check_files_changed: evidence.checkFilesChanged ?? [],
    files: evidence.files ?? [],
    text: evidence.text ?? null,
    check: checkView(evidence.check),
  };
}

export interface TurnView {
  id: string;
  goal_id: string;
  todo_id: string;
  agent_id: string;
  machine: string;
  workspace: string;
  status: Turn["status"];
  /** `loopx run` started a worker for it. */
  launched: boolean;
  /** That worker's agent host, and the model that was named for it. */
  host: string | null;
  model: string | null;
  claimed_at: string;
  lease_expires_at: string;
  ended_at: string | null;
  progress: boolean | null;
  slots: number;
  tokens: number | null;
  cost_usd: number | null;
  note: string | null;
  evidence: EvidenceView | null;
}

export function hostOf({ host = "" }: Pick<Turn, "host">): Pick<TurnView, "host" | "model"> {
  const [name, ...model] = host.split(":");
  return { host: name || null, model: model.join(":") || null };
}

export function turnView(turn: Turn): TurnView {
  return {
    id: turn.id,
    goal_id: turn.goal,
    todo_id: turn.todo,
    agent_id: turn.agent,
    machine: turn.machine,
    workspace: turn.workspace,
    status: turn.status,
    launched: turn.launched ?? false,
    ...hostOf(turn),
    claimed_at: iso(turn.claimedAt),
    lease_expires_at: iso(turn.leaseExpiresAt),
    ended_at: iso(turn.endedAt),
    progress: turn.progress ?? null,
    slots: turn.slots ?? 0,
    tokens: turn.tokens ?? null,
    cost_usd: turn.costUsd ?? null,
    note: turn.note ?? null,
    evidence: turn.evidence ? evidenceView(turn.evidence) : null,
  };
}
