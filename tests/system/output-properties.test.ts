import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { countTests } from "../../src/system/counts/count.js";
import { readFailure } from "../../src/system/failure/read.js";
import { REPO } from "../support/sandbox.js";

const fixture = (path: string) => readFileSync(join(REPO, "fixtures", path), "utf8");
const TOOLS = readdirSync(join(REPO, "fixtures/failures"));
const failing = fc.constantFrom(...TOOLS).map((tool) => fixture(`failures/${tool}/first.txt`));
const chatter = fc
  .array(fc.constantFrom("", "Listening on port 3000", "> app@1.0.0 test", "日本語 ✓", "[12:00:01] GET /health"))
  .map((lines) => lines.map((line) => `${line}\n`).join(""));

test("any output that says something gives a failure, with a short summary and a whole count", () => {
  const piece = fc
    .tuple(failing, fc.nat(3000), fc.nat(1000))
    .map(([text, from, length]) => text.slice(from, from + length));
  const property = fc.property(fc.array(fc.oneof(piece, fc.string({ unit: "binary" }))), (parts) => {
    const { fingerprint, summary = "", failures = 0 } = readFailure(`${parts.join("\n")}\nIt broke.`);
    expect(fingerprint).toMatch(/^[0-9a-f]{16}$/);
    expect(summary.length).toBeLessThanOrEqual(300);
    expect(Number.isSafeInteger(failures) && failures >= 0).toBe(true);
  });
  fc.assert(property, { seed: 21, numRuns: 200 });
});

test("other output around a tool's failures hides none of them", () => {
  const property = fc.property(chatter, failing, chatter, (before, output, after) => {
    expect(readFailure(`${before}${output}\n${after}`).failures).toBe(2);
  });
  fc.assert(property, { seed: 21, numRuns: 100 });
});

// A pattern that backtracks would need many minutes for one of these, and so meet the timeout.
test("a failure is read when a piece of it repeats 100,000 times", () => {
  const property = fc.property(failing, fc.nat(), fc.integer({ min: 1, max: 4 }), (text, place, length) => {
    const at = place % text.length;
    const output = text.slice(0, at) + text.slice(at, at + length).repeat(100_000) + text.slice(at);
    expect(readFailure(output).fingerprint).toBeDefined();
  });
  fc.assert(property, { seed: 21, numRuns: 25 });
});

test("the tests of several runners in one check are all counted", async () => {
  const runners = readdirSync(join(REPO, "fixtures/counts")).filter(
    (runner) =>
      !runner.startsWith("junit") && readdirSync(join(REPO, "fixtures/counts", runner)).includes("failing.txt"),
  );
  const count = async (output: string) =>
    (await countTests({ output, command: "", root: join(REPO, "fixtures/counts/absent"), startedAt: 0 }))?.count;
  const run = fc.tuple(fc.constantFrom(...runners), fc.constantFrom("passing", "failing"), chatter);
  const property = fc.asyncProperty(fc.array(run, { minLength: 2, maxLength: 4 }), async (runs) => {
    const outputs = runs.map(([runner, scene, after]) => `${fixture(`counts/${runner}/${scene}.txt`)}\n${after}`);
    const alone = await Promise.all(outputs.map(count));
    const sum = (outcome: "passed" | "failed") => alone.reduce((total, each) => total + (each?.[outcome] ?? 0), 0);
    expect(await count(outputs.join(""))).toMatchObject({ passed: sum("passed"), failed: sum("failed") });
  });
  await fc.assert(property, { seed: 21, numRuns: 150 });
});
