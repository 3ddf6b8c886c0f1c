// What a fresh agent needs for one turn, and no more.

import type { Goal, Todo } from "../kernel/model.js";
import { isAboutTests } from "../kernel/proof/doubts.js";
import { straysOf } from "../kernel/scope/strays.js";
import type { Board } from "../kernel/todo/board.js";
import { describeCause, stallOf } from "../kernel/turn/progress.js";
import { count, listed } from "../kernel/words.js";
import { notesFor } from "../operations/goals/notes.js";
import { lastFailureOf } from "../operations/views/todo.js";
import { READ_CHARS } from "../system/failure/read.js";
import { inert, tail } from "../system/text.js";
import { needsPlan, planningTask } from "./planning.js";

const BUDGET = { noteChars: 300, notes: 5, earlierNotes: 3 };

function section(title: string, lines: (string | false | undefined)[]): string | undefined {
  const body = lines.filter(Boolean).join("\n");
  return body ? `## ${title}\n${body}` : undefined;
}

function shortened(text: string): string {
  return text.length > BUDGET.noteChars ? `${text.slice(0, BUDGET.noteChars)}…` : text;
}

function purpose(goal: Goal, todo: Todo): string | undefined {
  if (todo.reviews) {
    return `This is a review of ${todo.reviews} (see \`loopx todo show ${todo.reviews}\`). Do not mend it yourself. Accept it with \`loopx todo complete --note WHY\`, or send it back with \`loopx todo update --status changes-requested --note FINDINGS\`.`;
  }
  if (goal.starter === todo.id && goal.finished.done > 0) {
    return "The other todos have ended. Compare the result with the objective: add todos for whatever is missing, and complete this one only if nothing is.";
  }
  return todo.everyMs
    ? "This todo recurs. Do one round, and write it back with `loopx todo update --evidence-path FILE`."
    : undefined;
}

function stallAdvice(goal: Goal, todo: Todo): string | undefined {
  const stall = stallOf(goal, todo);
  if (!stall) return undefined;
  const remedy = {
    retry: "Try something different.",
    replan: `This is the last turn before a person is asked. Change the plan: \`loopx todo split ${todo.id} PART PART\`, or replace the todo.`,
    self_repair: "This is the last turn before a person is asked. Mend the environment first.",
  }[stall.class];
  return `No progress in ${count(stall.turns, "turn")}: ${describeCause(stall.cause)}. ${remedy}`;
}

function finishing(todo: Todo): string {
  if (todo.proof) return `- Finished: \`${todo.proof}\`, which also writes the turn back.`;
  if (!todo.check)
    return "- Finished: `loopx todo complete --note WHAT_SHOWS_IT`. There is no check, so it is not done until you say so.";
  const green = todo.passedAtFirst ? " The check passes already, so the todo is not done until you run this." : "";
  return `- Finished: \`loopx todo complete --note SUMMARY\`. loopx runs the check itself, and refuses if it fails.${green}`;
}

/** `failureOutput` is the kept output of the todo's last failing check. */
export function promptFor(
  board: Board,
  goal: Goal,
  todo: Todo,
  failureOutput: string | undefined,
  { allowed, planning: plansFirst }: { allowed?: string[]; planning?: boolean } = {},
): string {
  const planning =
    (plansFirst ?? (allowed && !todo.check)) && needsPlan(board, goal, todo) && planningTask(allowed ?? ["*"]);
  const notes = todo.notes ?? [];
  const failure = lastFailureOf(todo);
  const strays = straysOf(board.state, goal.id).flatMap((stray) => (stray.todo === todo.id ? stray.paths : []));
  const globs = (label: string, list: string[] | undefined): string | undefined =>
    list && `- ${label}: ${list.join(", ")}`;
  const sections = [
    "You are doing one bounded turn of a longer goal. Work on this one todo, write back once, then stop.",
    section("Objective", [goal.objective]),
    section("Rules", [
      ...(goal.guards ?? []).map((guard) => `- ${guard}`),
      globs("These documents have authority; read them first", goal.sources),
      globs("Change only files in", goal.scope),
      globs("For this todo, change only files in", todo.scope),
      globs("Never change", goal.protect),
      globs("Private, never to be quoted or published", goal.private),
    ]),
    section(`Todo ${todo.id}`, [
      planning || (todo.text === goal.objective ? "The objective itself." : todo.text),
      todo.check && `Check: ${todo.check.command}`,
      purpose(goal, todo),
      todo.needsApproval &&
        !todo.proof &&
        `A person granted "${todo.needsApproval}" for it. Act on the outside world only through \`loopx effect run --key KEY --needs-approval ${todo.needsApproval} --readback CMD -- COMMAND\`.`,
      stallAdvice(goal, todo),
      strays.length > 0 &&
        `First take back these changes, which are out of scope, with \`loopx undo --out-of-scope\`: ${listed(strays, 20)}`,
    ]),
    section("Why your last turn did not finish this", [
      ...(todo.doubts ?? []).filter(isAboutTests).map(({ message }) => message),
    ]),
    section("Handoff", [...notes.slice(-1 - BUDGET.earlierNotes, -1).map(shortened), notes.at(-1)]),
    section("Last failure", [
      failure !== null && (failureOutput ? tail(failureOutput.trimEnd(), READ_CHARS) : failure),
    ]),
    section("A person's answer", [todo.answer, goal.answer]),
    section(
      "Notes",
      notesFor(board, goal.id)
        .slice(0, BUDGET.notes)
        .reverse()
        .map((note) => `- ${shortened(note.text)}`),
    ),
    section("Write back", [
      !planning && finishing(todo),
      !planning &&
        todo.check &&
        !todo.reviews &&
        "- The check must also pass with today's tests and test settings put back, so mend the code and not the tests. If existing tests really have to change, add `--tests-changed WHY`.",
      "- Not finished: `loopx todo update --note WHAT_THE_NEXT_TURN_NEEDS`",
      "- It cannot be done honestly, or only a person can decide: `loopx todo update --status blocked --note QUESTION`",
      "Before that, `loopx todo add TEXT --check CMD` plans further work, and `loopx note add TEXT` keeps a lesson.",
    ]),
  ];
  return `${inert(sections.filter(Boolean).join("\n\n"))}\n`;
}
