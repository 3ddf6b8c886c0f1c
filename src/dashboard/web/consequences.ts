// What each reply to a gate will do, said before the reader gives it.
import { listed } from "../../kernel/words.js";
import type { GateView } from "../../operations/views/gate.js";
import { span } from "./format.js";

const ALSO_APPROVED: Partial<Record<GateView["kind"], string>> = {
  scope: "Accepts the changes outside the scope.",
  commands: "Allows the commands named above.",
  deadline: "Drops the missed deadline.",
};

export function approvalCovers(gate: GateView): string {
  if (gate.kind === "effect") return "Records that the effect happened, so it never runs again.";
  const waiting = gate.blocks.length > 0 ? listed(gate.blocks) : gate.blocks_goal ? "the goal" : "the work";
  return [
    ALSO_APPROVED[gate.kind],
    gate.grants === null ? `Lets ${waiting} go on.` : `Grants “${gate.grants}” to ${waiting} only.`,
    gate.pin_revision && "Lapses if the files change.",
    gate.expires_seconds !== null && `Lapses after ${span(gate.expires_seconds)}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

export function rejectionCancels(gate: GateView): string {
  if (gate.kind === "effect") return "Records that the effect did not happen.";
  const results = [gate.blocks.length > 0 && `Cancels ${listed(gate.blocks)}.`, gate.blocks_goal && "Pauses the goal."];
  return results.filter(Boolean).join(" ") || "Records your refusal.";
}

/** Words alone neither grant an authority nor settle these kinds. */
export function needsVerdict(gate: GateView): boolean {
  return gate.grants !== null || gate.kind === "effect" || gate.kind === "commands";
}
