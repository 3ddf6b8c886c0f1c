// What each reply to a gate will do, for a person to read before giving one.
import { ifApproved, ifRejected, needsVerdict } from "../../kernel/gate/answer.js";
import type { Gate, Todo } from "../../kernel/model.js";
import { dependenciesOf } from "../../kernel/retention.js";
import { straysOf } from "../../kernel/scope/strays.js";
import type { Board } from "../../kernel/todo/board.js";
import { brief } from "../../kernel/words.js";
import type { Session } from "../../operations/core/session.js";
import { revisionToPin } from "../../operations/gates/gates.js";
import { groupBy } from "../../system/groups.js";
import type { Replies } from "../api.js";

/** The todos that could never run if those that the gate blocks were cancelled, nearest first. */
function dependentsOf({ unfinished }: Board, { blocks }: Gate): Todo[] {
  const waits = unfinished.flatMap((todo) => dependenciesOf(todo).map((id) => ({ id, todo })));
  const waitingFor = groupBy(waits, ({ id }) => id);
  const lost = new Set(blocks);
  const dependents: Todo[] = [];
  for (const id of lost) {
    for (const { todo } of waitingFor.get(id) ?? []) {
      if (lost.has(todo.id)) continue;
      lost.add(todo.id);
      dependents.push(todo);
    }
  }
  return dependents;
}

/** Whatever its words, an answer to a question of scope accepts nothing, so each button names what becomes of the files. */
function scopeWording({ state }: Board, { goal, blocks }: Gate): Pick<Replies, "labels" | "if_answered"> {
  const isInWorktree = straysOf(state, goal).every(({ todo, team }) => team || !blocks.includes(todo));
  return {
    labels: {
      approve: "Keep the changes",
      reject: "Undo them and cancel",
      answer: isInWorktree ? "Undo them and go on" : "Go on without accepting",
    },
    if_answered: `Passes on your words, and ${isInWorktree ? "takes the changes back" : "leaves the changes unaccepted"} whatever they say.`,
  };
}

export async function repliesTo(session: Session, board: Board, gate: Gate): Promise<Replies> {
  return {
    labels: { approve: "Approve", reject: "Reject", answer: "Answer" },
    if_approved: ifApproved(gate),
    if_rejected: ifRejected(gate),
    if_answered: needsVerdict(gate) ? "Passes on your words and approves nothing." : null,
    revision: (await revisionToPin(session, board.state, gate)) ?? null,
    ...(gate.kind === "scope" && scopeWording(board, gate)),
    dependents:
      gate.effect === undefined ? dependentsOf(board, gate).map(({ id, text }) => ({ id, text: brief(text) })) : [],
  };
}
