// How far a todo's "done" can be trusted. The page says it here alone, so it cannot say two things.
import type { JSX } from "preact";
import { howDone, type TodoView } from "../../../operations/views/todo.js";
import { testsInWords } from "../../../operations/views/turn.js";
import type { TodoDetail } from "../../api.js";
import type { Tone } from "../../charts/labels.js";
import { withoutCommands } from "../own-words.js";
import { Output } from "../parts.js";
import { Fold } from "./fold.js";

function headline(todo: TodoView): string {
  if (todo.status === "done")
    return todo.verified || todo.check ? `Done, ${howDone(todo)}.` : "Done on the worker's word: it has no check.";
  if (todo.status === "cancelled") return "It is cancelled.";
  if (todo.last_failure) return "Its check fails.";
  return todo.doubts.length > 0 ? "Its check passes, but that is in doubt." : "It is not done.";
}

function toneOf(todo: TodoView): Tone {
  if (todo.verified) return todo.flaky ? "warn" : todo.accepted_doubts.length > 0 ? "accent" : "good";
  if (todo.status === "done" || todo.doubts.length > 0) return "warn";
  return todo.last_failure ? "bad" : "plain";
}

export function Proof({ detail }: { detail: TodoDetail }): JSX.Element | null {
  const { todo, turns, failure_output, passing_output } = detail;
  if (todo.status !== "done" && !todo.check && !failure_output) return null;
  const tests = passing_output && turns.findLast(({ evidence }) => evidence?.check)?.evidence?.check?.tests;
  return (
    <div class={`proof stack ${toneOf(todo)}`}>
      <p>
        <strong>{headline(todo)}</strong> {todo.check && <code>{todo.check}</code>}{" "}
        {tests && <span class="small">{testsInWords(tests)}</span>}
      </p>
      <Doubts doubts={todo.doubts} />
      <Doubts doubts={todo.accepted_doubts} lead="Accepted: " />
      {todo.test_reason && <p>The worker's reason for changing tests: “{todo.test_reason}”</p>}
      {failure_output && <Output text={failure_output} />}
      {passing_output && (
        <Fold title="The check's output">
          <Output text={passing_output} failed={todo.doubts.length > 0} />
        </Fold>
      )}
    </div>
  );
}

export function Doubts({ doubts, lead }: { doubts: TodoView["doubts"]; lead?: string }): JSX.Element {
  return (
    <>
      {doubts.map(({ message }) => (
        <p key={message}>
          {lead}
          {withoutCommands(message)}
        </p>
      ))}
    </>
  );
}
