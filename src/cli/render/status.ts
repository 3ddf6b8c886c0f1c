import { STATES } from "../../dashboard/charts/labels.js";
import { DOUBTS_SHOWN } from "../../kernel/goal/closing-question.js";
import { COMMAND } from "../../kernel/messages.js";
import { brief } from "../../kernel/words.js";
import type { Question } from "../../operations/status/questions.js";
import type { Status, TodoLine } from "../../operations/status/status.js";
import type { GoalView } from "../../operations/views/goal.js";
import { lines, more, next, paragraphs, relative, section, table, widthOf } from "../../terminal/layout.js";
import { style } from "../../terminal/style.js";
import { doubtsOf } from "./doubts.js";
import { renderGate } from "./gate.js";
import { FIRST_GOAL, workOn } from "./next.js";
import { quotaLine } from "./quota.js";
import { outOfScopeLines } from "./scope.js";
import { classWords } from "./todo.js";

const SCREEN = { rows: 32, columns: 100 };

/** How many of each are shown, while they fit. */
const ROOM = { questions: 3, goals: 3, turns: 3, awaiting_merge: 3, runnable: 3, held: 4 };
type Room = typeof ROOM;

/** When the screen is full, the lists are shortened in this order, down to one entry each. Only then is the first question cut. */
const GIVES_WAY = ["held", "runnable", "awaiting_merge", "turns", "goals", "questions"] as const;
const LEAST_QUESTION_CHARS = 160;

export function progressLine({ todos }: GoalView, { isOver = false } = {}): string {
  return [
    `${todos.done} done${todos.done ? ` (${todos.verified} verified)` : ""}`,
    (todos.unfinished > 0 || !isOver) && `${todos.unfinished} to go`,
    todos.cancelled && `${todos.cancelled} cancelled`,
  ]
    .filter(Boolean)
    .join(", ");
}

/** A closing question leads with its goal's doubts, so they are not said twice. */
function doubtsIn({ goals, questions }: Status, room: Room): string[] {
  const asked = questions.slice(0, room.questions).filter(({ reason }) => reason === "confirm_closure");
  return goals
    .filter(({ id }) => !asked.some(({ goal_id }) => goal_id === id))
    .map((goal) => lines(doubtsOf(goal, DOUBTS_SHOWN)))
    .filter(Boolean)
    .slice(0, room.goals);
}

/** A question's point comes at its start or at its end, so its middle gives way. */
function withoutMiddle(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  const characters = [...text];
  const [start, end] = [characters.slice(0, maxChars / 2), characters.slice(-maxChars / 2)];
  return `${start.join("")}…\n${style.dim("(All of it: loopx inbox)")}\n…${end.join("")}`;
}

/** The first question gets `maxChars`, and the others a line each. */
function question({ gate, reason, question: text }: Question, maxChars: number | undefined, isPast: boolean): string {
  if (reason === "confirm_closure") return text;
  if (!gate) return maxChars ? withoutMiddle(text, maxChars) : brief(text, 400);
  // It may have been answered since, so no command is offered.
  if (isPast) return `${gate.id}  ${brief(text, 220)}`;
  const allOptions = gate.options.join(" | ");
  const options = allOptions.length > 80 ? [brief(allOptions, 80)] : gate.options;
  return renderGate({ ...gate, options }, maxChars ? withoutMiddle(text, maxChars) : brief(text, 90));
}

/** `status` never polls, so a poll that is due stays due until something else runs. */
function pollLine(dueAt: string, now: number): string {
  return Date.parse(dueAt) > now
    ? `The next poll is due ${relative(dueAt, now)}.`
    : 'A poll is due now. Nothing polls in the background; "loopx run --wait" keeps watch.';
}

/** Reasons that stop a whole goal, although none of its todos is held. */
const HALTED = ["goal_paused", "cap_reached", "quota_exhausted", "rate_limited"];

/** Where things stand, in a sentence. A runner renews its claims, so their ends would tell a person nothing. */
function standing({ decision, reason, message, questions, runs }: Status): string {
  if (decision === "ask" && questions.length > 0) return "Work waits for you.";
  return reason === "peers_working" && runs.length > 0 ? "Work is under way." : brief(message, 240);
}

/** The decision's own next step is an agent's or a script's. A person starts work with `go`. */
function nextStep({ next: step, reason, goals, runnable, awaiting_merge, turns }: Status): string | null {
  if (reason === "no_goal") return FIRST_GOAL;
  const isStuckAtMerge = reason === "peers_working" && turns.length === 0 && awaiting_merge.length > 0;
  if (step !== COMMAND.claim && !isStuckAtMerge) return step;
  const todo = isStuckAtMerge ? awaiting_merge[0] : runnable[0];
  const goal = goals.find(({ id }) => id === todo?.goal_id) ?? goals[0];
  return goal ? workOn(goal, goal.quota, goals.length > 1) : step;
}

