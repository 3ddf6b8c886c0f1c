// Writes fixtures/failures/TOOL/SCENE.txt by running each tool on a small failing project.
// Usage: npx tsx scripts/capture-failures.ts [TOOL…], with jest, pytest-3, go and cargo on the PATH.
import { runSample, saveFixture } from "./sample-run.js";

/** Each test by name, with the value that it gets. All of them want 4. */
const SCENES: Record<string, Record<string, number>> = {
  first: { adds: 5, carries: 6, rounds: 4 },
  rewritten: { extra: 4, rounds: 4, carries: 6, adds: 5 },
  "other-value": { adds: 7, carries: 6, rounds: 4 },
  "other-test": { adds: 4, carries: 6, rounds: 5 },
  fewer: { adds: 5, carries: 4, rounds: 4 },
  broken: { adds: 5, carries: 6, rounds: 4 },
};

interface Tool {
  command: string;
  file: string;
  head: string;
  /** `local` names a variable and is printed, so that a rewrite changes code frames and logs. */
  test: (name: string, got: number, local: string) => string;
  tail?: string;
  others?: Record<string, string>;
}

const script = (assertion: (local: string) => string) => (name: string, got: number, local: string) =>
  `test("${name}", () => {\n  const ${local} = ${got};\n  console.log("${local}");\n  ${assertion(local)};\n});`;
const expects = { test: script((local) => `expect(${local}).toBe(4)`), head: 'describe("sum", () => {', tail: "});" };
const node = {
  file: "sum.test.mjs",
  head: 'import assert from "node:assert/strict";\nimport { describe, test } from "node:test";\ndescribe("sum", () => {',
  test: script((local) => `assert.equal(${local}, 4)`),
  tail: "});",
};
const go = {
  file: "sum_test.go",
  head: 'package sum\nimport "testing"',
  test: (name: string, got: number, local: string) =>
    `func Test_${name}(t *testing.T) {\n t.Run("small", func(t *testing.T) {\n  ${local} := ${got}\n  if ${local} != 4 { t.Fatalf("got %d, want 4", ${local}) }\n  t.Log("${local}")\n })\n}`,
  others: { "go.mod": "module sum\ngo 1.20\n" },
};
const TOOLS: Record<string, Tool> = {
  "node-tap": { ...node, command: "node --test --test-reporter=tap" },
  "node-spec": { ...node, command: "node --test --test-reporter=spec" },
  vitest: { ...expects, file: "sum.test.js", command: "vitest run --globals" },
  jest: { ...expects, file: "sum.test.js", command: "jest", others: { "package.json": "{}" } },
  pytest: {
    command: "pytest-3",
    file: "test_sum.py",
    head: "",
    test: (name, got, local) =>
      `def test_${name}():\n    ${local} = ${got}\n    print("${local}")\n    assert ${local} == 4`,
  },
  go: { ...go, command: "go test ./..." },
  "go-verbose": { ...go, command: "go test -v ./..." },
  cargo: {
    command: "cargo test --offline",
    file: "src/lib.rs",
    head: "",
    test: (name, got, local) =>
      `#[test]\nfn ${name}() {\n    let ${local} = ${got};\n    println!("${local}");\n    assert_eq!(${local}, 4);\n}`,
    others: { "Cargo.toml": '[package]\nname = "sum"\nversion = "0.1.0"\nedition = "2021"\n' },
  },
  ...Object.fromEntries(
    Object.entries({ tsc: false, "tsc-pretty": true }).map(([id, pretty]): [string, Tool] => [
      id,
      {
        command: `tsc --noEmit --pretty ${pretty} sum.ts`,
        file: "sum.ts",
        head: "",
        test: (name, got, local) => `export const ${local}_${name}: 4 = ${got} as { ${name}: 1 } & ${got};`,
      },
    ]),
  ),
};

const wanted = process.argv.slice(2);
for (const [id, tool] of Object.entries(TOOLS)) {
  if (wanted.length > 0 && !wanted.includes(id)) continue;
  for (const [scene, tests] of Object.entries(SCENES)) {
    const [local, gap] = scene === "rewritten" ? ["total", "\n".repeat(7)] : ["value", "\n"];
    const body = Object.entries(tests).map(([name, got]) => tool.test(name, got, local));
    const source = [tool.head, ...body, tool.tail ?? "", scene === "broken" ? "let = = ;" : ""].join(gap);
    const { status, output } = runSample(tool.command, { ...tool.others, [tool.file]: source });
    if (status === 0) throw new Error(`${id} did not fail:\n${output}`);
    saveFixture(`failures/${id}/${scene}.txt`, output);
  }
}
