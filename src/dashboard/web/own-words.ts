// loopx's own messages are written for a terminal, and the page has buttons for some of what they say to run.

const OFFERED = /"loopx (diff|go|goal close)[ "]|--accept-tests/;

/** Drops each sentence that quotes such a command or flag. A person's or an agent's question must not pass through here. */
export function withoutCommands(message: string): string {
  const kept = (line: string): string[] => line.split(/(?<=[.?]) (?=[A-Z])/).filter((part) => !OFFERED.test(part));
  const lines = message.split("\n").map(kept);
  return lines.flatMap((parts) => (parts.length > 0 ? parts.join(" ") : [])).join("\n") || message;
}
