import type { Preset } from "../../operations/plans/patterns.js";

const OFFICE = `
# First a person runs "loopx extension grant mail --permission read-body".
# The account is in MAIL_IMAP_URL, MAIL_SMTP_URL, MAIL_USER and MAIL_PASSWORD.
goal: <fill in which mail to look after, and how to answer it>
quota:
  slots: 40 # turns a day, however much mail comes
monitors:
  # Each unread message that matches becomes one todo. Replies wait for a person's approval.
  - id: inbox
    text: New mail
    provider: mail.inbox
    input:
      mailbox: INBOX # narrow it with from, to, subject or since
    every: 5m
    max-every: 15m
`;

export const presets: Preset[] = [
  { name: "office", summary: "Turn new mail into todos, and send replies that a person approved", plan: OFFICE },
];
