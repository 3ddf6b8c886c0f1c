import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import type { TurnView } from "../../operations/views/turn.js";
import { useAction } from "./page.js";
import { Problem } from "./parts.js";

/** Ends the turn that was open when the reader first saw one. It stays mounted, so that a later turn never takes its place. */
export function Release({ goal, turns }: { goal: string; turns: TurnView[] }): JSX.Element | null {
  const { run, busy, failure } = useAction(goal);
  const open = turns.find(({ status }) => status === "open");
  const first = useRef(open);
  first.current ??= open;
  const [chosen, choose] = useState<TurnView>();
  const shown = chosen ?? first.current;
  if (!open || !shown) return null;
  const isOutdated = shown.id !== open.id;
  const { id: turnId, todo_id: todoId, agent_id: agent } = shown;
  return (
    <div class="row">
      <button
        type="button"
        class="danger"
        disabled={busy || isOutdated}
        onClick={() => run("releaseTodo", { todoId, turnId }, `Released ${todoId}.`)}
      >
        Release claim
      </button>
      <span class="muted small">
        {isOutdated ? `The turn of ${agent} has ended.` : `Ends the turn of ${agent}. For an agent that has died.`}
      </span>
      {isOutdated && (
        <button type="button" class="link" onClick={() => choose(open)}>
          Show the new turn of {open.agent_id}
        </button>
      )}
      <Problem failure={failure} />
    </div>
  );
}