function layOut(status: Status, room: Room, questionChars = SCREEN.rows * SCREEN.columns): string {
  const now = Date.parse(status.at);
  const part = <K extends keyof typeof ROOM>(key: K): Status[K] => status[key].slice(0, room[key]) as Status[K];
  const rest = (key: keyof typeof ROOM, command: string): ReturnType<typeof more> =>
    more(status[key].length - part(key).length + status.remaining[key], command);
  const label = ({ class: name }: TodoLine): string => (name === null ? "" : classWords(name));
  const reason = ({ id, why, class: name }: TodoLine): string => {
    // The rest of a blocking todo's reason is the question above.
    const said = name === "blocking" ? why?.split(/[.:] /)[0] : why;
    return said ? style.dim(`  ${brief(said.startsWith(`${id} `) ? said.slice(id.length + 1) : said, 60)}`) : "";
  };
  const row = (todo: TodoLine): string[] => [todo.id, label(todo), brief(todo.text, todo.why ? 44 : 72) + reason(todo)];
  const counts = Object.entries(status.classes)
    .filter(([, n]) => n > 0)
    .map(([name, n]) => `${n} ${STATES[name as keyof Status["classes"]].word}`);
  // One host's hold stops no other.
  const goesOn = status.reason === "rate_limited" && status.turns.length > 0;
  const wakes = status.scheduler_hint.next_run_at;
  return paragraphs(
    status.past && style.yellow(`As it stood at ${status.at} (${relative(status.at)})`),
    section("In doubt", doubtsIn(status, room)),
    section(
      status.past ? "Needed you" : "Needs you",
      part("questions").map((item, index) => question(item, index === 0 ? questionChars : undefined, status.past)),
      rest("questions", "loopx inbox"),
    ),
    lines(
      part("goals").map((goal) =>
        section(
          `${brief(goal.objective)} ${style.dim(`(${goal.id}, ${goal.status})`)}`,
          `${progressLine(goal)}; ${quotaLine(goal.quota)}`,
          outOfScopeLines(goal, status.past),
          status.runs
            .filter((run) => run.goal_id === goal.id)
            .map(
              (run) =>
                `Running, started ${relative(run.started_at, now)} ${style.dim(`(process ${run.pid}; loopx logs --follow, loopx stop)`)}`,
            ),
        ),
      ),
      rest("goals", "loopx goal list"),
      !status.past && status.goals.some(({ todos }) => todos.done > 0) && style.dim("  What was done: loopx report"),
    ),
    lines(
      standing(status),
      wakes && status.runs.length === 0 && status.reason === "monitor_pending" && style.dim(pollLine(wakes, now)),
    ),
    section(
      "Open turns",
      table(
        part("turns").map((turn) => [
          turn.todo_id,
          turn.agent_id,
          `${brief(turn.todo_text, 44)}${style.dim(`  ${turn.stranded ? "no runner; " : ""}started ${relative(turn.claimed_at, now)}`)}`,
        ]),
      ),
      status.turns.flatMap(({ stranded }) => (stranded ? style.yellow(stranded) : [])).slice(0, room.turns),
      rest("turns", "loopx todo list"),
    ),
    section(
      "Done, and waiting to be merged",
      table(part("awaiting_merge").map(row)),
      rest("awaiting_merge", "loopx todo list --all"),
    ),
    section(
      HALTED.includes(status.reason) && !goesOn ? "Next, once turns may run" : "Runnable",
      table(part("runnable").map(row)),
      rest("runnable", "loopx todo list"),
    ),
    section("Held", table(part("held").map(row)), rest("held", counts.join(", "))),
    !status.past &&
      !(status.runs.length > 0 && status.decision !== "ask") &&
      !status.questions.some((item) => item.gate) &&
      next(nextStep(status)),
  );
}

function fits(text: string): boolean {
  const rows = text.split("\n").reduce((sum, line) => sum + (Math.ceil(widthOf(line) / SCREEN.columns) || 1), 0);
  return rows <= SCREEN.rows;
}

export function renderStatus(status: Status): string {
  const room = { ...ROOM };
  let text = layOut(status, room);
  for (const key of fits(text) ? [] : GIVES_WAY) {
    while (room[key] > 1 && !fits(text)) {
      room[key]--;
      text = layOut(status, room);
    }
  }
  for (let chars = SCREEN.rows * SCREEN.columns; chars > LEAST_QUESTION_CHARS && !fits(text); ) {
    chars = Math.floor(chars * 0.8);
    text = layOut(status, room, chars);
  }
  return text;
}
