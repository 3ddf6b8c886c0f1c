import { allDoubts, doubtLine, reasonLine } from "../../kernel/proof/standing.js";
import { isRevision } from "../../kernel/revision.js";
import { FLAKY } from "../../kernel/turn/flaky.js";
import { brief, count } from "../../kernel/words.js";
import type { Question } from "../status/questions.js";
import { code, escapeMarkdown } from "../views/markdown.js";
import { testsInWords } from "../views/turn.js";
import type { ChangedFile, Cost, Cut, Finished, Lines, ReportData } from "./data.js";

const sentence = (text: string): string => escapeMarkdown(brief(text, 500));
const words = (text: string): string => `\u2068${sentence(text)}\u2069`;
export const totalOf = ({ items, remaining }: Cut<unknown>): number => items.length + remaining;
const minute = (time: string): string => `${time.slice(0, 16).replace("T", " ")} UTC`;
const rest = (remaining: number): string[] =>
  remaining > 0 ? [`… and ${remaining} more (${code("--limit 0")} shows all).`] : [];

function section<T>(title: string, list: Cut<T>, line: (item: T) => string): string[] {
  if (totalOf(list) === 0) return [];
  return [
    `## ${title} (${totalOf(list)})`,
    list.items.map((item) => `- ${line(item)}`).join("\n"),
    ...rest(list.remaining),
  ];
}

/** The reasons that agents gave in the goals that have a doubt. */
function reasonsIn({ goals }: ReportData): string[] {
  return goals.items.flatMap((goal) => (allDoubts(goal).length > 0 ? goal.test_reasons.map(reasonLine) : []));
}

function doubtSection(data: ReportData): string[] {
  const prefix = (goalId: string): string => (totalOf(data.goals) > 1 ? `${code(goalId)} ` : "");
  return [
    ...section("In doubt", data.doubts, (doubt) => prefix(doubt.goal_id) + escapeMarkdown(doubtLine(doubt))),
    ...reasonsIn(data).map(escapeMarkdown),
  ];
}

/** A closing question is given whole, but for the doubts and reasons that stand just above it. */
function questionLine(data: ReportData, { gate, goal_id, reason, question }: Question): string {
  if (reason !== "confirm_closure")
    return `${code(gate?.id ?? goal_id)} ${gate ? words(question) : sentence(question)}`;
  const above = new Set([...data.doubts.items.map(doubtLine), ...reasonsIn(data)]);
  const others = question.split("\n").filter((line) => !above.has(line) && !line.startsWith("…"));
  return `${code(goal_id)} ${escapeMarkdown(others.join(" "))}`;
}

/** Empty for a todo that changed no line, or whose lines are not known. */
function size({ lines_added: added, lines_removed: removed }: Lines): string {
  return added || removed ? ` (+${added} −${removed} lines)` : "";
}

function finishedLine(todo: Finished & Lines, withoutCheck: string): string {
  const basis = todo.check
    ? `Check ${code(brief(todo.check, 300))}${todo.flaky ? ", **which is flaky**," : ""} passed`
    : withoutCheck;
  const counted = todo.check ? `; ${testsInWords(todo.tests)}` : "";
  return [
    `${code(todo.id)} ${words(todo.text)}${todo.agent_id ? ` (by ${code(todo.agent_id)})` : ""}${size(todo)}`,
    ...todo.doubts.map(({ message }) => `**In doubt:** ${escapeMarkdown(message)}`),
    ...(todo.test_reason ? [`Why the tests changed: ${words(todo.test_reason)}`] : []),
    todo.revision ? basis + counted : basis,
    ...(todo.said ? [`Said: ${words(todo.said)}`] : []),
    ...todo.evidence_files
      .slice(0, 5)
      .map(
        (file) =>
          `${file.private ? "Private evidence" : "Evidence"}: ${code(file.path)}, ${count(file.size, "byte")}, SHA-256 ${code(file.sha256.slice(0, 12))}`,
      ),
    ...(todo.evidence_files.length > 5
      ? [`… and ${todo.evidence_files.length - 5} more in ${code("loopx evidence-log")}`]
      : []),
  ].join("\n  - ");
}

function fileLine({ path, todo_ids, todo_count }: ChangedFile): string {
  const others = todo_count - todo_ids.length;
  return `${code(path)} in ${todo_ids.map(code).join(", ")}${others > 0 ? ` and ${others} more` : ""}`;
}

function figure(sum: string | undefined, unreported: number): string {
  if (sum === undefined) return "unknown";
  return unreported > 0 ? `at least ${sum} (${count(unreported, "turn")} unknown)` : sum;
}

const tokens = (cost: Cost): string => figure(cost.tokens?.toString(), cost.turns_without_tokens);
function dollars({ cost_usd: usd, turns_without_cost }: Cost): string {
  return figure(usd === null ? undefined : `$${usd > 0 && usd < 0.01 ? usd : usd.toFixed(2)}`, turns_without_cost);
}

