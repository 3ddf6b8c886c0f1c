import { brief } from "../../kernel/words.js";
import type { Session } from "../../operations/core/session.js";
import { addMonitor } from "../../operations/monitors/monitors.js";
import { type PollView, pollMonitors } from "../../operations/monitors/poll.js";
import { type ListTodosInput, listTodos } from "../../operations/todos/todos.js";
import { type Command, command, LIMIT_FLAG } from "../../terminal/command.js";
import { lines, next, relative, table } from "../../terminal/layout.js";
import { style } from "../../terminal/style.js";
import { todoList } from "../render/todo.js";

function pollRow({ id, terminal, error, changed, output, next_due_at }: PollView): string[] {
  // A probe that ran either ended its monitor, changed, failed or has a next time; a dry run has none of these.
  if (!terminal && !error && !changed && output === null && next_due_at === null) return [id, "would be polled"];
  const outcome = terminal ? style.green("done") : error ? style.red("error") : changed ? "changed" : "unchanged";
  return [id, outcome, next_due_at ? `again ${relative(next_due_at)}` : "", brief(output ?? "")];
}

export const commands: Command[] = [
  command({
    name: "monitor add",
    summary: "Add a todo that only its probe ends",
    args: { text: "<text>" },
    flags: {
      "--command <command>": "probe with a command; it gets LOOPX_HEAD",
      "--url <url>": "probe with an HTTP GET",
      "--file <path>": "probe by reading a file",
      "--provider <name>": "use an extension's probe, such as mail.inbox",
      "--input <json>": "what to pass to the provider",
      "--every <duration>": "how often to poll (required)",
      "--max-every <duration>": "the longest interval while nothing changes (default 16 times --every)",
      "--until <regex>": "it is done when the output matches",
      "--fail-on <regex>": "output that matches adds a todo",
      "--deadline <time>": "when to ask a person",
      "--timeout <duration>": "how long one probe may take (default 60s)",
      "--pin-revision": "the result counts for one commit only",
      "--after <id>…": "a todo that has to be done first",
      "--priority <0-4>": "the priority of the todos that it adds",
      "--workspace <dir>": "the checkout that it is polled from",
      "--id <name>": "pick its id, which makes the add repeatable",
      "--note <text>…": "a note",
    },
    examples: [
      `loopx monitor add "CI" --command './ci-status "$LOOPX_HEAD"' --every 1m --until success --fail-on failure --pin-revision`,
    ],
    writes: true,
    run: addMonitor,
    text: ({ todo, added }) =>
      lines(
        `${added ? "Added" : "Already there:"} ${style.bold(todo.id)}  ${brief(todo.text)}`,
        next(`loopx todo add TEXT --after ${todo.id}`),
      ),
  }),
  command({
    name: "monitor poll",
    summary: "Run the probes that are due, or the one named",
    args: { todoId: "[id]" },
    writes: true,
    run: pollMonitors,
    text: ({ polled }) =>
      table(polled.map(pollRow)) ||
      'No probe is due, or may run now. "loopx todo why ID" says what a monitor waits for.',
  }),
  command({
    name: "monitor list",
    summary: "List unfinished monitors",
    flags: { "--all": "finished ones too", ...LIMIT_FLAG },
    run: (session: Session, input: ListTodosInput) => listTodos(session, { ...input, monitors: true }),
    text: (result) => todoList(result, "No monitor is waiting."),
  }),
];
