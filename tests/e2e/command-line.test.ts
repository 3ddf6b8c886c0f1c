import { expect, test } from "vitest";
import { CATALOG } from "../../src/cli/catalog.js";
import { invocationOf } from "../../src/cli/program.js";
import { readCommandLine } from "../../src/cli/words.js";
import { Sandbox } from "../support/sandbox.js";

const read = (line: string) => readCommandLine(line.split(" "));

test.each([
  ["--project todo --json quota should-run", { words: ["quota", "should-run"], json: true, python: false }],
  ["status --project --json", { words: ["status"], json: false }],
  ["--json hook stop --project", { words: ["hook", "stop"], json: true }],
  ["run --turns 1 -- agent --json --execute", { words: ["run"], json: false, python: false }],
  ["status --format=json --format markdown", { json: false, python: true }],
  ["register-agent --agent-id a --agent-id=b", { python: true, agentIds: ["a", "b"] }],
  ["help todo add", { words: ["todo", "add"], args: ["todo", "add", "--help"] }],
])("the first pass reads %s", (line, expected) => {
  expect(read(line)).toMatchObject(expected);
});

test.each([
  ["todo add x --check", "--check needs a value.", "loopx todo add --help"],
  ["status --project", "--project needs a value.", "loopx status --help"],
  ["--bogus", "Unknown option '--bogus'.", "loopx --help"],
  ["zzzz", "Unknown command 'zzzz'.", "loopx help --all"],
  ["todo zzzz", "Unknown command 'zzzz'.", "loopx todo --help"],
  ["todo lsit", "Unknown command 'lsit'. Did you mean list?", "loopx todo --help"],
  ["--json", "Name a command.", "loopx --help"],
])("%s is told what is wrong", async (line, message, hint) => {
  await expect(invocationOf(read(line))).rejects.toMatchObject({ code: "usage", exitCode: 2, message, hint });
});

async function helpOf(line: string): Promise<string> {
  const printed = await invocationOf(read(line));
  return "text" in printed ? printed.text : "";
}
const listedIn = (help: string) => [...help.matchAll(/^ {2}(?!loopx)([a-z][a-z-]*) /gm)].map((match) => match[1]);
const widest = (help: string) => Math.max(...help.split("\n").map((line) => line.length));

test("the help fits one screen and leads with a night's commands; --all has every command", async () => {
  const [short, all] = [await helpOf("--help"), await helpOf("help --all")];
  expect(short.split("\n").length).toBeLessThanOrEqual(24);
  expect(widest(short + all)).toBeLessThanOrEqual(80);
  expect(listedIn(short).slice(0, 5)).toEqual(["go", "status", "diff", "undo", "deliver"]);
  expect(listedIn(all)).toEqual(CATALOG.map(({ word }) => word));
  expect(listedIn(all)).toEqual(expect.arrayContaining(listedIn(short)));
  expect(await helpOf("help")).toBe(short);
  expect(await helpOf("help deliver")).toMatch(/^Usage: loopx deliver .*--pr/s);
});

test("bare loopx is the help outside a project and the status inside one, and always exits 0", async () => {
  const box = new Sandbox({ git: false });
  expect(box.run([])).toMatchObject({ status: 0, stdout: await helpOf("--help") });
  box.ok(["start-goal", "Ship it"]);
  expect(box.run([])).toMatchObject({ status: 0, stdout: expect.stringMatching(/^Ship it .*0 done/s) });
  expect(box.sh("LOOPX_PROJECT=missing loopx")).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("missing"),
  });
});

test("a goal that is typed without a command is pointed to go", async () => {
  await expect(invocationOf(readCommandLine(["Fix the bugs"]))).rejects.toThrow('put "go" before it');
});
