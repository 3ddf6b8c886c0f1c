import { rmSync } from "node:fs";
import type { Locator, Page } from "playwright-core";
import { expect, test } from "vitest";
import { Sandbox } from "../support/sandbox.js";
import { faultsAtBothWidths } from "./faults.js";
import { button, PHONE, section, serve, settled, visit } from "./visit.js";

const card = (page: Page, text: RegExp) => button(section(page, "Board"), text);
const dialog = (page: Page, name: string) => page.getByRole("dialog", { name, exact: true });
const picker = (page: Page, name: string) => page.getByRole("combobox", { name, exact: true });
const choices = (page: Page, name: string) => picker(page, name).locator("option").allTextContents();
const hasFocus = (element: Locator) => element.evaluate((node) => node === document.activeElement);

function project() {
  const box = new Sandbox();
  box.goal();
  return box;
}

function neighbour(box: Sandbox, name: string, ...goals: string[]) {
  box.write(`../${name}/README.md`, "Another project.\n");
  for (const text of goals) box.ok(["start-goal", "--goal-text", text], { cwd: `../${name}` });
}

test("a search finds todos that no column has loaded, cancelled ones too, and stays in the address", async () => {
  const box = project();
  const ports = Array.from({ length: 40 }, (_, n) => `- [ ] Port module ${n}\n`);
  box.write("PLAN.md", `${ports.join("")}- [ ] Export the Café menu\n`);
  box.ok(["import", "PLAN.md"]);
  box.ok(["todo", "cancel", box.add("Print the café menu")]);
  box.ok(["todo", "claim", box.add("Price the menu")], { agent: "cook" });
  box.ok(["todo", "update", "--status", "done", "--note", "Priced"], { agent: "cook" });
  const page = await visit(await serve(box));
  const board = section(page, "Board");
  const search = page.getByRole("searchbox", { name: "Search todos" });
  await search.pressSequentially("MENU cafe\u0301");
  await board.getByText("2 found").waitFor();
  expect(await board.getByRole("heading", { level: 3 }).allTextContents()).toEqual(["Ready 1", "Cancelled 1"]);
  expect(await faultsAtBothWidths(page)).toEqual([]);

  await picker(page, "Show").selectOption("Cancelled");
  await page.reload();
  await board.getByText("1 found").waitFor();
  await card(page, /Print the café menu/).waitFor();
  await page.goBack();
  await board.getByText("2 found").waitFor();
  await page.goBack();
  await card(page, /Port module 0/).waitFor();
  expect(await search.inputValue()).toBe("");

  await picker(page, "Show").selectOption("Done, not verified");
  await board.getByText("1 found").waitFor();
  await card(page, /Price the menu/).waitFor();
  await search.fill(".* (");
  await board.getByText("No todo matches.").waitFor();
  await picker(page, "Show").selectOption("Any state");
  await search.fill("port module");
  await board.getByText("40 found").waitFor();
  for (const left of [34, 10]) await button(board, `Show more (${left} left)`).click();
  await card(page, /Port module 39/).waitFor();
});

test("a todo has an address: Back and Forward follow it, a new tab opens it, and the focus returns", async () => {
  const box = project();
  const first = box.add("Read the orders");
  const second = box.add("Write the export", "--after", first);
  const url = await serve(box);
  const page = await visit(url);
  await card(page, /Write the export/).press("Space");
  await button(dialog(page, `Todo ${second}`), first).click();
  await dialog(page, `Todo ${first}`).getByText("Read the orders").waitFor();
  await page.goBack();
  await dialog(page, `Todo ${second}`).getByText("Write the export").waitFor();
  await page.goBack();
  await expect.poll(() => hasFocus(card(page, /Write the export/))).toBe(true);
  await page.goForward();
  await dialog(page, `Todo ${second}`).waitFor();
  await page.keyboard.press("Escape");
  await expect.poll(() => page.url()).toBe(url);

  const opening = page.context().waitForEvent("page");
  await card(page, /Read the orders/).click({ modifiers: ["ControlOrMeta"] });
  const tab = await opening;
  await dialog(tab, `Todo ${first}`).getByText("Read the orders").waitFor();
  expect(page.url()).toBe(url);
  await button(tab, "Close").click();
  await expect.poll(() => hasFocus(card(tab, /Read the orders/))).toBe(true);

  await tab.goto(url.replace("#", "?todo=t99#"));
  await dialog(tab, "Todo t99").getByRole("alert").getByText("t99").waitFor();
  expect(await faultsAtBothWidths(tab)).toEqual([]);
  await button(tab, "Close").click();
  await expect.poll(() => hasFocus(section(tab, "Board"))).toBe(true);
});

