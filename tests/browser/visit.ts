// A sandbox's dashboard, open in Chromium.
import type { Browser, BrowserContextOptions, Locator, Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { launchChromium, startDashboard } from "../../scripts/browser.js";
import type { CallOptions, Sandbox } from "../support/sandbox.js";

export const DESKTOP = { width: 1280, height: 800 };
export const PHONE = { width: 375, height: 740 };

let browser: Browser;
beforeAll(async () => {
  browser = await launchChromium();
});
afterAll(() => browser?.close());

export async function serve(box: Sandbox, options?: CallOptions) {
  const { url, stop } = await startDashboard(box.dir, box.env(options));
  onTestFinished(stop);
  return url;
}

/** Any test fails whose page asks another origin for anything, breaks its content policy, throws or opens an alert. */
export async function visit(url: string, options?: BrowserContextOptions) {
  const context = await browser.newContext({ viewport: DESKTOP, reducedMotion: "reduce", ...options });
  const faults: string[] = [];
  await context.route(
    (target) => target.origin !== new URL(url).origin,
    (route) => {
      faults.push(`request to ${route.request().url()}`);
      return route.abort();
    },
  );
  const page = await context.newPage();
  page.on("pageerror", (error) => faults.push(String(error)));
  page.on("console", (message) => message.text().includes("Content Security Policy") && faults.push(message.text()));
  page.on("dialog", (dialog) => {
    faults.push(`${dialog.type()}: ${dialog.message()}`);
    return dialog.dismiss();
  });
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  await page.goto(url);
  return page;
}

export const needsYou = (page: Page) => page.getByRole("region", { name: /^Needs you/ });

export const section = (page: Page, name: string) => page.getByRole("region", { name, exact: true });

export const button = (within: Page | Locator, name: string | RegExp) =>
  within.getByRole("button", { name, exact: true });

/** Waits until every part of the page has its data. */
export async function settled(page: Page) {
  await section(page, "Spend").waitFor();
  await expect.poll(() => page.getByText("Loading…").count()).toBe(0);
}
