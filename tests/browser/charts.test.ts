import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Locator } from "playwright-core";
import { expect, test } from "vitest";
import type { Step } from "../../src/kernel/decide.js";
import { commit } from "../../src/operations/core/commit.js";
import { closeSession, openSession } from "../../src/operations/core/session.js";
import { projectIn } from "../support/library.js";
import { Sandbox } from "../support/sandbox.js";
import { faults } from "./faults.js";
import { button, DESKTOP, PHONE, section, serve, settled, visit } from "./visit.js";

const SCREENS = [
  { viewport: DESKTOP, colorScheme: "light" },
  { viewport: PHONE, colorScheme: "dark" },
] as const;
/** Its offset is no whole hour, and its clocks never change. */
const KATHMANDU = { timezoneId: "Asia/Kathmandu" };
const inKathmandu = (time: string) =>
  `${new Date(Date.parse(time) + 345 * 60_000).toISOString().slice(0, 16).replace("T", " ")} GMT+5:45`;
const HEBREW = "תקן CSV היום";

/** Whether the title's first word is drawn to the right of its last. */
const readsFromTheRight = (title: Locator) =>
  title.evaluate((element) => {
    const text = element.firstChild as Text;
    const [first = 0, last = 0] = [0, text.length - 1].map((offset) => {
      const range = new Range();
      range.setStart(text, offset);
      range.setEnd(text, offset + 1);
      return range.getBoundingClientRect().left;
    });
    return first > last;
  });

/** Starts a goal and takes its turns in one commit, since hundreds of commands would take a minute. */
async function spend(box: Sandbox, goalId: string, turns: number, costUsd: number) {
  box.goal("--goal-id", goalId, "--slots", "none", "--stall-limit", "none");
  const session = openSession({ cwd: box.dir, env: box.env({ agent: "worker" }), goalId }, []);
  const steps = Array.from({ length: turns }, (_, n) => `${goalId}-${n}`).flatMap((id): Step[] => [
    { type: "addTodos", goal: goalId, todos: [{ id, text: HEBREW }] },
    { type: "writeBack", todo: id, status: "done", note: "Done", costUsd, work: { changes: [] } },
  ]);
  const context = { checkout: { revision: "start", clean: true }, need: { agents: ["worker"] } };
  await commit(session, { type: "batch", steps }, context);
  await closeSession(session);
}

test("each goal's spend is whole however many turns came after, and the charts add up to the tile", async () => {
  const box = new Sandbox();
  await spend(box, "early", 10, 5);
  await spend(box, "late", 350, 1);
  const url = await serve(box);
  for (const screen of SCREENS) {
    const page = await visit(url, { ...screen, ...KATHMANDU });
    await settled(page);
    const spendOf = (goal: string) => page.getByRole("figure", { name: `Spend of ${goal}` }).textContent();
    expect(await spendOf("early")).toMatch(/Cost \$50\.00.*\$50\.00 in 10 turns, .* GMT\+5:45$/);
    expect(await spendOf("late")).toMatch(/Cost \$350\.00.*\$350\.00 in 350 turns/);
    expect(await button(page, /^Spent/).textContent()).toMatch(/\$400\.00.*360 turns/);
    expect(await section(page, "Timeline").textContent()).toMatch(/worker 360 turns.* GMT\+5:45$/);
    expect(await readsFromTheRight(page.locator(".chart-title", { hasText: HEBREW }).first())).toBe(true);
    expect(await faults(page)).toEqual([]);
    await page.close();
  }
  box.ok(["goal", "abandon", "--goal-id", "early", "--note", "Enough"]);
  const page = await visit(url);
  await section(page, "Spend").getByText("1 ended goal spent $50.00 in 10 turns.").waitFor();
  box.ok(["todo", "complete", box.add("Report no cost"), "--note", "Done"], { agent: "worker" });
  await section(page, "Spend").getByText("at least $350.00 in 351 turns").waitFor();
  await button(page, /^Spent at least \$400\.00/).waitFor();
});

