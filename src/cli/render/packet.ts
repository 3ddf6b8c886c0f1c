import type { Packet } from "../../operations/views/packet.js";
import { fields, lines, next } from "../../terminal/layout.js";
import { style } from "../../terminal/style.js";

/** For the output that scripts read. A person is shown the message alone. */
function decisionLine({ decision, reason, message }: Pick<Packet, "decision" | "reason" | "message">): string {
  const colour = ({ continue: "green", repair: "yellow", wait: "cyan", ask: "yellow", stop: "dim" } as const)[decision];
  return `${style[colour](decision)} ${style.dim(`(${reason})`)} ${message}`;
}

export function renderPacket(packet: Packet): string {
  const { todo, gate, quota } = packet;
  const details = fields({
    goal: packet.objective,
    todo: todo && `${todo.id}${todo.text === packet.objective ? "" : ` ${todo.text}`}`,
    check: todo?.check,
    scope: todo?.scope,
    handoff: todo?.handoff,
    failure: todo?.last_failure,
    answer: todo?.answer,
    gate: gate && `${gate.id} ${gate.question}`,
    options: gate?.options,
    turns: quota && quota.allowed_slots !== null && `${quota.remaining_slots} of ${quota.allowed_slots} left`,
    more: packet.more,
  });
  return lines(decisionLine(packet), details, next(packet.next));
}
