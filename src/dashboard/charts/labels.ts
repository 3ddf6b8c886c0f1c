// The words and signs of the charts. The words are what people read for a todo's class, on a terminal too.
import type { GraphNode, NodeState } from "../../operations/status/graph.js";

export type Tone = "good" | "warn" | "bad" | "accent" | "plain";

/** Each state has a sign and a word, so that colour is never the only difference. */
export const STATES: Record<NodeState, { sign: string; word: string; tone: Tone }> = {
  question: { sign: "?", word: "needs a person", tone: "warn" },
  blocking: { sign: "!", word: "blocked", tone: "warn" },
  claimed: { sign: "▸", word: "claimed", tone: "accent" },
  ready: { sign: "○", word: "ready", tone: "plain" },
  waiting: { sign: "…", word: "waiting", tone: "plain" },
  retry: { sign: "↻", word: "retrying", tone: "bad" },
  replan: { sign: "↻", word: "stalled", tone: "bad" },
  self_repair: { sign: "↻", word: "failing to run", tone: "bad" },
  closure: { sign: "○", word: "finishing", tone: "plain" },
  verified: { sign: "✓", word: "verified", tone: "good" },
  unverified: { sign: "~", word: "unverified", tone: "plain" },
  cancelled: { sign: "×", word: "cancelled", tone: "plain" },
};

export function stateWords({ state, agent_id }: GraphNode): string {
  return STATES[state].word + (agent_id ? `, ${agent_id}` : "");
}

export const percent = (share: number): string => `${Number(share.toFixed(2))}%`;

/** Props that let a pointer or a keyboard open a shape, or that only name it when there is nothing to open. */
export function opener(label: string, open: (() => void) | undefined): object {
  if (!open) return { role: "img", "aria-label": label };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    open();
  };
  return { role: "button", "aria-label": label, tabindex: 0, onClick: open, onKeyDown };
}
