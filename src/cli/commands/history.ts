import { brief } from "../../kernel/words.js";
import { type EventView, evidenceLog, type History, history } from "../../operations/status/history.js";
import { type Command, command, type Flags, LIMIT_FLAG } from "../../terminal/command.js";
import { lines, localTime, more, table } from "../../terminal/layout.js";
import { style } from "../../terminal/style.js";
import { evidenceLine } from "../render/todo.js";

const FLAGS: Flags = { ...LIMIT_FLAG, "--grep <text>": "only events that contain this text" };

function row(event: EventView): string[] {
  const what = event.type.replaceAll("_", " ");
  const subject = [event.gate_id, event.effect_key, event.todo_id, event.turn_id].filter(Boolean).join(" ");
  const said = [
    event.text && brief(event.text, 200),
    event.progress === false && "no progress",
    event.evidence && evidenceLine(event.evidence),
  ];
  return [
    style.dim(localTime(event.at)),
    event.actor,
    event.kind === "observation" ? style.dim(`saw: ${what}`) : what,
    subject,
    said.filter(Boolean).join("; "),
  ];
}

function render({ events, remaining }: History): string {
  return lines(more(remaining), table(events.map(row))) || "Nothing matches.";
}

const SHARED = { args: { todoId: "[todo]" }, flags: FLAGS, text: render };

export const commands: Command[] = [
  command({
    ...SHARED,
    name: "history",
    summary: "Who did what, and when",
    examples: ['loopx history --grep "refund"'],
    run: history,
  }),
  command({ ...SHARED, name: "evidence-log", summary: "The history of evidence alone", run: evidenceLog }),
];
