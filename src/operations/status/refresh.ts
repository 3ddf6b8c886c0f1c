// Writes files that show the state to people. loopx never reads them back.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { allDoubts, doubtLine } from "../../kernel/proof/standing.js";
import { brief } from "../../kernel/words.js";
import type { Session } from "../core/session.js";
import { code, escapeMarkdown } from "../views/markdown.js";
import { type Status, status, type TodoLine } from "./status.js";

function statusPage(now: Status): string {
  const section = (title: string, items: string[], left: number): string[] =>
    items.length === 0
      ? []
      : [`## ${title}`, [...items, ...(left > 0 ? [`and ${left} more`] : [])].map((item) => `- ${item}`).join("\n")];
  const todo = ({ id, text, why, class: name }: TodoLine): string =>
    `${code(id)} ${escapeMarkdown(text)}${name ? ` (${name}${why ? `: ${escapeMarkdown(why)}` : ""})` : ""}`;
  const parts = [
    "# loopx status",
    `Written at ${now.at} by ${code("loopx refresh-state")}. Editing this file changes nothing.`,
    ...section("In doubt", now.goals.flatMap((goal) => allDoubts(goal).map(doubtLine)).map(escapeMarkdown), 0),
    ...section(
      "Needs you",
      now.questions.map(({ gate, question }) => `${gate ? `${code(gate.id)} ` : ""}${escapeMarkdown(question)}`),
      now.remaining.questions,
    ),
    ...section(
      "Goals",
      now.goals.map(({ id, status, objective, todos, quota }) => {
        const turns = `${quota.spent_slots} of ${quota.allowed_slots ?? "unlimited"} turns used`;
        return `${code(id)} (${status}): ${escapeMarkdown(brief(objective, 400))}. ${todos.done} done, ${todos.unfinished} to go, ${turns}.`;
      }),
      now.remaining.goals,
    ),
    "## Now",
    escapeMarkdown(now.message),
    ...section(
      "Open turns",
      now.turns.map(
        (turn) => `${escapeMarkdown(turn.agent_id)} on ${code(turn.todo_id)} until ${turn.lease_expires_at}`,
      ),
      now.remaining.turns,
    ),
    ...section("Done, and waiting to be merged", now.awaiting_merge.map(todo), now.remaining.awaiting_merge),
    ...section("Runnable", now.runnable.map(todo), now.remaining.runnable),
    ...section("Held", now.held.map(todo), now.remaining.held),
  ];
  return `${parts.join("\n\n")}\n`;
}

export async function refreshState(session: Session): Promise<{ files: string[] }> {
  const file = join(session.project.stateDir, "STATUS.md");
  const page = statusPage(await status(session));
  if (!session.dryRun) writeFileSync(file, page);
  const { refreshViews } = await import("../setup/install/installed.js");
  return { files: [file, ...(await refreshViews(session))] };
}
