// Changing a todo's place in the plan: editing, cancelling and reopening it, and what it waits for.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { brief, listed } from "../../kernel/words.js";
import type { TodoView } from "../../operations/views/todo.js";
import type { Links, TodoDetail } from "../api.js";
import { address } from "./client.js";
import { Dependencies, WayOn } from "./dependencies.js";
import { Dialog } from "./dialog.js";
import { type Field, FormDialog } from "./form-dialog.js";
import { useLoaded } from "./live.js";
import { useAction, usePage } from "./page.js";
import { Problem } from "./parts.js";

const PRIORITIES = ["0 (first)", "1", "2", "3", "4 (last)"];

type Props = { todo: TodoView; onClose(): void };

function Edit({ todo: { id, goal_id, kind, text, check, priority }, onClose }: Props): JSX.Element {
  const fields: Field[] = [
    { name: "text", label: "What is to be done", value: text, required: true, multiline: true },
    { name: "check", label: "Check that proves it", value: check, help: "None", multiline: true },
    { name: "priority", label: "Priority", value: priority, choices: PRIORITIES },
  ].filter(({ name }) => name !== "check" || kind !== "monitor");
  const form = { title: `Edit ${id}`, submit: "Save", done: `Changed ${id}.`, fields, onClose };
  return <FormDialog {...form} goal={goal_id} action="editTodo" given={{ todoId: id }} emptied={null} />;
}

function Cancel({
  todo,
  dependents,
  hasChanges,
  onClose,
}: Props & Pick<Links, "dependents"> & { hasChanges: boolean }): JSX.Element {
  const { run, busy, failure } = useAction(todo.goal_id);
  async function cancel(): Promise<void> {
    if (await run("cancelTodo", { todoId: todo.id }, `Cancelled ${todo.id}.`)) onClose();
  }
  return (
    <Dialog title={`Cancel ${todo.id}?`} onClose={onClose}>
      <p class="prose">{brief(todo.text, 200)}</p>
      {dependents.length > 0 && (
        <p class="reasons">
          {listed(dependents, 10)} {dependents.length > 1 ? "wait" : "waits"} for it, and will need you to say how to go
          on.
        </p>
      )}
      {hasChanges && <p class="reasons">Its changes stay where they are, unless you undo it.</p>}
      <p class="muted">{todo.claimed_by && "Work on it is under way. "}A cancelled todo can be reopened.</p>
      <Problem failure={failure} />
      <div class="row">
        <button type="button" class="danger end" disabled={busy} onClick={cancel}>
          Cancel {todo.id}
        </button>
      </div>
    </Dialog>
  );
}

function Reopen({ todo }: { todo: TodoView }): JSX.Element {
  const { run, busy, failure } = useAction(todo.goal_id);
  return (
    <div class="row">
      <button
        type="button"
        disabled={busy}
        onClick={() => run("reopenTodo", { todoId: todo.id }, `Reopened ${todo.id}.`)}
      >
        Reopen
      </button>
      <Problem failure={failure} />
    </div>
  );
}

function Unfinished({ detail: { todo, has_changes } }: { detail: TodoDetail }): JSX.Element {
  const { scope, tick } = usePage();
  const { data: links, failure } = useLoaded<Links>(address("links", { project: scope.project, id: todo.id }), tick);
  const [open, setOpen] = useState<"edit" | "dependencies" | "cancel">();
  const form = { todo, onClose: () => setOpen(undefined) };
  return (
    <>
      {links && <WayOn todo={todo} awaited={links.awaited} />}
      <div class="row">
        <button type="button" onClick={() => setOpen("edit")}>
          Edit
        </button>
        <button type="button" onClick={() => setOpen("dependencies")}>
          Dependencies
        </button>
        <button type="button" class="danger" onClick={() => setOpen("cancel")}>
          Cancel todo
        </button>
        <Problem failure={failure} />
      </div>
      {open === "edit" && <Edit {...form} />}
      {open === "dependencies" && links && <Dependencies {...form} awaited={links.awaited} />}
      {open === "cancel" && links && <Cancel {...form} dependents={links.dependents} hasChanges={has_changes} />}
    </>
  );
}

export function TodoPlan({ detail }: { detail: TodoDetail }): JSX.Element | null {
  const { todo, goal_ended } = detail;
  // A done todo is reopened from its review, with a note.
  if (usePage().readOnly || goal_ended || todo.status === "done") return null;
  return todo.status === "cancelled" ? <Reopen todo={todo} /> : <Unfinished detail={detail} />;
}