test("a todo is edited, given a dependency, cancelled and reopened, and what waits for it has a way on", async () => {
  const box = project();
  const read = box.add("Read the orders\nfrom both shops", "--check", "false");
  const write = box.add("Write the export");
  const page = await visit(await serve(box), { viewport: PHONE });
  const open = async (text: RegExp) => {
    await page.keyboard.press("Escape");
    await card(page, text).click();
  };
  const waitFor = async (id: string, words: string) => {
    await button(page, "Dependencies").click();
    await page.getByRole("searchbox", { name: "Find a todo to wait for" }).fill(words);
    await button(page, `Wait for ${id}`).click();
  };
  const cancel = async () => {
    await open(/Read the orders/);
    await button(page, "Cancel todo").click();
    await page.getByText(`${write} waits for it`).waitFor();
    await button(page, `Cancel ${read}`).click();
    await button(page, "Reopen").waitFor();
  };

  await open(/Write the export/);
  await waitFor(read, "orders");
  await button(page, `Remove ${read}`).waitFor();
  await page.keyboard.press("Escape");
  await open(/Read the orders/);
  await waitFor(write, write);
  await page.getByRole("alert").getByText(`wait for each other for ever: ${read} → ${write} → ${read}`).waitFor();
  expect(await faultsAtBothWidths(page)).toEqual([]);
  await page.keyboard.press("Escape");

  await button(page, "Edit").click();
  await page.getByRole("textbox", { name: "What is to be done" }).press("ControlOrMeta+End");
  await page.keyboard.type(", daily");
  await page.getByRole("textbox", { name: "Check that proves it" }).clear();
  await picker(page, "Priority").selectOption("1");
  expect(await faultsAtBothWidths(page)).toEqual([]);
  await button(page, "Save").click();
  await dialog(page, `Edit ${read}`).waitFor({ state: "hidden" });
  const text = "Read the orders\nfrom both shops, daily";
  expect(box.todo(read)).toMatchObject({ text, check: null, priority: 1, after: [] });

  await cancel();
  await button(page, "Reopen").click();
  await button(page, "Cancel todo").waitFor();
  await cancel();
  await open(/Write the export/);
  await button(dialog(page, `Todo ${write}`), `Reopen ${read}`).click();
  await expect.poll(() => box.todo(read).status).toBe("open");
  await cancel();
  await open(/Write the export/);
  const goOn = button(dialog(page, `Todo ${write}`), `Go on without ${read}`);
  await goOn.waitFor();
  expect(await faultsAtBothWidths(page)).toEqual([]);
  await goOn.click();
  await expect.poll(() => box.todo(write).after).toEqual([]);
});

