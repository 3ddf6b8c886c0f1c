// What a person can do about a todo's work once they have read it.
import type { JSX } from "preact";
import { useId, useState } from "preact/hooks";
import { canBeAccepted } from "../../../kernel/proof/doubts.js";
import type { TodoView } from "../../../operations/views/todo.js";
import type { TodoDetail } from "../../api.js";
import { useDraft } from "../draft.js";
import { useAction, usePage } from "../page.js";
import { Problem } from "../parts.js";

const FIELDS = [{ name: "note", label: "Your note" }];

interface FormProps {
  todo: TodoView;
  onEnd(): void;
}

function Note({ label, text, onText }: { label: string; text: string; onText(text: string): void }): JSX.Element {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <textarea id={id} rows={2} dir="auto" value={text} onInput={(event) => onText(event.currentTarget.value)} />
    </div>
  );
}

function SendBack({ todo: { id, goal_id }, onEnd }: FormProps): JSX.Element {
  const { run, busy, failure } = useAction(goal_id);
  const [text = "", setText] = useDraft<string>(`send back ${id}`);
  function end(): void {
    setText();
    onEnd();
  }
  const note = text.trim() || undefined;
  const keep = (): Promise<boolean> =>
    run("reopenTodo", { todoId: id, note }, `Sent ${id} back. Its changes stay in the files.`);
  const takeBack = (): Promise<boolean> => run("undo", { id, note }, `Sent ${id} back, and took its changes back.`);
  return (
    <div class="choice stack">
      <Note label="What should the next turn do differently?" text={text} onText={setText} />
      <div class="row">
        <button type="button" class="primary" disabled={busy} onClick={async () => (await keep()) && end()}>
          Send back, keeping the changes
        </button>
        <button type="button" class="danger" disabled={busy} onClick={async () => (await takeBack()) && end()}>
          Send back, taking the changes back
        </button>
      </div>
      <Problem failure={failure} fields={FIELDS} />
    </div>
  );
}

function Undo({ todo: { id, goal_id }, onEnd }: FormProps): JSX.Element {
  const { run, busy, failure } = useAction(goal_id);
  const [text = "", setText] = useDraft<string>(`undo ${id}`);
  function end(): void {
    setText();
    onEnd();
  }
  const undo = (): Promise<boolean> =>
    run(
      "undo",
      { id, note: text.trim() || undefined, cancel: true },
      `Took the changes of ${id} back, and cancelled it.`,
    );
  return (
    <div class="choice stack">
      <p>This takes the changes of {id} out of the files and cancels it. All other work stays.</p>
      <Note label="Why, for the record (optional)" text={text} onText={setText} />
      <div>
        <button type="button" class="danger" disabled={busy} onClick={async () => (await undo()) && end()}>
          Take the changes back and cancel
        </button>
      </div>
      <Problem failure={failure} fields={FIELDS} />
    </div>
  );
}

const FORMS = { "Send back…": SendBack, "Undo…": Undo };
type FormName = keyof typeof FORMS;

export function Verdict({ detail: { todo, turns, goal_ended } }: { detail: TodoDetail }): JSX.Element | null {
  const { readOnly } = usePage();
  const { run, busy, failure } = useAction(todo.goal_id);
  const [chosen, choose] = useState<FormName>();
  const canGoOn = todo.status === "done" && !goal_ended;
  const hasWork = todo.status === "done" || turns.some(({ evidence }) => evidence?.changed_count);
  if (readOnly || todo.claimed_by || !hasWork) return null;
  const offered: FormName[] = canGoOn ? ["Send back…", "Undo…"] : ["Undo…"];
  const Form = chosen && offered.includes(chosen) && FORMS[chosen];
  const accept = (): Promise<boolean> =>
    run(
      "editTodo",
      { todoId: todo.id, acceptTests: true, turnId: turns.at(-1)?.id },
      `Accepted the changed tests of ${todo.id}.`,
    );
  return (
    <>
      <div class="row">
        {offered.map((name) => (
          <button
            key={name}
            type="button"
            aria-expanded={chosen === name}
            onClick={() => choose(chosen === name ? undefined : name)}
          >
            {name}
          </button>
        ))}
        {canGoOn && todo.doubts.some(canBeAccepted) && (
          <button type="button" disabled={busy} onClick={accept}>
            Accept the changed tests
          </button>
        )}
      </div>
      <Problem failure={failure} />
      {Form && <Form todo={todo} onEnd={() => choose(undefined)} />}
    </>
  );
}
