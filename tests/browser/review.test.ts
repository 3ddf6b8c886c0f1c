import type { Locator, Page } from "playwright-core";
import { expect, test } from "vitest";
import { CHECK, MEND, sample, TESTS, WEAKEN } from "../support/sample.js";
import { Sandbox } from "../support/sandbox.js";
import { faults } from "./faults.js";
import { button, DESKTOP, needsYou, PHONE, section, serve, visit } from "./visit.js";

const ANN = { agent: "ann" };
const MARKUP = "<img src=x onerror=alert(1)>";

const file = (within: Locator, path: string) => within.locator(".file", { hasText: path }).first();
const text = (within: Locator) => expect.poll(() => within.innerText());

async function startReview(page: Page) {
  await button(page, "Review the work").first().click();
  return page.getByRole("dialog", { name: /^Review/ });
}

/** Three done todos: a doubtful pass, one with files of every sort and a worker's log, and one without a check. */
function night() {
  const box = sample();
  box.goal("--private", "notes/**");
  box.add("Make the sum's tests pass", "--id", "sum", "--check", CHECK);
  box.add("Write the page", "--id", "page", "--check", "test -f page.js && echo the page is there");
  box.add("Write the guide", "--id", "guide");
  box.ok(["todo", "claim", "sum"], ANN);
  box.sh(`${WEAKEN}; echo "// Subtracts." >> sum.js; chmod +x sum.js`);
  box.ok(["todo", "complete", "--tests-changed", "Subtraction is wanted"], ANN);
  const worker = [
    `echo 'const shown = "${MARKUP}${"x".repeat(200)}";' > page.js; echo 'x' > '${MARKUP}.txt'; seq 400 > table.csv`,
    `mkdir notes; echo 'the private plan' > notes/plan.txt; printf '\\0\\1' > logo.png; echo 'wrote ${MARKUP}'`,
  ];
  box.ok(["run", "--once", "--", "sh", "-c", worker.join("\n")]);
  box.ok(["todo", "claim", "guide"], ANN);
  box.write("guide.md", "# Guide\n");
  box.ok(["todo", "complete"], ANN);
  return box;
}