test("the pickers say where questions wait, and a broken project does not break the list", async () => {
  const box = project();
  neighbour(box, "second", "Alpha", "Beta");
  neighbour(box, "third", "Gamma");
  box.ok(["gate", "ask", "Go on?", "--goal-id", "beta"], { cwd: "../second" });
  box.sh("find ../third/.loopx -type f -exec sh -c 'echo damaged > \"$1\"' _ {} \\;");
  const page = await visit(await serve(box));
  const projects = ["project", "(1 for you) \u2068second\u2069", "(cannot be read) \u2068third\u2069"];
  await expect.poll(() => choices(page, "Project")).toEqual(projects);
  await picker(page, "Project").selectOption(box.path("../second"));
  await picker(page, "Goal").selectOption("alpha");
  await expect.poll(() => choices(page, "Goal")).toEqual(["All goals", "Alpha", "(1 for you) \u2068Beta\u2069"]);
  expect(await faultsAtBothWidths(page)).toEqual([]);
  box.ok(["gate", "approve", "g1"], { cwd: "../second" });
  await expect.poll(() => choices(page, "Goal")).toEqual(["All goals", "Alpha", "Beta"]);
  box.ok(["quota", "set", "--slots", "0", "--goal-id", "alpha"], { cwd: "../second" });
  await expect.poll(() => choices(page, "Goal")).toContain("(1 for you) \u2068Alpha\u2069");
  await page.goBack();
  await page.goBack();
  await card(page, /Ship the export/).waitFor();
});

test("deleting the open project leaves the picker, even if the dashboard was started there", async () => {
  const box = project();
  neighbour(box, "second", "Alpha");
  neighbour(box, "third", "Gamma");
  const url = await serve(box);
  const page = await visit(url);
  const gone = page.getByRole("alert").getByText("deleted or moved");
  await settled(page);
  rmSync(box.dir, { recursive: true });
  await gone.waitFor();
  expect(await section(page, "Board").count()).toBe(0);
  await page.reload();
  await picker(page, "Project").selectOption(box.path("../second"));
  await card(page, /Alpha/).waitFor();
  await settled(page);

  rmSync(box.path("../second"), { recursive: true });
  await gone.waitFor();
  await page.reload();
  await expect.poll(() => choices(page, "Project")).toContain("Choose a project");
  expect(await faultsAtBothWidths(page)).toEqual([]);
  await button(page, "Show the first project").click();
  await card(page, /Gamma/).waitFor();
});

/** Where each of these parts of an element's text begins on the screen, from the left. */
function lefts(element: Locator, parts: string[]) {
  return element.evaluate((root, wanted) => {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    const nodes: Text[] = [];
    while (walker.nextNode()) nodes.push(walker.currentNode as Text);
    const leftOf = (part: string) => {
      const node = nodes.find(({ data }) => data.includes(part)) as Text;
      const range = new Range();
      range.setStart(node, node.data.indexOf(part));
      range.setEnd(node, node.data.indexOf(part) + part.length);
      return range.getBoundingClientRect().left;
    };
    return wanted.toSorted((a, b) => leftOf(a) - leftOf(b));
  }, parts);
}

test("a right-to-left title reads from the right, and keeps its side of the id and the badge", async () => {
  const box = project();
  const id = box.add("ייצוא CSV מהיר!");
  const next = box.add("Announce it", "--after", id);
  box.ok(["gate", "ask", "Go on?", "--blocks", id]);
  const page = await visit(await serve(box));
  const title = ["!", "מהיר", "CSV", "ייצוא"];
  expect(await lefts(card(page, /CSV/), title.toReversed())).toEqual(title);
  const link = page.getByRole("list", { name: "Todos that wait for this" });
  expect(await lefts(link, [...title, id].toReversed())).toEqual([id, ...title]);
  await card(page, /CSV/).click();
  expect(await lefts(dialog(page, `Todo ${id}`).getByText("CSV").first(), title.toReversed())).toEqual(title);
  expect(await faultsAtBothWidths(page)).toEqual([]);
  await page.keyboard.press("Escape");
  await card(page, /Announce it/).click();
  await button(page, "Dependencies").click();
  const line = dialog(page, `What ${next} waits for`).getByRole("listitem");
  expect(await lefts(line, ["open", ...title, id])).toEqual([id, ...title, "open"]);
});
