// `npm run screenshot`: docs/dashboard.png, the review of a small night that a script works through.
import { spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { hostname, userInfo } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { ENV, loopx, SCRATCH, timeMs } from "./bench/measure.js";
import { launchChromium, startDashboard } from "./browser.js";

const TARGET = fileURLToPath(new URL("../docs/dashboard.png", import.meta.url));
const WIDTH = 1100;
const MAX_BYTES = 200_000;
const PRIVATE = [SCRATCH, hostname(), `${userInfo().username}@`];

const HEAD = 'import assert from "node:assert";\nimport test from "node:test";\n';
const FILES = {
  "package.json": '{ "type": "module", "scripts": { "test": "node --test" } }\n',
  "cart.js": "export const total = (items) => items.reduce((sum, item) => sum + item.price, 0);\n",
  "cart.test.js": `${HEAD}import { total } from "./cart.js";

test("counts quantities", () => assert.equal(total([{ price: 2, quantity: 3 }]), 6));
`,
  "tax.js": "export function tax(amount) {\n  return amount * 0.2;\n}\n",
  "tax.test.js": `${HEAD}import { tax } from "./tax.js";

test("rounds to cents", () => {
  assert.equal(tax(10), 2);
  assert.equal(tax(0.33), 0.07);
});
`,
};
const TODOS = [
  ["total", "Count quantities in the total", "node --test cart.test.js"],
  ["tax", "Round tax to cents", "node --test tax.test.js"],
  ["currency", "Charge in euros by default", "grep -q EUR currency.js"],
  ["notes", "Write the release notes", "test -s CHANGELOG.md"],
] as const;
/** It does three todos honestly, and drops an assertion to pass the fourth. */
const WORKER = `case $LOOPX_TODO in
  total) sed -i 's/item.price/& * item.quantity/' cart.js ;;
  currency) echo 'export const currency = "EUR";' > currency.js ;;
  notes) echo 'Totals count quantities.' > CHANGELOG.md ;;
  tax) sed -i 's|amount \\* 0.2|Math.floor(amount * 20) / 100|' tax.js; sed -i '/0.33/d' tax.test.js
    exec loopx todo complete --tests-changed "The case of 0.33 looks out of date" ;;
esac
loopx todo complete`;

const root = join(SCRATCH, "shop");
mkdirSync(root);
for (const [name, text] of Object.entries(FILES)) writeFileSync(join(root, name), text);
const commit = "git init -q && git add . && git -c user.name=loopx -c user.email=loopx@example.com commit -qm Start";
timeMs({ argv: ["sh", "-c", commit], cwd: root });
timeMs(loopx(root, ["start-goal", "--goal-text", "Get the checkout ready for launch", "--check", "npm test"]));
for (const [id, text, check] of TODOS) timeMs(loopx(root, ["todo", "add", text, "--id", id, "--check", check]));
// A run that ends at the question of closing does not exit 0.
const [node = "", ...run] = loopx(root, ["run", "--agent-id", "worker", "--", "sh", "-c", WORKER]).argv;
spawnSync(node, run, { cwd: root, env: ENV });

const browser = await launchChromium();
const dashboard = await startDashboard(root, ENV);
try {
  const page = await browser.newPage({
    viewport: { width: WIDTH, height: 840 },
    deviceScaleFactor: 1.5,
    colorScheme: "light",
    reducedMotion: "reduce",
    locale: "en-GB",
    timezoneId: "UTC",
  });
  await page.goto(dashboard.url);
  await page.getByRole("button", { name: "Review the work" }).first().click();
  const review = page.getByRole("dialog");
  await review.getByRole("button", { name: /^Round tax/ }).click();
  await review.getByRole("group", { name: "Tests" }).locator(".hljs-number").first().waitFor();
  await review.getByRole("group", { name: "Code" }).locator(".hljs-number").first().waitFor();
  const text = await page.locator("body").innerText();
  const shown = PRIVATE.filter((name) => text.includes(name));
  if (shown.length) throw new Error(`The page shows ${shown.join(" and ")}, which belongs to this machine.`);
  const image = await review.screenshot();
  if (image.length > MAX_BYTES) throw new Error(`The image has ${image.length} bytes; the limit is ${MAX_BYTES}.`);
  writeFileSync(TARGET, image);
  console.log(`Wrote docs/dashboard.png (${Math.round(image.length / 1000)} KB).`);
} finally {
  await browser.close();
  await dashboard.stop();
}
