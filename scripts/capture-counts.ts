// Writes fixtures/counts/RUNNER/SCENE.txt by running each test runner on small projects.
// Usage: npx tsx scripts/capture-counts.ts [RUNNER[/SCENE]…], with the programs that RUNNERS names on the PATH.
// `node` is Node 20 and `node26` is Node 26. The packages tape and tap are found through a `node_modules` folder on the PATH.
import { runSample, saveFixture } from "./sample-run.js";

type Files = Record<string, string>;
type Scenes = Record<string, Files>;

/** What a passing test may well print. None of it is a runner's verdict. */
const NOISE = JSON.stringify(
  "2 failed, 1 passed\nFAIL: the upload failed\nnot ok\nERROR: 3 failing\nFAILED to connect",
);

interface Language {
  /** A project's files, with its tests in one of them. */
  project: (tests: string) => Files;
  test: (name: string, body: string) => string;
  good: string;
  bad: string;
  print: string;
  exit: string;
  /** Two tests that do not count: one skipped, and one that is to do or expected to fail. */
  skips: string;
  /** A second test file, which cannot be loaded. */
  broken: Files;
  /** Further scenes: each adds its text to the three passing tests. */
  extras: Record<string, string>;
}

/** Every project has the tests adds, carries and rounds. The scenes differ in what `carries` does, or add to them. */
function scenesOf({ project, test, good, bad, print, exit, skips, broken, extras }: Language): Scenes {
  const three = (carries: string, more = ""): Files =>
    project([test("adds", good), test("carries", carries), test("rounds", good), more].join("\n"));
  return {
    passing: three(print),
    failing: three(bad),
    skipping: three(good, skips),
    broken: { ...three(good), ...broken },
    exiting: three(exit),
    empty: Object.fromEntries(Object.entries(project("")).filter(([path]) => !/test|\.bats/.test(path))),
    ...Object.fromEntries(Object.entries(extras).map(([scene, more]) => [scene, three(good, more)])),
  };
}

const THROW = 'throw new Error("wrong");';
const javascript = (head: string, skips: string, extras: Record<string, string>): Language => ({
  project: (tests) => ({ "package.json": "{}", "test/sum.test.js": `${head}\n${tests}` }),
  test: (name, body) => `it("${name}", () => { ${body} });`,
  good: "",
  bad: THROW,
  print: `console.log(${NOISE});`,
  exit: "process.exit(0);",
  skips: `it.skip("later", () => {});\n${skips}`,
  broken: { "test/other.test.js": 'require("./missing.js");' },
  extras,
});
const hooks = (before: string, after: string): Record<string, string> => ({
  "first-hook": `describe("group", () => { ${before}(() => { ${THROW} }); it("one", () => {}); it("two", () => {}); });`,
  "last-hook": `describe("group", () => { ${after}(() => { ${THROW} }); it("one", () => {}); it("two", () => {}); });`,
  unhandled: `it("one", async () => { Promise.reject(new Error("stray")); await new Promise((done) => setTimeout(done, 20)); });`,
});
const FLAKY = `{ globalThis.tries = (globalThis.tries ?? 0) + 1; if (tries < 2) ${THROW} }`;
const nested = (body: string): string =>
  `it("parent", async (t) => { await t.test("one", () => { ${body} }); await t.test("two", () => {}); });`;

const node = scenesOf(
  javascript('const { after, before, describe, it } = require("node:test");', `it.todo("soon", () => { ${THROW} });`, {
    ...hooks("before", "after"),
    "nested-passing": nested(""),
    "nested-failing": nested(THROW),
    "todo-parent": `describe.todo("soon", () => { it("one", () => { ${THROW} }); });`,
    "named-like-files":
      'it("src/sum.js", () => {}); describe("test/sum.test.js", () => { it("/a/b.test.js", () => {}); });',
  }),
);
const vitest = scenesOf(
  javascript("", `it.fails("soon", () => { ${THROW} }); it.todo("one day");`, {
    ...hooks("beforeAll", "afterAll"),
    retried: `it("one", { retry: 2 }, () => ${FLAKY});`,
  }),
);
const jest = scenesOf(
  javascript("", 'it.todo("soon");', {
    ...hooks("beforeAll", "afterAll"),
    retried: `jest.retryTimes(2, { logErrorsBeforeRetry: true }); it("one", () => ${FLAKY});`,
  }),
);
const mocha = scenesOf(
  javascript("", 'it("soon");', {
    ...hooks("before", "after"),
    retried: `it("one", function () { this.retries(2); ${FLAKY} });`,
    twice: 'it("one", (done) => { done(); done(); });',
  }),
);
const tap = (library: string): Scenes =>
  scenesOf({
    ...javascript(`const { test } = require("${library}");`, "", { throwing: `test("one", () => { ${THROW} });` }),
    test: (name, body) => `test("${name}", (t) => { ${body} t.end(); });`,
    good: 't.equal(4, 4, "is four");',
    bad: 't.equal(5, 4, "is four");',
    // tap itself would take a bare "not ok" for a failure.
    print: `console.log(${library === "tap" ? NOISE.replace("not ok", "") : NOISE}); t.equal(4, 4, "is four");`,
    skips:
      'test("more", (t) => { t.ok(false, "later", { skip: true }); t.ok(false, "soon", { todo: true }); t.end(); });',
  });
