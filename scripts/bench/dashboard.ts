// How long the dashboard takes until a person can answer its first question, and until they can read a large diff.
import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Browser, Page } from "playwright-core";
import { launchChromium, startDashboard } from "../browser.js";
import { BIN, ENV, loopx, median, printTable, timeMs } from "./measure.js";
import { repository, type Size, seed, todoText } from "./seed.js";

const RUNS = Number(process.env.BENCH_ROUNDS ?? 9);
const QUESTION = "May the old client be removed?";
const DIFF = { files: 200, linesEach: 100 };
/** BENCH_AGAINST names another checkout, already built, whose first screen is timed in turn with this one's. */
const OTHER_BIN = process.env.BENCH_AGAINST && resolve(process.env.BENCH_AGAINST, "bin/loopx.cjs");

interface Case {
  name: string;
  root: string;
  bin: string;
  /** Gives the time of whatever follows the first screen. */
  next?(page: Page): Promise<number>;
}

interface Visit {
  listenMs: number;
  pageMs: number;
  nextMs?: number;
}

/** Each visit has a new server and a new browser context, so that neither has anything cached. */
async function visit(browser: Browser, { root, bin, next }: Case): Promise<Visit> {
  const page = await browser.newPage();
  const start = performance.now();
  const { url, stop } = await startDashboard(root, ENV, bin);
  try {
    const listening = performance.now();
    await page.goto(url, { waitUntil: "commit" });
    await page.waitForFunction(
      (texts) => texts.every((text) => document.body?.textContent.includes(text)),
      [QUESTION, todoText(1)],
    );
    await page.getByRole("button", { name: /^Approve/ }).click({ trial: true });
    return { listenMs: listening - start, pageMs: performance.now() - listening, nextMs: await next?.(page) };
  } finally {
    await page.close();
    await stop();
  }
}

/** From the click on its card until every file is listed and the first is highlighted. */
async function openDiff(page: Page): Promise<number> {
  const card = page.locator(".card", { hasText: todoText(2) });
  await card.click({ trial: true });
  const start = performance.now();
  await card.click();
  await page.waitForFunction(
    (files) => document.querySelectorAll(".file").length === files && document.querySelector(".file .hljs-keyword"),
    DIFF.files,
  );
  return performance.now() - start;
}

async function project(name: string, size: Size, files?: number): Promise<string> {
  const root = await seed(repository(`dashboard-${name}`, files), size);
  timeMs(loopx(root, ["gate", "ask", QUESTION, "--blocks", "new-0"]));
  return root;
}

async function withLargeDiff(): Promise<string> {
  const root = await project("diff", { open: 10 }, DIFF.files);
  timeMs(loopx(root, ["todo", "claim", "new-2"]));
  for (let n = 0; n < DIFF.files; n++) {
    const lines = Array.from(
      { length: DIFF.linesEach },
      (_, k) => `export const route${k} = client.get("/${n}/${k}");\n`,
    );
    writeFileSync(join(root, "src", `part${Math.floor(n / 100)}`, `module${n}.js`), lines.join(""), { flag: "a" });
  }
  timeMs(loopx(root, ["todo", "complete", "new-2"]));
  return root;
}

export async function benchDashboard(): Promise<void> {
  const projects = Object.entries({
    "10 todos": await project("tiny", { open: 10 }),
    "10,000 open todos, 100,000 events": await project("large", { open: 10_000, finished: 30_000 }),
  });
  const cases: Case[] = [
    ...projects.map(([name, root]) => ({ name, root, bin: BIN })),
    ...(OTHER_BIN ? projects.map(([name, root]) => ({ name: `${name}, other checkout`, root, bin: OTHER_BIN })) : []),
    { name: "10 todos, one with a large diff", root: await withLargeDiff(), bin: BIN, next: openDiff },
  ];
  const visits = cases.map((): Visit[] => []);
  const browser = await launchChromium();
  try {
    for (let run = -1; run < RUNS; run++) {
      for (const [index, each] of cases.entries()) {
        const times = await visit(browser, each);
        if (run >= 0) visits[index]?.push(times);
      }
    }
  } finally {
    await browser.close();
  }
  const ms = (index: number, part: keyof Visit = "pageMs"): number =>
    median(visits.at(index)?.map((times) => times[part] as number) ?? []);
  console.log(
    `Chromium ${browser.version()}; median of ${RUNS} visits, from opening the address until the board shows and Approve takes a click. Target: at most 1500 ms.\n`,
  );
  printTable([
    ["project", "first screen", "× the tiny project", "× the other checkout", "server start, before it"],
    ...cases.map(({ name }, index) => [
      name,
      `${ms(index).toFixed(0)} ms`,
      (ms(index) / ms(0)).toFixed(2),
      OTHER_BIN && index < projects.length ? (ms(index) / ms(index + projects.length)).toFixed(2) : "",
      `${ms(index, "listenMs").toFixed(0)} ms`,
    ]),
  ]);
  const diffMs = ms(-1, "nextMs");
  console.log(
    `A diff of ${DIFF.files} files and ${DIFF.files * DIFF.linesEach} lines opens in ${diffMs.toFixed(0)} ms, ${(diffMs / ms(-1)).toFixed(2)} × its project's first screen. Target: under 2.\n`,
  );
}
