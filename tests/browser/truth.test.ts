// The page says what is so, and an action does what was shown, once.
import { existsSync } from "node:fs";
import type { Page } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { HOUR, Sandbox } from "../support/sandbox.js";
import { faults } from "./faults.js";
import { button, DESKTOP, needsYou, PHONE, section, serve, settled, visit } from "./visit.js";

/** Each of the texts is on the page, and the page has no fault, at both widths. */
async function shows(page: Page, ...texts: (string | RegExp)[]) {
  for (const viewport of [PHONE, DESKTOP]) {
    for (const text of texts) await page.getByText(text).first().waitFor();
    await page.setViewportSize(viewport);
    expect(await faults(page), `${viewport.width} px`).toEqual([]);
  }
}

function asking(...questions: string[]) {
  const box = new Sandbox();
  box.goal();
  for (const question of questions) box.ok(["gate", "ask", question, "--blocks", box.add(`Act on: ${question}`)]);
  return box;
}

function finish(box: Sandbox, id: string) {
  box.ok(["todo", "claim", id], { agent: "ada" });
  box.ok(["todo", "complete", id, "--note", "Done"], { agent: "ada" });
}

const gates = (box: Sandbox) => box.ok(["gate", "list", "--all"]).gates;
const allClear = (page: Page) => page.getByText(/All clear|Nothing needs you/).count();

test("a quota that is used up and another goal's question are not all clear", async () => {
  const box = new Sandbox();
  const goal = box.goal("--slots", "1");
  const id = box.add("Read the orders");
  box.add("Write the export");
  const url = await serve(box);
  const page = await visit(url);
  await page.getByText("All clear").waitFor();
  finish(box, id);
  await shows(page, /The quota of 1 .* is used up/, "Work is held up");
  expect(await allClear(page)).toBe(0);

  box.ok(["quota", "set", "--slots", "5"]);
  const other = box.ok(["start-goal", "--goal-text", "Translate it"]).goal.id;
  box.ok(["gate", "ask", "Which language?", "--goal-id", other]);
  await page.goto(url.replace("#", `?goal=${goal}#`));
  await shows(page, "Other goals need you");
  expect(await allClear(page)).toBe(0);
  await button(needsYou(page), other).click();
  await needsYou(page).getByText("Which language?").waitFor();
});

test("a runner that is killed shows in the words of status", async () => {
  const box = new Sandbox();
  const worker = 'touch "$SCRATCH/started"; while [ -d "$SCRATCH" ]; do sleep 0.2; done';
  const run = box.start(["go", "Make it", "--check", "test -f made", "--no-sandbox", "--", "sh", "-c", worker]);
  await expect.poll(() => existsSync(box.path("../started")) || run.output.stderr).toBe(true);
  const page = await visit(await serve(box));
  await page.getByText("All clear").waitFor();
  run.child.kill("SIGKILL");
  await page.getByText("it was killed").waitFor();
  // A button stands in for the sentence that names the command.
  const [died] = box.ok(["status"]).questions[0].question.split(" Its work is kept");
  await shows(page, died, /The runner of \S+ is gone/);
  await button(page, "Go on with the run").waitFor();
  expect(await allClear(page)).toBe(0);
});

test("a check that fails at closing stays with its output, and closing again leads to the next step", async () => {
  const box = new Sandbox();
  box.goal("--check", 'test ! -f "$SCRATCH/broken" || { echo "row $((3 + 4)) is missing"; false; }');
  finish(box, box.add("Write the export"));
  const page = await visit(await serve(box));
  box.write("../broken", "");
  await button(needsYou(page), "Close goal").click();
  await needsYou(page).getByText("a closing check fails").waitFor();
  await needsYou(page).getByRole("alert").getByText("The goal stays open").waitFor();
  await page.reload();
  await shows(page, "a closing check fails", "row 7 is missing");
  expect(await allClear(page)).toBe(0);

  box.sh('rm "$SCRATCH/broken"');
  await button(needsYou(page), "Close goal").click();
  await shows(page, "Review and deliver");
  await button(page, "Review and deliver").click();
  expect(page.url()).toContain("review=ship-the-export");
});

