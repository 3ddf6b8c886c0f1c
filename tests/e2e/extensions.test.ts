import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { MINUTE, REPO, Sandbox } from "../support/sandbox.js";

const page = readFileSync(join(REPO, "docs/extensions.md"), "utf8");
const block = (language: string) => page.split(`\`\`\`${language}\n`)[1]?.split("```")[0] as string;

function withTickets(main = block("js"), manifest = {}) {
  const box = new Sandbox();
  box.goal();
  box.write("tickets/loopx-extension.json", JSON.stringify({ ...JSON.parse(block("json")), ...manifest }));
  box.write("tickets/main.cjs", main);
  box.write("../inbox/1.txt", "Mend the export\n");
  return { box, options: { env: { TICKETS_DIR: box.path("../inbox"), OTHER_VARIABLE: "private" } } };
}

function granted(main?: string, manifest?: object) {
  const made = withTickets(main, manifest);
  made.box.ok(["extension", "add", "tickets"]);
  made.box.ok(["extension", "grant", "tickets"]);
  return made;
}

const WATCH = ["monitor", "add", "Tickets", "--provider", "tickets.open", "--every", "1m"];
const CLOSE = ["effect", "run", "--key", "close", "--provider", "tickets.close", "--input", '{"ticket":"1.txt"}'];

test("the manual's provider works as printed", () => {
  const { box, options } = withTickets();
  const { status, stdout, stderr } = box.sh(`set -e\n${block("sh")}`, options);
  expect([status, stdout.trimEnd().split("\n").at(-1)], stderr).toEqual([0, "0"]);
  expect(box.ok(["todo", "list"]).todos.map(({ text }) => text)).toEqual(["New tickets", "Mend the export"]);
});

test("a proposed todo comes once, also after it was finished", () => {
  const { box, options } = granted();
  box.ok(WATCH);
  box.ok(["monitor", "poll"], options);
  box.ok(["todo", "complete", box.ok(["quota", "should-run"]).todo.id, "--note", "Mended"]);
  box.write("../inbox/2.txt", "Another\n");
  box.passTime(2 * MINUTE);
  box.ok(["monitor", "poll"], options);
  expect(box.ok(["todo", "list"]).todos.map(({ text }) => text)).toEqual(["Tickets", "Another"]);
});

test("being added grants nothing, only a person grants, and a changed manifest needs a new grant", () => {
  const { box, options } = withTickets();
  box.ok(["extension", "add", "tickets"], { agent: "bot" });
  box.fails(3, "not_granted", CLOSE, options);
  box.fails(3, "human_only", ["extension", "grant", "tickets"], { agent: "bot" });
  box.ok(["extension", "grant", "tickets"]);
  expect(box.ok(["extension", "call", "tickets.count"], options).output).toBe("1");
  box.write("tickets/loopx-extension.json", block("json").replace('["TICKETS_DIR"]', '["TICKETS_DIR", "HOME"]'));
  box.fails(3, "not_granted", ["extension", "call", "tickets.count"], options);
});

test("a provider is known by its whole name", () => {
  const { box, options } = granted();
  box.fails(2, "usage", ["extension", "call", "tickets.count.all"], options);
  box.fails(2, "unknown_id", ["extension", "call", "ticket.count"], options);
});

test("it gets only the variables that it declared", () => {
  const { box, options } = granted("console.log(JSON.stringify({ data: Object.keys(process.env).sort() }))");
  expect(box.ok(["extension", "call", "tickets.count"], options).data).toEqual(["PATH", "TICKETS_DIR"]);
});

test.each([
  ["a crash", "throw new Error('broken')"],
  ["a hang", "setInterval(() => {}, 1000)"],
  ["nonsense", "console.log('hello')"],
  ["the wrong shape", "console.log(JSON.stringify({ todos: [1] }))"],
])("%s is a probe error", (_, main) => {
  const { box, options } = granted(main, { timeout_seconds: 1 });
  box.ok(WATCH);
  expect(box.ok(["monitor", "poll"], options).polled).toMatchObject([{ error: true }]);
  box.ok(["doctor", "--deep"]);
});

test("an effect whose provider died is read back, not repeated", () => {
  const { box, options } = granted(block("js").replace("    return {};", "    process.exit(1);"));
  box.fails(1, "effect_unknown", CLOSE, options);
  expect(box.ok(CLOSE, options)).toMatchObject({ ran: false, effect: { status: "applied", attempts: 1 } });
});

test("a manifest is validated, and its presets are offered once it is granted", () => {
  const { box } = granted(undefined, { presets: { triage: { summary: "Triage", file: "plan.yaml" } } });
  box.write("tickets/plan.yaml", "goal: Triage the tickets\n");
  box.ok(["preset", "tickets.triage"]);
  expect(box.read("loopx.yaml")).toContain("goal: Triage the tickets");
  box.write("other/loopx-extension.json", JSON.stringify({ name: "other", summary: "Other", main: "../x.js" }));
  expect(box.fails(2, "usage", ["extension", "add", "other"]).message).toContain('"main" has to be a path inside');
});

