import type { JSX } from "preact";
import type { GoalView } from "../../../operations/views/goal.js";
import { usePage } from "../page.js";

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
