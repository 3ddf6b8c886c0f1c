import axe from "axe-core";
import type { Page } from "playwright-core";
import { expect } from "vitest";
import { DESKTOP, PHONE } from "./visit.js";

/** What is wrong with the page as it stands: axe's violations, sideways scrolling and chart labels that overlap. */
export async function faults(page: Page) {
  await page.evaluate(axe.source);
  const { violations, passes } = await page.evaluate<axe.AxeResults>("axe.run({ preload: false })");
  expect(passes.map(({ id }) => id)).toContain("color-contrast");
  const overflow = await page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
  const collisions = await page.locator(".chart-axis").evaluateAll((axes) =>
    axes.flatMap((axis) => {
      const boxes = [...axis.querySelectorAll("text")]
        .map((text) => text.getBoundingClientRect())
        .filter(({ width }) => width);
      return boxes.some((box, n) => box.right > (boxes[n + 1]?.left ?? Infinity))
        ? [`labels overlap: ${axis.textContent}`]
        : [];
    }),
  );
  return [
    ...collisions,
    ...violations
      .filter(({ impact }) => impact === "serious" || impact === "critical")
      .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`)),
    ...(overflow > 0 ? [`${overflow} px wider than the screen`] : []),
  ];
}

/** The faults at desktop and at phone width. The page is left at the width that it had. */
export async function faultsAtBothWidths(page: Page) {
  const before = page.viewportSize() ?? DESKTOP;
  const found: string[] = [];
  for (const size of [DESKTOP, PHONE]) {
    await page.setViewportSize(size);
    found.push(...(await faults(page)).map((fault) => `${size.width} px: ${fault}`));
  }
  await page.setViewportSize(before);
  return found;
}
