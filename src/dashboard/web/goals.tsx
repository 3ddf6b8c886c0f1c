import type { JSX } from "preact";
import { allDoubts, doubtsInBrief } from "../../kernel/proof/standing.js";
import { count, windowLength } from "../../kernel/words.js";
import type { Activity, Overview } from "../api.js";
import { compact, dollars, whole } from "../format.js";
import { AddTodo, EditQuota, PauseOrResume } from "./goal-actions.js";
import { usePage } from "./page.js";
import { Badge, Section, When } from "./parts.js";
import { ReviewButton } from "./review/entry.js";

type Goal = Overview["goals"][number];
/** Undefined until it is known. */
type Delivered = Activity["delivered"] | undefined;
type Limit = [name: string, spent: number | null, limit: number | null, format: (amount: number) => string];

function limitsOf({ quota }: Goal): Limit[] {
  const window = `last ${windowLength(quota.window_seconds * 1000)}`;
  return [
    [`Turns, ${window}`, quota.spent_slots, quota.allowed_slots, whole],
    [`Cost, ${window}`, quota.window_spent_cost_usd, quota.window_cost_usd, dollars],
    [`Tokens, ${window}`, quota.window_spent_tokens, quota.window_tokens, compact],
    ["Cost in all", quota.spent_cost_usd, quota.max_cost_usd, dollars],
    ["Tokens in all", quota.spent_tokens, quota.max_tokens, compact],
    ["Turns in all", quota.spent_turns, quota.max_turns, whole],
  ];
}

function Budget({ limit: [name, spent, limit, format] }: { limit: Limit }): JSX.Element | null {
  if (limit === null) return null;
  const used = spent ?? 0;
  return (
    <div class="budget">
      <span class="muted">{name}</span>
      <span>
        {spent === null ? "unreported" : format(spent)} of {format(limit)}
      </span>
      <progress
        aria-label={name}
        class={used >= limit ? "bad" : used >= limit * 0.8 ? "warn" : "accent"}
        value={used}
        max={limit || 1}
      />
    </div>
  );
}

function NextStep({ goal, delivered }: { goal: Goal; delivered: Delivered }): JSX.Element {
  const { scope, go } = usePage();
  const branch = delivered?.goal_id === goal.id && delivered.branch;
  return (
    <div class="row">
      <button type="button" class={branch ? "option" : "primary"} onClick={() => go({ ...scope, review: goal.id })}>
        Review and deliver
      </button>
      {branch ? (
        <span class="muted">
          Its work is on the branch <code>{branch}</code>.
        </span>
      ) : (
        delivered !== undefined && <span class="muted">Next, go through its work and deliver it as commits.</span>
      )}
    </div>
  );
}

function GoalPanel({ goal, delivered }: { goal: Goal; delivered: Delivered }): JSX.Element {
  const { readOnly } = usePage();
  return (
    <article class="panel goal">
      <div class="stack">
        <h3 class="prose">{goal.objective}</h3>
        <p class="row muted small">
          <Badge tone={goal.status === "active" ? "accent" : goal.status === "paused" ? "warn" : "plain"}>
            {goal.status}
          </Badge>
          {goal.verified !== null && (
            <Badge tone={goal.verified ? "good" : "warn"}>{goal.verified ? "✓ verified" : "unverified"}</Badge>
          )}
          {allDoubts(goal).length > 0 && <Badge tone="warn">in doubt: {doubtsInBrief(allDoubts(goal))}</Badge>}
          <span>
            {whole(goal.todos.done)} done, {whole(goal.todos.unfinished)} to go
            {goal.todos.cancelled > 0 && `, ${whole(goal.todos.cancelled)} cancelled`}
          </span>
          {goal.check && (
            <span>
              · checked by <code>{goal.check}</code>
            </span>
          )}
          {goal.quota.deadline && (
            <span>
              deadline <When time={goal.quota.deadline} />
            </span>
          )}
        </p>
        {goal.status === "closed" && goal.todos.done > 0 ? (
          <NextStep goal={goal} delivered={delivered} />
        ) : (
          <ReviewButton goal={goal} />
        )}
        {!readOnly && goal.ended_at === null && (
          <div class="row">
            <AddTodo goal={goal} />
            <PauseOrResume goal={goal} />
            <EditQuota goal={goal} />
          </div>
        )}
      </div>
      <div class="stack">
        {limitsOf(goal).map((limit) => (
          <Budget key={limit[0]} limit={limit} />
        ))}
      </div>
    </article>
  );
}

export function Goals({
  goals,
  ended,
  delivered,
}: {
  goals: Goal[];
  ended: number;
  delivered: Delivered;
}): JSX.Element {
  return (
    <Section
      id="goals"
      title={goals.length === 1 ? "Goal" : "Goals"}
      aside={ended > 0 ? `${count(ended, "ended goal")} in the picker above` : undefined}
    >
      <div class="stack">
        {goals.map((goal) => (
          <GoalPanel key={goal.id} goal={goal} delivered={delivered} />
        ))}
      </div>
    </Section>
  );
}
