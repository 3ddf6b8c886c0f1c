// What earlier turns on this todo left for the next one.

import { isDeepStrictEqual } from "node:util";
import { remarksOn } from "../../kernel/gate/remarks.js";
import { isLastLook } from "../../kernel/lookup.js";
import { isAboutTests } from "../../kernel/proof/doubts.js";
import { dependenciesOf } from "../../kernel/retention.js";
import { describeCause, stallOf } from "../../kernel/turn/progress.js";
import { count, listed } from "../../kernel/words.js";
import { lastFailureOf } from "../../operations/views/todo.js";
import { failureFirst } from "../../system/failure/excerpt.js";
import { cut, type Line, type Listing, section } from "./fit.js";
import { type Memory, othersIn } from "./memory.js";

const MAX_BYTES = { description: 16_000, handoff: 1500, failure: 1500, files: 600 };

/** The todo's notes apart from a person's own and the questions that they answer, which have a section to themselves. */
function notesOf({ todo }: Memory): { description: string[]; handoffs: string[] } {
  const { notes = [], described = 0 } = todo;
  const said = new Set(remarksOn(todo).flatMap(({ text, asked }) => [text, asked]));
  const others = (some: string[]): string[] => some.filter((note) => !said.has(note));
  // The first release did not count a description's notes. They are all that a todo has before its first writeback.
  const split = described || (todo.authors || todo.everyMs ? 0 : notes.length);
  return { description: others(notes.slice(0, split)), handoffs: others(notes.slice(split)) };
}

export function description(memory: Memory): string {
  return cut(notesOf(memory).description.join("\n"), MAX_BYTES.description, `loopx todo show ${memory.todo.id}`);
}

export function stallAdvice({ goal, todo }: Memory): string | undefined {
  const stall = stallOf(goal, todo);
  if (!stall) return undefined;
  const remedy = {
    retry: "Try something different.",
    replan: `This is the last turn before a person is asked. Change the plan: \`loopx todo split ${todo.id} PART PART\`, or replace the todo.`,
    self_repair: "This is the last turn before a person is asked. Mend the environment first.",
  }[stall.class];
  return `No progress in ${count(stall.turns, "turn")}: ${describeCause(stall.cause)}. ${remedy}`;
}

/** Whether the todo's latest check ran before any attempt, after one, or before other todos did the work. */
function checkedWhen(memory: Memory): "before" | "after" | "long_ago" {
  const { board, goal, todo, turns } = memory;
  const attempt = turns.find(({ evidence }) => isDeepStrictEqual(evidence?.check, todo.lastCheck));
  if (!attempt && !todo.everyMs) return "before";
  const endedAt = attempt?.endedAt ?? Infinity;
  const awaited = isLastLook(goal, todo)
    ? othersIn(memory)
    : dependenciesOf(todo).map((id) => board.state.todos.get(id));
  return awaited.some((other) => (other?.finishedAt ?? 0) > endedAt) ? "long_ago" : "after";
}

/** Before an attempt nothing has failed yet, but what the check prints is a place to start. */
function failure(memory: Memory, maxBytes: number): Line {
  const { todo, checkOutput } = memory;
  const [summary, when] = [lastFailureOf(todo), checkedWhen(memory)];
  if (summary === null || when === "long_ago" || (when === "before" && !checkOutput)) return undefined;
  const text = checkOutput ? failureFirst(checkOutput, summary) : summary;
  const checkedIn = todo.recentTurns?.at(when === "after" ? -2 : -1);
  return section(when === "after" ? "Last failure" : "What the check says at the start", [
    cut(text, maxBytes, `loopx logs ${checkedIn ?? todo.turn} --check`),
  ]);
}

/** The failure and the handoff each give up half of `spareBytes`. */
export function attempts(memory: Memory, spareBytes = 0): (Line | Listing)[] {
  const { todo, changed } = memory;
  const [latest, ...earlier] = notesOf(memory).handoffs.reverse();
  const show = `loopx todo show ${todo.id}`;
  const diff = `loopx diff ${todo.id}`;
  const less = Math.ceil(spareBytes / 2);
  const doubts = (todo.doubts ?? []).filter(isAboutTests);
  return [
    section(
      "Why your last turn did not finish this",
      doubts.map(({ message }) => message),
    ),
    failure(memory, MAX_BYTES.failure - less),
    section("Handoff", [latest && cut(latest, MAX_BYTES.handoff - less, show)]),
    {
      title: "Earlier notes on it, newest first",
      entries: earlier.map((note) => `- ${cut(note, 400, show)}`),
      command: show,
    },
    section(`Changed so far (\`${diff}\`)`, [cut(listed(changed, 20), MAX_BYTES.files, `${diff} --stat`)]),
  ];
}
