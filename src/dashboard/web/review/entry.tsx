import type { JSX } from "preact";
import type { GoalView } from "../../../operations/views/goal.js";
import { usePage } from "../page.js";

/** Stands in the address for the last step. No todo can have this id. */
export const FINISH = "~finish";

/** Opens the review at its last step, where a person says what becomes of the doubts before closing. */
export function FinishButton({ goal, disabled }: { goal: GoalView; disabled: boolean }): JSX.Element {
  const { place, go } = usePage();
  const open = (): void => go({ ...place, review: goal.id, todo: FINISH });
  return (
    <div>
      <button type="button" class="primary" aria-haspopup="dialog" disabled={disabled} onClick={open}>
        Decide and close…
      </button>
    </div>
  );
}

/** Opens the review of a goal that has some finished work. */
export function ReviewButton({ goal }: { goal: GoalView }): JSX.Element | null {
  const { place, go } = usePage();
  if (goal.todos.done === 0) return null;
  return (
    <div>
      <button type="button" class="option" aria-haspopup="dialog" onClick={() => go({ ...place, review: goal.id })}>
        Review the work
      </button>
    </div>
  );
}
