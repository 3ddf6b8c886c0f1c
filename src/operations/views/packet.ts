// The decision packet: all that an agent needs to start a turn, small whatever the project's size.

import { type Decision, mayRun } from "../../kernel/decision.js";
import type { Board } from "../../kernel/todo/board.js";
import type { Stall } from "../../kernel/turn/progress.js";
import { EXIT } from "../../system/errors.js";
import { type SlotCounts, slotCounts } from "./goal.js";
import { iso } from "./time.js";
import { kindOf, lastFailureOf, type TodoKind } from "./todo.js";

/** Leaves room under the promised 2,000 bytes for `ok`, and for the labels of the text form. */
const PACKET_BYTES = 1850;

export interface Packet {
  should_run: boolean;
  decision: Decision["decision"];
  reason: Decision["reason"];
  message: string;
  goal_id: string | null;
  objective: string | null;
  agent_id: string;
  todo: {
    id: string;
    text: string;
    kind: TodoKind;
    check: string | null;
    scope: string[];
    handoff: string | null;
    last_failure: string | null;
    answer: string | null;
  } | null;
  gate: { id: string; question: string; options: string[]; blocks: string[] } | null;
  stall: { class: Stall["class"]; turns: number } | null;
  quota: SlotCounts | null;
  scheduler_hint: {
    action: "run_now" | "sleep" | "await_human" | "stop";
    wait_seconds: number | null;
    next_run_at: string | null;
  };
  next: string | null;
  /** When text was cut, the commands that show the rest. */
  more: string | null;
}

const ACTIONS = { continue: "run_now", repair: "run_now", wait: "sleep", ask: "await_human", stop: "stop" } as const;

export function exitCodeOf({ decision }: Pick<Packet, "decision">): number {
  return decision === "continue" || decision === "repair" ? 0 : EXIT[decision];
}

function build(board: Board, decided: Decision, maxChars: number): Packet {
  const { goal, todo, gate, stall, changesAt } = decided;
  const more = new Set<string>();
  const cutter = (command: string) => {
    const text = <T extends string | null>(whole: T): T => {
      if (whole === null || whole.length <= maxChars) return whole;
      more.add(command);
      return `${whole.slice(0, maxChars).replace(/[\ud800-\udbff]$/, "")}…` as T;
    };
    const list = (items: string[] = []): string[] => {
      const kept = Math.floor(maxChars / 25);
      if (items.length > kept) more.add(command);
      return items.slice(0, kept).map(text);
    };
    return { text, list };
  };
  const [ofGoal, ofTodo, ofGate] = [
    cutter("loopx goal show"),
    cutter(`loopx todo show ${todo?.id}`),
    cutter("loopx gate list"),
  ];
  const packet: Omit<Packet, "more"> = {
    should_run: mayRun(decided),
    decision: decided.decision,
    reason: decided.reason,
    message: cutter("loopx status").text(decided.message),
    goal_id: goal?.id ?? null,
    objective: ofGoal.text(goal?.objective ?? null),
    agent_id: board.actor.id,
    todo: todo
      ? {
          id: todo.id,
          text: ofTodo.text(todo.text),
          kind: kindOf(todo),
          check: ofTodo.text(todo.check?.command ?? null),
          scope: ofTodo.list(todo.scope ?? goal?.scope),
          handoff: ofTodo.text(todo.notes?.at(-1) ?? null),
          last_failure: ofTodo.text(lastFailureOf(todo)),
          answer: ofTodo.text(todo.answer ?? goal?.answer ?? null),
        }
      : null,
    gate: gate
      ? {
          id: gate.id,
          question: ofGate.text(gate.question),
          options: ofGate.list(gate.options),
          blocks: ofGate.list(gate.blocks),
        }
      : null,
    stall: stall ? { class: stall.class, turns: stall.turns } : null,
    quota: goal ? slotCounts(board, goal) : null,
    scheduler_hint: {
      action: ACTIONS[decided.decision],
      wait_seconds: mayRun(decided) ? 0 : changesAt === undefined ? null : Math.ceil((changesAt - board.now) / 1000),
      next_run_at: iso(changesAt),
    },
    next: decided.next ?? null,
  };
  return { ...packet, more: [...more].join("; ") || null };
}

export function packetOf(board: Board, decided: Decision): Packet {
  for (let maxChars = 1000; ; maxChars = Math.floor(maxChars * 0.8)) {
    const packet = build(board, decided, maxChars);
    if (maxChars === 0 || Buffer.byteLength(JSON.stringify(packet)) <= PACKET_BYTES) return packet;
  }
}
