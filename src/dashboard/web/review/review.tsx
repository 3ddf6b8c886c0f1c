// A goal's work, todo by todo, and then its closing and delivery.
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { brief } from "../../../kernel/words.js";
import type { GoalReview } from "../../api.js";
import { Marks } from "../card.js";
import { address } from "../client.js";
import { Dialog } from "../dialog.js";
import { useLasting } from "../lasting.js";
import { useLoaded } from "../live.js";
import { usePage } from "../page.js";
import { Badge, Problem } from "../parts.js";
import { TodoContent } from "../todo-dialog.js";
import { FINISH } from "./entry.js";
import { Finish } from "./finish.js";
import { Roomy } from "./roomy.js";

function Steps({ review }: { review: GoalReview }): JSX.Element {
  const { place, openTodo } = usePage();
  // A todo keeps its step while the review is open, whatever becomes of it.
  const todos = useLasting(review.todos, ({ id }) => id).entries.map(({ item }) => item);
  const steps = [...todos.map(({ id }) => id), FINISH];
  const first = useRef(steps[0] as string).current;
  const current = place.todo ?? first;
  // A link may lead to a todo that nobody has worked on, which is no step.
  const index = steps.indexOf(current);
  const [previous, next] = [steps[index - 1], steps[index + 1]];
  const frame = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    frame.current?.closest("dialog")?.scrollTo(0, 0);
    frame.current?.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
  }, [current]);
  const step = (id: string): JSX.IntrinsicElements["button"] => ({
    "aria-current": id === current ? "step" : undefined,
    onClick: () => openTodo(id),
  });
  return (
    <div class="review" ref={frame}>
      <nav aria-label="Steps of the review">
        {todos.map((todo) => (
          <button key={todo.id} type="button" {...step(todo.id)}>
            <bdi>{brief(todo.text, 70)}</bdi>
            <span class="row">
              <span class="id">{todo.id}</span>
              {todo.status !== "done" && <Badge>{todo.status}</Badge>}
              <Marks todo={todo} />
            </span>
          </button>
        ))}
        <button type="button" {...step(FINISH)}>
          Close and deliver
        </button>
      </nav>
      <div class="stack">
        {current === FINISH ? <Finish review={review} /> : <TodoContent key={current} id={current} />}
      </div>
      <div class="pager row">
        <button type="button" disabled={!previous} onClick={() => previous && openTodo(previous)}>
          Previous
        </button>
        {index >= 0 && (
          <span class="muted small" role="status">
            Step {index + 1} of {steps.length}
          </span>
        )}
        <button type="button" class="primary end" disabled={!next} onClick={() => next && openTodo(next)}>
          Next
        </button>
      </div>
    </div>
  );
}

export function ReviewDialog({ goal }: { goal: string }): JSX.Element {
  const { place, scope, go, tick } = usePage();
  const { data, failure } = useLoaded<GoalReview>(address("review", { project: scope.project, goal }), tick);
  const review = data?.goal.id === goal ? data : undefined;
  return (
    <Dialog
      title={`Review: ${brief(review?.goal.objective ?? goal, 90)}`}
      onClose={() => go({ ...place, review: undefined, todo: undefined })}
    >
      <Roomy>
        <Problem failure={failure} />
        {review ? <Steps review={review} /> : !failure && <p class="muted">Loading…</p>}
      </Roomy>
    </Dialog>
  );
}
