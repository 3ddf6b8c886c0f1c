import { truncateSync } from "node:fs";
import { expect, test } from "vitest";
import { HOUR, Sandbox } from "../support/sandbox.js";

const token = ["ghp", "aB3dE6gH9".repeat(4)].join("_");
const places = (body: { findings: { path: string; line: number; kind: string }[] }) =>
  body.findings.map(({ path, line, kind }) => `${path}:${line} ${kind}`);

test("reports tell proof from claim, and unknown cost from none", () => {
  const box = new Sandbox();
  for (const file of ["verify.sh", "a.test.js"]) box.write(file, "false\n");
  box.goal();
  box.add("Mend <b>it</b>\n# now", "--check", "sh verify.sh");
  box.add("Write it up");
  box.add("Release", "--needs-approval", "publish");
  box.ok(["todo", "claim", "t2"], { agent: "a" });
  for (const file of ["verify.sh", "a.test.js"]) box.write(file, "true\n");
  const { revision } = box.ok(["todo", "complete", "--cost-usd", "1.5"], { agent: "a" }).evidence;
  box.ok(["todo", "complete", "t3", "--note", "Trust me"], { agent: "b" });
  expect(box.ok(["review-packet"])).toMatchObject({
    verified: { items: [{ id: "t2", revision, moved_since: false }] },
    unverified: { items: [{ id: "t3", said: "Trust me" }] },
    unfinished: { items: [{ id: "t4", waits_on: "person" }] },
    tests_changed: { items: [{ path: "a.test.js" }] },
    check_files_changed: { items: [{ path: "verify.sh" }] },
    cost: { turns: 2, tokens: null, cost_usd: 1.5, turns_without_cost: 1 },
  });
  box.write("later.txt", "x");
  const { stdout } = box.run(["report", "--limit", "1"]);
  for (const part of ["Tokens: unknown", "at least $1.50", "and 1 more", "\\<b\\>it\\</b\\> \\# now"])
    expect(stdout).toContain(part);
  expect(stdout).not.toContain("moved");
  expect(box.ok(["report"]).verified.items[0].moved_since).toBe(true);
  const [report, packet] = ["report", "review-packet"].map((word) => box.ok([word]).markdown.split("\n").slice(3));
  expect(report).toEqual(packet);
  expect(report).toContain("## Files changed (2)");
  box.passTime(48 * HOUR);
  expect(box.ok(["report", "--since", "1d"])).toMatchObject({ verified: { items: [] }, spend_by_day: [] });
});

test("private evidence is a pointer in prompts, packets and reports", () => {
  const box = new Sandbox();
  box.goal("--private", "customers");
  box.add("Count");
  box.ok(["todo", "claim"]);
  box.write("customers/list.csv", "ZEBRA-ACCOUNT\n");
  box.ok(["todo", "update", "--evidence-path", "customers/list.csv"]);
  box.run(["run", "--once", "--", "sh", "-c", 'cat > "$SCRATCH/prompt"']);
  const seen = [box.read("../prompt"), JSON.stringify(box.ok(["quota", "should-run"]))];
  box.ok(["todo", "complete", "t2", "--evidence-path", "customers/list.csv", "--evidence", "ZEBRA-ACCOUNT"]);
  const reports = ["report", "review-packet"].map((word) => JSON.stringify(box.ok([word])));
  for (const text of reports) expect(text).toContain("Private evidence: `customers/list.csv`");
  for (const text of [...seen, ...reports]) expect(text).not.toContain("ZEBRA");
  expect(places(box.json(["check", "."]).body)).toEqual(["customers/list.csv:null private_file"]);
});

test("check reads odd files without a project, and masks what it finds", () => {
  const box = new Sandbox({ git: false });
  box.write("binary", Buffer.concat([Buffer.from([0, 255, 0]), Buffer.from(token), Buffer.from([0])]));
  box.write(
    "crlf",
    `\ufeffone\r\n${token}\r\n${["", "home", "someone", "x"].join("/")}\r\nhttps://example.com/home/page`,
  );
  box.write("wide", Buffer.from(`\ufeffone\r\n${token}`, "utf16le"));
  box.write("cr", `one\r${token}`);
  box.write("huge", "");
  truncateSync(box.path("huge"), 2 ** 25);
  const { status, body } = box.json(["check", "."]);
  expect([status, ...places(body)]).toEqual([
    1,
    "binary:1 credential",
    "cr:2 credential",
    "crlf:2 credential",
    "crlf:3 local_path",
    "huge:null unread",
    "wide:2 credential",
  ]);
  expect(JSON.stringify(body)).not.toContain(token.slice(4, 12));
  expect(box.run(["check", "crlf"]).stdout).toContain("crlf:2: A credential (github): [masked]");
  box.ok(["check", "README.md"]);
  box.fails(2, "usage", ["check", "absent"]);
});

test("check covers the turn's changes, committed or not, and an ignored folder only by name", () => {
  const box = new Sandbox();
  box.write(".gitignore", "dist\n");
  for (const file of ["old", "dist/built"]) box.write(file, token);
  box.goal();
  box.ok(["todo", "claim"]);
  box.write("new", token);
  box.commit();
  expect(places(box.json(["check"]).body)).toEqual(["new:1 credential"]);
  expect(places(box.json(["check", "."]).body)).toEqual(["new:1 credential", "old:1 credential"]);
  expect(places(box.json(["check", "dist"]).body)).toEqual(["dist/built:1 credential"]);
});

test("a report cannot start in the future", () => {
  const box = new Sandbox();
  box.goal();
  for (const flags of [[], ["--html", "../report.html"]])
    expect(box.fails(2, "usage", ["report", "--since", "2999-12-01", ...flags]).message).toContain("still to come");
});