test("an abandoned goal counts its cancelled todos", async () => {
  const box = asking();
  finish(box, box.add("Read the orders"));
  for (const text of ["Write the export", "Announce it"]) box.add(text);
  box.ok(["goal", "abandon", "--note", "Not needed"]);
  const page = await visit(await serve(box));
  await button(page, /^Done 1 of 3 .*2 cancelled/).waitFor();
  await shows(page, "1 done, 0 to go, 2 cancelled");
});

test.for([DESKTOP, PHONE])(
  "a question settled elsewhere keeps its place and its draft at $width px",
  async (viewport) => {
    const box = asking("Which separator?", "Drop the old table?");
    const page = await visit(await serve(box), { viewport });
    await settled(page);
    await page.getByRole("textbox", { name: "Your answer to g1" }).fill("Semicolons");
    const approve = button(page, "Approve");
    await approve.first().hover();
    const next = await approve.last().boundingBox();
    box.ok(["gate", "answer", "g1", "Commas"]);
    await needsYou(page)
      .getByText(`g1 was answered by ${gates(box)[0].decided_by}`)
      .waitFor();
    expect(await approve.boundingBox()).toEqual(next);
    await page.mouse.down();
    await page.mouse.up();
    expect(await needsYou(page).getByRole("alert").textContent()).toContain("“Commas”");
    expect(await page.getByRole("textbox", { name: "What you had typed" }).inputValue()).toBe("Semicolons");
    expect(await faults(page)).toEqual([]);
    expect(gates(box)[1].status).toBe("pending");
    await button(needsYou(page), "Dismiss").click();
    await needsYou(page).getByText("g1 was answered").waitFor({ state: "hidden" });
  },
);

test("of two tabs that approve one question, the later one is told so", async () => {
  const url = await serve(asking("Drop the old table?"));
  const [first, second] = [await visit(url), await visit(url)];
  await second.route("**/api/action?*", async (route) => {
    await button(first, "Approve").click();
    await first.getByText("Approved g1.").waitFor();
    await route.continue();
  });
  const reply = second.waitForResponse("**/api/action?*");
  await button(second, "Approve").click();
  expect((await (await reply).json()).error.code).toBe("gate_decided");
  await shows(second, "g1 was approved by");
  expect(await second.getByRole("status").textContent()).toBe("");
  expect(await needsYou(first).getByRole("article").count()).toBe(0);
});

test("a pinned approval covers the files that were there when it was shown", async () => {
  const box = asking();
  box.add("Deploy", "--needs-approval", "production", "--pin-revision");
  const page = await visit(await serve(box));
  await settled(page);
  box.write("deploy.sh", "echo changed\n");
  // The page reads the project again, which must not move the approval to the new files.
  box.add("Announce it");
  await button(section(page, "Board"), /Announce it/).waitFor();
  await button(page, "Approve").click();
  await shows(page, "The files have changed since g1 was shown");
  expect(gates(box)[0].status).toBe("pending");
  await button(page, "I have looked at the files again").click();
  await button(page, "Approve").click();
  await expect.poll(() => gates(box)[0].status).toBe("approved");
});

test("Release ends only the turn that was shown", async () => {
  const box = asking();
  const id = box.add("Write the export");
  box.ok(["todo", "claim", id, "--ttl", "30m"], { agent: "ada" });
  const page = await visit((await serve(box)).replace("#", `?todo=${id}#`));
  await page.route(
    "**/api/action?*",
    (route) => {
      box.passTime(HOUR);
      box.ok(["todo", "claim", id], { agent: "bob" });
      return route.continue();
    },
    { times: 1 },
  );
  await button(page, "Release claim").click();
  await shows(page, "so nothing was released", "The turn of ada has ended.");
  expect(box.todo(id).claimed_by).toBe("bob");
  await button(page, "Show the new turn of bob").click();
  await button(page, "Release claim").click();
  await expect.poll(() => box.todo(id).claimed_by).toBe(null);
});

