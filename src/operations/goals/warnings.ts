// Settings that are accepted, but would not do what their author meant.
import { existsSync, realpathSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { boundsOf, matcher, scopesOverlap } from "../../kernel/scope/scope.js";
import type { Board } from "../../kernel/todo/board.js";
import { shellWord } from "../../kernel/words.js";
import { portablePath } from "../../system/project.js";
import { listFiles } from "../../system/workspace/listing.js";
import { treeDifferences } from "../../system/workspace/manifest.js";
import { placeOf, type Session, warn } from "../core/session.js";

type Settings = Partial<Record<"sources" | "scope" | "protect", string[] | null>>;

function watchedPaths(session: Session): string[] {
  const place = placeOf(session);
  const { head, files } = listFiles(place);
  return [...files.keys(), ...(treeDifferences(place, undefined, head) ?? []).map(([path]) => path)];
}

export function warnOfIdleSettings(session: Session, { sources, scope, protect }: Settings): void {
  for (const source of sources ?? []) {
    const isThere = URL.canParse(source) || existsSync(resolve(session.project.workspace, source));
    if (!isThere) warn(session, `the source "${source}" is not in the workspace, so a worker cannot read it.`);
  }
  const paths = protect?.length || scope?.length ? watchedPaths(session) : [];
  // Part of a scope may well be files that are yet to be written.
  if (scope?.length && !paths.some(matcher(scope)))
    warn(
      session,
      `the scope "${scope.join('", "')}" holds no existing file, so a turn can only add files. Check its spelling, and give each glob a --scope of its own.`,
    );
  for (const glob of protect ?? []) {
    if (paths.some(matcher([glob]))) continue;
    warn(
      session,
      `"${glob}" protects no existing file. Check its spelling; files that git ignores cannot be protected.`,
    );
  }
}

export function warnOfEmptyScope(session: Session, { state }: Board, todoId: string): void {
  const todo = state.todos.get(todoId);
  const goal = state.goals.get(todo?.goal ?? "");
  if (todo?.scope?.length && goal?.scope?.length && !scopesOverlap(goal.scope, todo.scope))
    warn(session, `${todo.id} can change no file, since its scope is outside the goal's (${boundsOf(goal, todo)}).`);
}

/** Whoever types a check in a subfolder probably expects it to run there. */
export function warnOfCheckInSubfolder(session: Session, command: string | null | undefined): void {
  const folder = portablePath(session.project.workspace, realpathSync(session.cwd));
  if (!command || folder === "." || folder.split("/")[0] === ".." || isAbsolute(folder) || /^\s*\(?cd\s/.test(command))
    return;
  warn(
    session,
    `the check runs at the project's root, not in ${folder}. To run it there, begin it with: cd ${shellWord(folder)} &&`,
  );
}
