import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { type AddressInfo, connect } from "node:net";
import ICAL from "ical.js";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { office } from "./office.js";
import { PASSWORD, type Running, startRadicale } from "./servers.js";

let radicale: Running;
beforeAll(async () => {
  radicale = await startRadicale();
});
afterAll(() => radicale?.stop());

const headers = { authorization: `Basic ${btoa(`me:${PASSWORD}`)}` };
const REVIEW = ["event", "--title", "Review; a, b", "--start", "2027-01-28T10:00+01:00", "--duration", "30m"];
const AGENDA = ["office", "agenda", "--from", "2027-01-25T00:00Z", "--to", "2027-02-08T00:00Z"];

async function setUp() {
  const path = `/me/${randomUUID()}/`;
  const url = `http://127.0.0.1:${radicale.port}${path}`;
  expect((await fetch(url, { method: "MKCALENDAR", headers })).status).toBe(201);
  const project = office("calendar", { CALDAV_URL: url, CALDAV_USER: "me", CALDAV_PASSWORD: PASSWORD });
  project.box.goal();
  const stored = async () =>
    new ICAL.Component(ICAL.parse(await (await fetch(url, { headers })).text())).getAllSubcomponents("vevent");
  return { path, url, stored, ...project };
}

test("an approved event is created once, with its text as text, and is listed among repeating ones", async () => {
  const { url, stored, box, ok, fails } = await setUp();
  const description = "Bring notes\nATTENDEE:mailto:other@example.org";
  const { draft } = await ok(["office", ...REVIEW, "--description", description]);
  await fails("gate_pending", ["office", "send", draft.id]);
  box.ok(["gate", "approve", draft.gate_id]);
  const wrong = { env: { CALDAV_PASSWORD: "not-the-one" } };
  expect(await fails("effect_failed", ["office", "send", draft.id], wrong)).toContain("401");
  await fails("extension_failed", AGENDA, wrong);
  expect((await ok(AGENDA)).events).toEqual([]);
  await ok(["office", "send", draft.id]);
  const events = (await stored()).map((event) => [
    event.getFirstPropertyValue("description"),
    event.hasProperty("attendee"),
  ]);
  expect(events).toEqual([[description, false]]);

  const part = (...lines: string[]) => [
    "BEGIN:VEVENT",
    "UID:w",
    "DTSTAMP:20270101T000000Z",
    "DURATION:PT1H",
    ...lines,
    "END:VEVENT",
  ];
  const body = [
    ...["BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:test"],
    ...part("DTSTART:20270104T080000Z", "RRULE:FREQ=WEEKLY", "SUMMARY:Weekly"),
    ...part("RECURRENCE-ID:20270201T080000Z", "DTSTART:20270202T080000Z", "SUMMARY:Moved"),
    "END:VCALENDAR",
  ].join("\r\n");
  expect((await fetch(`${url}w.ics`, { method: "PUT", headers, body })).status).toBe(201);
  expect((await ok(AGENDA)).events).toEqual([
    { start: "2027-01-25T08:00:00.000Z", end: "2027-01-25T09:00:00.000Z", title: "Weekly" },
    { start: "2027-01-28T09:00:00.000Z", end: "2027-01-28T09:30:00.000Z", title: "Review; a, b" },
    { start: "2027-02-02T08:00:00.000Z", end: "2027-02-02T09:00:00.000Z", title: "Moved" },
  ]);
});

test.each([
  ["answer", true],
  ["request", false],
])("when the %s is lost, the readback tells, and there is one event", async (_lost, arrives) => {
  const { path, stored, ok, fails, approved } = await setUp();
  const relay = createServer((incoming) => {
    const drop = () => incoming.socket.destroy();
    const { method, url, headers } = incoming;
    if (arrives) incoming.pipe(request({ host: "127.0.0.1", port: radicale.port, path: url, method, headers }, drop));
    else drop();
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void relay.close());
  await once(relay, "listening");
  const env = { CALDAV_URL: `http://127.0.0.1:${(relay.address() as AddressInfo).port}${path}` };
  const draft = await approved(...REVIEW);
  await fails("effect_unknown", ["office", "send", draft.id], { env });
  expect(await ok(["office", "send", draft.id])).toMatchObject({ ran: !arrives, draft: { status: "sent" } });
  expect(await stored()).toHaveLength(1);
});

test("the calendar is written and read through a proxy", async () => {
  const { ok, approved, stored } = await setUp();
  let tunnels = 0;
  const proxy = createServer().on("connect", (_, socket) => {
    tunnels++;
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    const server = connect(radicale.port, "127.0.0.1");
    for (const end of [socket, server]) end.on("error", () => end.destroy());
    socket.pipe(server).pipe(socket);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void proxy.close());
  const env = { http_proxy: `http://127.0.0.1:${(proxy.address() as AddressInfo).port}` };
  await ok(["office", "send", (await approved(...REVIEW)).id], { env });
  const forSending = tunnels;
  expect([(await stored()).length, (await ok(AGENDA, { env })).events.length]).toEqual([1, 1]);
  expect([forSending > 0, tunnels > forSending]).toEqual([true, true]);
});
