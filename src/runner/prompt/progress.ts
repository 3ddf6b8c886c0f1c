// Where the goal stands: what is done, what is to come, and what agents have learnt.

import type { Todo } from "../../kernel/model.js";
import { restsOn } from "../../kernel/retention.js";
import { byPriority } from "../../kernel/todo/board.js";
import { brief } from "../../kernel/words.js";
import { notesFor } from "../../operations/goals/notes.js";
import type { Listing } from "./fit.js";
import { type Memory, othersIn } from "./memory.js";

/** No prompt has room for more entries than this in one list. */
const MOST = 60;

/** The note with which a todo was finished. One that it was added with is no report. */
function reportOf({ notes = [], described = 0 }: Todo): string | undefined {
  return notes.length > described ? notes.at(-1) : undefined;
}

/** What this todo rests on comes first, and at greater length. The rest follow, newest first. */
export function doneSoFar(memory: Memory): Listing {
  const { board, goal, todo } = memory;
  const needed = new Set(restsOn(board.state, todo));
  const abroad = [...needed].flatMap((id) => board.state.todos.get(id) ?? []).filter((each) => each.goal !== goal.id);
  const entries = [...abroad, ...othersIn(memory)]
    .filter(({ status }) => status === "done")
    .sort((a, b) => +needed.has(b.id) - +needed.has(a.id) || (b.finishedAt ?? 0) - (a.finishedAt ?? 0))
    .slice(0, MOST)
    .map((done) => {
      const report = reportOf(done);
      const said = report === undefined ? "" : ` Reported: ${brief(report, needed.has(done.id) ? 400 : 200)}`;
      const marks = `${done.doubts ? " (in doubt)" : ""}${done.unmerged ? " (not merged yet)" : ""}`;
      return `- ${done.id} "${brief(done.text, 80)}"${marks}.${said}`;
    });
  const total = goal.finished.done + abroad.length;
  return { title: "Done so far (`loopx todo show ID` has more)", entries, total, command: "loopx todo list --all" };
}

export function stillToCome({ board, goal, todo }: Memory): Listing {
  const others = board.unfinished.filter(({ id, goal: of }) => of === goal.id && id !== todo.id && id !== goal.starter);
  const plan = goal.starter === todo.id ? undefined : board.state.todos.get(goal.starter ?? "");
  const summary = plan && reportOf(plan);
  const entries = [
    ...(summary === undefined ? [] : [`In brief: ${brief(summary, 300)}`]),
    ...others
      .sort(byPriority)
      .slice(0, MOST)
      .map(({ id, text }) => `- ${id} ${brief(text, 100)}`),
  ];
  const total = others.length + (summary === undefined ? 0 : 1);
  const title = others.length > 0 ? "The plan (other turns do these todos)" : "The plan";
  return { title, entries, total, command: "loopx todo list" };
}

export function lessons({ board, goal }: Memory): Listing {
  const entries = notesFor(board, goal.id)
    .filter(({ byPerson }) => !byPerson)
    .map(({ text }) => `- ${brief(text, 300)}`);
  return { title: "Notes, newest first", entries, command: "loopx note list" };
}
