// How long the dashboard takes until a person can answer its first question.
import type { Browser } from "playwright-core";
import { launchChromium, startDashboard } from "../browser.js";
import { ENV, loopx, median, printTable, timeMs } from "./measure.js";
import { repository, type Size, seed, todoText } from "./seed.js";

const RUNS = 5;
const QUESTION = "May the old client be removed?";
const PROJECTS: [string, Size][] = [
  ["10 todos", { open: 10 }],
  ["10,000 open todos, 100,000 events", { open: 10_000, finished: 30_000 }],
];

/** Each visit has a new server and a new browser context, so that neither has anything cached. */
async function firstScreen(browser: Browser, root: string): Promise<{ listenMs: number; pageMs: number }> {
  const page = await browser.newPage();
  const start = performance.now();
  const { url, stop } = await startDashboard(root, ENV);
  try {
    const listening = performance.now();
    await page.goto(url, { waitUntil: "commit" });
    await page.waitForFunction(
      (texts) => texts.every((text) => document.body?.textContent.includes(text)),
      [QUESTION, todoText(1)],
    );
    await page.getByRole("button", { name: /^Approve/ }).click({ trial: true });
    return { listenMs: listening - start, pageMs: performance.now() - listening };
  } finally {
    await page.close();
    await stop();
  }
}

export async function benchDashboard(): Promise<void> {
  const projects = [];
  for (const [index, [name, size]] of PROJECTS.entries()) {
    const root = await seed(repository(`dashboard-${index}`), size);
    timeMs(loopx(root, ["gate", "ask", QUESTION, "--blocks", "new-0"]));
    projects.push({ name, root, visits: [] as Awaited<ReturnType<typeof firstScreen>>[] });
  }
  const browser = await launchChromium();
  try {
    for (let run = -1; run < RUNS; run++) {
      for (const { root, visits } of projects) {
        const visit = await firstScreen(browser, root);
        if (run >= 0) visits.push(visit);
      }
    }
  } finally {
    await browser.close();
  }
  const results = projects.map(({ name, visits }) => ({
    name,
    listenMs: median(visits.map(({ listenMs }) => listenMs)),
    pageMs: median(visits.map(({ pageMs }) => pageMs)),
  }));
  const tinyMs = results[0]?.pageMs as number;
  console.log(
    `Chromium ${browser.version()}; median of ${RUNS} visits, from opening the address until the board shows and Approve takes a click. Target: at most 1500 ms.\n`,
  );
  printTable([
    ["project", "first screen", "× the tiny project", "server start, before it"],
    ...results.map(({ name, listenMs, pageMs }) => [
      name,
      `${pageMs.toFixed(0)} ms`,
      (pageMs / tinyMs).toFixed(2),
      `${listenMs.toFixed(0)} ms`,
    ]),
  ]);
}
