// Bundles the command line, its launcher and the library into dist/. `--no-types` skips the declarations.
import { createHash } from "node:crypto";
import { copyFileSync, existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { type BuildOptions, build, type Metafile, type Plugin } from "esbuild";
import { POLLS } from "../src/cli/polls.js";
import { noticesFor, packagesOf, sbomFor } from "./bundled.js";
import { writeDeclarations } from "./declarations.js";
import { buildWithUsedParts } from "./unused-parts.js";

const ROOT = join(dirname(fileURLToPath(import.meta.url)), "..");
const DIST = join(ROOT, "dist");

// esbuild and the type checker are Go programs, which otherwise spend a fifth of this build collecting garbage.
process.env.GOGC ??= "400";

/** Large libraries that few commands use. Each is a bundle of its own, which loads when it is imported. */
const SEPARATE = [
  "@dagrejs/dagre",
  "yaml",
  "csv-stringify/sync",
  "diff",
  "diff2html",
  "jsonc-parser",
  "smol-toml",
  "sax",
  "markdown-it",
  "open",
  "@agentclientprotocol/sdk",
  "@secretlint/secretlint-rule-preset-recommend",
];

/** Source files that are bundles of their own, with the libraries that they import. */
const OWN_BUNDLES: Record<string, string> = {
  // The MCP SDK has two entry points that share classes, so one file joins them.
  "src/mcp/sdk.ts": "mcp-sdk.cjs",
  "src/store/postgres/driver.ts": "postgres.cjs",
  "src/cli/words.ts": "words.cjs",
};

/**
 * Imports that the bundles fill with something cheaper to load, by importer. Every command pays for these at its start,
 * which is the only reason to add one. A library's own files are never replaced, so its fixes reach users.
 */
const REPLACED: [importer: RegExp, id: string, source: string][] = [
  // graceful-fs is Node's fs with retries for a process that has run out of file handles. A lock opens no file.
  [/proper-lockfile/, "graceful-fs", 'module.exports = require("node:fs");'],
  // signal-exit takes over the process's signals to tidy up at exit, and can swallow one that loopx has to see.
  // Without it a process that dies leaves what a kill -9 would: a lock that others take over, or an unused draft.
  [/proper-lockfile/, "signal-exit", "module.exports = () => () => {};"],
  [/write-file-atomic/, "signal-exit", "exports.onExit = () => () => {};"],
  // The same object. Requiring it by name reads each of its properties, which opens the standard streams.
  [/commander/, "node:process", "module.exports = process;"],
  // The same two modules, loaded at their first use. Few commands match a glob, and commander never starts a program.
  [
    /commander/,
    "node:child_process",
    'module.exports = new Proxy({}, { get: (_, key) => require("node:child_process")[key] });',
  ],
  // Only the synchronous half of `which` is used by a claim, and this module brings several others with it.
  [
    /isexe/,
    "node:fs/promises",
    'module.exports = new Proxy({}, { get: (_, key) => require("node:fs/promises")[key] });',
  ],
  [
    /kernel/,
    "picomatch/posix.js",
    'export default { makeRe: (...args) => require("picomatch/posix.js").makeRe(...args) };',
  ],
];

const trimmed: Plugin = {
  name: "trimmed",
  setup(plugin) {
    const stems = Object.keys(OWN_BUNDLES).map((source) => basename(source, ".ts"));
    plugin.onResolve({ filter: new RegExp(`/(${stems.join("|")})\\.js$`) }, ({ path, resolveDir }) => {
      const name = OWN_BUNDLES[relative(ROOT, join(resolveDir, path)).split(sep).join("/").replace(/js$/, "ts")];
      return name ? { path: `./${name}`, external: true } : undefined;
    });
    plugin.onResolve({ filter: /^[@a-z]/ }, ({ path, importer, kind, namespace }) => {
      if (SEPARATE.includes(path) && kind !== "entry-point" && importer.startsWith(join(ROOT, "src")))
        return { path: `./${fileFor(path)}`, external: true };
      const index = REPLACED.findIndex(
        ([from, id]) => namespace === "file" && id === path && from.test(importer.slice(ROOT.length)),
      );
      return index < 0 ? undefined : { path: String(index), namespace: "replaced" };
    });
    plugin.onLoad({ filter: /./, namespace: "replaced" }, ({ path }) => ({
      contents: REPLACED[Number(path)]?.[2],
      resolveDir: ROOT,
    }));
  },
};

/**
 * The commands of every turn and every hook each get a bundle without the others' code. Even code
 * that never runs costs time to read, and this keeps new features from slowing these down.
 */
const EVERYDAY = ["quota", "todo", "hook"];

/** Leaves out the other words' commands, the workflows' commands and the Python dialect. */
function only(word: string): Plugin {
  return {
    name: "only",
    setup(plugin) {
      plugin.onResolve({ filter: /^\.\/(commands[/.]|python-dialect\/)/ }, ({ path }) =>
        path === `./commands/${word}.js` ? undefined : { path, external: true },
      );
    },
  };
}

/** The polled commands are readers. They import these only now and then, and always before they have written or printed anything. */
const NOT_FOR_READERS = [
  "monitors/poll",
  "goals/quota",
  "set-back",
  "checkpoints/(pending|prune|mirror)",
  "status-views",
  "status/refresh",
  "past",
  "fix",
  "replay",
  "programs",
];

/** A reader's bundle leaves those out. In place of such an import, the launcher runs the command again in a fuller bundle. */
const readingOnly: Plugin = {
  name: "reading-only",
  setup(plugin) {
    plugin.onResolve({ filter: new RegExp(`/(${NOT_FOR_READERS.join("|")})\\.js$`) }, ({ kind }) =>
      kind === "dynamic-import" ? { path: "./run-in-full", external: true } : undefined,
    );
  },
};

function fileFor(library: string): string {
  return `${library.replace("@", "").replace(/\W/g, "-")}.cjs`;
}

function entryOf(library: string): BuildOptions {
  // The default import of a CommonJS bundle is its whole `module.exports`.
  const footer = { js: "module.exports = module.exports.default;" };
  if (library === "markdown-it") return { footer };
  // Without a URL of its own, open uses the system's xdg-open.
  if (library === "open") return { footer, define: { "import.meta.url": '""' } };
  // Node 20 has no `navigator`. Without one, pg tells which runtime it is in by making a Response, which loads fetch.
  if (library.endsWith("postgres/driver.ts")) return { define: { navigator: '{"userAgent":"Node.js"}' } };
  // jsonc-parser's main file is UMD, whose requires a bundler cannot follow.
  return library === "jsonc-parser" ? { mainFields: ["module"] } : {};
}

/** The source files that have code in some bundle. */
const inputs = new Set<string>();

function noteInputs(metafile: Metafile | undefined): void {
  for (const output of Object.values(metafile?.outputs ?? {}))
    for (const [input, { bytesInOutput }] of Object.entries(output.inputs)) if (bytesInOutput > 0) inputs.add(input);
}

/** Writes a file whole or not at all, since another process may be starting from it. */
function publish(name: string, content: string): void {
  writeFileSync(join(DIST, `${name}.${process.pid}`), content);
  renameSync(join(DIST, `${name}.${process.pid}`), join(DIST, name));
}

/** A bundle for a browser: NAME.js, and NAME.css if it has styles. */
async function bundlePage(entry: string, name = "dashboard"): Promise<void> {
  const { outputFiles, metafile } = await build({
    absWorkingDir: ROOT,
    entryPoints: { [name]: entry },
    // The page loads the diff viewer on demand.
    external: ["./viewer.js"],
    outdir: DIST,
    bundle: true,
    format: "esm",
    target: "es2022",
    minify: true,
    legalComments: "none",
    metafile: true,
    write: false,
  });
  noteInputs(metafile);
  for (const { path, text } of outputFiles) publish(basename(path), text);
}

/** Writes a bundle for Node, and gives its hash. */
async function bundle(entry: string, name: string, options: BuildOptions = {}): Promise<string> {
  const { outputFiles = [], metafile } = await buildWithUsedParts({
    absWorkingDir: ROOT,
    entryPoints: [entry],
    bundle: true,
    platform: "node",
    target: "node20",
    format: "cjs",
    minifyWhitespace: true,
    minifySyntax: true,
    minifyIdentifiers: name.startsWith("cli-") || name === "words.cjs",
    lineLimit: 200,
    legalComments: "none",
    // Code run through vm.Script has no import(); it becomes a require that is just as lazy.
    supported: { "dynamic-import": false },
    plugins: [trimmed],
    metafile: true,
    write: false,
    ...options,
  });
  noteInputs(metafile);
  // esbuild escapes strings and names, but leaves regular expressions as they were written.
  const code = (outputFiles[0]?.text ?? "").replace(
    /[\u0080-\uffff]/g,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  publish(name, code);
  return createHash("sha256").update(code).digest("hex").slice(0, 16);
}

mkdirSync(DIST, { recursive: true });
const entries: Parameters<typeof bundle>[] = [
  ["src/cli/main.ts", "cli.cjs"],
  ...EVERYDAY.map(
    (word): Parameters<typeof bundle> => ["src/cli/main.ts", `cli-${word}.cjs`, { plugins: [only(word), trimmed] }],
  ),
  ...POLLS.map((words): Parameters<typeof bundle> => {
    const plugins = [readingOnly, only(words[0] as string), trimmed];
    return ["src/cli/main.ts", `cli-${words.join("-")}.cjs`, { plugins }];
  }),
  ...Object.entries(OWN_BUNDLES).map(([source, name]): Parameters<typeof bundle> => [source, name, entryOf(source)]),
  ["src/cli/relay.ts", "relay.cjs"],
  ["src/dashboard/server/archive-worker.ts", "dashboard-worker.cjs"],
  ...SEPARATE.map((library): Parameters<typeof bundle> => [library, fileFor(library), entryOf(library)]),
];
const hashes = Object.fromEntries(await Promise.all(entries.map(async (entry) => [entry[1], await bundle(...entry)])));
await bundle("src/cli/launch.ts", "launch.cjs", { define: { BUNDLE_HASHES: JSON.stringify(hashes) } });
// The providers that ship with loopx are extensions like any other: a manifest and a program.
const PROVIDERS = "src/extensions/providers";
for (const name of existsSync(join(ROOT, PROVIDERS)) ? readdirSync(join(ROOT, PROVIDERS)) : []) {
  mkdirSync(join(DIST, "extensions", name), { recursive: true });
  copyFileSync(
    join(ROOT, PROVIDERS, name, "loopx-extension.json"),
    join(DIST, "extensions", name, "loopx-extension.json"),
  );
  await bundle(`${PROVIDERS}/${name}/main.ts`, `extensions/${name}/main.cjs`, { plugins: [], minifyIdentifiers: true });
}
const prelude =
  'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url); const __filename = require("node:url").fileURLToPath(import.meta.url); const __dirname = require("node:url").fileURLToPath(new URL(".", import.meta.url));';
await bundle("src/index.ts", "index.js", {
  format: "esm",
  minifyWhitespace: false,
  banner: { js: prelude },
});
const page = join(ROOT, "src/dashboard/web/main.tsx");
if (existsSync(page)) await bundlePage(page);
await bundlePage(join(ROOT, "src/dashboard/web/review/viewer.ts"), "dashboard-viewer");
for (const name of readdirSync(DIST))
  if (name.endsWith(".cjs") && name !== "launch.cjs" && !hashes[name]) rmSync(join(DIST, name));
await bundlePage(join(ROOT, "src/dashboard/report/reader.ts"), "report");
const packages = packagesOf(ROOT, inputs);
publish("NOTICES.txt", noticesFor(packages));
publish("sbom.cdx.json", sbomFor(ROOT, packages));

if (!process.argv.includes("--no-types")) writeDeclarations(ROOT, DIST);
