import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { brief, count } from "../../kernel/words.js";
import type { Overview } from "../api.js";
import { spaced } from "../format.js";
import { GateReply } from "./gate-reply.js";
import { CloseGoal, EditQuota } from "./goal-actions.js";
import { usePage } from "./page.js";
import { Badge, Empty, Output, Section, TodoLink, When } from "./parts.js";
import { ReviewButton } from "./review/entry.js";
import { QuestionChanges } from "./review/question-changes.js";
import { Turns } from "./turns.js";

const PAGE = 10;

type Asked = Overview["questions"][number];
type Goal = Overview["goals"][number];

function Context({ asked, several }: { asked: Asked; several: boolean }): JSX.Element {
  const { gate, todos, turns, failure_output } = asked;
  return (
    <div class="stack">
      <p class="row muted small">
        <Badge tone="warn">{spaced(gate?.kind ?? asked.reason)}</Badge>
        {gate && (
          <span>
            <span class="id">{gate.id}</span> asked by {gate.asked_by} <When time={gate.asked_at} />
          </span>
        )}
        {several && <span class="id">{asked.goal_id}</span>}
      </p>
      <h3 class="prose">{asked.question}</h3>
      {gate?.lapsed && <p class="muted">An earlier approval lapsed: {gate.lapsed}</p>}
      {todos.length > 0 && (
        <ul aria-label="Todos that wait for this">
          {todos.map((todo) => (
            <li key={todo.id}>
              <TodoLink id={todo.id}>{brief(todo.text, 160)}</TodoLink>
              {todo.handoff && todo.handoff !== asked.question && (
                <p class="muted">Last handoff: {brief(todo.handoff, 300)}</p>
              )}
            </li>
          ))}
        </ul>
      )}
      {failure_output && <Output text={failure_output} />}
      <QuestionChanges asked={asked} />
      {turns.length > 0 && (
        <details>
          <summary>What was tried ({turns.length})</summary>
          <Turns turns={turns} />
        </details>
      )}
    </div>
  );
}

function Reply({ asked, goal }: { asked: Asked; goal?: Goal }): JSX.Element | null {
  const { readOnly } = usePage();
  if (asked.gate && asked.replies) return <GateReply gate={asked.gate} replies={asked.replies} />;
  if (readOnly || !goal) return null;
  if (asked.reason === "confirm_closure")
    return (
      <div class="reply stack">
        <p>Closing runs the checks again, and is refused if one fails. If something is missing, add a todo instead.</p>
        <ReviewButton goal={goal} />
        <CloseGoal goal={goal} />
      </div>
    );
  if (asked.reason === "cap_reached")
    return (
      <div class="reply stack">
        <p>No turn starts until you raise the limit.</p>
        <div>
          <EditQuota goal={goal} />
        </div>
      </div>
    );
  return null;
}

export function Questions({ overview: { questions, goals, decision } }: { overview: Overview }): JSX.Element {
  const [shown, setShown] = useState(PAGE);
  const paused = goals.filter(({ status }) => status === "paused").length;
  const calm =
    paused > 0
      ? `${count(paused, "goal")} ${paused > 1 ? "wait for you to resume them" : "waits for you to resume it"}.`
      : "Nothing needs you.";
  return (
    <Section id="questions" title="Needs you">
      {questions.length === 0 && (
        <Empty>
          <strong>{calm}</strong> {decision.message}
        </Empty>
      )}
      <div class="stack">
        {questions.slice(0, shown).map((asked) => (
          <article key={asked.gate?.id ?? `${asked.goal_id} ${asked.question}`} class="panel question">
            <Context asked={asked} several={goals.length > 1} />
            <Reply asked={asked} goal={goals.find(({ id }) => id === asked.goal_id)} />
          </article>
        ))}
        {questions.length > shown && (
          <button type="button" onClick={() => setShown(shown + PAGE)}>
            Show more ({questions.length - shown} left)
          </button>
        )}
      </div>
    </Section>
  );
}
