import { expect, test } from "vitest";
import { PATTERNS } from "../../src/operations/plans/patterns.js";
import { Sandbox } from "../support/sandbox.js";

test.each(PATTERNS.map(({ name }) => name))("the %s preset works once its blanks are filled", (name) => {
  const box = new Sandbox();
  box.ok(["preset", name]);
  expect(box.fails(1, "not_connected", ["status"]).hint).toBe("loopx apply --dry-run");
  const { message } = box.fails(2, "usage", ["apply"]);
  expect(message).toMatch(/^loopx.yaml:4: this blank/);
  expect(message.match(/<fill in [^…>]+>/g)).toEqual(box.read("loopx.yaml").match(/<fill in [^…>]+>/g));
  box.write(
    "loopx.yaml",
    box.read("loopx.yaml").replace(/<fill in (.*)>/g, (_, what) => (/glob/.test(what) ? "lib/**" : "echo success")),
  );
  box.ok(["apply"]);
  expect(box.ok(["todo", "claim"]).todo.status).toBe("claimed");
  box.ok(["todo", "update", "--note", "Begun"]);
});

test("presets are listed, and never overwrite a file", () => {
  const box = new Sandbox();
  expect(box.run(["preset", "list"]).stdout).toMatch(/^gated +A risky/m);
  expect(box.run(["preset", "gated", "--dry-run"]).stdout).toContain("needs-approval: release");
  box.write("loopx.yaml", "mine");
  box.fails(2, "usage", ["preset", "gated"]);
  expect(box.read("loopx.yaml")).toBe("mine");
});
