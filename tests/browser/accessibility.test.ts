import { expect, test } from "vitest";
import { Sandbox } from "../support/sandbox.js";
import { faults } from "./faults.js";
import { button, DESKTOP, PHONE, section, serve, settled, visit } from "./visit.js";

/** Something in every section, and a long word that a narrow page must break. */
function busyProject() {
  const box = new Sandbox();
  box.goal("--max-cost-usd", "5");
  const turn = (agent: string, id: string, ...flags: string[]) => {
    box.ok(["todo", "claim", id], { agent });
    box.ok(["todo", "update", "--cost-usd", "1.10", ...flags], { agent });
  };
  const proved = box.add("Read the orders", "--check", "true");
  turn("reader", proved, "--status", "done");
  turn("writer", box.add("Choose a format"), "--status", "done", "--note", "CSV");
  const failing = box.add("Write the export", "--after", proved, "--check", "echo 'FAIL quotes commas'; false");
  turn("writer", failing, "--note", "Commas still break a row");
  box.ok(["gate", "ask", "Quote every field?", "--blocks", failing, "--option", "Always", "--option", "When needed"]);
  box.ok(["todo", "claim", box.add(`Document ${"exportOrders".repeat(10)}`)], { agent: "reader" });
  box.add("Announce it", "--after", failing);
  box.ok(["monitor", "add", "The build is green", "--command", "echo pending", "--every", "1h", "--until", "green"]);
  box.ok(["effect", "run", "--key", "tag-release", "--", "true"]);
  return box;
}

test("axe finds nothing serious and nothing overflows, in both themes and at both widths", async () => {
  const url = await serve(busyProject());
  for (const colorScheme of ["light", "dark"] as const) {
    for (const viewport of [DESKTOP, PHONE]) {
      const where = `${colorScheme}, ${viewport.width} px`;
      const page = await visit(url, { colorScheme, viewport });
      await settled(page);
      await page.getByText("What was tried").click();
      expect.soft(await faults(page), where).toEqual([]);
      await button(section(page, "Board"), /Write the export/).click();
      await page.getByRole("heading", { name: "Why it cannot run" }).waitFor();
      expect.soft(await faults(page), `${where}, a todo`).toEqual([]);
      await page.keyboard.press("Escape");
      await button(page, "Change quota").click();
      await page.getByRole("dialog", { name: "Change the quota" }).waitFor();
      expect.soft(await faults(page), `${where}, a form`).toEqual([]);
      await page.close();
    }
  }
});
