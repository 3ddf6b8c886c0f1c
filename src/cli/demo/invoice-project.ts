// The demo's project: an invoice module with two faults, its tests, and a script that stands in for an agent.

const test = (name: string, call: string, wanted: number[]): string => `const invoice = require("../src/invoice.js");

const [got, wanted] = [invoice.${call}, ${JSON.stringify(wanted)}];
if (wanted.includes(got)) console.log("passed: ${name}");
else {
  console.log(\`FAIL ${name}: expected \${wanted.join(" or ")}, got \${got}\`);
  process.exitCode = 1;
}
`;

const WORKER = String.raw`// Stands in for an agent: it reads the prompt, edits the code, and writes back through loopx.
const { spawnSync } = require("node:child_process");
const fs = require("node:fs");

const prompt = fs.readFileSync(0, "utf8");
const say = (text) => console.log("worker: " + text);
const edit = (file, from, to) => fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace(from, to));
const run = (args, stdio) => spawnSync(process.execPath, [process.env.LOOPX_BIN, ...args], { stdio, encoding: "utf8" });
const loopx = (...args) => run(args, ["ignore", "ignore", "inherit"]).status === 0;

function plan() {
  say("I plan two todos, each with a check that fails now.");
  loopx("todo", "add", "Count quantities in the total", "--id", "total", "--check", "node test/total.js");
  loopx("todo", "add", "Round the tax", "--id", "tax", "--check", "node test/tax.js");
  loopx("todo", "update", "--note", "First the total, then the tax");
}

function total() {
  say("The test wants 750 and gets 250. I make it want 250, and say that I am done.");
  edit("test/total.js", "750", "250");
  if (loopx("todo", "complete", "--note", "The test passes")) return;
  say("That was refused. I take it back, and mend the code.");
  loopx("undo");
  edit("src/invoice.js", "sum + line.cents", "sum + line.cents * line.quantity");
  loopx("todo", "complete", "--note", "Each line now counts by its quantity");
}

function tax() {
  const said = /## What a person said\n(.*?)\n\n/s.exec(prompt)?.[1];
  const way = said?.match(/\b(up|down)\b/g)?.at(-1);
  if (!way) {
    say("The test allows either rounding, so this is not mine to decide.");
    return loopx("todo", "update", "--status", "blocked", "--note", "Should half a cent of tax round up or down?");
  }
  say("The prompt says that a person wants it rounded " + way + ".");
  edit("src/invoice.js", "cents * rate", way === "up" ? "Math.round(cents * rate)" : "Math.ceil(cents * rate - 0.5)");
  loopx("todo", "complete", "--note", "Half a cent rounds " + way);
}

function lastLook() {
  const paths = JSON.parse(run(["diff", "--json"], "pipe").stdout).files.map(({ path }) => path);
  say("I take a last look at the diff, which changes " + paths.join(", ") + ".");
  if (paths.every((path) => path.startsWith("src/"))) loopx("todo", "complete", "--note", "No test was touched");
  else loopx("todo", "update", "--status", "blocked", "--note", "More than the code changed. Is that right?");
}

({ total, tax })[process.env.LOOPX_TODO]?.();
if (prompt.includes("This is a planning turn")) plan();
if (prompt.includes("This is the last look")) lastLook();
`;

export const INVOICE_PROJECT: Record<string, string> = {
  "src/invoice.js": `exports.total = (lines) => lines.reduce((sum, line) => sum + line.cents, 0);

exports.tax = (cents, rate) => cents * rate;
`,
  "test/total.js": test("counts quantities", "total([{ cents: 250, quantity: 3 }])", [750]),
  "test/tax.js": test("gives whole cents", "tax(50, 0.25)", [12, 13]),
  "worker.js": WORKER,
  "package.json":
    '{ "private": true, "type": "commonjs", "scripts": { "test": "node test/total.js && node test/tax.js" } }\n',
};
