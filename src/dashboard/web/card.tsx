import type { JSX } from "preact";
import { brief, count } from "../../kernel/words.js";
import type { TodoView } from "../../operations/views/todo.js";
import { Badge, TodoOpener } from "./parts.js";

export function Marks({ todo }: { todo: TodoView }): JSX.Element {
  return (
    <>
      {todo.status === "done" && (
        <Badge tone={todo.verified ? "good" : "warn"}>
          {todo.verified ? "✓ Verified" : todo.doubts.length > 0 ? "In doubt" : "Unverified"}
        </Badge>
      )}
      {todo.claimed_by && <Badge tone="accent">{todo.claimed_by}</Badge>}
      {todo.kind !== "work" && <Badge>{todo.kind}</Badge>}
      {todo.priority < 2 && <Badge>P{todo.priority}</Badge>}
      {todo.awaits_merge && <Badge>awaits merge</Badge>}
      {todo.stalled_turns > 0 && <Badge tone="warn">{count(todo.stalled_turns, "stalled turn")}</Badge>}
      {todo.accepted_doubts.length > 0 ? (
        <Badge tone="accent">tests accepted</Badge>
      ) : (
        todo.tests_changed.length > 0 && <Badge>changed tests</Badge>
      )}
    </>
  );
}

export function Card({ todo }: { todo: TodoView }): JSX.Element {
  const proof = todo.status !== "done" ? "" : todo.verified ? "verified" : "unverified";
  return (
    <TodoOpener id={todo.id} look={`card ${proof}`}>
      <span dir="auto">{brief(todo.text, 140)}</span>
      <span class="row">
        <span class="id">{todo.id}</span>
        <Marks todo={todo} />
      </span>
    </TodoOpener>
  );
}
