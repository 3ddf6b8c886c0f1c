import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { build, type Metafile } from "esbuild";
import { beforeAll, expect, test } from "vitest";
import { REPO } from "./support/sandbox.js";

/** A part may import from its own row and the rows above it. */
const LAYERS = [
  ["kernel", "system"],
  ["store", "hosts"],
  ["operations", "extensions", "importers"],
  ["terminal"],
  ["workflows"],
  ["runner", "mcp", "dashboard"],
  ["cli", "index.ts"],
];

const partOf = (path: string) => path.split("/")[1] as string;
const layerOf = (path: string) => LAYERS.findIndex((parts) => parts.includes(partOf(path)));
const sources = readdirSync(join(REPO, "src"), { recursive: true, encoding: "utf8" })
  .filter((name) => /(?<!\.d)\.tsx?$/.test(name))
  .map((name) => `src/${name.replaceAll("\\", "/")}`);
const kernel = sources.filter((path) => partOf(path) === "kernel");
let inputs: Metafile["inputs"];

beforeAll(async () => {
  const result = await build({
    absWorkingDir: REPO,
    entryPoints: sources,
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    packages: "external",
    outdir: "unwritten",
    write: false,
    metafile: true,
    logLevel: "silent",
    plugins: [
      {
        // Imports of types are erased before the graph is drawn, so each is repeated as a plain import.
        name: "type-imports",
        setup(plugin) {
          plugin.onLoad({ filter: /\.tsx?$/ }, ({ path }) => {
            const text = readFileSync(path, "utf8");
            const typed = [...text.matchAll(/^(?:import|export) type [^;=]*? from ("[^"]+");/gm)];
            return { contents: text + typed.map(([, from]) => `\nimport ${from};`).join(""), loader: "default" };
          });
          plugin.onResolve({ filter: /\.(css|html|svg|md)$/ }, ({ path }) => ({ path, external: true }));
        },
      },
    ],
  });
  inputs = result.metafile.inputs;
});

function importsWhere(matches: (from: string, to: string) => boolean) {
  return sources.flatMap((from) =>
    (inputs[from]?.imports ?? []).filter(({ path }) => matches(from, path)).map(({ path }) => `${from} -> ${path}`),
  );
}

test("every source file belongs to a layer", () => {
  expect(sources.filter((path) => layerOf(path) < 0)).toEqual([]);
});

test("the graph includes imports of types, and dynamic ones", () => {
  expect(importsWhere(() => true)).toContain("src/operations/core/commit.ts -> src/operations/notify/wake.ts");
  expect(importsWhere(() => true)).toContain("src/store/store.ts -> src/kernel/decide.ts");
});

test("imports run one way", () => {
  expect(importsWhere((from, to) => to.startsWith("src/") && layerOf(to) > layerOf(from))).toEqual([]);
});

test("no file imports itself by way of others, dynamically or for a type", () => {
  const cycles: string[] = [];
  const cleared = new Set<string>();
  const visit = (file: string, path: string[]) => {
    if (path.includes(file)) cycles.push([...path.slice(path.indexOf(file)), file].join(" -> "));
    if (path.includes(file) || cleared.has(file)) return;
    for (const next of inputs[file]?.imports ?? []) visit(next.path, [...path, file]);
    cleared.add(file);
  };
  for (const file of sources) visit(file, []);
  expect(cycles).toEqual([]);
});

test("no folder of the kernel or the operations holds more than 20 files", () => {
  const folders = sources.filter((path) => ["kernel", "operations"].includes(partOf(path))).map(dirname);
  expect([...new Set(folders)].filter((name) => folders.filter((other) => other === name).length > 20)).toEqual([]);
});

test("only commit.ts records a command without doing what follows from it", () => {
  const importsRecord = /import \{[^}]*\brecord\b[^}]*\} from "[^"]*transact\.js"/;
  expect(sources.filter((path) => importsRecord.test(readFileSync(join(REPO, path), "utf8")))).toEqual([
    "src/operations/core/commit.ts",
  ]);
});

test("only messages.ts in the kernel spells a command or a flag", async () => {
  const rules = kernel.filter((path) => path !== "src/kernel/messages.ts");
  const { outputFiles } = await build({
    absWorkingDir: REPO,
    entryPoints: rules,
    outdir: "unwritten",
    write: false,
    minifyWhitespace: true,
  });
  const wording = /["`'](loopx|git|npm) [a-z-]+|[ "`']--[a-z-]+|pytest|package\\?\.json/g;
  expect(outputFiles.flatMap(({ path, text }) => (text.match(wording) ?? []).map((use) => `${path}: ${use}`))).toEqual(
    [],
  );
});

test("the library does not load the command line", () => {
  expect(importsWhere((from, to) => to.startsWith("src/cli/") && partOf(from) !== "cli")).toEqual([]);
});

test("the kernel imports only itself and a glob matcher", () => {
  const allowed = /^(src\/kernel\/|picomatch\b|<runtime>)/;
  expect(importsWhere((from, to) => kernel.includes(from) && !allowed.test(to))).toEqual([]);
});

test("the kernel uses no clock, randomness or process", async () => {
  const impure = [
    "Date.now",
    "Math.random",
    "performance",
    "crypto",
    "process",
    "globalThis",
    "console",
    "fetch",
    "setTimeout",
    "setInterval",
  ];
  // `define` replaces only real uses of a global, never a word in a message or a local name.
  const { outputFiles } = await build({
    absWorkingDir: REPO,
    entryPoints: kernel,
    outdir: "unwritten",
    write: false,
    minifyWhitespace: true,
    define: Object.fromEntries(impure.map((name) => [name, `IMPURE.${name}`])),
  });
  expect(outputFiles.length).toBeGreaterThan(0);
  const uses = /IMPURE[\w.]+|new Date\b(?!\([^)])|(?<!new )\bDate\(/g;
  expect(outputFiles.flatMap(({ path, text }) => (text.match(uses) ?? []).map((use) => `${path}: ${use}`))).toEqual([]);
});

// The compiler does not read the tests, and several suites run only where their servers are installed.
test("every name that a test imports exists", async () => {
  const { errors } = await build({
    absWorkingDir: REPO,
    entryPoints: ["tests/**/*.test.ts"],
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    packages: "external",
    loader: { ".css": "empty" },
    outdir: "unwritten",
    write: false,
    logLevel: "silent",
  }).catch((failure) => failure);
  expect(errors.map(({ location, text }) => `${location?.file}: ${text}`)).toEqual([]);
});

test.each([
  ["which system it is", /process\.platform|\bplatform\b[^;]*from "node:os"/, "platform.ts"],
  ["the hostname", /\bhostname\b[^;]*from "node:os"/, "machine.ts"],
  ["how git's hooks are turned off", /core\.hooksPath=/, "platform.ts"],
  ["how a program is started on Windows", /from "cross-spawn"/, "start.ts"],
])("only the platform's seam knows %s", (_, sign, file) => {
  const code = (path: string) => readFileSync(join(REPO, path), "utf8").replace(/^\s*\/\/.*$/gm, "");
  expect(sources.filter((path) => sign.test(code(path)))).toEqual([`src/system/platform/${file}`]);
});
