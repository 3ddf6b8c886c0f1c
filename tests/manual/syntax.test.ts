// Every `loopx` line of the manual goes through the parser. Nothing is run.
import { expect, test } from "vitest";
import { invocationOf } from "../../src/cli/program.js";
import { invocationOf as pythonInvocationOf } from "../../src/cli/python-dialect/dialect.js";
import { readCommandLine } from "../../src/cli/words.js";
import { blocksOf, loopxCalls, PAGES } from "./pages.js";

async function parse(args: string[]) {
  const line = readCommandLine(args);
  return line.python ? pythonInvocationOf(line) : invocationOf(line);
}

test("calls are found in lists, pipes and conditions, without comments and redirections", () => {
  const script = `if A=1 loopx a "b c" && loopx d \\\n  --e='f;g' < in; then # loopx no\n(ls; loopx h) | cat > out\nfi\n`;
  expect(loopxCalls(script)).toEqual([["a", "b c"], ["d", "--e=f;g"], ["h"]]);
});

test.each(["todo finish", "status --no-such-flag"])("the parser refuses %s", async (line) => {
  await expect(parse(line.split(" "))).rejects.toMatchObject({ code: "usage" });
});

test("the parser accepts every call in the manual", async () => {
  const calls = PAGES.flatMap((page) =>
    blocksOf(page)
      .flatMap(loopxCalls)
      .map((args) => ({ page, args })),
  );
  const refused: string[] = [];
  for (const { page, args } of calls) {
    await parse(args).catch((error) => refused.push(`${page}: loopx ${args.join(" ")}: ${error.message}`));
  }
  expect(calls.length).toBeGreaterThan(80);
  expect(refused).toEqual([]);
});
