// How a report tells of one todo.

import { liveTurnOn } from "../../kernel/lookup.js";
import type { Todo, Turn } from "../../kernel/model.js";
import { isRevision } from "../../kernel/revision.js";
import { type Board, blockers, gateBlocker } from "../../kernel/todo/board.js";
import { brief } from "../../kernel/words.js";
import { canBeObserved } from "../../system/project.js";
import { workspaceOf } from "../checkpoints/snapshot.js";
import type { Session } from "../core/session.js";
import { observeWorkspace } from "../core/transact.js";
import { privateMatcher } from "../publish-check/boundary.js";
import { iso } from "../views/time.js";
import { isFlaky } from "../views/todo.js";
import type { Finished, Unfinished } from "./data.js";

export const TEXT_CHARS = 300;

export async function finishedViews(session: Session, board: Board, todos: Todo[]): Promise<Finished[]> {
  const isPrivate = privateMatcher(board.state);
  const revisions = new Map([[session.actor.workspace, board.checkout?.revision]]);
  // A result is compared with the checkout that it was found in, which may be another worktree.
  const revisionNow = async (turn: Turn | undefined): Promise<string | undefined> => {
    if (!turn) return board.checkout?.revision;
    if (!revisions.has(turn.workspace)) {
      const root = workspaceOf(session, turn);
      revisions.set(turn.workspace, canBeObserved(root) ? (await observeWorkspace(session, root)).revision : undefined);
    }
    return revisions.get(turn.workspace);
  };
  const views: Finished[] = [];
  for (const todo of todos) {
    const turn = board.state.turns.get(todo.turn ?? "");
    const seen = turn?.evidence ?? todo.polling;
    const now = await revisionNow(turn);
    const files = (turn?.evidence?.files ?? []).map((file) => ({ ...file, private: isPrivate(file.path) }));
    // The note on private evidence is left out, since it is likely to repeat the evidence.
    const said = files.some((file) => file.private) ? [] : [turn?.note, turn?.evidence?.text];
    views.push({
      id: todo.id,
      goal_id: todo.goal,
      text: brief(todo.text, TEXT_CHARS),
      finished_at: iso(todo.finishedAt),
      agent_id: turn?.agent ?? null,
      check: ((todo.verified || todo.doubts) && (turn?.evidence?.check ?? todo.check)?.command) || null,
      tests: turn?.evidence?.check?.tests ?? null,
      doubts: todo.doubts ?? [],
      test_reason: todo.testReason ?? null,
      flaky: isFlaky(board, todo),
      revision: seen?.revision ?? null,
      head: seen?.head ?? null,
      moved_since: seen?.revision && now ? !isRevision(seen.revision, now) : null,
      said: brief(said.filter(Boolean).join("; "), TEXT_CHARS) || null,
      evidence_files: files,
    });
  }
  return views;
}

function waitOf(board: Board, todo: Todo): Pick<Unfinished, "waits_on" | "why"> {
  const holder = liveTurnOn(board.state, todo);
  if (holder) return { waits_on: "agent", why: `${holder.agent} holds it until ${iso(holder.leaseExpiresAt)}.` };
  const gate = gateBlocker(board, todo);
  if (gate) return { waits_on: "person", why: gate.message };
  const status = board.state.goals.get(todo.goal)?.status;
  if (status !== "active") return { waits_on: "person", why: `Its goal is ${status}.` };
  const [blocker] = blockers(board, todo);
  if (blocker?.code === "dependency_open") return { waits_on: "todo", why: blocker.message };
  if (todo.monitor) return { waits_on: "monitor", why: "Its probe has not ended it yet." };
  if (!blocker) return { waits_on: null, why: "Ready." };
  const { code, message: why } = blocker;
  return { waits_on: code === "not_due" ? "time" : code === "stale_evidence" ? "monitor" : "agent", why };
}

export function unfinishedView(board: Board, todo: Todo): Unfinished {
  return { id: todo.id, goal_id: todo.goal, text: brief(todo.text, TEXT_CHARS), ...waitOf(board, todo) };
}
