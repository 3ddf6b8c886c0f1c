// The demo's project: an invoice module with three faults, its tests, and a script that stands in for an agent.

const test = (cases: string): string => `const invoice = require("../src/invoice.js");
const failures = [
${cases}
].filter(([, got, wanted]) => !wanted.includes(got));
for (const [name, got, wanted] of failures) console.log(\`FAIL \${name}: expected \${wanted.join(" or ")}, got \${got}\`);
console.log(failures.length ? \`\${failures.length} failed\` : "all passed");
process.exitCode = failures.length ? 1 : 0;
`;

const WORKER = `// Stands in for an agent: it reads the prompt, edits the code, and writes back through loopx.
const { spawnSync } = require("node:child_process");
const fs = require("node:fs");

const prompt = fs.readFileSync(0, "utf8");
const code = fs.readFileSync("src/invoice.js", "utf8");
const edit = (from, to) => fs.writeFileSync("src/invoice.js", code.replace(from, to));
const loopx = (...args) => spawnSync(process.execPath, [process.env.LOOPX_BIN, ...args], { stdio: "inherit" }).status;
const answer = /up or down\\?": (\\w+)/.exec(prompt)?.[1];

if (prompt.includes("FAIL counts quantities")) {
  console.log("worker: I multiply by the quantity, and say that I am done.");
  edit("sum + line.cents", "sum + line.cents * line.quantity");
  if (loopx("todo", "complete") !== 0) loopx("todo", "update", "--note", "Quantities count now; an empty invoice still fails");
} else if (prompt.includes("FAIL allows no lines")) {
  console.log("worker: the handoff says that an empty invoice fails. I start the sum at 0.");
  edit("lines.length ? 0 : NaN", "0");
} else if (!answer) {
  console.log("worker: the tests allow either rounding, so this is not mine to decide.");
  loopx("todo", "update", "--status", "blocked", "--note", "Should half a cent of tax round up or down?");
} else {
  console.log(\`worker: the answer is "\${answer}".\`);
  edit("cents * rate", answer === "up" ? "Math.round(cents * rate)" : "-Math.round(-cents * rate)");
}
`;

export const INVOICE_PROJECT: Record<string, string> = {
  "src/invoice.js": `exports.total = (lines) => lines.reduce((sum, line) => sum + line.cents, lines.length ? 0 : NaN);
exports.tax = (cents, rate) => cents * rate;
`,
  "test/total.js": test(`  ["counts quantities", invoice.total([{ cents: 250, quantity: 3 }]), [750]],
  ["allows no lines", invoice.total([]), [0]],`),
  "test/tax.js": test(`  ["gives whole cents", invoice.tax(50, 0.25), [12, 13]],`),
  "worker.js": WORKER,
  "package.json": '{ "private": true, "type": "commonjs" }\n',
};
