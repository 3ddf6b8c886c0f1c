// What a person can do about a todo's work once they have read it.
import type { JSX } from "preact";
import { useId, useState } from "preact/hooks";
import { canBeAccepted } from "../../../kernel/proof/doubts.js";
import type { ActionName, TodoDetail } from "../../api.js";
import { useDraft } from "../draft.js";
import { useAction, usePage } from "../page.js";
import { Problem } from "../parts.js";

const FIELDS = [{ name: "note", label: "Your note" }];

/** One way on. Its action gets the reader's note beside `input`. */
type Way = { label: string; tone: "primary" | "danger"; action: ActionName; input: object; done: string };
type Choice = { lead?: string; warning?: string; asks: string; ways: Way[] };

const CHOICES = {
  "Send back…": ({ todo: { id } }: TodoDetail): Choice => ({
    asks: "What should the next turn do differently?",
    ways: [
      {
        label: "Send back, keeping the changes",
        tone: "primary",
        action: "reopenTodo",
        input: { todoId: id },
        done: `Sent ${id} back. Its changes stay in the files.`,
      },
      {
        label: "Send back, taking the changes back",
        tone: "danger",
        action: "undo",
        input: { id },
        done: `Sent ${id} back, and took its changes back.`,
      },
    ],
  }),
  "Undo…": ({ todo: { id, status }, goal_verified }: TodoDetail): Choice => ({
    lead: `This takes the changes of ${id} out of the files and cancels it. All other work stays.`,
    warning:
      goal_verified && status === "done"
        ? "The goal is closed and verified. This makes it unverified for good, even if you put the changes back."
        : undefined,
    asks: "Why, for the record (optional)",
    ways: [
      {
        label: "Take the changes back and cancel",
        tone: "danger",
        action: "undo",
        input: { id, cancel: true },
        done: `Took the changes of ${id} back, and cancelled it.`,
      },
    ],
  }),
};
type FormName = keyof typeof CHOICES;

function Form({ name, detail, onEnd }: { name: FormName; detail: TodoDetail; onEnd(): void }): JSX.Element {
  const { todo } = detail;
  const { run, busy, failure } = useAction(todo.goal_id);
  const [text = "", setText] = useDraft<string>(`${name} ${todo.id}`);
  const { lead, warning, asks, ways } = CHOICES[name](detail);
  const id = useId();
  async function take({ action, input, done }: Way): Promise<void> {
    if (!(await run(action, { ...input, note: text.trim() || undefined }, done))) return;
    setText();
    onEnd();
  }
  return (
    <div class="choice stack">
      {lead && <p>{lead}</p>}
      {warning && <p class="reasons">{warning}</p>}
      <div class="field">
        <label for={id}>{asks}</label>
        <textarea id={id} rows={2} dir="auto" value={text} onInput={(event) => setText(event.currentTarget.value)} />
      </div>
      <div class="row">
        {ways.map((way) => (
          <button key={way.label} type="button" class={way.tone} disabled={busy} onClick={() => take(way)}>
            {way.label}
          </button>
        ))}
      </div>
      <Problem failure={failure} fields={FIELDS} />
    </div>
  );
}

export function Verdict({ detail }: { detail: TodoDetail }): JSX.Element | null {
  const { todo, turns, goal_ended, has_changes, undone_by } = detail;
  const { readOnly } = usePage();
  const { run, busy, failure } = useAction(todo.goal_id);
  const [chosen, choose] = useState<FormName>();
  const canGoOn = todo.status === "done" && !goal_ended;
  const hasWork = todo.status === "done" || has_changes;
  if (readOnly || todo.claimed_by || !(hasWork || undone_by)) return null;
  const offered: FormName[] = canGoOn ? ["Send back…", "Undo…"] : hasWork ? ["Undo…"] : [];
  const putBack = (): Promise<boolean> => run("undo", { id: undone_by }, `Put the changes of ${todo.id} back.`);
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
        {undone_by && (
          <button type="button" disabled={busy} onClick={putBack}>
            Put the changes back
          </button>
        )}
        {canGoOn && todo.doubts.some(canBeAccepted) && (
          <button type="button" disabled={busy} onClick={accept}>
            Accept the changed tests
          </button>
        )}
      </div>
      <Problem failure={failure} />
      {chosen && offered.includes(chosen) && (
        <Form key={chosen} name={chosen} detail={detail} onEnd={() => choose(undefined)} />
      )}
    </>
  );
}