const bats = scenesOf({
  project: (tests) => ({ "sum.bats": tests }),
  test: (name, body) => `@test "${name}" {\n  ${body}\n}`,
  good: "true",
  bad: "false",
  print: `echo ${NOISE}`,
  exit: "exit 0",
  skips: '@test "later" {\n  skip "no"\n}\n@test "soon" {\n  skip\n}',
  broken: { "other.bats": 'load missing\n@test "other" {\n  true\n}' },
  extras: { "last-hook": "teardown_file() {\n  false\n}" },
});

const python = {
  good: "pass",
  bad: "assert 5 == 4",
  print: `print(${NOISE})`,
  exit: "os._exit(0)",
  broken: { "test_other.py": "import missing" },
};
const fixture = (body: string, test = "pass"): string =>
  `@pytest.fixture\ndef thing():\n    ${body}\ndef test_one(thing): ${test}`;
const pytest = {
  ...scenesOf({
    ...python,
    project: (tests) => ({ "test_sum.py": `import os, pytest\n${tests}\n` }),
    test: (name, body) => `def test_${name}(): ${body}`,
    skips: "@pytest.mark.skip\ndef test_later(): pass\n@pytest.mark.xfail\ndef test_soon(): assert False",
    extras: {
      "first-hook": fixture("assert False"),
      "last-hook": fixture("yield; assert False"),
      "failing-twice": fixture("yield; assert False", "assert False"),
      interrupted: "def test_one(): raise KeyboardInterrupt\ndef test_two(): pass",
      many: '@pytest.mark.parametrize("n", range(100))\ndef test_many(n): assert n != 90',
    },
  }),
  conftest: { "conftest.py": "import missing" },
};
const subtests = (check: string): string =>
  `def test_one(self):\n        for n in range(4):\n            with self.subTest(n=n): assert ${check}`;
const group = (member: string): string =>
  `class Group(unittest.TestCase):\n    ${member}\n    def test_two(self): pass`;
const unittest = scenesOf({
  ...python,
  project: (tests) => ({ "test_sum.py": `import os, unittest\nclass Sum(unittest.TestCase):\n${tests}\n` }),
  test: (name, body) => `    def test_${name}(self): ${body}`,
  skips:
    '    @unittest.skip("no")\n    def test_later(self): pass\n    @unittest.expectedFailure\n    def test_soon(self): assert False',
  extras: {
    "first-hook": group("@classmethod\n    def setUpClass(cls): assert False"),
    "last-hook": group("@classmethod\n    def tearDownClass(cls): assert False"),
    "skipped-class": group('@classmethod\n    def setUpClass(cls): raise unittest.SkipTest("no")'),
    "nested-passing": group(subtests("True")),
    "nested-failing": group(subtests("n == 0")),
  },
});

const goTest = (name: string, body: string): string => `func Test_${name}(t *testing.T) { ${body} }`;
const goNested = (body: string): string =>
  goTest("parent", `t.Run("one", func(t *testing.T) { ${body} }); t.Run("two", func(t *testing.T) {})`);
const go = scenesOf({
  project: (tests) => ({
    "go.mod": "module sum\ngo 1.20\n",
    "sum.go": "package sum",
    "bare/bare.go": "package bare",
    "more/more_test.go": `package more\nimport "testing"\n${goTest("more", "")}`,
    "sum_test.go": `package sum\nimport ("fmt"; "os"; "testing")\nvar _, _ = fmt.Print, os.Exit\n${tests}`,
  }),
  test: goTest,
  good: "",
  bad: 't.Fatal("wrong")',
  print: `fmt.Print(${NOISE})`,
  exit: "os.Exit(0)",
  skips: [goTest("later", "t.Skip()"), goTest("soon", "t.Skip()")].join("\n"),
  broken: { "other/other_test.go": "package other\nvar x = missing" },
  extras: {
    "nested-passing": goNested(""),
    "nested-failing": goNested("t.Fail()"),
    panicking: goTest("one", 'go panic("stray"); select {}'),
    "last-hook": "func TestMain(m *testing.M) { m.Run(); os.Exit(1) }",
    "never-started": "func TestMain(m *testing.M) { os.Exit(0) }",
  },
});
const cargo = scenesOf({
  project: (tests) => ({
    "Cargo.toml": '[package]\nname = "sum"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": tests,
  }),
  test: (name, body) => `#[test]\nfn ${name}() { ${body} }`,
  good: "",
  bad: "assert_eq!(5, 4);",
  print: `println!(${NOISE});`,
  exit: "std::process::exit(0);",
  skips: '#[test]\n#[ignore]\nfn later() {}\n#[test]\n#[ignore = "no"]\nfn soon() {}',
  broken: { "tests/other.rs": "use missing;" },
  extras: {
    documented: "/// ```\n/// sum::one();\n/// ```\npub fn one() {}\n#[test]\n#[should_panic]\nfn two() { panic!() }",
  },
});

