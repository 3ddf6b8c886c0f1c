import type { JSX } from "preact";
import type { TodoView } from "../../operations/views/todo.js";
import { useAction } from "./page.js";
import { Problem } from "./parts.js";

export function Release({ todo }: { todo: TodoView }): JSX.Element {
  const { run, busy, failure } = useAction(todo.goal_id);
  return (
    <div class="row">
      <button
        type="button"
        class="danger"
        disabled={busy}
        onClick={() => run("releaseTodo", { todoId: todo.id }, `Released ${todo.id}.`)}
      >
        Release claim
      </button>
      <span class="muted small">Ends the turn of {todo.claimed_by}. For an agent that has died.</span>
      <Problem failure={failure} />
    </div>
  );
}
