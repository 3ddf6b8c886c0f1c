// What people have said, and what they have yet to answer.

import { remarksOn } from "../../kernel/gate/remarks.js";
import type { Goal, Remark, Todo } from "../../kernel/model.js";
import { restsOn } from "../../kernel/retention.js";
import { brief } from "../../kernel/words.js";
import { notesFor } from "../../operations/goals/notes.js";
import { cut, type Listing, section } from "./fit.js";
import { type Memory, othersIn } from "./memory.js";

/** A person's words do not give way to the prompt's usual size. This only keeps it within what a host accepts. */
const MAX_BYTES = 24_000;
const HISTORY = "loopx history --limit 0 --json";

interface Placed extends Remark {
  on: string;
}

const placed = (record: Goal | Todo): Placed[] =>
  remarksOn(record).map((remark) => ({ ...remark, on: "goal" in record ? record.id : "the goal" }));

const keyOf = ({ text, asked }: Remark): string => JSON.stringify([text, asked]);

/** Oldest first. One answer to a gate on several todos appears once. */
function inOrder(remarks: Placed[]): Placed[] {
  const sorted = [...remarks].sort((a, b) => a.at - b.at);
  const latest = new Map(sorted.map((remark) => [keyOf(remark), remark]));
  return sorted.filter((remark) => latest.get(keyOf(remark)) === remark);
}

function line({ on, asked, text }: Placed): string {
  return `- On ${on}${asked === undefined ? "" : `, asked "${asked}"`}: ${text.replaceAll("\n", "\n  ")}`;
}

/** The remarks on the todo, on what it rests on, and on its goal. */
function bearingOn({ board, goal, todo }: Memory): Placed[] {
  const todos = [...restsOn(board.state, todo), todo.id].flatMap((id) => board.state.todos.get(id) ?? []);
  const notes = notesFor(board, goal.id)
    .filter(({ byPerson }) => byPerson)
    .reverse()
    .map(({ text, at, goal: of }) => ({ text, at, on: of === undefined ? "the project" : "the goal" }));
  return inOrder([...notes, ...[goal, ...todos].flatMap(placed)]);
}

/** If they are too many, the oldest give way. */
export function saidByPeople(memory: Memory): string | undefined {
  const lines = bearingOn(memory).map((remark) => cut(line(remark), MAX_BYTES / 2, HISTORY));
  let [first, room] = [lines.length, MAX_BYTES];
  for (; first > 0; first--) {
    room -= Buffer.byteLength(lines[first - 1] as string);
    if (room < 0) break;
  }
  return section("What a person said", [
    lines.length > 1 && "All of it holds. Where two disagree, the later one wins.",
    first > 0 && `(${first} earlier: \`${HISTORY}\`)`,
    ...lines.slice(first),
  ]);
}

/** An answer about a version or a name often matters beyond the todo that asked for it. */
export function saidElsewhere(memory: Memory): Listing {
  const shown = new Set(bearingOn(memory).map(keyOf));
  const entries = inOrder(othersIn(memory).flatMap(placed))
    .filter((remark) => !remark.bare && !remark.undo && !shown.has(keyOf(remark)))
    .reverse()
    .map((remark) => cut(line({ ...remark, asked: remark.asked && brief(remark.asked, 120) }), 400, HISTORY));
  return { title: "What a person said on other todos, newest first", entries, command: HISTORY };
}

export function pendingQuestions({ board, goal }: Memory): Listing {
  const entries = board.pendingGates
    .filter((gate) => gate.goal === goal.id)
    .map(({ id, question }) => `- ${id}: ${brief(question, 200)}`);
  return {
    title: "Waiting for a person (do not ask again, or decide it yourself)",
    entries,
    command: "loopx gate list",
  };
}
