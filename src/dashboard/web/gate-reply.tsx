import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { GateView } from "../../operations/views/gate.js";
import type { ActionName, Replies } from "../api.js";
import { Dialog } from "./dialog.js";
import { useAction, usePage } from "./page.js";
import { Fact, Problem } from "./parts.js";

/**
 * Ignores the second click of a double click. The next question appears where the answered one was, and that click
 * must not answer it.
 */
function ignoreSecondClick(event: MouseEvent): void {
  if (event.detail < 2 || !(event.target instanceof HTMLButtonElement)) return;
  event.preventDefault();
  event.stopPropagation();
}

export function GateReply({ gate, replies }: { gate: GateView; replies: Replies }): JSX.Element {
  const { readOnly } = usePage();
  const { run, busy, failure } = useAction(gate.goal_id);
  const [draft, setDraft] = useState("");
  const [rejecting, setRejecting] = useState(false);
  const gateId = gate.id;
  const note = draft.trim() || undefined;
  async function reply(action: ActionName, input: object, done: string): Promise<void> {
    // The answered question is about to leave the page, so the keyboard's focus is moved before it is lost.
    if (await run(action, { gateId, ...input }, `${done} ${gateId}.`))
      document.getElementById("questions")?.focus({ preventScroll: true });
  }
  const answer = (input: object): Promise<void> => reply("answerGate", input, "Answered");
  const reject = (): void => {
    setRejecting(false);
    void reply("rejectGate", { note }, "Rejected");
  };
  const submit = (event: Event): void => {
    event.preventDefault();
    void answer({ answer: draft });
  };
  return (
    <div class="reply stack">
      <dl class="facts">
        <Fact name="If approved">{replies.if_approved}</Fact>
        <Fact name="If rejected">{`${replies.if_rejected.replace(/^./, (first) => first.toUpperCase())}.`}</Fact>
        <Fact name="If answered">{replies.needs_verdict && "Passes on your words and approves nothing."}</Fact>
        <Fact name="Options">{readOnly && gate.options.join(" · ")}</Fact>
      </dl>
      {readOnly ? (
        <p class="muted">
          Reply in your own terminal: <code>loopx inbox</code>
        </p>
      ) : (
        <form class="stack" onSubmit={submit} onClickCapture={ignoreSecondClick}>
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
            <button
              type="button"
              class={replies.needs_verdict ? "primary" : ""}
              disabled={busy}
              onClick={() => reply("approveGate", { note, question: gate.question }, "Approved")}
            >
              Approve
            </button>
            <button type="button" class="danger" disabled={busy} onClick={() => setRejecting(true)}>
              Reject
            </button>
            <button type="submit" class={replies.needs_verdict ? "end" : "end primary"} disabled={busy}>
              Answer
            </button>
          </div>
          {rejecting && (
            <Dialog title={`Reject ${gateId}?`} onClose={() => setRejecting(false)}>
              <p>Rejecting {replies.if_rejected}.</p>
              <div class="row">
                <button type="button" class="danger" onClick={reject}>
                  Reject {gateId}
                </button>
              </div>
            </Dialog>
          )}
        </form>
      )}
      <Problem failure={failure} />
    </div>
  );
}
