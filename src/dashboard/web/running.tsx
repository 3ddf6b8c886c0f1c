// The open turns: what each did last, how long it has taken and what it has spent.
import type { JSX } from "preact";
import { brief } from "../../kernel/words.js";
import type { TurnView } from "../../operations/views/turn.js";
import type { Overview, Running, TurnProgress } from "../api.js";
import { compact, dollars, span } from "../format.js";
import { address } from "./client.js";
import { useBeat, useLoaded } from "./live.js";
import { useAction, usePage } from "./page.js";
import { Badge, Empty, Problem, Section, TodoLink } from "./parts.js";

const BEAT_MS = 1000;

function Stop({ goal, named }: { goal: string; named: boolean }): JSX.Element {
  const { run, busy, failure } = useAction(goal);
  return (
    <div class="row">
      <button type="button" class="danger" disabled={busy} onClick={() => run("stop", {}, "Stopped the run.")}>
        {busy ? "Stopping…" : named ? `Stop the run of ${goal}` : "Stop the run"}
      </button>
      <span class="muted small">Its work is kept.</span>
      <Problem failure={failure} />
    </div>
  );
}

export function GoOn({ goal, named }: { goal: string; named?: boolean }): JSX.Element | null {
  const { readOnly, stopped } = usePage();
  const { run, busy, failure } = useAction(goal);
  if (readOnly || !stopped.includes(goal)) return null;
  return (
    <div class="row">
      <button type="button" class="primary" disabled={busy} onClick={() => run("go", {}, "The run goes on.")}>
        {busy ? "Starting…" : named ? `Go on with the run of ${goal}` : "Go on with the run"}
      </button>
      <Problem failure={failure} />
    </div>
  );
}

function Turn({ turn, text, progress }: { turn: TurnView; text?: string; progress?: TurnProgress }): JSX.Element {
  const { tokens, cost_usd } = progress ?? turn;
  const figures = [
    span(Math.max(1, Math.round((Date.now() - Date.parse(turn.claimed_at)) / 1000))),
    tokens !== null && `${compact(tokens)} tokens`,
    cost_usd !== null && dollars(cost_usd),
  ];
  return (
    <article class="panel stack">
      <p>
        <TodoLink id={turn.todo_id}>{text && brief(text, 100)}</TodoLink>
      </p>
      <p class="row">
        <Badge tone="accent">{turn.agent_id}</Badge>
        {progress?.abandoned && <Badge tone="bad">Nobody runs it</Badge>}
        <span class="muted small">{figures.filter(Boolean).join(" · ")}</span>
      </p>
      {turn.launched && (
        <ol class="actions" aria-label="Latest actions">
          {progress?.actions.map((action, line) => (
            <li key={line}>{action}</li>
          ))}
          {progress?.actions.length === 0 && <li>No output yet.</li>}
        </ol>
      )}
    </article>
  );
}

/** Drawn from the overview at once; what the turns are doing follows. It stays between turns, so the page does not jump. */
export function RunningTurns({
  overview: { open_turns, running, columns, goals },
}: {
  overview: Overview;
}): JSX.Element {
  const { scope, readOnly } = usePage();
  const asked = open_turns.length > 0 ? address("running", { project: scope.project }) : undefined;
  const { data } = useLoaded<Running>(asked, useBeat(BEAT_MS));
  const todos = columns.flatMap((column) => column.todos);
  return (
    <Section id="running" title="Running">
      <div class="stack">
        {!readOnly && running.map((goal) => <Stop key={goal} goal={goal} named={goals.length > 1} />)}
        <div class={running.length > 0 ? "running driven" : "running"}>
          {open_turns.length === 0 && <Empty>The run is between turns.</Empty>}
          {open_turns.map((turn) => (
            <Turn
              key={turn.id}
              turn={turn}
              text={todos.find(({ id }) => id === turn.todo_id)?.text}
              progress={data?.turns.find(({ id }) => id === turn.id)}
            />
          ))}
        </div>
      </div>
    </Section>
  );
}
