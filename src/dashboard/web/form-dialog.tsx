import type { JSX } from "preact";
import { useId, useState } from "preact/hooks";
import type { ActionName } from "../api.js";
import { Dialog } from "./dialog.js";
import { useDraft } from "./draft.js";
import { useAction } from "./page.js";
import { Problem } from "./parts.js";

export interface Field {
  name: string;
  label: string;
  help?: string;
  value?: string | number | null;
  required?: boolean;
  multiline?: boolean;
  /** The labels of the values 0, 1 and so on. */
  choices?: string[];
}

interface Props {
  title: string;
  goal: string;
  fields: Field[];
  action: ActionName;
  /** Input that no field holds, such as the id of a todo. */
  given?: object;
  submit: string;
  done: string;
  /** What an emptied field sends. */
  emptied?: string | null;
  onClose(): void;
}

function Entry({ field, text, onText }: { field: Field; text?: string; onText(text: string): void }): JSX.Element {
  const { name, label, help, value, required, multiline, choices } = field;
  const id = useId();
  const shared = {
    ...{ id, name, required, autocomplete: "off", placeholder: help, value: text ?? value ?? "" },
    onInput: ({ currentTarget }: { currentTarget: { value: string } }) => onText(currentTarget.value),
  };
  return (
    <div class={required || multiline ? "field wide" : "field"}>
      <label for={id}>{label}</label>
      {choices ? (
        <select {...shared}>
          {choices.map((choice, index) => (
            <option key={choice} value={index}>
              {choice}
            </option>
          ))}
        </select>
      ) : multiline ? (
        <textarea rows={3} dir="auto" {...shared} />
      ) : (
        <input {...shared} />
      )}
    </div>
  );
}

/**
 * Sends only the fields that the reader changed, so that it takes back nobody else's edit, and leaves judging them to
 * the operation. Closing it discards them.
 */
export function FormDialog({ title, goal, fields, action, given, submit, done, emptied, onClose }: Props): JSX.Element {
  const { run, busy, failure } = useAction(goal);
  const [edits = {}, setEdits] = useDraft<Record<string, string>>(JSON.stringify([goal, title, given]));
  function close(): void {
    setEdits();
    onClose();
  }
  async function send(event: Event): Promise<void> {
    event.preventDefault();
    const input = Object.fromEntries(Object.entries(edits).map(([name, value]) => [name, value.trim() || emptied]));
    if (Object.keys(edits).length === 0 || (await run(action, { ...given, ...input }, done))) close();
  }
  return (
    <Dialog title={title} onClose={close}>
      <form class="stack" onSubmit={send}>
        <div class="fields">
          {fields.map((field) => (
            <Entry
              key={field.name}
              field={field}
              text={edits[field.name]}
              onText={(text) => setEdits({ ...edits, [field.name]: text })}
            />
          ))}
        </div>
        <Problem failure={failure} fields={fields} />
        <div class="row">
          <button type="submit" class="primary end" disabled={busy}>
            {submit}
          </button>
        </div>
      </form>
    </Dialog>
  );
}

/** The form is made anew at each opening, so it starts from the current values. */
export function FormButton({ opener, ...form }: Omit<Props, "onClose"> & { opener: string }): JSX.Element {
  const [open, setOpen] = useState(false);
  return (
    <>
      <button type="button" onClick={() => setOpen(true)}>
        {opener}
      </button>
      {open && <FormDialog {...form} onClose={() => setOpen(false)} />}
    </>
  );
}
