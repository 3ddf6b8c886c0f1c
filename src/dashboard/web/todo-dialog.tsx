import type { JSX } from "preact";
import { listed } from "../../kernel/words.js";
import type { TodoDetail } from "../api.js";
import { STATES } from "../charts/labels.js";
import { span } from "../format.js";
import { Marks } from "./card.js";
import { address } from "./client.js";
import { Dialog } from "./dialog.js";
import { useLoaded } from "./live.js";
import { usePage } from "./page.js";
import { Badge, Fact, Problem, TodoLink, When } from "./parts.js";
import { Release } from "./release.js";
import { Changes } from "./review/changes.js";
import { Proof } from "./review/proof.js";
import { Roomy } from "./review/roomy.js";
import { Verdict } from "./review/verdict.js";
import { TodoPlan } from "./todo-plan.js";
import { Turns } from "./turns.js";

function Facts({ detail: { todo, personal_notes } }: { detail: TodoDetail }): JSX.Element {
  return (
    <dl class="facts">
      <Fact name="After">
        {todo.after.length > 0 && (
          <span class="row">
            {todo.after.map((id) => (
              <TodoLink key={id} id={id} />
            ))}
          </span>
        )}
      </Fact>
      <Fact name="Reviews">{todo.reviews && <TodoLink id={todo.reviews} />}</Fact>
      <Fact name="Approval">{todo.needs_approval}</Fact>
      <Fact name="Requires">{todo.requires.join(", ")}</Fact>
      <Fact name="Scope">{todo.scope.join(", ")}</Fact>
      <Fact name="Every">{todo.every_seconds !== null && span(todo.every_seconds)}</Fact>
      <Fact name="Due">{todo.due_at && <When time={todo.due_at} />}</Fact>
      <Fact name="Last saw">{todo.monitor?.last_output}</Fact>
      <Fact name="Tests changed">{listed(todo.tests_changed, 20)}</Fact>
      <Fact name="Answer">{todo.answer}</Fact>
      <Fact name="From a person">{personal_notes.join("\n")}</Fact>
      <Fact name="Handoffs">{todo.notes.filter((note) => !personal_notes.includes(note)).join("\n")}</Fact>
      <Fact name="Finished">{todo.finished_at && <When time={todo.finished_at} />}</Fact>
    </dl>
  );
}

function Detail({ detail }: { detail: TodoDetail }): JSX.Element {
  const { todo, turns, blockers, held_by } = detail;
  const { readOnly } = usePage();
  const reasons = todo.finished_at === null ? [...blockers, ...(held_by ? [held_by] : [])] : [];
  return (
    <>
      <p class="prose lead">{todo.text}</p>
      <p class="row">
        <Badge>{todo.class ? STATES[todo.class].word : todo.status}</Badge>
        <Marks todo={todo} />
      </p>
      <Proof detail={detail} />
      <Verdict detail={detail} />
      {reasons.length > 0 && (
        <>
          <h3>Why it cannot run</h3>
          <ul class="reasons">
            {reasons.map(({ message }) => (
              <li key={message}>{message}</li>
            ))}
          </ul>
        </>
      )}
      <TodoPlan detail={detail} />
      {!readOnly && <Release key={todo.id} goal={todo.goal_id} turns={turns} />}
      {turns.length > 0 && (
        <>
          <h3>Changes</h3>
          <Changes id={todo.id} testsFirst={todo.doubts.length + todo.accepted_doubts.length > 0} />
        </>
      )}
      <Facts detail={detail} />
      <h3>Turns</h3>
      {turns.length > 0 ? <Turns turns={turns} /> : <p class="muted">Nobody has worked on it.</p>}
    </>
  );
}

/** All of one todo, in its own dialog or as a step of a review. */
export function TodoContent({ id }: { id: string }): JSX.Element {
  const { scope, tick } = usePage();
  const { data, failure } = useLoaded<TodoDetail>(address("todo", { project: scope.project, id }), tick);
  return (
    <>
      <Problem failure={failure} />
      {data ? <Detail detail={data} /> : !failure && <p class="muted">Loading…</p>}
    </>
  );
}

export function TodoDialog({ id, onClose }: { id: string; onClose(): void }): JSX.Element {
  return (
    <Dialog title={`Todo ${id}`} onClose={onClose}>
      <Roomy>
        <TodoContent key={id} id={id} />
      </Roomy>
    </Dialog>
  );
}