function costTable<T extends Cost>(
  heading: string,
  list: Cut<T>,
  label: (row: T) => string,
  more: Record<string, (row: T) => number> = {},
): string[] {
  if (list.items.length === 0) return [];
  const rows = list.items.map((row) => [
    label(row),
    row.turns,
    row.turns_with_progress,
    ...Object.values(more).map((cell) => cell(row)),
    tokens(row),
    dollars(row),
  ]);
  const headings = [heading, "Turns", "With progress", ...Object.keys(more), "Tokens", "Cost"];
  const table = [headings, headings.map(() => "---"), ...rows];
  return [table.map((cells) => `| ${cells.join(" | ")} |`).join("\n"), ...rest(list.remaining)];
}

function goalLine(data: ReportData, goal: ReportData["goals"]["items"][number]): string {
  const { done, unfinished, cancelled } = goal.todos;
  // A result on a branch is never what the person's checkout holds.
  const hasMoved = (revision: string): boolean => !goal.branch && !isRevision(revision, data.workspace.revision);
  const proof = goal.verified_revision
    ? `Closing checks passed${hasMoved(goal.verified_revision) ? "; the workspace has moved since" : ""}`
    : goal.verified === false
      ? "**Ended unverified**"
      : goal.check && `Its check ${code(brief(goal.check, 300))} has not proved it yet`;
  return [
    `${code(goal.id)} ${words(goal.objective)}`,
    `It is ${goal.status}. In all: ${done} done, ${unfinished} unfinished, ${cancelled} cancelled`,
    proof,
    goal.accepted_doubts.length > 0 && "A person accepted the changes to the tests",
    goal.note && `Note: ${words(goal.note)}`,
  ]
    .filter(Boolean)
    .join("\n  - ");
}

function earlierLine({ earlier }: ReportData): string[] {
  if (!earlier) return [];
  const whole = code(`--since ${earlier.first_at.slice(0, 10)}`);
  return [
    `Left out: ${count(earlier.turns, "turn")} before this period, the last at ${minute(earlier.last_at)}. ${whole} covers every turn.`,
  ];
}

/** Markdown in which users' words stand between Unicode's isolates, so that a page can give them their own direction. */
export function proseOf(data: ReportData, title: string, limit: number): string {
  const { cost, workspace, spend_by_day: days } = data;
  const latest = days.slice(-limit);
  const period = data.since ? `From ${minute(data.since)} to ${minute(data.at)}.` : `As of ${minute(data.at)}.`;
  const flaky = totalOf(data.flaky_checks);
  const blocks = [
    `# ${title}`,
    `${period}${workspace.head && !workspace.clean ? " The workspace has uncommitted changes." : ""}`,
    `**${totalOf(data.verified)} verified, ${totalOf(data.unverified)} unverified, ${totalOf(data.unfinished)} unfinished, ${count(totalOf(data.questions), "question")} for a person${flaky > 0 ? `; ${count(flaky, "flaky check")}` : ""}.**`,
    ...earlierLine(data),
    ...doubtSection(data),
    ...section("Waiting on a person", data.questions, (question) => questionLine(data, question)),
    ...section("Goals", data.goals, (goal) => goalLine(data, goal)),
    ...section("Flaky checks", data.flaky_checks, ({ command }) => `${code(brief(command, 300))} ${FLAKY}`),
    ...section("Verified", data.verified, (todo) => finishedLine(todo, "Seen by loopx itself")),
    ...section("Unverified", data.unverified, (todo) => finishedLine(todo, "Called done")),
    ...section(
      "Unfinished",
      data.unfinished,
      (todo) =>
        `${code(todo.id)} ${words(todo.text)}${size(todo)} — ${(todo.waits_on === "person" ? words : sentence)(todo.why)}`,
    ),
    ...section("Cancelled", data.cancelled, (todo) => `${code(todo.id)} ${words(todo.text)}${size(todo)}`),
    ...section("Decisions", data.decisions, (gate) => {
      const said = [gate.answer, gate.note].filter(Boolean).join("; ");
      return `${code(gate.id)} ${words(gate.question)} — ${gate.status}${gate.decided_by ? ` by ${code(gate.decided_by)}` : ""}${gate.revision ? " for the files as they were then" : ""}${said && `: ${words(said)}`}`;
    }),
    ...section(
      "Effects",
      data.effects,
      ({ key, status, command }) => `${code(key)} ${status}: ${code(brief(command, 300))}`,
    ),
    ...section("Test files changed", data.tests_changed, fileLine),
    ...section("Check files changed", data.check_files_changed, fileLine),
    ...section("Files changed", data.files_changed, fileLine),
    ...(data.turns_with_unlisted_files > 0
      ? [`The full list of files is no longer kept for ${count(data.turns_with_unlisted_files, "turn")}.`]
      : []),
    "## Cost",
    cost.turns === 0
      ? "No turn was charged."
      : `${count(cost.turns, "turn")}. Tokens: ${tokens(cost)}. Cost: ${dollars(cost)}.`,
    ...costTable("Host", data.turns_by_host, ({ host, model }) => words(`${host}${model ? ` (${model})` : ""}`), {
      "Todos done": (row) => row.todos_done,
      "Limits and outages": (row) => row.turns_held,
    }),
    ...costTable("Agent", data.turns_by_agent, (row) => words(row.agent_id)),
    ...(days.length > 1
      ? costTable("Day (UTC)", { items: latest, remaining: days.length - latest.length }, (row) => row.day)
      : []),
  ];
  return `${blocks.join("\n\n")}\n`;
}

export const markdownOf = (prose: string): string => prose.replace(/[\u2068\u2069]/g, "");
