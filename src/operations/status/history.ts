import { findTodo } from "../../kernel/lookup.js";
import type { Evidence } from "../../kernel/model.js";
import type { Event } from "../../kernel/state.js";
import type { Commit } from "../../store/store.js";
import { type InputOf, object, optional, pageSize, parse, text } from "../core/input.js";
import { type Session, storeOf } from "../core/session.js";
import { accepted, lookAt, namedGoal } from "../core/transact.js";
import { iso } from "../views/time.js";
import { type EvidenceView, evidenceView } from "../views/turn.js";

export interface EventView {
  seq: number;
  at: string;
  /** Who gave the command; "loopx" for what followed from the rules or from time. */
  actor: string;
  by_person: boolean;
  type: string;
  kind: "observation" | "transition";
  goal_id: string | null;
  todo_id: string | null;
  turn_id: string | null;
  gate_id: string | null;
  effect_key: string | null;
  /** The note, answer or text that came with it. */
  text: string | null;
  progress: boolean | null;
  evidence: EvidenceView | null;
}

function eventView(commit: Commit, event: Event): EventView {
  const written = event.changes
    .map((change) =>
      "patch" in change && change.patch === "turns" ? (change.set as { evidence?: Evidence; progress?: boolean }) : {},
    )
    .find((set) => set.evidence);
  return {
    seq: commit.seq,
    at: iso(commit.at),
    actor: event.automatic ? "loopx" : commit.actor.id,
    by_person: commit.actor.person && !event.automatic,
    type: event.type,
    kind: event.observed ? "observation" : "transition",
    goal_id: event.goal ?? null,
    todo_id: event.todo ?? null,
    turn_id: event.turn ?? null,
    gate_id: event.gate ?? null,
    effect_key: event.effect ?? null,
    text: event.text ?? null,
    progress: written?.progress ?? null,
    evidence: written?.evidence ? evidenceView(written.evidence) : null,
  };
}

const historyInput = () => object({ limit: pageSize(), grep: optional(text()), todoId: optional(text()) });
export type HistoryInput = InputOf<typeof historyInput>;

export interface History {
  /** The newest, oldest first. */
  events: EventView[];
  /** How many older ones were left out. With a filter it counts no further than the next thousand. */
  remaining: number;
}

const COUNTED_AHEAD = 1000;

function valuesOf(value: unknown): string {
  return typeof value === "object" && value !== null
    ? Object.values(value).map(valuesOf).join("\n")
    : typeof value === "string"
      ? value
      : "";
}

async function search(session: Session, input: HistoryInput, onlyEvidence: boolean): Promise<History> {
  const { limit, grep, todoId } = parse(historyInput(), input);
  const { state } = await lookAt(session, { need: { todos: todoId === undefined ? [] : [todoId] } });
  const goalId = namedGoal(session, state);
  const filtered = onlyEvidence || grep !== undefined || todoId !== undefined || goalId !== undefined;
  const matches = (view: EventView): boolean =>
    (!onlyEvidence || view.evidence !== null) &&
    (goalId === undefined || view.goal_id === goalId) &&
    (todoId === undefined || view.todo_id === todoId) &&
    (grep === undefined || valuesOf(view).toLowerCase().includes(grep.toLowerCase()));
  const events: EventView[] = [];
  let remaining = 0;
  // The id is looked up in the journal, because a starter todo that was replaced has left the state but still has a
  // history.
  let todoIsKnown = todoId === undefined;
  for await (const commit of (await storeOf(session)).history("newest_first")) {
    for (const event of commit.events.toReversed()) {
      const view = eventView(commit, event);
      todoIsKnown ||= view.todo_id === todoId;
      if (!matches(view)) continue;
      if (limit === 0 || events.length < limit) events.push(view);
      else remaining++;
    }
    if (!filtered && remaining > 0) return { events: events.reverse(), remaining: remaining + commit.eventsBefore };
    if (remaining >= COUNTED_AHEAD) break;
  }
  if (!todoIsKnown) accepted(findTodo(state, todoId as string));
  return { events: events.reverse(), remaining };
}

export function history(session: Session, input: HistoryInput = {}): Promise<History> {
  return search(session, input, false);
}

export function evidenceLog(session: Session, input: HistoryInput = {}): Promise<History> {
  return search(session, input, true);
}
