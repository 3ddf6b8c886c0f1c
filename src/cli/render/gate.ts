import { listed } from "../../kernel/words.js";
import type { GateView } from "../../operations/views/gate.js";
import { indent, lines } from "./common.js";
import { style } from "./style.js";

function howToAnswer({ id, kind, grants, blocks, blocks_goal }: GateView): string {
  const [approve, answer] = [`loopx gate approve ${id}`, `loopx gate answer ${id} "…"`];
  if (kind === "effect") return `${approve}  |  loopx gate reject ${id}`;
  if (kind === "scope") return `${approve}  |  ${answer}`;
  const cost = blocks_goal ? "pauses the goal" : `cancels ${listed(blocks, 3)}`;
  return `${grants === null && kind !== "commands" ? answer : approve}  |  loopx gate reject ${id} (${cost})`;
}

export function renderGate(gate: GateView, question = gate.question): string {
  const pending = gate.status === "pending";
  const said = [gate.answer, gate.note].filter(Boolean).join(": ");
  const blocks = [gate.blocks_goal && "the whole goal", ...gate.blocks.slice(0, 5)].filter(Boolean).join(", ");
  const [first, ...rest] = question.split("\n");
  const details = lines(
    rest,
    gate.options.length > 0 && `Options: ${gate.options.join(" | ")}`,
    gate.lapsed && `Look again: ${gate.lapsed}.`,
    pending &&
      gate.kind === "question" &&
      style.dim(
        `Asked by ${gate.asked_by}; blocks ${blocks}${gate.grants === null ? "" : `; approving grants "${gate.grants}"`}.`,
      ),
    pending
      ? style.cyan(howToAnswer(gate))
      : style.dim(`${gate.status}${gate.decided_by ? ` by ${gate.decided_by}` : ""}${said && `: ${said}`}`),
  );
  return lines(
    `${(pending ? style.yellow : style.dim)(gate.id)}  ${first}`,
    indent(details, " ".repeat(gate.id.length + 2)),
  );
}
