import { type Report, report, reviewPacket } from "../../operations/report/report.js";
import { type Command, command, type Flags } from "../command.js";

const LIMIT: Flags = { "--limit <n>": "how many to show in each list; 0 for all (default 20)" };
const text = ({ markdown }: Report): string => markdown.trimEnd();

export const commands: Command[] = [
  command({
    name: "review-packet",
    summary: "What a reviewer needs, as Markdown",
    flags: LIMIT,
    examples: ["loopx review-packet > ../review.md"],
    run: reviewPacket,
    text,
  }),
  command({
    name: "report",
    summary: "What was proved, claimed and spent, as Markdown",
    flags: { "--since <time>": "a duration back from now, or ISO 8601 (default 7d)", ...LIMIT },
    examples: ["loopx report --since 24h"],
    run: report,
    text,
  }),
];
