import { type Report, type ReportInput, report, reviewPacket } from "../../operations/report/report.js";
import { type Command, command, type Flags } from "../../terminal/command.js";

const LIMIT: Flags = { "--limit <n>": "how many to show in each list; 0 for all (default 20)" };
const text = ({ markdown, file }: Report & { file?: string }): string =>
  file ? `Wrote the report to ${file}.` : markdown.trimEnd();

export const commands: Command[] = [
  command({
    name: "review-packet",
    summary: "The report on a whole goal, for its reviewer",
    flags: LIMIT,
    examples: ["loopx review-packet > ../review.md"],
    run: reviewPacket,
    text,
  }),
  command({
    name: "report",
    summary: "What was done, what is verified and what it cost, as Markdown or HTML",
    flags: {
      "--since <time>": "a duration back from now, or ISO 8601 (default: a week before the latest turn)",
      "--html <file>": "write one self-contained page, with charts and diffs",
      ...LIMIT,
    },
    examples: ["loopx report --since 24h", "loopx report --html ../report.html"],
    run: async (session, { html, ...input }: ReportInput & { html?: string }) =>
      html === undefined
        ? report(session, input)
        : (await import("../../dashboard/report/write.js")).writeHtmlReport(session, html, input),
    text,
  }),
];
