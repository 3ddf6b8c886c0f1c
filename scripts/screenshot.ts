// `npm run screenshot`: docs/dashboard.png, from the demo's state while its question is pending.
import { writeFileSync } from "node:fs";
import { hostname, userInfo } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { ENV, loopx, SCRATCH, timeMs } from "./bench/measure.js";
import { launchChromium, startDashboard } from "./browser.js";

const TARGET = fileURLToPath(new URL("../docs/dashboard.png", import.meta.url));
const WIDTH = 1100;
const MAX_BYTES = 200_000;
const PRIVATE = [SCRATCH, hostname(), `${userInfo().username}@`];

const root = join(SCRATCH, "invoices");
timeMs(loopx(SCRATCH, ["demo", "--dir", root, "--until-question"]));
const browser = await launchChromium();
const dashboard = await startDashboard(root, ENV);
try {
  const page = await browser.newPage({
    viewport: { width: WIDTH, height: 800 },
    deviceScaleFactor: 1.5,
    colorScheme: "light",
    reducedMotion: "reduce",
    locale: "en-GB",
    timezoneId: "UTC",
  });
  await page.goto(dashboard.url);
  await page.getByText("round up or down").first().waitFor();
  await page.getByRole("region", { name: "Board" }).getByText("Mend the total").waitFor();
  const text = await page.locator("body").innerText();
  const shown = PRIVATE.filter((name) => text.includes(name));
  if (shown.length) throw new Error(`The page shows ${shown.join(" and ")}, which belongs to this machine.`);
  // The picture ends with the board: the charts of a few seconds' work say little.
  const board = await page.getByRole("region", { name: "Board" }).boundingBox();
  if (!board) throw new Error("The page shows no board.");
  const clip = { x: 0, y: 0, width: WIDTH, height: Math.ceil(board.y + board.height) + 20 };
  const image = await page.screenshot({ fullPage: true, clip });
  if (image.length > MAX_BYTES) throw new Error(`The image has ${image.length} bytes; the limit is ${MAX_BYTES}.`);
  writeFileSync(TARGET, image);
  console.log(`Wrote docs/dashboard.png (${Math.round(image.length / 1000)} KB).`);
} finally {
  await browser.close();
  await dashboard.stop();
}
