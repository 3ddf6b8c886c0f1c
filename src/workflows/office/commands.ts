import { brief } from "../../kernel/words.js";
import { type Command, command, type Flags, LIMIT_FLAG } from "../../terminal/command.js";
import { lines, more, table } from "../../terminal/layout.js";
import { type DraftView, draftEvent, draftMail, draftReply, listDrafts } from "./drafts.js";
import { readMail, showAgenda } from "./look.js";
import { sendDraft } from "./send.js";

const ID: Flags = { "--id <id>": "names the draft; needed to send the same words a second time" };
const MAIL: Flags = {
  "--to <address>…": "a recipient",
  "--cc <address>…": "a recipient of a copy",
  "--subject <text>": "one line",
  "--body <text>": "plain text",
  "--body-file <file>": "read the text from a UTF-8 file",
  "--from <address>": "the sender (default MAIL_FROM, else MAIL_USER)",
  "--skip-copy": "send no copy to the sender; after a crash, that copy shows that it went",
  ...ID,
};

function drafted({ draft: { id, gate_id, status, question } }: { draft: DraftView }): string {
  return status === "pending"
    ? `${question}\n\nDrafted ${id}. A person runs "loopx gate approve ${gate_id}"; then "loopx office send ${id}" sends it.`
    : `This is the draft ${id}, which is ${status.replace("_", " ")}. For another one, give a new --id.`;
}

export const commands: Command[] = [
  command({
    name: "office read",
    summary: "Show the message that a todo points to",
    args: { pointer: "<pointer>" },
    run: readMail,
    text: ({ message }) => message,
  }),
  command({
    name: "office reply",
    summary: "Draft a reply, and ask a person to approve it",
    args: { pointer: "<pointer>" },
    flags: MAIL,
    examples: ['loopx office reply INBOX/1767000000/7 --body "Thursday suits us."'],
    writes: true,
    run: draftReply,
    text: drafted,
  }),
  command({
    name: "office mail",
    summary: "Draft a new message, and ask a person to approve it",
    flags: MAIL,
    writes: true,
    run: draftMail,
    text: drafted,
  }),
  command({
    name: "office event",
    summary: "Draft a calendar event, and ask a person to approve it",
    flags: {
      "--title <text>": "one line",
      "--start <time>": "such as 2027-01-28T09:00Z",
      "--end <time>": "when it ends",
      "--duration <duration>": "how long it lasts (default 1h)",
      "--location <text>": "one line",
      "--description <text>": "plain text",
      ...ID,
    },
    writes: true,
    run: draftEvent,
    text: drafted,
  }),
  command({
    name: "office send",
    summary: "Send an approved draft, at most once",
    args: { draft: "<draft>" },
    flags: { "--timeout <duration>": "after this its outcome is unknown (default 2m)" },
    writes: true,
    run: sendDraft,
    text: ({ draft: { id, status }, ran }) => {
      if (status !== "sent") return `${id} is ${status.replace("_", " ")}, and nothing was sent.`;
      return ran ? `Sent ${id}.` : `${id} went already, and was not sent again.`;
    },
  }),
  command({
    name: "office drafts",
    summary: "List drafts, and what became of them",
    flags: LIMIT_FLAG,
    run: listDrafts,
    text: ({ drafts, remaining }) =>
      lines(more(remaining), table(drafts.map(({ id, status, title }) => [id, status, brief(title, 70)]))) ||
      "There is no draft.",
  }),
  command({
    name: "office agenda",
    summary: "List the calendar's events in a period",
    flags: { "--from <time>": "its start (default now)", "--to <time>": "its end (default a week later)" },
    run: showAgenda,
    text: ({ events }) => table(events.map(({ start, end, title }) => [start, end, title])) || "There is no event.",
  }),
];
