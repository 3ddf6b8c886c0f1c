// The decision as the outputs and the summary of a GitHub Actions step.
import { randomUUID } from "node:crypto";
import { appendFileSync } from "node:fs";
import { type Session, warn } from "../operations/core/session.js";
import { code } from "../operations/views/markdown.js";
import type { Packet } from "../operations/views/packet.js";
import { inert } from "../system/text.js";

type Decided = Packet & { turns_run?: number };

function outputsOf(packet: Decided): string {
  const { should_run, decision, reason, message, goal_id, todo, gate, scheduler_hint, turns_run } = packet;
  const outputs = {
    ...{ should_run, decision, reason, message, goal_id },
    todo_id: todo?.id,
    todo_text: todo?.text,
    gate_id: gate?.id,
    gate_question: gate?.question,
    wait_seconds: scheduler_hint.wait_seconds,
    next_run_at: scheduler_hint.next_run_at,
    turns_run,
  };
  // The delimiter is random and made after the text was written, so the text cannot contain it.
  const end = `loopx-${randomUUID()}`;
  return Object.entries(outputs)
    .map(([name, value]) => `${name}<<${end}\n${inert(String(value ?? ""))}\n${end}\n`)
    .join("");
}

/** Users' text goes in code spans, where GitHub makes no link, mention or emoji of it. */
function summaryOf({ decision, reason, message, objective, todo, gate, quota, turns_run, next }: Decided): string {
  const facts = {
    Why: message,
    Goal: objective,
    Todo: todo && `${todo.id}: ${todo.text}`,
    Question: gate && `${gate.id}: ${gate.question}`,
    "Turns left": quota?.remaining_slots,
    "Turns run": turns_run,
    Next: next,
  };
  const items = Object.entries(facts).flatMap(([label, value]) =>
    value === null || value === undefined ? [] : [`- ${label}: ${code(String(value))}\n`],
  );
  return `\n### loopx: ${decision} (${code(reason)})\n\n${items.join("")}\n`;
}

export function publishDecision(session: Session, packet: Decided): void {
  for (const [variable, render] of [
    ["GITHUB_OUTPUT", outputsOf],
    ["GITHUB_STEP_SUMMARY", summaryOf],
  ] as const) {
    const file = session.env[variable];
    try {
      if (file) appendFileSync(file, render(packet));
    } catch (error) {
      // The exit code still has to report the decision, and turns that ran are already recorded.
      warn(session, `the decision was not written to $${variable}: ${(error as Error).message}`);
    }
  }
}