test("a suspended server shows as stale, and a draft outlasts a reload and a restart", async () => {
  const box = asking("Which separator?");
  async function launch() {
    const server = box.start(["dashboard", "--no-open", "--json"]);
    onTestFinished(() => void server.child.kill("SIGCONT"));
    await expect.poll(() => server.output.stdout).toContain("\n");
    return { ...server, url: JSON.parse(server.output.stdout).url as string };
  }
  const server = await launch();
  const page = await visit(server.url);
  const answer = page.getByRole("textbox", { name: "Your answer to g1" });
  await answer.fill("Semi");
  await page.reload();
  expect(await answer.inputValue()).toBe("Semi");

  server.child.kill("SIGSTOP");
  await shows(page, "may be stale");
  expect(await page.getByRole("banner").textContent()).not.toContain("Live");
  server.child.kill("SIGCONT");
  await page.getByRole("banner").getByText("Live").waitFor();

  server.child.kill("SIGTERM");
  await server.done;
  await answer.fill("Semicolons");
  await page.goto("about:blank");
  await page.goto((await launch()).url);
  expect(await answer.inputValue()).toBe("Semicolons");
});

test("a double click acts once, and so does a second press after a lost reply", async () => {
  const box = asking();
  const page = await visit(await serve(box));
  await button(page, "Pause").click();
  await button(page, "Resume").waitFor();
  const sent: string[] = [];
  page.on("request", (request) => request.method() === "POST" && sent.push(request.postDataJSON().action));
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });

  await button(page, "Add todo").click();
  await page.getByRole("textbox", { name: "What is to be done" }).fill("Document the export");
  await page.getByRole("textbox", { name: "Priority" }).fill("--priority");
  await button(page, "Add").click();
  await page.getByText('“Priority” needs a whole number from 0 to 4, not "--priority".').waitFor();
  await page.getByRole("textbox", { name: "Priority" }).fill("1");
  await page.route("**/api/action?*", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await button(page, "Add").click();
  await shows(page, "does not answer");
  await button(page, "Add").click();
  await shows(page, "nothing was done again");
  expect(sent).toEqual(["addTodo", "addTodo", "addTodo"]);
  const texts = box.ok(["todo", "list"]).todos.map(({ text }: { text: string }) => text);
  expect(texts.filter((text: string) => text === "Document the export")).toHaveLength(1);
});

test("rejecting names the todos that it holds up, and each then has a way on", async () => {
  const box = asking();
  const announce = box.add("Announce", "--after", box.add("Deploy", "--needs-approval", "production"));
  box.add("Invoice", "--after", announce);
  const page = await visit(await serve(box));
  await button(page, "Reject").click();
  await shows(page, "That holds up 2 other todos");
  expect(await page.getByRole("dialog").getByRole("listitem").allTextContents()).toEqual([
    `${announce} Announce`,
    expect.stringContaining("Invoice"),
  ]);
  await button(page, "Reject g1").click();
  await shows(page, "which was cancelled");
  await button(page, `Decide about ${announce}`).click();
  await button(page.getByRole("dialog"), /^Cancel/).waitFor();
});

test("the buttons of a question of scope say what becomes of the files", async () => {
  const box = asking();
  box.add("Write the export", "--scope", "src/**");
  box.run(["run", "--once", "--", "sh", "-c", "echo stray > notes.txt"]);
  const page = await visit(await serve(box));
  await shows(page, "leaves the changes unaccepted whatever they say");
  expect(await needsYou(page).locator("form button").allTextContents()).toEqual([
    "Keep the changes",
    "Undo them and cancel",
    "Go on without accepting",
  ]);
  await needsYou(page).getByRole("textbox").fill("Yes, keep it");
  await button(page, "Keep the changes").click();
  await expect.poll(() => gates(box)[0]).toMatchObject({ status: "approved", note: "Yes, keep it" });
  expect(box.read("notes.txt")).toBe("stray\n");
});

test("a stall on a worker that crashes shows its error", async () => {
  const box = new Sandbox();
  box.goal("--stall-limit", "1");
  box.add("Write the export");
  box.run(["run", "--", "sh", "-c", 'echo "no module named csv$((1 + 1))" >&2; exit 3']);
  const page = await visit(await serve(box));
  await needsYou(page).locator("pre:visible", { hasText: "no module named csv2" }).waitFor();
  await shows(page, "the worker exited with an error");
  expect(await needsYou(page).textContent()).not.toContain("loopx logs");
});
