import { expect, test } from "vitest";
import { Sandbox } from "../support/sandbox.js";
import { scratchServer } from "./server.js";

const server = await scratchServer();

test.each([["start-goal", "--goal-text", "Ship"], ["apply"], ["import", "PLAN.md"]])(
  "%s creates the project in an empty database",
  (...args) => {
    const box = new Sandbox();
    const options = { env: { LOOPX_STORE: server.url, LOOPX_STORE_PROJECT: args[0] } };
    box.write("loopx.yaml", "goal: Ship\n");
    box.write("PLAN.md", "- [ ] Ship\n");
    box.ok(args, options);
    expect(box.decision(options)).toBe("continue/todo_ready");
  },
);

test("a check does not learn where the store is", () => {
  const box = new Sandbox();
  const options = { env: { LOOPX_STORE: server.url, LOOPX_STORE_PROJECT: "checks" } };
  box.ok(["start-goal", "--goal-text", "Ship", "--check", 'test -z "$LOOPX_STORE"'], options);
  expect(box.ok(["todo", "complete", "t1"], options).todo.verified).toBe(true);
});