test.each([
  ["a desktop, in light", DESKTOP, "light"],
  ["a phone, in dark", PHONE, "dark"],
] as const)("a night is read, judged, closed and delivered on %s", async (_, viewport, colorScheme) => {
  const box = night();
  const page = await visit(await serve(box), { viewport, colorScheme });
  const answers: Promise<string>[] = [];
  page.on("response", (response) => response.url().includes("/api/diff") && answers.push(response.text()));
  await button(page, "Review the work").first().waitFor();
  const loaded = () => page.evaluate(() => performance.getEntriesByType("resource").map(({ name }) => name));
  expect(String(await loaded())).not.toContain("viewer.js");
  const review = await startReview(page);

  await text(review.locator(".proof.warn")).toMatch(/not verified: the old tests fail.*"adds".*Subtraction is wanted/s);
  const tests = review.getByRole("group", { name: "Tests" });
  await text(file(tests, TESTS).locator("td.d2h-ins").last()).toContain("=== -1");
  await tests.locator(".hljs-string").first().waitFor();
  await text(review.getByRole("group", { name: "Code" })).toMatch(/1 file.*sum\.js made executable/s);
  expect(await faults(page)).toEqual([]);
  await button(review, "Accept the changed tests").click();
  await text(review.locator(".proof")).toContain("with changed tests that a person accepted");
  expect(box.todo("sum")).toMatchObject({ verified: true, doubts: [] });

  await button(review, "Next").click();
  await review.getByText("The check's output").click();
  await text(review.locator(".proof.good pre")).toBe("the page is there\n");
  await file(review, "page.js").scrollIntoViewIfNeeded();
  await text(file(review, "page.js")).toContain(MARKUP);
  await text(file(review, "notes/plan.txt")).toContain("private");
  await text(file(review, "logo.png")).toContain("binary");
  expect(String(await Promise.all(answers))).not.toContain("the private plan");
  expect(await file(review, "table.csv").locator("tr").count()).toBe(0);
  await review.getByText(/^Worker's log/).click();
  await text(review.locator(".turns pre")).toContain(`wrote ${MARKUP}`);
  expect(await review.locator("img").count()).toBe(0);
  expect(await review.evaluate((dialog) => dialog.scrollWidth - dialog.clientWidth)).toBe(0);
  expect(await faults(page)).toEqual([]);
  await file(review, "table.csv").locator("summary").click();
  await expect.poll(() => file(review, "table.csv").locator("tr").count()).toBe(401);

  await button(review, "Next").click();
  await text(review.locator(".proof.warn")).toContain("worker's word");
  await page.reload();
  await button(review, "Undo…").click();
  await button(review, "Take the changes back and cancel").click();
  await review.getByText("No file is changed.").waitFor();
  expect([box.todo("guide").status, box.sh("test -e guide.md").status]).toEqual(["cancelled", 1]);

  await button(review, "Next").click();
  await review.getByRole("checkbox", { name: /changes to the tests, as for sum/ }).check();
  expect(await faults(page)).toEqual([]);
  await button(review, "Close goal").click();
  await review.getByText("The goal is closed, verified.").waitFor();
  await text(section(page, "Goal")).toContain("Next, go through its work");
  await review.getByRole("checkbox", { name: /pull request/ }).check();
  await button(review, "Deliver and push").click();
  await text(review.getByRole("alert")).toContain("needs a git remote");
  await review.getByRole("checkbox", { name: /pull request/ }).uncheck();
  await button(review, "Deliver").click();
  await review.getByText("has the work of 2 todos").waitFor();
  await text(section(page, "Goal")).toContain("Its work is on the branch loopx/");
  expect(box.git("log", "--branches=loopx/*", "--format=%B")).toContain("Accepted by a person");
});

test("the work of go is reviewed in its worktree, and sent back with or without its changes", async () => {
  const box = sample();
  const go = (script: string, ...words: string[]) =>
    expect(box.json(["go", ...words, "--", "sh", "-c", script]).body.error).toBeUndefined();
  go(MEND, "Mend the sum", "--check", CHECK);
  const page = await visit(await serve(box));
  await needsYou(page).getByText("What the goal changed").click();
  await text(file(needsYou(page), "sum.js")).toContain("a + b");
  const review = await startReview(page);
  await text(file(review, "sum.js")).toContain("a + b");

  await button(review, "Send back…").click();
  await review.getByRole("textbox").fill("Add a comment too");
  await button(review, "Send back, keeping the changes").click();
  await review.getByText("Its changes stay in the files.").waitFor();
  expect(box.todo("t1")).toMatchObject({ status: "open", handoff: "Add a comment too" });
  expect(box.ok(["diff", "t1"]).files).toHaveLength(1);
  await text(review.locator(".facts").first()).toMatch(/From a person\s+Add a comment too/);
  expect((await review.locator(".facts").first().innerText()).split("Add a comment too")).toHaveLength(2);
  await text(needsYou(page)).toContain("The question about closing the goal no longer applies.");
  expect(await needsYou(page).innerText()).not.toMatch(/Every todo has ended|Closing runs/);

  go("echo '// Adds.' >> sum.js; loopx todo complete");
  await text(file(review, "sum.js")).toContain("// Adds.");
  await button(review, "Send back…").click();
  await review.getByRole("textbox").fill("Start again");
  await button(review, "Send back, taking the changes back").click();
  await review.getByText("No file is changed.").waitFor();
  expect(box.todo("t1")).toMatchObject({ status: "open", answer: expect.stringContaining("Start again") });

  go(MEND);
  await button(review, "Close and deliver").click();
  await button(review, "Close goal").click();
  await review.getByText("The goal is closed, verified.").waitFor();
  await button(review, "Deliver").click();
  const branch = await review.locator("p.proof code").innerText();
  expect(box.git("show", `${branch}:sum.js`)).toContain("a + b");
  expect(box.read("sum.js")).toContain("a - b");
});

test("failing output opens at the failure, and a question shows its todo's changes", async () => {
  const box = new Sandbox();
  box.goal();
  const id = box.add("Write the export", "--check", "seq 80; echo 'FAIL the separator'; seq 80; false");
  box.ok(["todo", "claim", id], ANN);
  box.write("export.js", "const separator = ';';\n");
  box.fails(3, "check_failed", ["todo", "complete"], ANN);
  box.ok(["todo", "update", "--status", "blocked", "--note", "Which separator?"], ANN);
  const page = await visit(await serve(box), { viewport: PHONE });
  const isInSight = (within: Locator) =>
    within
      .locator("pre mark", { hasText: "FAIL the separator" })
      .first()
      .evaluate((mark) => {
        const [line, frame] = [mark, mark.closest("pre") as Element].map((each) => each.getBoundingClientRect());
        return line !== undefined && frame !== undefined && line.top >= frame.top && line.bottom <= frame.bottom;
      });
  await expect.poll(() => isInSight(needsYou(page))).toBe(true);
  await needsYou(page).getByText(`What ${id} changed`).click();
  await text(file(needsYou(page), "export.js")).toContain("const separator");
  expect(await faults(page)).toEqual([]);
  await button(section(page, "Board"), /Write the export/).click();
  await expect.poll(() => isInSight(page.getByRole("dialog"))).toBe(true);
});

test("a review that cannot close shows why, and keeps what is out of scope only when told to", async () => {
  const box = new Sandbox();
  const id = box.goal("--check", "test ! -e ../broken || { echo 'FAIL it broke'; false; }", "--scope", "src/**");
  box.ok(["todo", "claim"], ANN);
  box.sh("rm README.md; ln -s src README.md; mkdir src; echo 'the export' > src/export.txt");
  box.ok(["todo", "release"], ANN);
  box.ok(["todo", "cancel", "t1"]);
  const url = new URL(await serve(box));
  url.searchParams.set("review", id);
  const review = (await visit(url.href)).getByRole("dialog");
  // The file that became a link has two parts in the patch, and the next file still gets its own.
  await text(file(review, "src/export.txt")).toContain("the export");
  await button(review, "Next").click();
  box.write("../broken", "");
  await button(review, "Close goal").click();
  await text(review.locator("pre mark")).toBe("FAIL it broke");
  box.sh("rm ../broken");
  await review.getByRole("checkbox", { name: /out of scope: README.md/ }).check();
  await button(review, "Close goal").click();
  await review.getByText("The goal is closed, verified.").waitFor();
});

test("a doubt is never all clear, closing passes through it, and cancelled work is reviewed last", async () => {
  const box = sample();
  box.goal();
  box.add("Try another way", "--id", "other");
  box.add("Make the sum's tests pass", "--id", "sum", "--check", CHECK);
  box.add("Write the guide", "--id", "guide");
  box.ok(["run", "--once", "--", "touch", "other.js"]);
  box.ok(["todo", "cancel", "other"]);
  box.ok(["todo", "claim", "sum"], ANN);
  box.sh(WEAKEN);
  box.ok(["todo", "complete", "--tests-changed", "Subtraction is wanted"], ANN);
  const page = await visit(await serve(box));
  await text(needsYou(page)).toContain("Some work is not proved: the old tests fail.");
  expect(await page.getByText(/All clear|Nothing needs you/).count()).toBe(0);

  box.ok(["todo", "cancel", "guide"]);
  await button(needsYou(page), "Decide and close…").click();
  const review = page.getByRole("dialog", { name: /^Review/ });
  await review.getByRole("checkbox", { name: /^Accept the whole goal's changes/ }).waitFor();
  expect(await review.locator("nav .id").allInnerTexts()).toEqual(["sum", "other"]);

  await page.setViewportSize(PHONE);
  const notice = review.locator(".notice").innerText();
  await button(review, "Close goal").click();
  expect(await notice).toBe("Closed the goal.");
  await text(review.locator(".proof")).toMatch(/closed, unverified.*"adds".*Subtraction is wanted/s);
  await page.keyboard.press("Escape");
  await page.reload();
  expect(box.run(["status"]).stdout).toMatch(/^In doubt/);
  await text(needsYou(page)).toMatch(/the old tests fail.*"adds".*Subtraction is wanted/s);
  await page.getByText("Work is in doubt").waitFor();
  expect(await page.getByText(/All clear|Nothing needs you/).count()).toBe(0);
});

/** Two done todos, each of which made the file of its name. */
function twoFiles() {
  const box = new Sandbox();
  box.goal("--check", "true");
  for (const id of ["logo", "guide"]) {
    box.add(`Add the ${id}`, "--id", id, "--check", `test -f ${id}`);
    box.ok(["todo", "claim", id], ANN);
    box.write(id, `The ${id}\n`);
    box.ok(["todo", "complete"], ANN);
  }
  return box;
}

const offers = (review: Locator) =>
  expect.poll(() => button(review, /^(Send back…|Undo…|Reopen|Put the changes back)$/).allInnerTexts());

test("an undo moves no step and can be put back, and a todo offers only what can work", async () => {
  const box = twoFiles();
  const page = await visit(await serve(box));
  const review = await startReview(page);
  await button(review, "Undo…").click();
  await button(review, "Take the changes back and cancel").click();
  await review.locator("nav").getByText("cancelled").waitFor();
  expect(await review.locator("nav .id").allInnerTexts()).toEqual(["logo", "guide"]);
  expect(await review.locator(".lead").innerText()).toBe("Add the logo");
  await offers(review).toEqual(["Put the changes back", "Reopen"]);
  await button(review, "Put the changes back").click();
  await offers(review).toEqual(["Send back…", "Undo…"]);
  expect([box.todo("logo").status, box.read("logo")]).toEqual(["done", "The logo\n"]);

  box.ok(["todo", "reopen", "logo"]);
  await button(review, "Cancel todo").click();
  const cancelling = page.getByRole("dialog", { name: "Cancel logo?" });
  await text(cancelling).toContain("Its changes stay where they are, unless you undo it.");
  box.ok(["undo", "logo"]);
  await text(cancelling).not.toContain("Its changes stay");
  await button(cancelling, "Close").click();
  await offers(review).toEqual(["Put the changes back"]);
  box.ok(["todo", "claim", "logo"], ANN);
  box.write("logo", "Another logo\n");
  box.ok(["todo", "complete"], ANN);
  await offers(review).toEqual(["Send back…", "Undo…"]);

  box.ok(["goal", "close", "--accept-tests"]);
  await button(review, "Next").click();
  await text(review.locator(".lead")).toBe("Add the guide");
  await offers(review).toEqual(["Undo…"]);
  await button(review, "Undo…").click();
  await text(review.locator(".choice")).toContain("unverified for good");
  await button(review, "Take the changes back and cancel").click();
  await offers(review).toEqual(["Put the changes back"]);
  expect(await faults(page)).toEqual([]);
  await button(review, "Put the changes back").click();
  await offers(review).toEqual(["Undo…"]);
  await button(review, "Next").click();
  await text(review.locator(".proof")).toMatch(
    /closed, unverified.*work of guide was undone after the goal had ended/s,
  );
});
