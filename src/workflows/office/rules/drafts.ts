// A draft is stored as a fact, with a todo that sends it and a gate that approves it. A draft never changes: different
// content makes a new draft.

import { type Content, questionOn } from "../../../extensions/outgoing.js";
import type { Step } from "../../../kernel/decide.js";
import type { Fact, Gate } from "../../../kernel/model.js";
import type { Need } from "../../../kernel/retention.js";
import type { State } from "../../../kernel/state.js";
import { brief } from "../../../kernel/words.js";

export const DRAFT = "draft";

export interface Draft {
  /** Also the id of its todo and the key of its effect. */
  id: string;
  goal: string;
  /** A hash of the request without the generated ids, by which a repeated command is recognised. */
  digest: string;
  content: Content;
}

export type DraftStatus =
  "pending" | "approved" | "not_approved" | "dropped" | "sending" | "unknown" | "failed" | "sent";

export const gateOf = (id: string): string => `${id}-ok`;

export function needOf(id: string): Need {
  return { facts: [id], todos: [id], gates: [gateOf(id)], effects: [id] };
}

export function draftIn(fact: Fact | undefined): Draft | undefined {
  if (fact?.kind !== DRAFT) return undefined;
  const { digest, content } = fact.data as { digest: string; content: string };
  return { id: fact.id, goal: fact.goal, digest, content: JSON.parse(content) };
}

export function titleOf({ provider, input }: Content): string {
  return provider === "mail.send" ? `Mail to ${input.to.join(", ")}: ${input.subject}` : `Event: ${input.title}`;
}

export function proposeDraft(
  { id, goal, digest, content }: Draft,
  approval: { grants: string; question: string },
): Step[] {
  const text = brief(titleOf(content), 120);
  const proof = `loopx office send ${id}`;
  // The content is stored as JSON text, since the approval covers a hash that depends on the order of the keys, and a
  // store need not keep that order.
  const data = { digest, content: JSON.stringify(content) };
  return [
    { type: "recordFact", id, goal, kind: DRAFT, version: 1, data, text },
    { type: "addTodos", goal, todos: [{ id, text: `Send the draft with "${proof}"`, proof }] },
    { type: "askGate", id: gateOf(id), goal, blocks: [id], ...approval },
  ];
}

/**
 * The draft's newest gate. A draft can have several, because sending asks again if a person answered in words without
 * approving.
 */
export function latestGate({ gates }: State, { id, content }: Draft): Gate | undefined {
  const question = questionOn(content);
  const asked = [...gates.values()].filter((gate) => gate.blocks.includes(id) && gate.question === question);
  return asked.sort((a, b) => a.askedAt - b.askedAt).at(-1);
}

export function statusOf(state: State, draft: Draft): DraftStatus {
  const { id } = draft;
  const effect = state.effects.get(id)?.status;
  if (effect === "applied") return "sent";
  if (effect === "running") return "sending";
  if (effect === "unknown") return effect;
  const todo = state.todos.get(id)?.status;
  if (todo === "cancelled" || todo === "done") return "dropped";
  const gate = latestGate(state, draft)?.status;
  if (gate === "approved") return effect ?? gate;
  return gate === "pending" ? gate : "not_approved";
}
