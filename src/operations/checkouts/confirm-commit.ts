// A squash or a rebase gives work a new commit, which only a person can vouch for.
import { usageError } from "../../system/errors.js";
import { tryGit } from "../../system/git.js";
import { commit } from "../core/commit.js";
import { type InputOf, object, optional, parse, text } from "../core/input.js";
import { placeOf, type Session } from "../core/session.js";
import { type TodoView, todoViewOf } from "../views/todo.js";

const confirmInput = () => object({ todoId: text(), commit: optional(text()) });
export type ConfirmCommitInput = InputOf<typeof confirmInput>;

export async function confirmCommit(
  session: Session,
  input: ConfirmCommitInput,
): Promise<{ todo: TodoView; commit: string }> {
  const { todoId, commit: name = "HEAD" } = parse(confirmInput(), input);
  const place = placeOf(session);
  const found = tryGit(place, ["rev-parse", "--verify", "--end-of-options", `${name}^{commit}`]);
  if (!found.ok) throw usageError(`This checkout has no commit "${name}".`);
  const head = found.stdout.trim();
  const { board } = await commit(session, { type: "confirmCommit", todo: todoId, head }, { need: { todos: [todoId] } });
  return { todo: todoViewOf(board, todoId), commit: head };
}
