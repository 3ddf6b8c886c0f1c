import type { Session } from "../../operations/core/session.js";
import { showLog } from "../../runner/logs.js";
import { type Command, command } from "../../terminal/command.js";
import { STDOUT } from "../../terminal/streams.js";
import { print } from "../output.js";
import { wantsJson } from "../words.js";

export const commands: Command[] = [
  command({
    name: "logs",
    summary: "Show what the worker printed in a turn, named by its id or by its todo's (default: the latest)",
    args: { turnId: "[turn]" },
    flags: {
      "--follow": "keep printing until the worker ends",
      "--check": "the whole output of the latest check instead",
    },
    async run(session: Session, input: { turnId?: string; follow?: boolean; check?: boolean }) {
      // Under --json, stdout holds one object and nothing else.
      const show = wantsJson() ? session.log : (text: string): void => print(STDOUT, text);
      return { ...(await showLog(session, input, show)), followed: input.follow === true && !input.check };
    },
    text: ({ turn, output, followed }) => (followed ? "" : output.trimEnd() || `${turn} printed nothing.`),
  }),
];
