import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { count } from "../../kernel/words.js";
import type { GateView } from "../../operations/views/gate.js";
import type { ActionName, Replies } from "../api.js";
import { capitalised } from "../format.js";
import { Dialog } from "./dialog.js";
import { useDraft } from "./draft.js";
import { useAction, usePage } from "./page.js";
import { Fact, Problem } from "./parts.js";
import { Settled } from "./settled.js";

const DEPENDENTS_SHOWN = 10;
const FIELDS = ["answer", "note"].map((name) => ({ name, label: "Your answer" }));

interface Props {
  gate: GateView;
  replies: Replies;
}

function Consequences({ gate, replies }: Props): JSX.Element {
  const { readOnly } = usePage();
  const isNamed = gate.kind === "scope";
  const { approve, reject, answer } = isNamed
    ? replies.labels
    : { approve: "If approved", reject: "If rejected", answer: "If answered" };
  return (
    <dl class="facts">
      <Fact name={approve}>{replies.if_approved}</Fact>
      <Fact name={reject}>{`${capitalised(replies.if_rejected)}.`}</Fact>
      <Fact name={answer}>{replies.if_answered}</Fact>
      <Fact name="Options">{readOnly && gate.options.join(" · ")}</Fact>
    </dl>
  );
}

function Rejection({ gate, replies, onReject, onClose }: Props & { onReject(): void; onClose(): void }): JSX.Element {
  const { dependents } = replies;
  return (
    <Dialog title={`Reject ${gate.id}?`} onClose={onClose}>
      <p>Rejecting {replies.if_rejected}.</p>
      {dependents.length > 0 && (
        <>
          <p>That holds up {count(dependents.length, "other todo")}, until you say how the work goes on:</p>
          <ul class="reasons">
            {dependents.slice(0, DEPENDENTS_SHOWN).map(({ id, text }) => (
              <li key={id}>
                <span class="id">{id}</span> {text}
              </li>
            ))}
            {dependents.length > DEPENDENTS_SHOWN && <li>and {dependents.length - DEPENDENTS_SHOWN} more</li>}
          </ul>
        </>
      )}
      <div class="row">
        <button type="button" class="danger" onClick={onReject}>
          Reject {gate.id}
        </button>
      </div>
    </Dialog>
  );
}

export function GateReply({ gate, replies, gone }: Props & { gone: boolean }): JSX.Element {
  const { readOnly } = usePage();
  const { run, busy, failure } = useAction(gate.goal_id);
  const [draft = "", setDraft] = useDraft<string>(`${gate.id} ${gate.asked_at}`);
  const [rejecting, setRejecting] = useState(false);
  // An approval covers the files as they were when the question appeared, until the reader says otherwise.
  const [revision, setRevision] = useState(replies.revision);
  const { labels } = replies;
  const gateId = gate.id;
  const note = draft.trim() || undefined;
  const prefersVerdict = replies.if_answered !== null;
  async function reply(action: ActionName, input: object, done: string): Promise<void> {
    if (!(await run(action, { gateId, ifPending: true, ...input }, `${done} ${gateId}.`))) return;
    setDraft();
    // The answered question is about to leave the page, so the keyboard's focus is moved before it is lost.
    document.getElementById("questions")?.focus({ preventScroll: true });
  }
  const answer = (input: object): Promise<void> => reply("answerGate", input, "Answered");
  const approve = (): Promise<void> =>
    reply("approveGate", { note, question: gate.question, revision: revision ?? undefined }, "Approved");
  const reject = (): void => {
    setRejecting(false);
    void reply("rejectGate", { note }, "Rejected");
  };
  const submit = (event: Event): void => {
    event.preventDefault();
    void answer({ answer: draft });
  };
  if (gone)
    return (
      <div class="reply stack">
        <Settled gateId={gateId} />
        {draft && (
          <label class="field muted small">
            What you had typed
            <textarea rows={2} readOnly value={draft} />
          </label>
        )}
      </div>
    );
  return (
    <div class="reply stack">
      <Consequences gate={gate} replies={replies} />
      {readOnly ? (
        <p class="muted">
          Reply in your own terminal: <code>loopx inbox</code>
        </p>
      ) : (
        <form class="stack" onSubmit={submit}>
          {gate.options.length > 0 && (
            <div class="row">
              {gate.options.map((option) => (
                <button
                  key={option}
                  type="button"
                  class="option"
                  disabled={busy}
                  onClick={() => answer({ answer: option, note })}
                >
                  {option}
                </button>
              ))}
            </div>
          )}
          <textarea
            rows={2}
            required
            aria-label={`Your answer to ${gateId}`}
            placeholder="Your answer, or a note to go with your verdict"
            value={draft}
            onInput={(event) => setDraft(event.currentTarget.value)}
          />
          <div class="row">
            <button type="button" class={prefersVerdict ? "primary" : ""} disabled={busy} onClick={approve}>
              {labels.approve}
            </button>
            <button type="button" class="danger" disabled={busy} onClick={() => setRejecting(true)}>
              {labels.reject}
            </button>
            <button type="submit" class={prefersVerdict ? "end" : "end primary"} disabled={busy}>
              {labels.answer}
            </button>
          </div>
          {rejecting && (
            <Rejection gate={gate} replies={replies} onReject={reject} onClose={() => setRejecting(false)} />
          )}
        </form>
      )}
      <Problem failure={failure} fields={FIELDS} />
      {failure && revision !== replies.revision && (
        <button type="button" onClick={() => setRevision(replies.revision)}>
          I have looked at the files again
        </button>
      )}
    </div>
  );
}
