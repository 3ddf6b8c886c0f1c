// Runs the built launcher once for each line that arrives on descriptor 3, and answers with the exit code on
// descriptor 4, followed by 1 if it takes no more. Each command gets its own arguments, folder, environment and clock,
// and evaluates its bundle anew.
const { readSync, writeSync } = require("node:fs");
const { setImmediate: turn, setTimeout: sleep } = require("node:timers/promises");
const vm = require("node:vm");

const [node, , bin, timeoutMs] = process.argv;
const realNow = Date.now;
const exit = process.exit.bind(process);

// Only compiled code is kept between commands.
const { Script } = vm;
const scripts = new Map();
vm.Script = function compiledOnce(source, options) {
  if (!scripts.has(options.filename)) scripts.set(options.filename, new Script(source, options));
  return scripts.get(options.filename);
};

function nextRequest() {
  const chunks = [];
  while (chunks.at(-1)?.at(-1) !== 10) {
    const chunk = Buffer.allocUnsafe(4096);
    const size = readSync(3, chunk);
    if (size === 0) exit(0);
    chunks.push(chunk.subarray(0, size));
  }
  return JSON.parse(Buffer.concat(chunks));
}

/** Work that a command leaves behind must end with it, and only a real exit does that. */
async function finish(code) {
  const pending = () => process.getActiveResourcesInfo();
  // A child that was killed a moment ago has yet to be reaped.
  const isReaping = () => pending().length > 0 && pending().every((kind) => /^(Process|Pipe)Wrap$/.test(kind));
  for (let tries = 0; tries < 10 && isReaping(); tries++) await sleep(2).then(turn);
  const isLast = pending().length > 0;
  writeSync(4, Buffer.of(code, Number(isLast)));
  if (isLast) exit(code);
  setImmediate(serve);
}

function serve() {
  const { args, cwd, env } = nextRequest();
  process.chdir(cwd);
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, env);
  process.argv = [node, bin, ...args];
  Date.now = () => realNow() + Number(env.TEST_CLOCK_SHIFT_MS ?? 0);
  const timer = setTimeout(exit, Number(timeoutMs), 1);
  process.exit = (code) => {
    clearTimeout(timer);
    process.emit("exit", code);
    for (const event of ["exit", "SIGINT", "SIGTERM", "SIGHUP"]) process.removeAllListeners(event);
    finish(code);
    // The launcher hands this on to code that must never resume.
    return new Promise(() => {});
  };
  for (const file of Object.keys(require.cache)) delete require.cache[file];
  require(bin);
}

serve();
