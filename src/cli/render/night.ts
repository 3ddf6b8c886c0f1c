// The end of a night, for someone who has just woken up: what needs them, what is proved, and what to type.

import { COMMAND } from "../../kernel/messages.js";
import { brief, count } from "../../kernel/words.js";
import type { GoResult } from "../../runner/go/go.js";
import { lines, paragraphs, table } from "../../terminal/layout.js";
import { style } from "../../terminal/style.js";
import { costInAll } from "./quota.js";
import { progressLine } from "./status.js";

const SHOWN = 12;

type Done = GoResult["done"][number];

function group(title: string, todos: Done[], detail: (todo: Done) => string[] = () => []): string | undefined {
  const rows = todos
    .slice(-SHOWN)
    .flatMap((todo) => [`  ${todo.id}  ${brief(todo.text, 90)}`, ...detail(todo).map((line) => `      ${line}`)]);
  const rest = todos.length > SHOWN ? [`  and ${todos.length - SHOWN} earlier`] : [];
  return todos.length > 0 ? [title, ...rows, ...rest].join("\n") : undefined;
}

function questionLines({ id, question }: NonNullable<GoResult["gate"]>, inAll: number): string {
  const title = inAll > 1 ? `The first of ${inAll} questions for you:` : "A question for you:";
  return lines(style.yellow(title), `  ${id}  ${question.replaceAll("\n", "\n      ")}`);
}

function headline({ exit_code, reason, message, gate, goal, open_questions }: GoResult, flag: string): string {
  if (exit_code > 128) return `Stopped. The work so far is kept, and "loopx go${flag}" goes on with it.`;
  if (reason === "confirm_closure")
    return goal.doubts.length > 0
      ? style.yellow("The work has ended, but it is in doubt.")
      : style.green(`The work is done${goal.check ? `, and "${brief(goal.check, 60)}" passes` : ""}.`);
  if (gate) return questionLines(gate, open_questions);
  return exit_code === 0 ? `The turns that you asked for have run. "loopx go${flag}" goes on.` : message;
}

const ALSO_COUNTED = { last_look: "the last look", repairs: "repairs of merges", reviews: "reviews" };

/** The counts that `status` gives, where the lists above do not add up to them. */
function countLine({ goal, also_counted: also }: GoResult): string | false {
  const counting = also.length > 0 ? `, counting ${also.map((name) => ALSO_COUNTED[name]).join(" and ")}` : "";
  return (
    (also.length > 0 || goal.todos.unfinished > 0) && `In all: ${progressLine(goal, { isOver: true })}${counting}.`
  );
}

function spentLine({ turns, tokens, cost_usd, unpriced_turns }: GoResult["spent"]): string {
  const parts = [
    count(turns, "turn"),
    tokens !== null && `${tokens.toLocaleString("en")} tokens`,
    costInAll({ spent_cost_usd: cost_usd, unpriced_turns }, null),
  ];
  const without = cost_usd === null ? turns : unpriced_turns;
  return `Spent: ${parts.filter(Boolean).join(", ")}${without > 0 ? ` (${count(without, "turn")} reported no cost)` : ""}`;
}

export function renderNight(result: GoResult): string {
  const { goal, done, branch, commits, gate, reason } = result;
  const flag = COMMAND.goalFlag(goal.id, result.one_of_several);
  const merged = result.verdicts_command ? [] : done.filter((todo) => !todo.awaits_merge);
  const doubted = merged.filter((todo) => todo.doubts.length > 0);
  const said = new Set(doubted.flatMap((todo) => todo.doubts.map(({ code }) => code)));
  const why = ({ doubts, test_reason }: Done): string[] => [
    ...doubts.map(({ message }) => message),
    ...(test_reason
      ? [`${doubts.length > 0 ? "The agent says" : "The agent changed tests, and says"}: ${brief(test_reason, 300)}`]
      : []),
  ];
  const isDoubted = goal.doubts.length > 0;
  const isOver = reason === "confirm_closure";
  const unchecked = !isOver && goal.check ? "; the goal's closing checks have yet to pass" : "";
  const steps: (string[] | false | null)[] = [
    !isOver && gate && ["Answer:", `loopx inbox, then "loopx go${flag}" again`],
    result.verdicts_command !== null && ["Verdicts:", result.verdicts_command],
    result.spent.turns > 0 && [
      "See it:",
      `loopx diff${flag}${done.length > 1 ? ` (or one todo: loopx diff ${done[0]?.id})` : ""}`,
    ],
    done.length > 0 &&
      !result.verdicts_command && ["Undo:", `loopx undo ${(doubted[0] ?? done.at(-1))?.id} --note WHY`],
    isOver && [
      "Close:",
      `loopx goal close${flag}${isDoubted ? " (add --accept-tests if the changes to the tests are right)" : ""}`,
    ],
    commits > 0
      ? ["Take it:", `git merge ${branch} (${count(commits, "commit")}${unchecked})`]
      : branch === null && !result.delivers_itself && done.length > 0 && ["Commit it:", `loopx deliver${flag}`],
    isOver && commits > 0 && !result.delivers_itself && ["Or a PR:", `loopx deliver --pr${flag}`],
  ];
  return paragraphs(
    lines(
      headline(result, flag),
      goal.doubts.filter(({ code }) => !said.has(code)).map(({ message }) => message),
    ),
    lines(
      group(style.yellow("In doubt"), doubted, why),
      group(
        style.green("Proved"),
        merged.filter((todo) => todo.verified),
        why,
      ),
      group(
        "Done on the worker's word",
        merged.filter((todo) => !todo.verified && todo.doubts.length === 0),
        why,
      ),
      group(
        "Not on the branch yet",
        done.filter((todo) => todo.awaits_merge),
      ),
      countLine(result),
    ),
    isOver && gate && `On the way: ${gate.question}`,
    spentLine(result.spent),
    table(steps.filter((step) => Array.isArray(step))),
  );
}
