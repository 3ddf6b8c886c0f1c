// These only work out settings; nothing connects.
import { expect, test } from "vitest";
import { calendarIn } from "../../src/extensions/providers/calendar/settings.js";
import { imapOptions, smtpOptions } from "../../src/extensions/providers/mail/settings.js";

const LOGIN = { MAIL_USER: "u", MAIL_PASSWORD: "p", CALDAV_USER: "u", CALDAV_PASSWORD: "p" };

test.each([
  ["mail.example.com", true],
  ["127.0.0.1.example.com", true],
  ["localhost.example.com", true],
  ["127.0.0.1", false],
  ["localhost", false],
  ["[::1]", false],
])("%s needs TLS: %s", (host, needed) => {
  expect(imapOptions({ ...LOGIN, MAIL_IMAP_URL: `imap://${host}` }).doSTARTTLS).toBe(needed);
  expect(smtpOptions({ MAIL_SMTP_URL: `smtp://${host}` })).toMatchObject({ requireTLS: needed, ignoreTLS: !needed });
  const calendar = () => calendarIn({ ...LOGIN, CALDAV_URL: `http://${host}/me/work` });
  if (needed) expect(calendar).toThrow("needs https");
  else expect(calendar().url).toBe(`http://${host}/me/work/`);
});

test("a setting that is missing or wrong is named", () => {
  expect(() => imapOptions({})).toThrow("MAIL_IMAP_URL is not set");
  expect(() => smtpOptions({ MAIL_SMTP_URL: "mail.example.com:587" })).toThrow("such as smtps://host");
  expect(() => smtpOptions({ MAIL_SMTP_URL: "smtps://u:p@mail.example.com" })).toThrow("their own variables");
});
