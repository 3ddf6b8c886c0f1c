// A goal as a plan file or a checklist, and the project's turns as a table.
import { LIMITS } from "../../kernel/limits.js";
import { callersGoal, findGoal } from "../../kernel/lookup.js";
import type { Goal, Todo } from "../../kernel/model.js";
import { dependenciesOf } from "../../kernel/retention.js";
import type { State } from "../../kernel/state.js";
import { duration } from "../../kernel/words.js";
import { usageError } from "../../system/errors.js";
import { inert } from "../../system/text.js";
import { flag, type InputOf, object, parse } from "../core/input.js";
import { type Session, warn } from "../core/session.js";
import { accepted, lookAt } from "../core/transact.js";
import { escapeMarkdown } from "../views/markdown.js";
import { iso } from "../views/time.js";
import { type Entry, goalEntry, isPlanned, quotaEntry, todoEntry } from "./entries.js";

/** A todo's notes are written as one text. The turns' notes can make it longer than `apply` takes, so its end is cut. */
function exportedEntry(session: Session, todo: Todo): Entry {
  const entry = todoEntry(todo);
  if (typeof entry.note !== "string" || entry.note.length <= LIMITS.textChars) return entry;
  warn(session, `the plan holds only the first ${LIMITS.textChars} characters of the notes on ${todo.id}.`);
  return { ...entry, note: entry.note.slice(0, LIMITS.textChars) };
}

async function asYaml(session: Session, goal: Goal, all: Todo[]): Promise<string> {
  const { stringify } = await import("yaml");
  const awaited = new Set(all.flatMap(dependenciesOf));
  const isUnusedStarter = (todo: Todo): boolean => todo.id === goal.starter && !awaited.has(todo.id);
  const items = all.filter((todo) => !isUnusedStarter(todo) && (isPlanned(todo) || awaited.has(todo.id)));
  for (const todo of items.filter(({ unaccepted }) => unaccepted))
    warn(session, `no person has accepted the command of ${todo.id}. Read it before you apply this plan elsewhere.`);
  if (goal.hiddenCheck) warn(session, "the plan leaves out the goal's hidden check, since agents may read the file.");
  const everyMs = all.find(isUnusedStarter)?.everyMs;
  const section = (todos: Todo[]): object[] | undefined =>
    todos.length > 0 ? todos.map((todo) => exportedEntry(session, todo)) : undefined;
  const plan = {
    ...goalEntry(goal),
    every: everyMs && duration(everyMs),
    quota: quotaEntry(goal.quota),
    todos: section(items.filter((todo) => !todo.monitor)),
    monitors: section(items.filter((todo) => todo.monitor)),
  };
  return stringify(plan, { lineWidth: 0, aliasDuplicateObjects: false });
}

function asChecklist(goal: Goal, todos: Todo[]): string {
  const lines = todos
    .filter((todo) => todo.status !== "cancelled")
    .map((todo) => `- [${todo.status === "done" ? "x" : " "}] ${escapeMarkdown(todo.text)}\n`);
  return `# ${escapeMarkdown(goal.objective)}\n\n${lines.join("")}`;
}

const COLUMNS = "turn,goal,todo,text,agent,status,claimed_at,ended_at,progress,slots,tokens,cost_usd,note".split(",");

async function asCsv(state: State, goal: Goal | undefined): Promise<string> {
  const { stringify } = await import("csv-stringify/sync");
  const rows = [...state.turns.values()]
    .filter((turn) => !goal || turn.goal === goal.id)
    .sort((a, b) => a.claimedAt - b.claimedAt)
    .map((turn) => [
      ...[turn.id, turn.goal, turn.todo, state.todos.get(turn.todo)?.text, turn.agent, turn.status],
      ...[iso(turn.claimedAt), iso(turn.endedAt), turn.progress?.toString()],
      ...[turn.slots ?? 0, turn.tokens, turn.costUsd, turn.note],
    ])
    // Control characters go before formulas are escaped, since dropping one later could uncover a leading "=".
    .map((row) => row.map((cell) => (typeof cell === "string" ? inert(cell).trim() : cell)));
  return stringify([COLUMNS, ...rows], { escape_formulas: true, quoted_match: /[;\t]/ });
}

const exportInput = () => object({ markdown: flag(), csv: flag() });
export type ExportPlanInput = InputOf<typeof exportInput>;

export async function exportPlan(
  session: Session,
  input: ExportPlanInput = {},
): Promise<{ format: "yaml" | "markdown" | "csv"; content: string }> {
  const { markdown, csv } = parse(exportInput(), input);
  if (markdown && csv) throw usageError("Choose one of --markdown and --csv.");
  const board = await lookAt(session, { need: csv ? { todos: "all", turns: "all" } : { todos: "all" } });
  if (csv) {
    const named = session.goalId === undefined ? undefined : accepted(findGoal(board.state, session.goalId));
    return { format: "csv", content: await asCsv(board.state, named) };
  }
  const goal = accepted(callersGoal(board, session.goalId));
  const todos = [...board.state.todos.values()]
    .filter((todo) => todo.goal === goal.id)
    .sort((a, b) => a.order - b.order);
  if (markdown) return { format: "markdown", content: asChecklist(goal, todos) };
  return { format: "yaml", content: await asYaml(session, goal, todos) };
}
