import { type Command, command } from "../../terminal/command.js";
import { inbox, renderInbox } from "../inbox.js";

export const commands: Command[] = [
  command({
    name: "inbox",
    summary: "Go through the questions that wait for you",
    flags: { "--list": "only list them, also on a terminal" },
    run: inbox,
    text: renderInbox,
  }),
];
