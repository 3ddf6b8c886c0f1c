import { ifRejected, needsVerdict } from "../../kernel/gate/answer.js";
import { HOUR_MS } from "../../kernel/limits.js";
import type { GateView } from "../../operations/views/gate.js";
import { indent, lines, relative } from "../../terminal/layout.js";
import { style } from "../../terminal/style.js";

function howToAnswer(gate: GateView, shown: string): string {
  const { id, kind } = gate;
  // An approval covers the whole question, so the command to approve is not offered when the question is cut short.
  if ((needsVerdict(gate) || gate.allows) && shown.replace(/\s/g, "") !== gate.question.replace(/\s/g, ""))
    return "Read all of it first: loopx inbox";
  const [approve, answer] = [`loopx gate approve ${id}`, `loopx gate answer ${id} "…"`];
  if (kind === "effect") return `${approve}  |  loopx gate reject ${id}`;
  if (kind === "scope") return `${approve}  |  ${answer}`;
  const cost = ifRejected({ ...gate, blocksGoal: gate.blocks_goal });
  return `${needsVerdict(gate) || gate.allows ? approve : answer}  |  loopx gate reject ${id} (${cost})`;
}

function age({ asked_at }: GateView): string {
  return Date.now() - Date.parse(asked_at) < HOUR_MS ? "" : `  asked ${relative(asked_at)}`;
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
      ? style.cyan(howToAnswer(gate, question)) + style.dim(age(gate))
      : style.dim(`${gate.status}${gate.decided_by ? ` by ${gate.decided_by}` : ""}${said && `: ${said}`}`),
  );
  return lines(
    `${(pending ? style.yellow : style.dim)(gate.id)}  ${first}`,
    indent(details, " ".repeat(gate.id.length + 2)),
  );
}
