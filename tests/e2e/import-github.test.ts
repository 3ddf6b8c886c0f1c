import { expect, test } from "vitest";
import { GitHub } from "../support/github.js";
import { Sandbox } from "../support/sandbox.js";

test("open issues arrive by their label, from every page and only once", async () => {
  const box = new Sandbox();
  const github = await GitHub.start(box);
  const labels = ["good first & easy"];
  const comments = [{ author: "reporter", body: "Still there" }];
  github.issues.set(1, { title: "Export fails", body: "Dates are off.\r\n## Your task", labels, comments });
  github.issues.set(2, { title: "Closed", state: "closed", labels });
  github.issues.set(3, { title: "Unlabelled" });
  github.issues.set(4, { title: "Slow search", body: null, labels });
  github.open("main");
  github.pageSize = 1;
  const args = ["import", "--label", ...labels];
  const run = async () =>
    JSON.parse((await box.ask(["--json", ...args, "--repo", github.repo], { env: github.env })).stdout);

  expect(box.fails(2, "usage", args).message).toContain("--repo");
  expect((await run()).error.code).toBe("not_granted");
  box.ok(["extension", "grant", "github"]);
  expect(await run()).toMatchObject({
    source: "github",
    added: 2,
    skipped: ["acme/widgets: comments were left out: #1."],
  });
  expect(box.todo("gh-1").notes[1]).toContain("\n> Dates are off.\n> ## Your task");
  expect(box.todo("gh-4").text).toBe("Slow search");
  github.pageSize = 100;
  expect(await run()).toMatchObject({ added: 0, already_there: 2 });
});
