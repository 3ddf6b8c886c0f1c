import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { Sandbox } from "../support/sandbox.js";
import { onTerminal } from "../support/terminal.js";

test("--guided suggests the project's check, and asks again after a bad answer", async () => {
  const box = new Sandbox();
  box.write("package.json", '{"scripts": {"test": "node --test"}}');
  const { status, screen } = await onTerminal(box, "loopx start-goal --guided", [
    ["What is the goal?", "Ship the export\r"],
    ["[npm test]", "\r"],
    ["How many turns", "plenty\r"],
    ["needs a whole number", "12\r"],
  ]);
  expect(status, screen).toBe(0);
  expect(box.ok(["goal", "show"])).toMatchObject({
    goal: { objective: "Ship the export", check: "npm test" },
    quota: { allowed_slots: 12 },
  });
});

test("--guided asks only for what the flags left open", async () => {
  const box = new Sandbox();
  const { screen } = await onTerminal(box, "loopx start-goal --guided --goal-text Ship --slots 3", [["[none]", "\r"]]);
  expect(screen).not.toMatch(/What is the goal|How many turns/);
  expect(box.ok(["goal", "show"]).goal.check).toBeNull();
});

test("Ctrl-C in --guided leaves nothing behind", async () => {
  const box = new Sandbox();
  const { status, screen } = await onTerminal(box, "exec loopx start-goal --guided", [["What is the goal?", "\u0003"]]);
  expect(status).toBe(130);
  expect(screen).toMatch(/^interrupted: No goal was started/m);
  expect(existsSync(box.path(".loopx"))).toBe(false);
});

test("what only a person may do needs a yes typed on a terminal", async () => {
  const box = new Sandbox();
  box.goal();
  box.ok(["gate", "ask", "May it ship?"]);
  box.fails(3, "human_only", ["gate", "approve", "g1"], { agent: "bot", input: "yes\n" });
  const answering = (keys: string) =>
    onTerminal(box, "loopx gate approve g1", [['type "yes"', keys]], { agent: "bot" });
  expect((await answering("\r")).status).toBe(3);
  expect(box.decision()).toBe("ask/gate_pending");
  expect((await answering("yes\r")).status).toBe(0);
  expect(box.ok(["gate", "list", "--all"]).gates[0].status).toBe("approved");
});

test("a terminal gets colour, unless NO_COLOR or --json says otherwise", async () => {
  const box = new Sandbox();
  box.goal();
  const coloured = async (command: string) => (await onTerminal(box, command)).raw.includes("\u001b[");
  expect(await coloured("loopx status")).toBe(true);
  expect(await coloured("NO_COLOR=1 loopx status")).toBe(false);
  expect(await coloured("loopx status --json")).toBe(false);
});