test("a report of 40 todos is whole on paper, reads from the right where a title does, and tells the reader's time", async () => {
  const box = new Sandbox();
  box.goal();
  const project = projectIn(box);
  const typed = "Parse 2026-01-05T09:00:00.000Z";
  for (let n = 0; n < 40; n++) {
    const after = n === 0 ? [] : [`step${n - 1}`];
    await project.addTodo({ id: `step${n}`, text: [HEBREW, typed][n] ?? `Step ${n}`, after });
  }
  box.ok(["todo", "complete", "step0", "--note", "Fixed", "--cost-usd", "2"], { agent: "a" });
  const { turn } = box.ok(["todo", "claim", "step1"], { agent: "a" });
  const { at, file } = box.ok(["report", "--html", join(box.scratch, "report.html")], { env: { TZ: "Asia/Tokyo" } });
  const url = pathToFileURL(file).href;
  const nodes = box.ok(["graph"]).nodes.length;
  for (const screen of SCREENS) {
    const page = await visit(url, { ...screen, ...KATHMANDU });
    const text = await page.locator("main").innerText();
    for (const part of [inKathmandu(at), `until ${inKathmandu(turn.lease_expires_at)}`, typed, "step39 Step 39"])
      expect(text).toContain(part);
    expect(text).not.toMatch(/GMT\+9|:\d\d UTC/);
    for (const title of [".chart-scroll .chart-title", ".prose bdi"])
      expect(await readsFromTheRight(page.locator(title, { hasText: HEBREW })), title).toBe(true);
    expect(await faults(page)).toEqual([]);

    // The width of an A4 sheet within its margins.
    await page.setViewportSize({ width: 718, height: 1000 });
    await page.emulateMedia({ media: "print" });
    const boxes = await page
      .locator(".chart-node")
      .evaluateAll((all) => all.map((node) => node.getBoundingClientRect().toJSON()));
    expect(boxes.filter(({ left, right, width }) => left >= 0 && right <= 718 && width > 130)).toHaveLength(nodes);
    expect(await page.getByText("after step38", { exact: true }).isVisible()).toBe(true);
  }
  const withoutScript = await visit(url, { javaScriptEnabled: false, ...KATHMANDU });
  expect(await withoutScript.locator("header time").last().textContent()).toContain("GMT+9");
});

test("a report shows each todo's doubts and diff as text, folds and limits large files, and keeps private ones out", async () => {
  const box = new Sandbox();
  const numbered = (word: string, length: number) => Array.from({ length }, (_, n) => `${word} ${n}\n`).join("");
  box.write("price.js", "exports.price = 1;\n");
  box.write("price.test.js", 'require("node:assert").equal(require("./price.js").price, 2);\n');
  for (const name of ["dos.txt", "run.sh", "old.txt", "cut.txt"]) box.write(name, `${name}\nend\n`);
  box.commit();
  box.goal("--private", "customers/**");
  const id = box.add("Raise the price", "--check", "node price.test.js");
  const markup = '</script><img src="x" onerror="alert(1)">';
  box.ok(["todo", "claim", id], { agent: "a" });
  box.write("price.js", `exports.price = 1;\n    // ${markup} \u202e\n`);
  box.write("price.test.js", "// Nothing is checked.\n");
  box.write("customers/list.txt", "Hidden name\n");
  box.write("dos.txt", "dos.txt\r\nend\r\n");
  box.write("cut.txt", "cut.txt\nend");
  box.sh("chmod +x run.sh; mv old.txt new.txt");
  box.write("large.txt", numbered("Large", 400));
  box.write("huge.txt", numbered("Huge", 2500));
  box.ok(["todo", "complete", id, "--tests-changed", "It was in the way"], { agent: "a" });
  const { file, unverified } = box.ok(["report", "--html", "../report.html"]);
  expect(box.read(file)).not.toMatch(/Hidden name|Huge 1/);
  for (const screen of SCREENS) {
    const page = await visit(pathToFileURL(file).href, screen);
    const todo = page.getByRole("article", { name: `Changes of ${id}` });
    const [code, tests] = (await todo.innerText()).split(/^Tests \+1 −1$/m);
    for (const part of [
      `In doubt: ${unverified.items[0].doubts[0].message}`,
      "customers/list.txt added (private)",
      "dos.txt the ending of 2 lines changed from LF to CRLF +2",
      "cut.txt the ending of 1 line changed from LF to none +1",
      "run.sh made executable",
      "new.txt added the same content as the removed old.txt",
      "price.js +1",
      `huge.txt added (too large to show: loopx diff ${id})`,
      `    // ${markup} <U+202E>`,
    ])
      expect(code).toContain(part);
    expect(tests).toContain("// Nothing is checked.");
    expect(code).not.toContain("Large 399");
    expect(await faults(page)).toEqual([]);
    await todo.locator("summary", { hasText: "large.txt" }).click();
    await todo.getByText("Large 399").waitFor();
  }
});
