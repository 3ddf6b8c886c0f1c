import { existsSync, readdirSync, renameSync, statSync, writeFileSync } from "node:fs";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { projectIn } from "../support/library.js";
import { HOUR, Sandbox } from "../support/sandbox.js";

const SOON = { timeout: 20_000 };
const STATE = "../home/.local/state/loopx/notify";

async function receiver(statuses: number[] = []) {
  const got: { url?: string; headers: IncomingHttpHeaders; body: string }[] = [];
  const server = createServer(async (request, response) => {
    let body = "";
    for await (const chunk of request.setEncoding("utf8")) body += chunk;
    got.push({ url: request.url, headers: request.headers, body });
    response.writeHead(statuses.shift() ?? 200).end();
  });
  await new Promise<void>((listening) => server.listen(0, "127.0.0.1", listening));
  onTestFinished(() => void server.close());
  return { got, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/s3cret` };
}

function started(...flags: string[]) {
  const box = new Sandbox();
  box.goal(...flags);
  // A delivery may still be writing its ledger, which would race with the removal of the sandbox.
  onTestFinished(() => renameSync(box.path(STATE), box.path("../ended")));
  return box;
}

const ask = (question: string) => ["gate", "ask", question, "--blocks-goal"];

const folderOf = (box: Sandbox) => join(box.path(STATE), readdirSync(box.path(STATE))[0] as string);

/** Delivers in the foreground, so that nothing more is on its way afterwards. */
const delivered = async (box: Sandbox) => expect((await box.start(["notify", "deliver"]).done).status).toBe(0);

const LOGGED = ["notify", "add", "--command", 'echo "$LOOPX_NOTIFY_EVENT $LOOPX_NOTIFY_GATE_ID" >> ../heard'];

test("only a person changes targets, and an address is private", async () => {
  const box = started();
  const { url } = await receiver([500]);
  box.fails(3, "human_only", ["notify", "add", "--webhook", url], { agent: "a" });
  box.fails(2, "usage", ["notify", "add"]);
  expect(box.fails(2, "usage", ["notify", "add", "--webhook", "s3cret"]).message).not.toContain("s3cret");
  const added = box.ok(["notify", "add", "--webhook", "-"], { input: `${url}\n` });
  const tried = await box.start(["notify", "test"]).done;
  expect([tried.status, tried.stdout]).toEqual([1, expect.stringContaining("answered 500")]);
  const shown = [added, tried, box.ok(["notify", "list"]), box.read(".loopx/journal.jsonl")];
  expect(JSON.stringify(shown)).not.toContain("s3cret");
  const folder = folderOf(box);
  expect(statSync(join(folder, "n1.json")).mode & 0o777).toBe(0o600);
  box.fails(3, "human_only", ["notify", "remove", "n1"], { agent: "a" });
  box.ok(["notify", "remove", "n1"]);
  expect(existsSync(folder)).toBe(false);
});

test("concurrent writers send each event once, and a failure is retried", async () => {
  const box = started();
  const { got, url } = await receiver([503]);
  box.ok(["notify", "add", "--webhook", url]);
  await Promise.all(["A?", "B?", "C?"].map((question) => box.start(ask(question)).done));
  await expect.poll(() => got.length, SOON).toBe(4);
  box.ok(["goal", "abandon", "--note", "No longer needed"]);
  await expect.poll(() => got.at(-1)?.body, SOON).toContain("goal_ended");
  const taken = got.slice(1, -1).map(({ body }) => JSON.parse(body).message);
  expect(taken.sort()).toEqual(["A?", "B?", "C?"]);
});

test("text stays text for Slack, ntfy and a command, when the library writes", async () => {
  const box = started();
  const [slack, ntfy] = [await receiver(), await receiver()];
  box.ok(["notify", "add", "--webhook", slack.url, "--as", "slack"]);
  box.ok(["notify", "add", "--webhook", ntfy.url, "--as", "ntfy"]);
  box.ok(["notify", "add", "--command", 'printf %s "$LOOPX_NOTIFY_MESSAGE" > ../text; cat >> ../events']);
  const question = "<!channel> & $(touch made) é\nClick: here";
  await projectIn(box).askGate({ question, blocksGoal: true });
  await expect.poll(() => [slack.got.length, ntfy.got.length, box.tally("events")], SOON).toEqual([1, 1, 1]);
  expect(JSON.parse(slack.got[0]?.body ?? "")).toMatchObject({
    text: expect.stringContaining("&lt;!channel&gt; &amp;"),
    mrkdwn: false,
  });
  expect(ntfy.got[0]?.body).toContain(question);
  expect(ntfy.got[0]?.headers.title).toBe(`=?UTF-8?B?${btoa("project: a question needs you")}?=`);
  expect([box.read("../text"), existsSync(box.path("made"))]).toEqual([question, false]);
});

test("Discord gets content, in which text stays text and mentions nobody", async () => {
  const box = started();
  const { got, url } = await receiver([204]);
  box.ok(["notify", "add", "--webhook", url, "--as", "discord"]);
  await projectIn(box).askGate({ question: `@everyone ${"`".repeat(2000)}`, blocksGoal: true });
  await expect.poll(() => got.length, SOON).toBe(1);
  const { content, allowed_mentions } = JSON.parse(got[0]?.body ?? "");
  expect(content.split("```")).toEqual(["", expect.stringContaining("@everyone"), ""]);
  expect(content.length).toBeLessThanOrEqual(2000);
  expect(allowed_mentions).toEqual({ parse: [] });
});

