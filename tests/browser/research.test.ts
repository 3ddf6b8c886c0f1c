import { expect, test } from "vitest";
import { Sandbox } from "../support/sandbox.js";
import { faults } from "./faults.js";
import { button, DESKTOP, PHONE, section, serve, settled, visit } from "./visit.js";

test("the research section appears once a goal is a study, and plots each experiment", async () => {
  const box = new Sandbox();
  box.write("cost.json", '{"cost":100}');
  box.goal();
  const page = await visit(await serve(box));
  await settled(page);
  const research = section(page, "Research");
  expect(await research.count()).toBe(0);
  const commands = ["--evaluator", "cat cost.json", "--holdout", "cat ./cost.json"];
  box.ok(["research", "start", ...commands, "--metric", "cost:min", "--protect", "README.md"]);
  box.ok(["research", "propose", "Spend <b>less</b>"]);
  box.write("cost.json", '{"cost":40}');
  box.ok(["research", "record"]);
  box.ok(["research", "promote"], { agent: "bo" });
  await research.getByRole("img", { name: "cost over time (lower is better): 100 → 40" }).waitFor();
  expect(await research.locator("circle").count()).toBe(2);
  expect(await research.textContent()).toContain("promoted Spend <b>less</b>");
  await button(section(page, "Board"), /Verified/)
    .first()
    .click();
  const todo = page.getByRole("dialog");
  await todo.getByText("Done, verified by loopx.").waitFor();
  expect(await todo.textContent()).not.toContain("worker's word");
  for (const size of [DESKTOP, PHONE]) {
    await page.setViewportSize(size);
    expect(await faults(page)).toEqual([]);
  }
});
