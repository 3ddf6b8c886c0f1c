// The last step of a review: what still stands against the goal, closing it, and delivering its work.
import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { allDoubts, doubtLine, reasonLine } from "../../../kernel/proof/standing.js";
import { count, listed } from "../../../kernel/words.js";
import type { DeliveryView } from "../../../operations/deliver/deliver.js";
import type { GoalView } from "../../../operations/views/goal.js";
import type { GoalReview } from "../../api.js";
import { type Page, PageContext, useAction, usePage } from "../page.js";
import { Output, Problem } from "../parts.js";
import { GoOn } from "../running.js";
import { Changes } from "./changes.js";
import { Fold } from "./fold.js";
import { Doubts } from "./proof.js";

interface TickProps {
  checked: boolean;
  onChange(checked: boolean): void;
  children: ComponentChildren;
}

function Tick({ checked, onChange, children }: TickProps): JSX.Element {
  return (
    <label class="tick">
      <input type="checkbox" checked={checked} onChange={(event) => onChange(event.currentTarget.checked)} />
      <span>{children}</span>
    </label>
  );
}

const outOfScopeIn = ({ goal, uncompared_turns }: GoalReview): string[] => [
  ...goal.out_of_scope,
  ...uncompared_turns.map((turn) => `whatever ${turn} changed`),
];

function Standing({ review }: { review: GoalReview }): JSX.Element {
  const { goal, caveats, failure_output } = review;
  const outOfScope = outOfScopeIn(review);
  const { done, verified, cancelled } = goal.todos;
  const doubts = allDoubts(goal).map((doubt) => ({ ...doubt, message: doubtLine(doubt) }));
  const isSolid = goal.verified ?? (doubts.length === 0 && verified === done && !failure_output);
  return (
    <div class={`proof stack ${!isSolid ? "warn" : goal.verified ? "good" : "plain"}`}>
      <p>
        <strong>
          The goal is {goal.ended_at ? `${goal.status}, ${goal.verified ? "verified" : "unverified"}` : "open"}.
        </strong>{" "}
        {done} done, {verified} verified{cancelled > 0 && `, ${cancelled} cancelled`}.
      </p>
      <Doubts doubts={doubts} />
      {doubts.length > 0 && goal.test_reasons.map(reasonLine).map((line) => <p key={line}>{line}</p>)}
      {goal.ended_at && outOfScope.length > 0 && (
        <p>Nobody accepted the changes that are out of scope: {listed(outOfScope)}.</p>
      )}
      {goal.accepted_doubts.length > 0 && <p>A person accepted the changes to the tests.</p>}
      {caveats.map((caveat) => (
        <p key={caveat}>{caveat}</p>
      ))}
      {failure_output && <p>A closing check fails.</p>}
      {failure_output && <Output text={failure_output} />}
    </div>
  );
}

function Close({ review }: { review: GoalReview }): JSX.Element {
  const { goal, todos, has_tests_to_accept } = review;
  const { run, busy, failure } = useAction(goal.id);
  const [acceptTests, setAcceptTests] = useState(false);
  const [acceptScope, setAcceptScope] = useState(false);
  const accepted = todos.filter((todo) => todo.accepted_doubts.length > 0).map(({ id }) => id);
  const outOfScope = outOfScopeIn(review);
  const { unfinished } = goal.todos;
  return (
    <>
      <h3>Close the goal</h3>
      {unfinished > 0 ? (
        <p>The goal still has {count(unfinished, "unfinished todo")}. It can close once each is done or cancelled.</p>
      ) : (
        <>
          <p>Closing runs the checks again, and is refused if one fails.</p>
          {has_tests_to_accept && (
            <Tick checked={acceptTests} onChange={setAcceptTests}>
              Accept the whole goal's changes to the tests{accepted.length > 0 && `, as for ${listed(accepted)}`}.
              Without this, a doubt about them closes it unverified.
            </Tick>
          )}
          {outOfScope.length > 0 && (
            <Tick checked={acceptScope} onChange={setAcceptScope}>
              Keep the changes that are out of scope: {listed(outOfScope)}. Without this, it closes unverified.
            </Tick>
          )}
          <div>
            <button
              type="button"
              class="primary"
              disabled={busy}
              onClick={() => run("closeGoal", { acceptTests, acceptScope }, "Closed the goal.")}
            >
              {busy ? "Running the checks…" : "Close goal"}
            </button>
          </div>
        </>
      )}
      <Problem failure={failure} />
      <GoOn goal={goal.id} />
    </>
  );
}

function Deliver({ goal }: { goal: GoalView }): JSX.Element {
  const { run, busy, failure, result } = useAction<DeliveryView>(goal.id);
  const [pr, setPr] = useState(false);
  const pull = result?.pull_request;
  return (
    <>
      <h3>Deliver the work</h3>
      <p>
        This puts a commit for each done todo on the goal's branch. Your files and your own branch stay as they are.
      </p>
      <Tick checked={pr} onChange={setPr}>
        Also push the branch, and open or update a draft pull request.
      </Tick>
      <div>
        <button
          type="button"
          class={goal.ended_at ? "primary" : undefined}
          disabled={busy}
          onClick={() => run("deliver", { pr }, "Delivered the work.")}
        >
          {busy ? "Delivering…" : pr ? "Deliver and push" : "Deliver"}
        </button>
      </div>
      <Problem failure={failure} />
      {result && (
        <p class="proof good">
          The branch <code>{result.branch}</code> has the work of{" "}
          {count(new Set(result.commits.map(({ todo_id }) => todo_id)).size, "todo")}.{" "}
          {pull && (
            <a href={pull.url} target="_blank" rel="noreferrer">
              Pull request #{pull.number}
            </a>
          )}
        </p>
      )}
    </>
  );
}

export function Finish({ review }: { review: GoalReview }): JSX.Element {
  const page = usePage();
  const { readOnly } = page;
  const { goal } = review;
  // Closing warns of what stands against the goal, which this step shows already.
  const announce: Page["announce"] = ({ done }) => page.announce({ done, warnings: [] });
  return (
    <>
      <Standing review={review} />
      <Fold title="All that the goal changed">
        <Changes id={goal.id} testsFirst={review.has_tests_to_accept} />
      </Fold>
      {!readOnly && goal.ended_at === null && (
        <PageContext.Provider value={{ ...page, announce }}>
          <Close review={review} />
        </PageContext.Provider>
      )}
      {!readOnly && <Deliver goal={goal} />}
    </>
  );
}
