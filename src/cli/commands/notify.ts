import type { TargetView } from "../../operations/notify/notify.js";
import * as notify from "../../operations/notify/notify.js";
import { type Command, command, lazy } from "../../terminal/command.js";
import { lines, next, relative, table } from "../../terminal/layout.js";
import { style } from "../../terminal/style.js";
import { withStdin } from "../stdin.js";

function row({ id, kind, format, to, on, last_sent_at, last_error }: TargetView): string[] {
  const last = last_error ? style.yellow(`failing: ${last_error}`) : last_sent_at && `sent ${relative(last_sent_at)}`;
  return [id, format ?? kind ?? "", to ?? "", style.dim(on.join(", ")), last ?? ""];
}

export const commands: Command[] = [
  command({
    name: "notify add",
    summary: "Add a command, a webhook or the desktop as a target",
    flags: {
      "--command <command>": "run this; the event is JSON on stdin, and in LOOPX_NOTIFY_* variables",
      "--webhook <url>": 'post to this address; "-" reads it from stdin',
      "--as <format>": "json, slack, discord or ntfy (default: by the address, else json)",
      "--desktop": "show a desktop notification",
      "--on <event>…": "only question, stalled, goal_ended or budget",
    },
    examples: ["loopx notify add --desktop", "loopx notify add --webhook - --as slack < address.txt"],
    writes: true,
    async run(session, input: Parameters<typeof notify.addTarget>[1]) {
      // The input is changed in place, since a caller who confirms being a person runs this twice, and stdin can be
      // read only once.
      if (input.webhook === "-") input.webhook = (await withStdin({ text: "-" })).text as string;
      return notify.addTarget(session, input);
    },
    text: ({ target }) => lines(table([row(target)]), next(`loopx notify test ${target.id}`)),
  }),
  command({
    name: "notify list",
    summary: "List this project's targets, with their addresses masked",
    run: notify.listTargets,
    text: ({ targets }) =>
      table(targets.map(row)) || lines("Nobody is notified about this project.", next("loopx notify add --desktop")),
  }),
  command({
    name: "notify remove",
    summary: "Remove a target",
    args: { targetId: "<id>" },
    writes: true,
    run: notify.removeTarget,
    text: ({ target }) => `Removed ${target.id}.`,
  }),
  command({
    name: "notify test",
    summary: "Send a test message to one target, or to all",
    args: { targetId: "[id]" },
    writes: true,
    run: notify.testTargets,
    textOnFailure: true,
    text: ({ results }) =>
      table(results.map(({ id, delivered, error }) => [id, delivered ? "delivered" : (error ?? "not sent")])),
  }),
  command({
    name: "notify deliver",
    summary: "Send what is owed",
    hidden: true,
    run: lazy(() => import("../../operations/notify/deliver.js"), "deliver"),
    text: () => "",
  }),
];
