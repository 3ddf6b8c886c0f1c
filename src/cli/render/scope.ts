import { COMMAND } from "../../kernel/messages.js";
import { listed } from "../../kernel/words.js";
import type { GoalView } from "../../operations/views/goal.js";
import { lines } from "../../terminal/layout.js";
import { style } from "../../terminal/style.js";

const SHOWN = 3;

/** Names the changes out of scope that are still in a checkout, and the commands that take them back. */
export function outOfScopeLines({ out_of_scope: paths, out_of_scope_todos: todos }: GoalView, isPast = false): string {
  const commands = todos.slice(0, SHOWN).map(COMMAND.undoStrays).join("; ");
  return lines(
    paths.length > 0 && [
      style.yellow(`Changed out of scope: ${listed(paths, SHOWN)}`),
      !isPast && `To take that back: ${style.cyan(commands)}${todos.length > SHOWN ? "; …" : ""}`,
    ],
  );
}
