import { matcher } from "../../kernel/scope/scope.js";
import type { State } from "../../kernel/state.js";

/** Every goal's globs count: a file does not become public because its goal ended, or another is named. */
export function privateMatcher(state: State): (path: string) => boolean {
  return matcher([...state.goals.values()].flatMap((goal) => goal.private ?? []));
}