test("a secret reaches neither the output nor the state, wherever the provider puts it", () => {
  const secret = ["made-up", "4e1c09b7a2d85f36"].join("-");
  const main = `const { kind } = JSON.parse(require("fs").readFileSync(0, "utf8"));
    if (kind === "command") console.log(JSON.stringify({ data: { token: process.env.API_TOKEN } }));
    else { console.error("x".repeat(285), process.env.API_TOKEN); process.exit(1); }`;
  const { box } = granted(main, { env: ["API_TOKEN"] });
  const options = { env: { API_TOKEN: secret } };
  expect(box.ok(["extension", "call", "tickets.count"], options).data).toEqual({ token: "[masked]" });
  expect(box.fails(1, "effect_unknown", CLOSE, options).message).toContain("x [masked]");
  box.fails(2, "usage", [...WATCH, "--input", JSON.stringify({ token: secret })], options);
  expect(box.sh("grep -r made-up .loopx").stdout).toBe("");
});

test("an approval of an exact input counts only if the person was shown that input", () => {
  const { box, options } = granted(undefined, { effects: { close: { summary: "Closes", approval: "input" } } });
  const agent = { ...options, agent: "bot" };
  const grants = `tickets.close:${createHash("sha256").update('{"ticket":"1.txt"}').digest("hex").slice(0, 16)}`;
  box.ok(["todo", "add", "Tidy up", "--id", "tidy", "--needs-approval", grants], agent);
  box.ok(["gate", "ask", "May I tidy up?", "--blocks", "tidy", "--grants", grants], agent);
  for (const { id } of box.ok(["gate", "list"]).gates) box.ok(["gate", "approve", id]);
  box.ok(["todo", "claim", "tidy"], agent);
  for (let tries = 0; tries < 2; tries++) box.fails(3, "gate_pending", CLOSE, agent);
  const { gates } = box.ok(["gate", "list"]);
  expect(gates).toMatchObject([{ grants, question: expect.stringContaining('"ticket": "1.txt"') }]);
  expect(box.ok(["effect", "list"]).effects).toEqual([]);
  box.ok(["gate", "approve", gates[0].id]);
  expect(box.ok(CLOSE, agent).ran).toBe(true);
});

test("a draft is approved only where all of it is shown", () => {
  const box = new Sandbox();
  box.goal();
  box.ok(["extension", "grant", "mail"]);
  const agent = { agent: "clerk" };
  const mail = ["--from", "me@example.org", "--to", "you@example.org", "--subject", "Offer", "--body", "Half price"];
  const { draft } = box.ok(["office", "mail", "--id", "offer", ...mail], agent);
  for (const args of [["status"], ["gate", "list"]])
    expect(box.run(args).stdout).toMatch(/Half price[\s\S]*gate approve offer-ok/);

  const { grants } = box.ok(["gate", "answer", "offer-ok", "Not at that price"]).gate;
  const { gate } = box.ok(["gate", "ask", "Send the usual offer?", "--blocks", "offer", "--grants", grants], agent);
  box.ok(["gate", "approve", gate.id]);
  box.fails(3, "gate_pending", ["office", "send", "offer"], agent);
  const { gates } = box.ok(["gate", "list"]);
  expect(gates).toMatchObject([{ question: draft.question }]);
  expect(box.ok(["office", "drafts"]).drafts).toMatchObject([{ status: "pending", gate_id: gates[0].id }]);
  expect(box.ok(["effect", "list"]).effects).toEqual([]);
});

test("status does not offer to approve a draft that is too long for the screen", () => {
  const box = new Sandbox();
  box.goal();
  box.ok(["extension", "grant", "mail"]);
  const mail = ["--from", "me@example.org", "--to", "you@example.org", "--subject", "Offer"];
  box.ok(["office", "mail", ...mail, "--body", "Half price on everything\n".repeat(60)], { agent: "clerk" });
  const status = box.run(["status"]).stdout;
  expect([status.includes("gate approve"), status.includes("loopx inbox")]).toEqual([false, true]);
});

test("a dry run of a reply starts no provider", () => {
  const box = new Sandbox();
  box.goal();
  const reply = ["office", "reply", "INBOX/1/1", "--from", "me@example.org", "--body", "Yes"];
  box.fails(3, "not_granted", [...reply, "--dry-run"]);
  box.ok(["extension", "grant", "mail"]);
  // With no account set, the provider fails whenever it runs.
  expect(box.fails(1, "extension_failed", reply).message).toContain("MAIL_IMAP_URL is not set");
  expect(box.ok([...reply, "--dry-run"]).draft.question).toContain("| Yes");
  expect(box.ok(["office", "drafts"]).drafts).toEqual([]);
});
