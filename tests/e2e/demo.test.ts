import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { Sandbox } from "../support/sandbox.js";

test("the demo really mends its project, also when an agent in CI starts it", () => {
  const box = new Sandbox();
  const { status, body, stderr } = box.json(["demo", "--dir", "../kept"], { env: { CI: "true", CLAUDECODE: "1" } });
  expect(status, stderr).toBe(0);
  expect(body).toMatchObject({ goal: { status: "closed", verified: true, todos: { done: 2, verified: 2 } }, turns: 4 });
  expect(stderr).toMatch(/check_failed[\s\S]*Needs you[\s\S]*g1 is answered/);
  expect(box.sh("node test/total.js && node test/tax.js", { cwd: "../kept" }).status).toBe(0);
  expect(box.sh("git stash -q && node test/total.js", { cwd: "../kept" }).status).toBe(1);
  expect(existsSync(box.path(".loopx"))).toBe(false);
});

test("the demo leaves a folder that has files alone", () => {
  const box = new Sandbox();
  box.fails(2, "usage", ["demo", "--dir", "."]);
  expect(box.git("status", "--porcelain")).toBe("");
});

test("the demo can stop at its question, in a folder that it keeps", () => {
  const box = new Sandbox();
  box.fails(2, "usage", ["demo", "--until-question"]);
  const { status, stdout, stderr } = box.run(["demo", "--dir", "../kept", "--until-question"]);
  expect(status, stderr).toBe(0);
  expect(stdout).toContain(`loopx dashboard --project ${box.path("../kept")}`);
  expect(box.ok(["gate", "list"], { cwd: "../kept" }).gates).toMatchObject([
    { status: "pending", question: expect.stringContaining("round up or down") },
  ]);
});