/** Two packages whose tests run side by side: one under node:test, and one under mocha. */
function workspace(scene: string): Files {
  const member = (name: string, test: string, files: Files = {}): [string, string][] =>
    Object.entries({ ...files, "package.json": JSON.stringify({ name, version: "1.0.0", scripts: { test } }) }).map(
      ([path, text]) => [`packages/${name}/${path}`, text],
    );
  return {
    "package.json": JSON.stringify({ name: "all", workspaces: ["packages/*"], packageManager: "npm@11.0.0" }),
    "pnpm-workspace.yaml": "packages: [packages/*]",
    "turbo.json": JSON.stringify({ tasks: { test: {} } }),
    Makefile: "test:\n\t-cd packages/a && node --test\n\tcd packages/b && mocha\n",
    ...Object.fromEntries([...member("a", "node --test", node[scene]), ...member("b", "mocha", mocha[scene])]),
  };
}
const workspaces = Object.fromEntries(["passing", "failing"].map((scene) => [scene, workspace(scene)]));

function only(scenes: Scenes, ...names: string[]): Scenes {
  return Object.fromEntries(Object.entries(scenes).filter(([name]) => names.includes(name)));
}
const basic = (scenes: Scenes): Scenes => only(scenes, "passing", "failing", "skipping", "broken");
const linked = (program: string): string => `ln -s "$(dirname "$(command -v ${program})")/.." node_modules; ${program}`;
const report = (command: string): string => `${command} >/dev/null 2>&1; cat report.xml`;

const RUNNERS: Record<string, [command: string, scenes: Scenes]> = {
  "node-tap": ["node --test --test-reporter=tap", node],
  "node-spec": ["node --test --test-reporter=spec", node],
  "node26-tap": ["node26 --test --test-reporter=tap", node],
  "node26-spec": ["node26 --test", node],
  "node-direct": ["node test/sum.test.js", only(node, "passing", "failing", "exiting")],
  tape: [`${linked("tape")} 'test/*.js'`, tap("tape")],
  tap: [`${linked("tap")} --disable-coverage --allow-empty-coverage`, tap("tap")],
  bats: ["bats .", bats],
  vitest: ["vitest run --globals", vitest],
  "vitest-verbose": ["vitest run --globals --reporter=verbose", basic(vitest)],
  "vitest-dot": ["vitest run --globals --reporter=dot", basic(vitest)],
  "vitest-tap": ["vitest run --globals --reporter=tap", basic(vitest)],
  jest: ["jest", jest],
  mocha: ["mocha", mocha],
  "mocha-tap": ["mocha --reporter tap", only(mocha, "passing", "failing", "skipping")],
  pytest: ["pytest", pytest],
  "pytest-q": ["pytest -q", pytest],
  "pytest-qq": ["pytest -qq", pytest],
  "pytest-v": ["pytest -v -s", basic(pytest)],
  "pytest-unittest": ["pytest", only(unittest, "nested-passing", "nested-failing")],
  unittest: ["python3 -m unittest", unittest],
  "unittest-v": ["python3 -m unittest -v", { ...basic(unittest), ...only(unittest, "skipped-class", "exiting") }],
  go: ["go test ./...", go],
  "go-v": ["go test -v ./...", go],
  "go-json": ["go test -json ./...", basic(go)],
  "go-cover": ["go test -cover ./...", basic(go)],
  "go-here": ["go test", basic(go)],
  cargo: ["cargo test --offline -- --test-threads 1", cargo],
  "cargo-q": ["cargo test --offline -q -- --test-threads 1", cargo],
  pnpm: ["echo {} >package.json; pnpm -r --no-bail test", workspaces],
  turbo: ["TURBO_TELEMETRY_DISABLED=1 turbo run test --continue --no-daemon --no-update-notifier", workspaces],
  concurrently: ["concurrently 'cd packages/a && node --test' 'cd packages/b && mocha'", workspaces],
  make: ["make -w test", workspaces],
  "junit-node": [report("node --test --test-reporter=junit --test-reporter-destination=report.xml"), basic(node)],
  "junit-vitest": [report("vitest run --globals --reporter=junit --outputFile=report.xml"), basic(vitest)],
  "junit-pytest": [
    report("pytest --junitxml=report.xml"),
    { ...basic(pytest), ...only(pytest, "failing-twice", "empty") },
  ],
};

const wanted = process.argv.slice(2);
for (const [id, [command, scenes]] of Object.entries(RUNNERS))
  for (const [scene, files] of Object.entries(scenes)) {
    if (wanted.length > 0 && !wanted.includes(id) && !wanted.includes(`${id}/${scene}`)) continue;
    const { output, folder } = runSample(command, files);
    const steady = output.replaceAll(folder, "/tmp/sample").replace(/ hostname="[^"]*"/g, "");
    saveFixture(`counts/${id}/${scene}.txt`, steady);
  }