test("a later writer sends what one without the user's folder could not", async () => {
  const box = started();
  const { got, url } = await receiver();
  box.ok(["notify", "add", "--webhook", url]);
  box.ok(ask("Which?"), { agent: "a", env: { HOME: box.path("../elsewhere") } });
  box.add("More");
  await expect.poll(() => got.map(({ body }) => JSON.parse(body).gate_id), SOON).toEqual(["g1"]);
});

test("a budget that is nearly spent and a reached cap are told", async () => {
  const box = started("--max-tokens", "100");
  const { got, url } = await receiver();
  box.ok(["notify", "add", "--webhook", url]);
  const reasons = () => got.map(({ body }) => JSON.parse(body).reason);
  const turn = (tokens: number) =>
    expect(
      box.sh(`loopx todo claim && date +%N > f && loopx todo update && loopx quota spend-slot --tokens ${tokens}`)
        .status,
    ).toBe(0);
  turn(85);
  await expect.poll(reasons, SOON).toEqual(["max_tokens"]);
  turn(20);
  await expect.poll(reasons, SOON).toEqual(["max_tokens", "cap_reached"]);
});

test.each([
  ["a missed deadline", "monitor add D --command false --until ok --every 1d --deadline 1h"],
  ["an approval that falls due", "todo add Deploy --needs-approval deploy --not-before 1h"],
  ["an effect without a receipt", "effect run --key k --timeout 1h -- sh -c 'kill -9 $PPID'"],
])("%s is told once, before and after a write records its gate", async (_, command) => {
  const box = started();
  box.ok(LOGGED);
  box.sh(`loopx ${command}`);
  box.passTime(2 * HOUR);
  const asked = () => box.ok(["gate", "list"]).gates;
  const unrecorded = asked();
  expect(asked()).toEqual(unrecorded);
  await delivered(box);
  await delivered(box);
  box.ok(["note", "add", "Written"]);
  await delivered(box);
  expect([box.read("../heard"), asked()]).toEqual(["question g1\n", unrecorded]);
});

test("a ledger that forgets cannot make a delivery repeat itself", async () => {
  const box = started();
  box.ok(LOGGED);
  box.ok(ask("Which?"), { env: { HOME: box.path("../elsewhere") } });
  const { addedAt } = JSON.parse(box.read(join(folderOf(box), "n1.json")));
  writeFileSync(join(folderOf(box), `n1.${addedAt}.sent`), '{"sent":[]}');
  await delivered(box);
  await delivered(box);
  expect(box.tally("heard")).toBe(1);
});

test("a stall reaches each target once, as the event that it asked for", async () => {
  const box = started("--stall-limit", "1");
  const on = (...events: string[]) => {
    const command = `echo "${events.join("+")}: $LOOPX_NOTIFY_EVENT" >> ../heard`;
    box.ok(["notify", "add", "--command", command, ...events.flatMap((event) => ["--on", event])]);
  };
  on("question");
  on("stalled");
  on("question", "stalled");
  on("budget");
  expect(box.run(["run", "--", "true"]).status).toBe(11);
  await expect.poll(() => box.tally("heard"), SOON).toBe(3);
  await delivered(box);
  expect(box.read("../heard").trim().split("\n").sort()).toEqual([
    "question+stalled: stalled",
    "question: question",
    "stalled: stalled",
  ]);
});

test("a todo that waits for a cancelled one is told once, while other work goes on and after", async () => {
  const box = started();
  const { got, url } = await receiver();
  const [first, other] = [box.add("Deploy"), box.add("Other")];
  box.add("Announce", "--after", first);
  box.ok(["notify", "add", "--webhook", url]);
  box.ok(["todo", "cancel", first]);
  const reasons = () => got.map(({ body }) => JSON.parse(body).reason);
  await expect.poll(reasons, SOON).toEqual(["dependency_cancelled"]);
  box.ok(["todo", "cancel", other]);
  box.ok(ask("Which?"));
  await expect.poll(reasons, SOON).toEqual(["dependency_cancelled", "gate_pending"]);
});

test("the list shows how the last test went", async () => {
  const box = started();
  const { url } = await receiver([500]);
  box.ok(["notify", "add", "--webhook", url]);
  const tried = async () => {
    await box.start(["notify", "test"]).done;
    return box.ok(["notify", "list"]).targets[0];
  };
  expect(await tried()).toMatchObject({ last_error: "the server answered 500", last_sent_at: null });
  expect(await tried()).toMatchObject({ last_error: null, last_sent_at: expect.any(String) });
});

test("an approval that lapses again is told again, though no delivery saw it stand", async () => {
  const box = started();
  box.ok(LOGGED);
  // This caller has no targets, so its writes start no delivery.
  const elsewhere = { env: { XDG_STATE_HOME: box.path("../elsewhere") } };
  box.ok(["todo", "add", "Publish", "--needs-approval", "publish", "--pin-revision"], elsewhere);
  for (const heard of [1, 2, 3]) {
    await delivered(box);
    expect(box.read("../heard")).toBe("question g1\n".repeat(heard));
    box.ok(["gate", "approve", "g1"], elsewhere);
    box.write("draft", `${heard}`);
    box.fails(3, "nothing_runnable", ["todo", "claim"], elsewhere);
  }
});
