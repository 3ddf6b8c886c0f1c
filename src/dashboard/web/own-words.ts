// loopx's own messages are written for a terminal, and the page has buttons for some of what they say to run.

import { COMMAND } from "../../kernel/messages.js";

const OFFERED = /"loopx (diff|go|goal close)[ "]|--accept-tests/;

/** A hint to ask whether a turn may run is an agent's, and the page shows the answer anyway. */
export const isForAgents = (hint: string): boolean => hint === COMMAND.shouldRun;

/** Drops each sentence that quotes such a command or flag. A person's or an agent's question must not pass through here. */
export function withoutCommands(message: string): string {
  const kept = (line: string): string[] => line.split(/(?<=[.?]) (?=[A-Z])/).filter((part) => !OFFERED.test(part));
  const lines = message.split("\n").map(kept);
  return lines.flatMap((parts) => (parts.length > 0 ? parts.join(" ") : [])).join("\n") || message;
}
