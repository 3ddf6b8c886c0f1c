import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { Sandbox } from "../support/sandbox.js";
import { SLOW } from "../support/slow.js";

test("the demo really mends its project, also when an agent in CI starts it", () => {
  const box = new Sandbox();
  const { status, body, stderr } = box.json(["demo", "--dir", "../kept"], { env: { CI: "true", CLAUDECODE: "1" } });
  expect(status, stderr).toBe(0);
  expect(body).toMatchObject({ goal: { status: "closed", verified: true, todos: { done: 3, verified: 3 } }, turns: 7 });
  expect(stderr).toMatch(/planned.*only with the changes to test\/total.js.*Needs you.*\+exports.tax.*loopx undo tax/s);
  expect(stderr).toMatch(/tax is open again.*This turn is the last look/s);
  const inKept = (script: string) => box.sh(script, { cwd: "../kept" });
  expect(inKept("node test/total.js && node test/tax.js").status).toBe(1);
  expect(inKept(`git log --format=%s HEAD..${body.goal.branch}`).stdout).toMatch(
    /^.*Round the tax.*\n.*quantities.*\n$/,
  );
  expect(inKept(`git merge -q ${body.goal.branch} && node test/total.js && node test/tax.js`).status).toBe(0);
  expect(inKept(`node -p 'require("./src/invoice.js").tax(50, 0.25)'`).stdout).toBe("13\n");
  expect(existsSync(box.path(".loopx"))).toBe(false);
}, 240_000);

test("the demo leaves a folder that has files alone", () => {
  const box = new Sandbox();
  box.fails(2, "usage", ["demo", "--dir", "."]);
  expect(box.git("status", "--porcelain")).toBe("");
});

test("the demo can stop at its question, in a folder that it keeps", SLOW, () => {
  const box = new Sandbox();
  box.fails(2, "usage", ["demo", "--until-question"]);
  const { status, stdout, stderr } = box.run(["demo", "--dir", "../kept", "--until-question"]);
  expect(status, stderr).toBe(0);
  expect(stdout).toContain(`loopx dashboard --project ${box.path("../kept")}`);
  expect(box.ok(["gate", "list"], { cwd: "../kept" }).gates).toMatchObject([
    { status: "pending", question: expect.stringContaining("round up or down") },
  ]);
});
