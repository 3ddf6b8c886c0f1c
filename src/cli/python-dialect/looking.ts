// The commands that only read.
import { listGoals } from "../../operations/goals/goals.js";
import type { History } from "../../operations/status/history.js";
import { shouldRun } from "../../operations/status/should-run.js";
import { type Status, status } from "../../operations/status/status.js";
import { decisionFields } from "./decision.js";
import { listOf, type Translation, translation, valued } from "./translation.js";

export const LOOKING: Translation[] = [
  translation<Status>({
    name: "status",
    idle: [...valued("scan-path limit"), "--include-task-graph"],
    fields: async ({ goals, remaining }, session) => {
      const items = [];
      for (const { id: goalId, quota } of goals) {
        const packet = await shouldRun({ ...session, goalId }, { poll: false });
        const fields = await decisionFields(packet, session);
        items.push({
          goal_id: goalId,
          status: fields.state,
          waiting_on: packet.decision === "ask" ? "user" : fields.should_run ? "agent" : null,
          recommended_action: fields.recommended_action,
          quota,
          user_todos: fields.user_todo_summary,
          agent_todos: fields.agent_todo_summary,
        });
      }
      const run_count = goals.reduce((sum, { quota }) => sum + quota.spent_turns, 0);
      return { goal_count: goals.length + remaining.goals, run_count, attention_queue: { items } };
    },
  }),
  translation({ name: "diagnose", run: ({ session }) => status(session) }),
  translation<{ checks: { name: string; status: string }[] }>({
    name: "doctor",
    idle: valued("agent-type"),
    fields: ({ checks }) => ({
      checks: checks.map((check) => ({
        ...check,
        id: check.name,
        ok: check.status === "ok",
        required: check.status !== "warn",
      })),
    }),
  }),
  translation({ name: "heartbeat-prompt", idle: [...valued("agent-scope"), "--thin", "--compact", "--brief"] }),
  translation<History>({
    name: "history",
    fields: async ({ events }, session) => ({
      run_count: events.length,
      runs: events.map((event) => ({ ...event, generated_at: event.at, classification: event.type })),
      ...(await listGoals(session)),
    }),
  }),
  translation<History>({ name: "evidence-log", idle: ["--thin"], fields: ({ events }) => ({ ledger: events }) }),
  translation<{ markdown: string }>({
    name: "review-packet",
    idle: ["--handoff-only"],
    fields: ({ markdown }) => ({ handoff_text: markdown }),
  }),
  translation<object>({
    name: "check",
    flags: ["--scan-path <path>…", "--scan-root <dir>…"],
    run: ({ input, native }) => native({ paths: [input.paths, input.scanPath, input.scanRoot].flatMap(listOf) }),
    fields: () => ({ errors: [], warnings: [] }),
  }),
];
