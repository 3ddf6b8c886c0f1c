// An event has a fixed address and is only ever created there, so a repeated request cannot make a second one.
// tsdav is handed `fetch` at each call, since it would otherwise keep the one from before `useProxy`.
import ICAL from "ical.js";
import { calendarQuery, createCalendarObject } from "tsdav";
import * as z from "zod/mini";
import { requireOwnKey } from "../../account.js";
import { type CalendarEvent, eventSchema, oneLine } from "../../outgoing.js";
import type { Reply, Request } from "../../protocol.js";
import { failure, inputAs } from "../../serve.js";
import { type Calendar, calendarIn } from "./settings.js";

const MAX_OCCURRENCES = 100_000;

const utc = (at: string | number): ICAL.Time => ICAL.Time.fromJSDate(new Date(at), true);
const answered = ({ status, statusText }: Pick<Response, "status" | "statusText">): string =>
  `The calendar answered ${status} ${statusText}.`;

function serialize({ uid, title, start, end, location, description }: CalendarEvent): string {
  const [calendar, event] = [new ICAL.Component("vcalendar"), new ICAL.Component("vevent")];
  calendar.addPropertyWithValue("version", "2.0");
  calendar.addPropertyWithValue("prodid", "-//loopx//office//EN");
  const times = { dtstamp: utc(Date.now()), dtstart: utc(start), dtend: utc(end) };
  for (const [name, value] of Object.entries({ uid, ...times, summary: title, location, description }))
    if (value !== undefined) event.addPropertyWithValue(name, value);
  calendar.addSubcomponent(event);
  return `${calendar}\r\n`;
}

export async function create({ input, key }: Request): Promise<Reply> {
  let event: CalendarEvent;
  let calendar: Calendar;
  try {
    event = inputAs(eventSchema(), input);
    requireOwnKey(event, key);
    calendar = calendarIn(process.env);
  } catch (error) {
    return failure(error);
  }
  const { url, ...access } = calendar;
  const filename = `${event.uid}.ics`;
  const response = await createCalendarObject({
    calendar: { url },
    filename,
    iCalString: serialize(event),
    ...access,
    fetch,
  });
  // Status 412 means that an earlier attempt created the event.
  if (response.ok || response.status === 412) return { output: `The calendar holds ${filename}.` };
  if (response.status >= 500) throw new Error(answered(response));
  return { error: answered(response) };
}

export async function findEvent({ input }: Request): Promise<Reply> {
  const { uid } = inputAs(eventSchema(), input);
  const { url, headers, fetchOptions } = calendarIn(process.env);
  const response = await fetch(`${url}${uid}.ics`, { headers, ...fetchOptions });
  if (response.status === 404) return { happened: false };
  return response.ok && (await response.text()).replace(/\r?\n[ \t]/g, "").includes(uid)
    ? { happened: true }
    : { error: answered(response) };
}

interface Entry {
  start: string;
  end: string;
  title: string;
}

/** Repeats are worked out here, since not every server expands them. */
function entriesIn(source: string, from: number, to: number): Entry[] {
  const parts = new ICAL.Component(ICAL.parse(source)).getAllSubcomponents("vevent");
  const ms = (time: ICAL.Time): number => time.toUnixTime() * 1000;
  const shown = (time: ICAL.Time): string => (time.isDate ? time.toString() : new Date(ms(time)).toISOString());
  const entries: Entry[] = [];
  const add = (event: ICAL.Event, start: ICAL.Time, end: ICAL.Time): void => {
    const isOn = event.component.getFirstPropertyValue("status") !== "CANCELLED";
    if (isOn && ms(start) < to && (ms(end) > from || ms(start) >= from))
      entries.push({ start: shown(start), end: shown(end), title: oneLine(event.summary ?? "") });
  };
  for (const event of parts.map((part) => new ICAL.Event(part))) {
    if (!event.isRecurring()) {
      add(event, event.startDate, event.endDate);
      continue;
    }
    const starts = event.iterator();
    for (let next = starts.next(), count = 0; next && ms(next) < to; next = starts.next()) {
      if (++count > MAX_OCCURRENCES) throw new Error(`An event repeats more than ${MAX_OCCURRENCES} times.`);
      const { item, startDate, endDate } = event.getOccurrenceDetails(next);
      // An occurrence that was changed is a part of its own.
      if (!item.isRecurrenceException()) add(event, startDate, endDate);
    }
  }
  return entries;
}

export async function agenda({ input }: Request): Promise<Reply> {
  const instant = z.iso.datetime("needs a time in UTC");
  const { from, to } = inputAs(z.strictObject({ from: instant, to: instant }), input);
  const range = { start: utc(from).toICALString(), end: utc(to).toICALString() };
  const events = { _attributes: { name: "VEVENT" }, "time-range": { _attributes: range } };
  const responses = await calendarQuery({
    ...calendarIn(process.env),
    props: { "c:calendar-data": {} },
    filters: { "comp-filter": { _attributes: { name: "VCALENDAR" }, "comp-filter": events } },
    depth: "1",
    fetch,
  });
  const refused = responses.find((response) => !response.ok);
  if (refused) return { error: answered(refused) };
  const data = responses
    .flatMap(({ props }) => props?.calendarData?._cdata ?? props?.calendarData ?? [])
    .flatMap((source) => entriesIn(source, Date.parse(from), Date.parse(to)))
    .sort((a, b) => a.start.localeCompare(b.start));
  return { output: data.map(({ start, end, title }) => `${start}  ${end}  ${title}`).join("\n"), data };
}
