// The project as it stood at an earlier time. Events hold their own changes, so no rule is run again.

import { look } from "../../kernel/decide.js";
import { applyInPlace, emptyState } from "../../kernel/state.js";
import type { Board } from "../../kernel/todo/board.js";
import type { Commit } from "../../store/store.js";
import { usageError } from "../../system/errors.js";
import { object, parse, time } from "../core/input.js";
import { type Session, storeOf } from "../core/session.js";
import { iso } from "../views/time.js";

export function refuseIfFuture(flag: string, at: number): void {
  if (at > Date.now()) throw usageError(`${flag} needs a time in the past, and ${iso(at)} is still to come.`);
}

export async function lookBack(session: Session, input: { at?: string }): Promise<Board> {
  if (/^0+(ms|[smhdw])?$/.test(String(input.at)))
    throw usageError(`--at ${input.at} is now. Leave --at out, or go further back, such as --at 10m.`, "loopx status");
  const { at } = parse(object({ at: time("ago") }), input);
  const store = await storeOf(session);
  refuseIfFuture("--at", at);
  const [state, now] = [emptyState(), Date.now()];
  // A commit that is dated in the future was made by a wrong clock. It counts if a commit after it does.
  const waiting: Commit[] = [];
  // Stopping, rather than skipping, gives a state that really existed even if the clock once jumped back.
  for await (const commit of store.history("oldest_first")) {
    waiting.push(commit);
    if (commit.at <= at) for (const { events } of waiting.splice(0)) applyInPlace(state, events);
    else if (commit.at <= now) break;
  }
  if (waiting[0]?.seq === 1) {
    const start = iso((waiting.find((commit) => commit.at <= now) ?? waiting[0]).at);
    throw usageError(`At ${iso(at)} there was no project yet. It began at ${start}.`, `loopx status --at ${start}`);
  }
  // Today's files say nothing about that time, so the workspace is not looked at.
  return look(state, { actor: session.actor }, at);
}
