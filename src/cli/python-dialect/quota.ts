// Deciding, reporting a turn and paying for it.

import { warn } from "../../operations/core/session.js";
import { pollMonitors } from "../../operations/monitors/poll.js";
import { showTodo } from "../../operations/todos/todos.js";
import { listAgents } from "../../operations/turns/agents.js";
import { claimTodo } from "../../operations/turns/turns.js";
import { updateTodo } from "../../operations/turns/writeback.js";
import type { QuotaView } from "../../operations/views/goal.js";
import { usageError } from "../../system/errors.js";
import { decisionFields } from "./decision.js";
import { type Translation, translation, valued } from "./translation.js";

export const QUOTA: Translation[] = [
  translation({
    name: "quota should-run",
    idle: [
      ...valued("runtime-profile include-detail turn-instance-id"),
      ...["--codex-app", "--turn-envelope", "--record-host-poll"],
    ],
    fields: decisionFields,
  }),
  translation<{ spent: number; quota: QuotaView }>({
    name: "quota spend-slot",
    idle: valued("source todo-id turn-instance-id"),
    previews: true,
    fields: ({ spent, quota }, { dryRun }) => ({ appended: spent > 0 && !dryRun, quota_event: { after: quota } }),
  }),
  translation({
    name: "quota void-slot",
    flags: valued("void-generated-at reason"),
    previews: true,
    run: () => {
      throw usageError("A turn that was charged stays charged. A person can raise the quota.", "loopx quota status");
    },
  }),
  translation({
    name: "quota monitor-poll",
    flags: valued("todo-id result-hash"),
    idle: [...valued("target-key source turn-instance-id"), "--material-change"],
    previews: true,
    run: async ({ session, input: { todoId, resultHash } }) => {
      if (todoId === undefined) throw usageError("Name the monitor with --todo-id.");
      const { todo } = await showTodo(session, { todoId });
      if (todo.kind === "work") throw usageError(`${todoId} is not a monitor.`);
      if (todo.kind === "monitor") {
        if (resultHash !== undefined) warn(session, "--result-hash has no effect here: the monitor's probe decides.");
        return { ...(await pollMonitors(session, { todoId })), appended: !session.dryRun };
      }
      if (!resultHash?.trim()) throw usageError("Give the result with --result-hash.");
      if (todo.claimed_by !== session.actor.id) await claimTodo(session, { todoId });
      if (!session.dryRun) await updateTodo(session, { todoId, evidence: resultHash });
      return { todo_id: todoId, appended: !session.dryRun };
    },
  }),
  translation<object>({
    name: "refresh-state",
    flags: valued("delivery-outcome classification"),
    idle: [
      ...valued("delivery-batch-scale progress-scope progress-result-class turn-instance-id"),
      ...valued("vision-state vision-summary vision-acceptance vision-replan-trigger vision-unchanged-reason"),
      "--no-global-sync",
    ],
    // A report of an outcome is the writeback of a turn that is still open. It never opens one.
    run: async ({ session, input, native }) => {
      const note = [input.classification, input.deliveryOutcome].filter(Boolean).join(": ");
      const { agents } = await listAgents(session, { limit: 0 });
      const appended = note !== "" && agents.some(({ id, todo_id }) => id === session.actor.id && todo_id !== null);
      if (appended) await updateTodo(session, { note });
      else if (note) warn(session, "--classification and --delivery-outcome have no effect without an open turn.");
      return native();
    },
    fields: (_, { dryRun }) => ({ appended: !dryRun }),
  }),
];
