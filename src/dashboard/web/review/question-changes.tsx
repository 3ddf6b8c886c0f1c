import type { JSX } from "preact";
import type { QuestionInContext } from "../../api.js";
import { Changes } from "./changes.js";
import { Fold } from "./fold.js";

/** Closing, a hidden check and an approval of the files as they are all judge the goal's whole work. */
const isAboutGoal = ({ reason, gate }: QuestionInContext): boolean =>
  reason === "confirm_closure" || gate?.kind === "hidden_check" || gate?.pin_revision === true;

/** The changes that a question is about. They start folded, so that loading them moves no button. */
export function QuestionChanges({ asked }: { asked: QuestionInContext }): JSX.Element {
  const worked = asked.todos.filter(({ id }) => asked.turns.some((turn) => turn.todo_id === id));
  const subjects = isAboutGoal(asked) ? [asked.goal_id] : worked.map(({ id }) => id);
  return (
    <>
      {subjects.map((id) => (
        <Fold key={id} title={`What ${isAboutGoal(asked) ? "the goal" : id} changed`}>
          <Changes id={id} />
        </Fold>
      ))}
    </>
  );
}
