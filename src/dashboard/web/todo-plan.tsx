// Changing a todo's place in the plan: editing, cancelling and reopening it, and what it waits for.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { brief, listed } from "../../kernel/words.js";
import type { TodoView } from "../../operations/views/todo.js";
import type { Links } from "../api.js";
import { address } from "./client.js";
import { Dependencies, WayOn } from "./dependencies.js";
import { Dialog } from "./dialog.js";
import { useDraft } from "./draft.js";
import { useLoaded } from "./live.js";
import { useAction, usePage } from "./page.js";
import { Problem } from "./parts.js";

const PRIORITIES = ["0 (first)", "1", "2", "3", "4 (last)"];
const FIELDS = [
  { name: "text", label: "What is to be done" },
  { name: "check", label: "Check that proves it" },
];

type Props = { todo: TodoView; onClose(): void };
type Edits = { text?: string; check?: string | null; priority?: string };

/** Sends only what the reader changed, so that it takes back nobody else's edit. */
function Edit({ todo, onClose }: Props): JSX.Element {
  const { run, busy, failure } = useAction(todo.goal_id);
  const [edits = {}, setEdits] = useDraft<Edits>(`edit ${todo.id}`);
  function close(): void {
    setEdits();
    onClose();
  }
  const shown = { ...todo, ...edits };
  async function save(event: Event): Promise<void> {
    event.preventDefault();
    const isSame = Object.keys(edits).length === 0;
    if (isSame || (await run("editTodo", { todoId: todo.id, ...edits }, `Changed ${todo.id}.`))) close();
  }
  return (
    <Dialog title={`Edit ${todo.id}`} onClose={close}>
      <form class="stack" onSubmit={save}>
        <label class="field">
          What is to be done
          <textarea
            required
            dir="auto"
            rows={3}
            value={shown.text}
            onInput={({ currentTarget }) => setEdits({ ...edits, text: currentTarget.value })}
          />
        </label>
        <div class="fields">
          {todo.kind !== "monitor" && (
            <label class="field">
              Check that proves it
              <textarea
                rows={1}
                placeholder="None"
                value={shown.check ?? ""}
                onInput={({ currentTarget }) => setEdits({ ...edits, check: currentTarget.value || null })}
              />
            </label>
          )}
          <label class="field">
            Priority
            <select
              value={shown.priority}
              onChange={({ currentTarget }) => setEdits({ ...edits, priority: currentTarget.value })}
            >
              {PRIORITIES.map((label, priority) => (
                <option key={label} value={priority}>
                  {label}
                </option>
              ))}
            </select>
          </label>
        </div>
        <Problem failure={failure} fields={FIELDS} />
        <div class="row">
          <button type="submit" class="primary end" disabled={busy}>
            Save
          </button>
        </div>
      </form>
    </Dialog>
  );
}

function Cancel({ todo, dependents, onClose }: Props & Pick<Links, "dependents">): JSX.Element {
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

function Unfinished({ todo }: { todo: TodoView }): JSX.Element {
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
      {open === "cancel" && links && <Cancel {...form} dependents={links.dependents} />}
    </>
  );
}

export function TodoPlan({ todo }: { todo: TodoView }): JSX.Element | null {
  // A done todo is reopened from its review, with a note.
  if (usePage().readOnly || todo.status === "done") return null;
  return todo.status === "cancelled" ? <Reopen todo={todo} /> : <Unfinished todo={todo} />;
}
