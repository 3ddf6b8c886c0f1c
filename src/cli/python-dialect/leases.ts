// A task lease is the lease of a turn, so acquiring one is a claim.
import type { Session } from "../../operations/core/session.js";
import { showTodo } from "../../operations/todos/todos.js";
import { claimTodo, releaseTodo, renewLease } from "../../operations/turns/turns.js";
import { handOffTodo } from "../../operations/turns/writeback.js";
import type { TurnView } from "../../operations/views/turn.js";
import { usageError } from "../../system/errors.js";
import { type Input, type Translation, valued } from "./translation.js";

type Verb = (session: Session, lease: { todoId: string; ttl?: string }, input: Input) => Promise<{ turn?: TurnView }>;

const VERBS: Record<string, Verb> = {
  acquire: async (session, lease) => {
    const { todo } = await showTodo(session, { todoId: lease.todoId });
    return (todo.claimed_by === session.actor.id ? renewLease : claimTodo)(session, lease);
  },
  renew: (session, lease) => renewLease(session, lease),
  release: (session, { todoId }) => releaseTodo(session, { todoId }),
  transfer: (session, { todoId }, { newOwner }) => {
    if (newOwner === undefined) throw usageError("Name who takes it with --new-owner.");
    return handOffTodo(session, { todoId, to: newOwner, note: `Transferred to ${newOwner}.` });
  },
  inspect: async (session, { todoId }) => ({ turn: (await showTodo(session, { todoId })).turns.at(-1) }),
};

function leaseOf({ id, agent_id, lease_expires_at, status }: TurnView): object {
  return {
    owner: agent_id,
    version: Number(id.replace("turn-", "")),
    expires_at: lease_expires_at,
    status: status === "open" ? "active" : "released",
  };
}

export const LEASES: Translation[] = Object.entries(VERBS).map(([name, verb]) => ({
  name: `task-lease ${name}`,
  flags: valued("todo-id owner new-owner ttl-seconds"),
  idle: valued("idempotency-key write-scope expected-version"),
  run: async ({ session, input }) => {
    const { todoId, ttlSeconds } = input;
    if (todoId === undefined) throw usageError("Name the todo with --todo-id.");
    const { turn } = await verb(session, { todoId, ttl: ttlSeconds && `${ttlSeconds}s` }, input);
    const lease = turn ? leaseOf(turn) : null;
    return { todo_id: todoId, acquired: name === "acquire", ...lease, lease };
  },
}));
