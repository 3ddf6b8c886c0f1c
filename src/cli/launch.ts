// Loads the bundles through V8's code cache, which is most of the difference between a command
// that costs twice a bare Node start and one that costs little more. Everything works without it.
import {
  closeSync,
  fstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { Script } from "node:vm";
import { AWAITED, INSIDE_VARIABLE, type Order, RUNNER_VARIABLE } from "../system/sandbox/relay.js";
import { pollIn } from "./polls.js";

/** Written by the build: each bundle's content hash. V8 itself would run a stale cache after an edit of the same length. */
declare const BUNDLE_HASHES: Record<string, string>;

const KEEP_MS = 30 * 24 * 60 * 60 * 1000;
const WRAPPER_START = "(function(module,exports,require,__filename,__dirname){";
const WRAPPER_END = "\n})";

/** The cache is executable, so it lives in the user's own folder and never in a project. */
function cacheFolder(): string | undefined {
  const { XDG_CACHE_HOME, LOCALAPPDATA, HOME, LOOPX_NO_CODE_CACHE } = process.env;
  const base = XDG_CACHE_HOME || LOCALAPPDATA || (HOME && join(HOME, ".cache"));
  return base && !LOOPX_NO_CODE_CACHE ? join(base, "loopx") : undefined;
}

function readCache(path: string): Buffer | undefined {
  try {
    const isOwn = statSync(path).uid === (process.getuid?.() ?? 0);
    return isOwn ? readFileSync(path) : undefined;
  } catch {
    return undefined;
  }
}

function writeCache(path: string, script: Script): void {
  const folder = dirname(path);
  const draft = `${path}.${Math.random().toString(36).slice(2)}`;
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    for (const name of readdirSync(folder)) {
      if (statSync(join(folder, name)).mtimeMs < Date.now() - KEEP_MS) rmSync(join(folder, name), { force: true });
    }
    writeFileSync(draft, script.createCachedData(), { flush: true });
    renameSync(draft, path);
  } catch {
    // A home that cannot be written only makes the next start slower.
  }
}

/**
 * A bundle as a function's text. The bundles are ASCII, and latin1 is the cheapest way to read that. The file is read
 * straight into its wrapper, because each further copy of the code costs memory and may bring on a garbage collection.
 */
function sourceOf(filename: string): string {
  const fd = openSync(filename, "r");
  const end = WRAPPER_START.length + fstatSync(fd).size;
  const bytes = Buffer.allocUnsafeSlow(end + WRAPPER_END.length);
  for (let at = bytes.write(WRAPPER_START); at < end; ) at += readSync(fd, bytes, at, end - at, null) || end;
  closeSync(fd);
  bytes.write(WRAPPER_END, end);
  return bytes.toString("latin1");
}

const loaded = new Map<string, unknown>();

/** Each command has its own cache, made after it ran, so that it holds just the functions that it uses. */
function load(name: string, command: string): unknown {
  const filename = join(__dirname, name);
  const folder = cacheFolder();
  const cache = folder && join(folder, `${BUNDLE_HASHES[name]}-${process.version}-${process.arch}-${command}`);
  const cachedData = cache ? readCache(cache) : undefined;
  const script = new Script(sourceOf(filename), { filename, cachedData });
  if (cache && (!cachedData || script.cachedDataRejected)) {
    // A failure or a usage error ends early, and would leave a cache without the command's own code.
    process.once("exit", (code) => code !== 1 && code !== 2 && writeCache(cache, script));
  }
  const bundle = { exports: {} };
  const requireBundle = (id: string): unknown =>
    id.startsWith("./") ? (loaded.get(id) ?? load(id.slice(2), "library")) : require(id);
  script.runInThisContext()(bundle, bundle.exports, requireBundle, filename, __dirname);
  loaded.set(`./${name}`, bundle.exports);
  return bundle.exports;
}

// npm only warns of a wrong engine, and the failure that follows would read as a bug.
const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
if (major < 20 || major === 21 || minor < (major === 20 ? 15 : major === 22 ? 2 : 0)) {
  console.error(`loopx needs Node 20.15 or later (22.2 on the 22 line), and this is ${process.versions.node}.`);
  process.exit(1);
}

function runHere(args: string[]): void {
  const line = pollIn(args) ?? (load("words.cjs", "library") as typeof import("./words.js")).readCommandLine(args);
  const [noun = "help", verb = ""] = line.words;
  const key = ["todo", "quota", "gate", "goal", "monitor", "effect", "hook"].includes(noun) ? `${noun}-${verb}` : noun;

  const own = line.python ? [] : [...new Set([`cli-${key}.cjs`, `cli-${noun}.cjs`])];
  const bundles = [...own.filter((name) => name in BUNDLE_HASHES), "cli.cjs"];
  const command = (line.python ? `python-${key}` : key).replace(/[^a-z-]/g, "").slice(0, 32);

  /** Runs the command in the smallest bundle that has not been tried. */
  const runInNext = (): void => {
    const { main } = load(bundles.shift() as string, command) as typeof import("./main.js");
    // `main` returns once all output is written, so there is nothing to wait for.
    main(line).then((code) => process.exit(code));
  };

  // A reader's bundle imports this in place of code that it lacks; see `readingOnly` in scripts/build.ts.
  // biome-ignore lint/suspicious/noThenProperty: the import takes it for a promise, and so never resumes.
  loaded.set("./run-in-full", { then: runInNext });
  runInNext();
}

/** Waits for the command that a sandbox's runner has started this process for. If the runner dies, none comes. */
function takeOrder(): void {
  const text = readFileSync(AWAITED.fd, "utf8");
  closeSync(AWAITED.fd);
  if (!text) process.exit(1);
  const { args, inside }: Order = JSON.parse(text);
  process.env[INSIDE_VARIABLE] = JSON.stringify(inside);
  process.argv = [...process.argv, ...args];
}

if (process.env[INSIDE_VARIABLE] === AWAITED.value) takeOrder();
// Inside a sandbox the runner carries the command out.
const runner = process.env[RUNNER_VARIABLE];
if (runner) (require(join(__dirname, "relay.cjs")) as typeof import("./relay.js")).relay(runner, process.argv.slice(2));
else runHere(process.argv.slice(2));
