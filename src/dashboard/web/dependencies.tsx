// What a todo waits for.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { brief } from "../../kernel/words.js";
import type { TodoView } from "../../operations/views/todo.js";
import { Dialog } from "./dialog.js";
import { useAction } from "./page.js";
import { Badge, Problem } from "./parts.js";
import { useSearch } from "./search.js";

const OFFERED = 6;

type Props = { todo: TodoView; awaited: TodoView[] };

function Line({ todo, children }: { todo: TodoView; children: JSX.Element | false }): JSX.Element {
  return (
    <li class="linked">
      <span>
        <span class="id">{todo.id}</span> <bdi>{brief(todo.text, 100)}</bdi> <Badge>{todo.status}</Badge>
      </span>
      {children}
    </li>
  );
}

/** A cancelled todo never gets done, so what waits for it needs a decision. */
export function WayOn({ todo, awaited }: Props): JSX.Element {
  const { run, busy, failure } = useAction(todo.goal_id);
  const cancelled = awaited.filter(({ status }) => status === "cancelled");
  const reopen = (id: string): unknown => run("reopenTodo", { todoId: id }, `Reopened ${id}.`);
  const drop = (id: string): unknown =>
    run("editTodo", { todoId: todo.id, removeAfter: [id] }, `${todo.id} goes on without ${id}.`);
  return (
    <>
      {cancelled.map(({ id }) => (
        <div key={id} class="row">
          <button type="button" class="primary" disabled={busy} onClick={() => reopen(id)}>
            Reopen {id}
          </button>
          {todo.after.includes(id) && (
            <button type="button" disabled={busy} onClick={() => drop(id)}>
              Go on without {id}
            </button>
          )}
        </div>
      ))}
      <Problem failure={failure} />
    </>
  );
}

export function Dependencies({ todo, awaited, onClose }: Props & { onClose(): void }): JSX.Element {
  const { run, busy, failure } = useAction(todo.goal_id);
  const [q, setQ] = useState("");
  const { found, behind, failure: unfound } = useSearch({ q });
  const offered = (found?.piles ?? [])
    .flatMap(({ name, todos }) => (name === "cancelled" ? [] : todos))
    .filter(({ id }) => id !== todo.id && !todo.after.includes(id))
    .sort((a, b) => Number(b.id === q.trim()) - Number(a.id === q.trim()));
  async function add(id: string): Promise<void> {
    if (await run("editTodo", { todoId: todo.id, after: [id] }, `${todo.id} waits for ${id}.`)) setQ("");
  }
  const remove = (id: string): unknown =>
    run("editTodo", { todoId: todo.id, removeAfter: [id] }, `${todo.id} does not wait for ${id}.`);
  return (
    <Dialog title={`What ${todo.id} waits for`} onClose={onClose}>
      {awaited.length === 0 && <p class="muted">It waits for no other todo.</p>}
      <ul class="stack">
        {awaited.map((other) => (
          <Line key={other.id} todo={other}>
            {todo.after.includes(other.id) && (
              <button type="button" disabled={busy} onClick={() => remove(other.id)}>
                Remove {other.id}
              </button>
            )}
          </Line>
        ))}
      </ul>
      <label class="field">
        Find a todo to wait for
        <input type="search" dir="auto" value={q} onInput={({ currentTarget }) => setQ(currentTarget.value)} />
      </label>
      <Problem failure={failure ?? unfound} />
      {found && !behind && offered.length === 0 && <p class="muted">No other todo matches.</p>}
      <ul class="stack" aria-busy={behind}>
        {offered.slice(0, OFFERED).map((other) => (
          <Line key={other.id} todo={other}>
            <button type="button" disabled={busy || behind} onClick={() => add(other.id)}>
              Wait for {other.id}
            </button>
          </Line>
        ))}
      </ul>
    </Dialog>
  );
}
