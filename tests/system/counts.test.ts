import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { countTests } from "../../src/system/counts/count.js";
import { withNamedTests } from "../../src/system/counts/go.js";
import { REPO } from "../support/sandbox.js";
import { SLOW } from "../support/slow.js";

const FIXTURES = join(REPO, "fixtures/counts");
const fixture = (name: string) => readFileSync(join(FIXTURES, `${name}.txt`), "utf8");
const NAMES = readdirSync(FIXTURES).flatMap((runner) =>
  readdirSync(join(FIXTURES, runner)).map((file) => `${runner}/${file.replace(".txt", "")}`),
);

const read = (output: string, more = {}) =>
  countTests({ output, command: "", root: join(FIXTURES, "absent"), startedAt: 0, ...more });

/** "passed failed skipped", or "uncounted". */
async function figures(output: string, more = {}) {
  const count = (await read(output, more))?.count;
  return count ? `${count.passed} ${count.failed} ${count.skipped}` : "uncounted";
}

function project(files: Record<string, string>) {
  const root = mkdtempSync(join(tmpdir(), "counts-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
  return root;
}

// scripts/capture-counts.ts has the projects. Each has three tests, and a scene changes one or adds to them.
const SCENES: Record<string, string> = {
  passing: "3 0 0",
  failing: "2 1 0",
  skipping: "3 0 2",
  broken: "3 1 0",
  empty: "0 0 0",
  retried: "4 0 0",
  unhandled: "3 1 0",
  "first-hook": "3 2 0",
  "last-hook": "4 1 0",
};
const node = {
  exiting: "0 0 0",
  "nested-passing": "6 0 0",
  "nested-failing": "4 2 0",
  "named-like-files": "5 0 0",
  "todo-parent": "3 0 1",
};
// Node 20 fails the run for a failure inside a suite that is to do.
const node20 = { ...node, "todo-parent": "3 1 0" };
const vitest = { skipping: "3 0 3", exiting: "2 1 0", "first-hook": "2 1 2" };
const pytest = {
  broken: "0 1 0",
  conftest: "0 1 0",
  exiting: "uncounted",
  "first-hook": "3 1 0",
  "last-hook": "3 1 0",
  "failing-twice": "3 1 0",
  interrupted: "3 1 0",
  many: "102 1 0",
};
const unittest = {
  exiting: "uncounted",
  "first-hook": "3 1 0",
  "last-hook": "3 1 0",
  "skipped-class": "3 0 1",
  "nested-passing": "5 0 0",
  "nested-failing": "4 1 0",
};
// The Go project has a second package with one passing test, and a third with none.
const packages = {
  ...Object.fromEntries(["passing", "skipping", "nested-passing", "never-started"].map((scene) => [scene, "2 0 0"])),
  ...Object.fromEntries(
    ["failing", "exiting", "nested-failing", "panicking", "last-hook"].map((scene) => [scene, "1 1 0"]),
  ),
  broken: "2 1 0",
};
const goTests = {
  passing: "4 0 0",
  failing: "3 1 0",
  skipping: "4 0 2",
  broken: "4 1 0",
  exiting: "2 1 0",
  "nested-passing": "7 0 0",
  "nested-failing": "5 2 0",
  panicking: "4 1 0",
  "last-hook": "3 1 0",
  "never-started": "1 0 0",
};
const cargo = { broken: "0 1 0", exiting: "1 2 0", documented: "5 0 0" };
const workspace = { passing: "6 0 0", failing: "4 2 0" };
const RUNNERS: Record<string, Record<string, string>> = {
  "node-tap": node20,
  "node-spec": node20,
  "node26-tap": node,
  "node26-spec": node,
  "node-direct": { exiting: "uncounted" },
  tape: { broken: "0 1 0", exiting: "1 2 0", throwing: "2 1 0" },
  tap: { exiting: "1 1 0", throwing: "3 1 0" },
  bats: { exiting: "2 1 0", "last-hook": "2 1 0" },
  vitest,
  "vitest-verbose": vitest,
  "vitest-dot": vitest,
  // This reporter and the JUnit one show an expected failure as a pass.
  "vitest-tap": { skipping: "4 0 2" },
  "junit-vitest": { skipping: "4 0 2" },
  jest: { exiting: "0 1 0" },
  // mocha lets this unhandled rejection pass.
  mocha: { unhandled: "4 0 0", broken: "0 1 0", exiting: "uncounted", "first-hook": "3 1 0", twice: "3 1 0" },
  pytest: { ...pytest, exiting: "0 1 0" },
  "pytest-q": pytest,
  "pytest-qq": { ...pytest, empty: "uncounted", interrupted: "0 1 0" },
  "pytest-v": pytest,
  "pytest-unittest": unittest,
  "junit-pytest": pytest,
  unittest,
  "unittest-v": unittest,
  go: packages,
  "go-cover": packages,
  "go-here": { passing: "1 0 0", failing: "0 1 0", skipping: "1 0 0", broken: "1 0 0" },
  "go-v": goTests,
  "go-json": goTests,
  cargo,
  "cargo-q": { ...cargo, exiting: "0 3 0" },
  pnpm: workspace,
  turbo: workspace,
  concurrently: workspace,
  make: workspace,
};

describe("real output", () => {
  test.each(NAMES)("%s", async (name) => {
    const [runner = "", scene = ""] = name.split("/");
    const found = runner.startsWith("junit")
      ? await figures("", { root: project({ "report.xml": fixture(name) }) })
      : await figures(fixture(name), { command: runner === "go-v" ? "go test -v ./..." : "" });
    expect(found).toBe(RUNNERS[runner]?.[scene] ?? SCENES[scene]);
  });

  test.each(NAMES.filter((name) => /^(?!junit).*\/failing$/.test(name) && !/^tape?\//.test(name)))(
    "%s names the test that failed",
    async (name) => {
      expect((await read(fixture(name)))?.failedNames.join()).toContain("carries");
    },
  );
});

describe("several runs in one check", () => {
  test.each(["passing", "failing"])("any two %s runs add up", async (scene) => {
    const runs = NAMES.filter((name) => name.endsWith(`/${scene}`) && !name.startsWith("junit"));
    const alone = new Map();
    for (const name of runs) alone.set(name, (await figures(fixture(name))).split(" ").map(Number));
    const wrong: string[] = [];
    for (const first of runs)
      for (const second of runs) {
        const sum = alone.get(first).map((figure: number, index: number) => figure + alone.get(second)[index]);
        const found = await figures(fixture(first) + fixture(second));
        if (found !== sum.join(" ")) wrong.push(`${first} + ${second}: ${found}`);
      }
    expect(wrong).toEqual([]);
  });

  test("lines that a task runner interleaves are told apart", async () => {
    const labelled = (label: string, name: string) => [
      `${label}$ run`,
      ...fixture(name)
        .split("\n")
        .map((line) => `${label}: ${line}`),
    ];
    const [a, b] = [labelled("a test", "tape/failing"), labelled("b test", "tape/skipping")];
    const mixed = Array.from({ length: a.length + b.length }, (_, index) => [a[index] ?? [], b[index] ?? []]).flat(2);
    expect(await figures(mixed.join("\n"))).toBe("5 1 2");
  });

  test("a label that no task runner announced hides its lines", async () => {
    const quoted = fixture("pytest/failing").replace(/^/gm, "child said: ");
    expect(await figures(quoted + fixture("mocha/passing"))).toBe("3 0 0");
  });
});

describe("TAP", () => {
  test.each([
    ["1..4\nok 1\nok 2", "2 2 0"],
    ["1..2\nok - a\nok - b", "2 0 0"],
    ["TAP version 13\n1..2\nok 1\nok 2\nBail out! No database", "1 1 0"],
    ["1..0 # SKIP no database", "0 0 0"],
    ["ok 899\nok 900\n1..900", "900 0 0"],
    ["1..1\nnot ok 1 # TODO\n  ---\n  got: |\n    not ok 1\n  ...", "0 0 1"],
    ["1..5", "uncounted"],
    ["not ok 1", "uncounted"],
    ["ok", "uncounted"],
  ])("%j is %s", async (output, expected) => {
    expect(await figures(output)).toBe(expected);
  });
});

test("under node:test, a plain script of assertions is a test, and a file that exited early or a helper is none", async () => {
  const sources = {
    'require("assert").ok(true);': "1 0 0",
    'const test = require("node:test"), assert = require("assert");': "0 0 0",
    'exports.same = require("assert").equal;': "0 0 0",
  };
  for (const [source, expected] of Object.entries(sources))
    expect(await figures(fixture("node26-spec/exiting"), { root: project({ "test/sum.test.js": source }) })).toBe(
      expected,
    );
});

describe("JUnit reports", () => {
  const report = fixture("junit-node/failing");

  test.each([
    ["junit.xml", "", "2 1 0"],
    ["target/surefire-reports/TEST-Sum.xml", "", "2 1 0"],
    ["packages/a/build/test-results/test/TEST-Sum.xml", "", "2 1 0"],
    ["a/b/c/d/e.xml", "run --junitxml=a/b/c/d/e.xml", "2 1 0"],
    ["a/b/c/d/e.xml", "run --reports a/b/c/d", "2 1 0"],
    ["a/b/c/d/e.xml", "", "uncounted"],
    ["node_modules/junit.xml", "", "uncounted"],
    ["target/test-classes/sample.xml", "", "uncounted"],
  ])("%s with the command %j is %s", async (path, command, expected) => {
    expect(await figures("", { command, root: project({ [path]: report }) })).toBe(expected);
  });

  test("different reports add up, and a copy counts once", async () => {
    const root = project({ "a.xml": report, "reports/a.xml": report, "b.xml": fixture("junit-node/skipping") });
    expect(await figures("", { root, command: "run a.xml" })).toBe("5 1 2");
  });

  test("a report counts only when the output counts nothing", async () => {
    const root = project({ "junit.xml": report });
    expect(await figures(fixture("jest/passing"), { root })).toBe("3 0 0");
    expect(await figures(fixture("jest/empty"), { root })).toBe("2 1 0");
  });

  test("an old report, one outside the project and other XML do not count", async () => {
    const outside = join(project({ "junit.xml": report }), "junit.xml");
    const root = project({ "old.xml": report, "pom.xml": "<project><testsuite/></project>", "bad.xml": "<<testsuite" });
    utimesSync(join(root, "old.xml"), 1, 1);
    symlinkSync(outside, join(root, "link.xml"));
    expect(await figures("", { root, startedAt: 5000, command: `run link.xml ${outside}` })).toBe("uncounted");
  });

  test("a report that is cut off has a failure", async () => {
    const root = project({ "junit.xml": fixture("junit-node/passing").replace("</testsuites>", "") });
    expect(await figures("", { root })).toBe("2 1 0");
  });
});

describe("any output", () => {
  const lines = [...new Set(NAMES.flatMap((name) => fixture(name).split("\n")))];

  test("gives whole numbers and short lists of names", async () => {
    const line = fc.oneof(fc.constantFrom(...lines), fc.string({ unit: "binary" }));
    const piece = fc
      .tuple(fc.constantFrom(...NAMES), fc.nat(2000), fc.nat(2000))
      .map(([name, from, length]) => fixture(name).slice(from, from + length));
    const property = fc.asyncProperty(fc.array(fc.oneof(line, piece), { maxLength: 40 }), async (parts) => {
      for (const figure of Object.values((await read(parts.join("\n")))?.count ?? {}))
        expect(Number.isSafeInteger(figure) && figure >= 0).toBe(true);
    });
    await fc.assert(property, { seed: 16, numRuns: 300 });
    const many = await read(
      `${Array.from({ length: 1000 }, (_, index) => `ok ${index + 1} t${index}`).join("\n")}\n1..1000`,
    );
    expect([many?.count.passed, many?.passedNames.length]).toEqual([1000, 300]);
  });

  // A pattern that backtracks would need many minutes for one of these, and so meet the timeout.
  test("is read to its end when a piece of it repeats for a megabyte", SLOW, async () => {
    const property = fc.asyncProperty(
      fc.constantFrom(...NAMES),
      fc.nat(),
      fc.integer({ min: 1, max: 40 }),
      async (name, place, length) => {
        const text = fixture(name);
        const at = place % (text.length + 1);
        const output = text.slice(0, at) + text.slice(at, at + length).repeat(1e6 / length) + text.slice(at);
        expect((await read(`${output}\n${fixture("cargo/passing")}`))?.passedNames.length).toBeGreaterThan(0);
      },
    );
    await fc.assert(property, { seed: 16, numRuns: 10 });
  });
});

test.each([
  ["go test", "go test -v"],
  ["go test -race ./...", "go test -v -race ./..."],
  ["go test -v ./...", "go test -v ./..."],
  ["go test -json ./...", "go test -json ./..."],
  ["go test -C server ./...", "go test -C server ./..."],
  ["go test ./... | tail -1", "go test ./... | tail -1"],
  ["go testify", "go testify"],
])("%s runs as %s", (command, asRun) => {
  expect(withNamedTests(command)).toBe(asRun);
});

test("a folder with no Go file in it has no failing test", async () => {
  const output = "# .\nno Go files in /project\nFAIL\t. [setup failed]\nFAIL\n";
  expect(await figures(output)).toBe("0 0 0");
  expect(await figures(output.replace("no Go files in", "cannot find"))).toBe("0 1 0");
});
