import type { JSX } from "preact";
import { windowLength } from "../../kernel/words.js";
import type { GoalView, QuotaView } from "../../operations/views/goal.js";
import { type Field, FormButton } from "./form-dialog.js";
import { useAction } from "./page.js";
import { Problem } from "./parts.js";

type Props = { goal: GoalView & { quota: QuotaView } };

const TODO_FIELDS: Field[] = [
  { name: "text", label: "What is to be done", required: true },
  { name: "check", label: "Check that proves it", help: "Optional, such as npm test" },
  { name: "priority", label: "Priority", help: "0 (first) to 4; 2 if empty" },
];

function quotaFields(quota: QuotaView): Field[] {
  return [
    { name: "slots", label: "Turns per window", value: quota.allowed_slots },
    { name: "window", label: "Window", value: windowLength(quota.window_seconds * 1000), help: "Such as 24h" },
    { name: "windowCostUsd", label: "Dollars per window", value: quota.window_cost_usd },
    { name: "windowTokens", label: "Tokens per window", value: quota.window_tokens },
    { name: "maxCostUsd", label: "Dollars in all", value: quota.max_cost_usd },
    { name: "maxTokens", label: "Tokens in all", value: quota.max_tokens },
    { name: "maxTurns", label: "Turns in all", value: quota.max_turns },
    { name: "deadline", label: "Deadline", value: quota.deadline, help: "None; or such as 2d" },
  ].map((field) => ({ help: "No limit", ...field }));
}

export function AddTodo({ goal }: Props): JSX.Element {
  const words = { opener: "Add todo", title: "Add a todo", submit: "Add", done: "Added the todo." };
  return <FormButton {...words} goal={goal.id} fields={TODO_FIELDS} action="addTodo" />;
}

export function EditQuota({ goal }: Props): JSX.Element {
  const words = { opener: "Change quota", title: "Change the quota", submit: "Save", done: "Changed the quota." };
  return <FormButton {...words} goal={goal.id} fields={quotaFields(goal.quota)} action="setQuota" emptied="none" />;
}

export function PauseOrResume({ goal }: Props): JSX.Element {
  const { run, failure } = useAction(goal.id);
  const [label, action, done] =
    goal.status === "paused"
      ? (["Resume", "resumeGoal", "Resumed"] as const)
      : (["Pause", "pauseGoal", "Paused"] as const);
  return (
    <>
      <button type="button" onClick={() => run(action, {}, `${done} the goal.`)}>
        {label}
      </button>
      <Problem failure={failure} />
    </>
  );
}

export function CloseGoal({
  goal,
  disabled,
  onClosed,
}: Props & { disabled?: boolean; onClosed?(): void }): JSX.Element {
  const { run, busy, failure } = useAction(goal.id);
  async function close(): Promise<void> {
    if (await run("closeGoal", {}, "Closed the goal.")) onClosed?.();
  }
  return (
    <div class="row">
      <button type="button" class="primary" disabled={busy || disabled} onClick={close}>
        {busy ? "Running the checks…" : "Close goal"}
      </button>
      <Problem failure={failure} />
    </div>
  );
}
