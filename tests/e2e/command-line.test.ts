import { expect, test } from "vitest";
import { invocationOf } from "../../src/cli/program.js";
import { readCommandLine } from "../../src/cli/words.js";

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
  ["todo zzzz", "Unknown command 'zzzz'.", "loopx todo --help"],
  ["todo lsit", "Unknown command 'lsit'. Did you mean list?", "loopx todo --help"],
  ["--json", "Name a command.", "loopx --help"],
])("%s is told what is wrong", async (line, message, hint) => {
  await expect(invocationOf(read(line))).rejects.toMatchObject({ code: "usage", exitCode: 2, message, hint });
});
