// The mail and the calendar events that the built-in providers send. Each is its effect's whole input, so an approval
// covers every field.

import * as z from "zod/mini";
import type { ProviderCall } from "../kernel/model.js";
import { inert } from "../system/text.js";

const ADDRESS = /^[\w.!#$%&'*+/=?^`{|}~-]{1,64}@[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$/i;
export const MESSAGE_ID = /^<[!-;=?-~]{1,250}>$/;
/** Marks the Message-IDs of our own mail, whose copies are not new work. */
export const OWN_ID_PREFIX = "<loopx.";
const OWN_ID = /^<loopx\.[\da-f-]{36}@loopx\.invalid>$/;
const LINE_CHARS = 500;

/** A sender's header as one line that a terminal shows as it is. */
export function oneLine(text: string, maxChars = 200): string {
  return [...inert(text).replace(/\s+/g, " ").trim()].slice(0, maxChars).join("");
}

// Control characters are refused, because a person could approve text that the terminal hid.
const visible = () => z.string("is required").check(z.refine((text) => inert(text) === text, "has control characters"));
const line = () =>
  visible().check(
    z.regex(/^.+$/, "has to be one line"),
    z.maxLength(LINE_CHARS, `is longer than ${LINE_CHARS} characters`),
  );
const address = () => z.string("is required").check(z.regex(ADDRESS, "needs a bare address such as name@example.com"));
const instant = () => z.iso.datetime("needs a time in UTC");

export const mailSchema = () =>
  z.strictObject({
    /** The only effect key under which the mail may be sent, so that one approval cannot send it twice. */
    key: line(),
    /** The gate does not show this field, so its form is fixed and it cannot hold any text of the agent's. */
    message_id: z.string("is required").check(z.regex(OWN_ID, "is not one that loopx made")),
    from: address(),
    to: z.array(address()).check(z.minLength(1, "is required")),
    cc: z.array(address()),
    subject: line(),
    body: visible(),
    in_reply_to: z.optional(z.string().check(z.regex(MESSAGE_ID, "needs the form <id@host>"))),
    copy_to_self: z.boolean(),
  });
export type Mail = z.output<ReturnType<typeof mailSchema>>;

export const eventSchema = () =>
  z
    .strictObject({
      key: line(),
      uid: z.uuid("needs a UUID"),
      title: line(),
      start: instant(),
      end: instant(),
      location: z.optional(line()),
      description: z.optional(visible()),
    })
    .check(
      z.refine(({ start, end }) => Date.parse(end) > Date.parse(start), {
        path: ["end"],
        error: "is not after the start",
      }),
    );
export type CalendarEvent = z.output<ReturnType<typeof eventSchema>>;

export type Content = { provider: "mail.send"; input: Mail } | { provider: "calendar.create"; input: CalendarEvent };

export function isContent(call: ProviderCall): call is Content {
  if (call.provider === "mail.send") return mailSchema().safeParse(call.input).success;
  return call.provider === "calendar.create" && eventSchema().safeParse(call.input).success;
}

/** Free text is set off, so that none of its lines can pass for a field or for loopx's own words. */
export function quoted(text: string): string {
  return text.replace(/^/gm, "| ");
}

/** The whole draft, as a person is asked about it. */
export function questionOn({ provider, input }: Content): string {
  const lines =
    provider === "mail.send"
      ? [
          "Send this mail?",
          `From: ${input.from}`,
          `To: ${input.to.join(", ")}`,
          input.cc.length > 0 && `Cc: ${input.cc.join(", ")}`,
          input.copy_to_self && `Bcc: ${input.from}`,
          `Subject: ${input.subject}`,
          input.in_reply_to && `In-Reply-To: ${input.in_reply_to}`,
          quoted(input.body),
        ]
      : [
          "Put this event in the calendar?",
          `Title: ${input.title}`,
          `Start: ${input.start}`,
          `End: ${input.end}`,
          input.location && `Location: ${input.location}`,
          input.description && quoted(input.description),
        ];
  return lines.filter(Boolean).join("\n");
}
