import type { Todo } from "../../kernel/model.js";
import type { Polled } from "../../kernel/monitor.js";
import { commit } from "../core/commit.js";
import { type InputOf, object, optional, parse, text } from "../core/input.js";
import type { Session } from "../core/session.js";
import { observeWorkspace } from "../core/transact.js";
import { goalOf } from "../views/goal.js";
import { iso } from "../views/time.js";

export interface PollView {
  id: string;
  changed: boolean;
  terminal: boolean;
  error: boolean;
  output: string | null;
  next_due_at: string | null;
}

const pollInput = () => object({ todoId: optional(text()) });
export type PollMonitorsInput = InputOf<typeof pollInput>;

export async function pollMonitors(session: Session, input: PollMonitorsInput = {}): Promise<{ polled: PollView[] }> {
  const { todoId } = parse(pollInput(), input);
  // The workspace is observed before the probes run, because a result belongs to the commit that its probe was told
  // about.
  const checkout = await observeWorkspace(session);
  const taken = await commit(
    session,
    { type: "takeProbes", goal: session.goalId, todo: todoId },
    { need: { todos: [todoId] }, checkout },
  );
  const { runProbe } = await import("./probe.js");
  const poll = async (id: string): Promise<PollView> => {
    if (session.dryRun) return { id, changed: false, terminal: false, error: false, output: null, next_due_at: null };
    const todo = taken.board.state.todos.get(id) as Todo;
    const { reply, ...result } = await runProbe(session, goalOf(taken.board, todo.goal), todo, checkout.head);
    const { steps = [], need = {} } = reply ? await (await import("./reactions.js")).react(session, todo, reply) : {};
    const recorded = await commit(
      session,
      { type: "batch", steps: [{ type: "recordProbe", todo: id, result }, ...steps] },
      { need: { ...need, todos: need.todos === "all" ? "all" : [id, ...(need.todos ?? [])] }, checkout },
    );
    const { polling, dueAt } = recorded.board.state.todos.get(id) as Todo;
    const { changed, terminal } = recorded.result[0] as Polled;
    return {
      id,
      changed,
      terminal,
      error: result.outcome === "error",
      output: polling?.summary || null,
      next_due_at: iso(dueAt),
    };
  };
  // The probes run in parallel, since each is reserved only for the length of its own timeout.
  return { polled: await Promise.all(taken.result.todos.map(poll)) };
}
