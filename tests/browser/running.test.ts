import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { pidSpace, startOf } from "../../src/system/liveness.js";
import { REPO, Sandbox } from "../support/sandbox.js";
import { faultsAtBothWidths } from "./faults.js";
import { button, section, serve, visit } from "./visit.js";

function planned() {
  const box = new Sandbox();
  box.goal();
  return { box, id: box.add("Write the export") };
}

test("a running turn shows its latest lines as masked text, also past a full log, and can be stopped", async () => {
  const { box, id } = planned();
  const worker = `echo "<u>Reading</u> with $MY_API_KEY"; until test -e "$SCRATCH/go"; do sleep 0.1; done
    seq 200000; echo "Writing ${"export.csv ".repeat(30)}"; touch export.csv; sleep 600`;
  const run = box.start(["run", "--", "sh", "-c", worker], { env: { MY_API_KEY: "kept-from-the-page" } });
  const page = await visit(await serve(box));
  const running = section(page, "Running");
  await running.getByText("<u>Reading</u> with [masked]").waitFor();
  const time = running.getByText(/^\d+s$/);
  const earlier = await time.textContent();
  await expect.poll(() => time.textContent()).not.toBe(earlier);
  const place = await button(running, "Stop the run").boundingBox();
  expect(place?.y).toBeLessThan(page.viewportSize()?.height as number);

  box.write("../go", "");
  await running.getByText("Writing export.csv").waitFor();
  expect(await button(running, "Stop the run").boundingBox()).toEqual(place);
  expect(await faultsAtBothWidths(page)).toEqual([]);
  await button(running, "Stop the run").click();
  await run.done;
  await running.waitFor({ state: "hidden" });
  expect([box.todo(id).status, existsSync(box.path("export.csv"))]).toEqual(["open", true]);
});

test("a turn shows what it has spent before it is charged, and says when its runner is gone", async () => {
  const { box } = planned();
  const update = { sessionUpdate: "usage_update", used: 1500, size: 9000, cost: { amount: 0.42, currency: "USD" } };
  const steps = JSON.stringify([{ update }, { untilCancelled: true }]);
  const agent = [process.execPath, join(REPO, "tests/support/acp-agent.cjs"), steps];
  const run = box.start(["run", "--once", "--host", "acp", "--", ...agent]);
  const running = section(await visit(await serve(box)), "Running");
  await running.getByText("1.5K tokens · $0.42").waitFor();
  run.child.kill("SIGKILL");
  await running.getByText("Nobody runs it").waitFor();
  await button(running, "Stop the run").waitFor({ state: "hidden" });
});

test("a run shows between turns too, at the same height", async () => {
  const { box, id } = planned();
  box.ok(["gate", "ask", "Go on?", "--blocks", id]);
  const run = box.start(["run", "--wait", "--", "sleep", "600"]);
  const running = section(await visit(await serve(box)), "Running");
  await running.getByText("The run is between turns.").waitFor();
  await button(running, "Stop the run").waitFor();
  const between = await running.boundingBox();
  box.ok(["gate", "approve", "g1"]);
  await running.getByText("No output yet.").waitFor();
  expect((await running.boundingBox())?.height).toBe(between?.height);
  await button(running, "Stop the run").click();
  await run.done;
});

test("a night that was stopped is not all clear, and goes on from the page with its own worker", async () => {
  const { box, id } = planned();
  const worker = "test -e begun && loopx todo complete --note finished; touch begun";
  box.run(["go", "--here", "--no-sandbox", "--once", "--", "sh", "-c", worker]);
  const page = await visit(await serve(box));
  await page.getByText("The run has ended").waitFor();
  expect(await page.getByText(/All clear|Nothing needs you/).count()).toBe(0);
  expect(await faultsAtBothWidths(page)).toEqual([]);
  await button(page, "Go on with the run").click();
  const question = page.getByRole("heading", { name: /Is the objective met/ });
  await question.waitFor();
  expect(await question.innerText()).not.toContain("loopx goal close");
  expect(box.todo(id).status).toBe("done");
  await section(page, "Running").waitFor({ state: "hidden" });
  expect(await button(page, "Go on with the run").count()).toBe(0);
});

test("a run goes on from the page when an undo has broken the goal's check", async () => {
  const box = new Sandbox();
  box.run(["go", "Make it", "--check", "test -f made", "--no-sandbox", "--", "touch", "made"]);
  box.ok(["undo", "t1", "--cancel"]);
  const page = await visit(await serve(box));
  await button(page, "Close goal").click();
  const refusal = page.getByRole("alert").filter({ hasText: "The goal stays open" });
  expect(await refusal.innerText()).not.toContain("should-run");
  await button(page, "Go on with the run").click();
  await page.getByRole("heading", { name: /Is the objective met/ }).waitFor();
  await section(page, "Running").waitFor({ state: "hidden" });
});

test("a repair needs a person only while no run is there to take it on", async () => {
  const { box } = planned();
  box.run(["run", "--turns", "3", "--", "false"]);
  const page = await visit(await serve(box));
  const repair = page.getByRole("heading", { name: /Mend the environment/ });
  await repair.waitFor();
  // A real run is between two turns for only a moment, so this process stands in for one.
  const { pid } = process;
  const goal = box.ok(["status"]).goals[0].id;
  box.write(`.loopx/runs/${pid}.json`, JSON.stringify({ goal, pid, space: pidSpace(), processStart: startOf(pid) }));
  await page.reload();
  await section(page, "Running").waitFor();
  expect(await repair.count()).toBe(0);
});
