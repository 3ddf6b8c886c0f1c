import { brief } from "../../kernel/words.js";
import { type EventView, evidenceLog, type History, history } from "../../operations/status/history.js";
import { type Command, command, type Flags, LIMIT_FLAG } from "../../terminal/command.js";
import { lines, localTime, more, table } from "../../terminal/layout.js";
import { style } from "../../terminal/style.js";
import { evidenceLine } from "../render/todo.js";

const FLAGS: Flags = { ...LIMIT_FLAG, "--grep <text>": "only events that contain this text" };

function row(event: EventView, withHashes: boolean): string[] {
  const what = event.type.replaceAll("_", " ").replace(/^lease\b/, "claim");
  const subject = [event.gate_id, event.effect_key, event.todo_id, event.turn_id].filter(Boolean).join(" ");
  const said = [
    event.text && brief(event.text, 200),
    event.progress === false && "no progress",
    event.evidence && evidenceLine(event.evidence, withHashes),
  ];
  return [
    style.dim(localTime(event.at)),
    event.actor,
    event.kind === "observation" ? style.dim(`saw: ${what}`) : what,
    subject,
    said.filter(Boolean).join("; "),
  ];
}

function render({ events, remaining }: History, withHashes = false): string {
  return lines(more(remaining), table(events.map((event) => row(event, withHashes)))) || "Nothing matches.";
}

const SHARED = { args: { todoId: "[todo]" }, flags: FLAGS };

export const commands: Command[] = [
  command({
    ...SHARED,
    name: "history",
    summary: "Who did what, and when",
    examples: ['loopx history --grep "refund"'],
    run: history,
    text: (result) => render(result),
  }),
  command({
    ...SHARED,
    name: "evidence-log",
    summary: "The history of evidence alone, with its hashes",
    run: evidenceLog,
    text: (result) => render(result, true),
  }),
];
