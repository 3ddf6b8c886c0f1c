// What a confined agent may have loopx run.
import { describe, expect, test } from "vitest";
import { matchesAllowance } from "../../src/kernel/gate/allowance.js";
import { actingAs, openSession } from "../../src/operations/core/session.js";
import { runEffect } from "../../src/operations/effects/effects.js";
import { addMonitor } from "../../src/operations/monitors/monitors.js";
import { addTodo, cancelTodo, editTodo } from "../../src/operations/todos/todos.js";
import { claimTodo } from "../../src/operations/turns/turns.js";
import { updateTodo } from "../../src/operations/turns/writeback.js";
import { Sandbox } from "../support/sandbox.js";

const ALLOWED = ["npm test *", "test *", "make"];

test.each([
  ["npm test", true],
  ["npm test -- --grep sum && ! test -f tmp", true],
  ["make", true],
  ["make deploy", false],
  ["npm tester", false],
  ["npm test; touch x", false],
  ["npm test | sh", false],
  ["npm test & touch x", false],
  ["npm test > x", false],
  ["test $(touch x)", false],
  ["test `touch x`", false],
  ["npm test\ntouch x", false],
])("%j is allowed: %s", (command, allowed) => {
  expect(matchesAllowance(ALLOWED, command)).toBe(allowed);
});

describe("a confined agent", () => {
  const MARK = 'echo x >> "$SCRATCH/ran"';
  const confined = () => {
    const box = new Sandbox();
    box.goal();
    return {
      box,
      agent: actingAs(openSession({ cwd: box.dir, env: box.env({ agent: "bot" }) }, []), { allowed: ALLOWED }),
    };
  };

  test("has an allowed check run at once, and any other only after an approval", async () => {
    const { box, agent } = confined();
    expect((await addTodo(agent, { text: "Plain", check: "test -f README.md" })).todo.class).toBe(null);
    const { todo } = await addTodo(agent, { text: "Odd", check: MARK });
    box.fails(3, "gate_pending", ["todo", "complete", todo.id]);
    box.ok(["gate", "answer", "g1", "maybe"]);
    box.fails(3, "gate_pending", ["todo", "complete", todo.id]);
    expect(box.tally("ran")).toBe(0);
    box.ok(["gate", "approve", "g2"]);
    expect(box.ok(["todo", "complete", todo.id]).todo.verified).toBe(true);
  });

  test("gets no command run through its own turn, a probe or a cancellation", async () => {
    const { box, agent } = confined();
    const { todo } = await claimTodo(agent);
    await editTodo(agent, { todoId: todo.id, check: MARK });
    await updateTodo(agent);
    await cancelTodo(agent, { todoId: (await addTodo(agent, { text: "Odd", check: MARK })).todo.id }).catch(() => {});
    await addMonitor(agent, { text: "Watch", command: MARK, every: "1m" });
    expect(box.decision()).toBe("ask/gate_pending");
    expect(box.tally("ran")).toBe(0);
  });

  test("has to ask before an effect", async () => {
    const { box, agent } = confined();
    await claimTodo(agent);
    const effect = { key: "mail", command: ["sh", "-c", MARK] };
    await expect(runEffect(agent, effect)).rejects.toMatchObject({ code: "gate_pending" });
    expect(box.tally("ran")).toBe(0);
    box.ok(["gate", "approve", "g1"]);
    await runEffect(agent, effect);
    expect(box.tally("ran")).toBe(1);
  });

  test("has an effect accepted for one folder only", async () => {
    const { box, agent } = confined();
    for (const folder of ["p a", "pb"]) box.write(`${folder}/file`, "");
    await claimTodo(agent);
    const runIn = (folder: string, key: string) =>
      runEffect({ ...agent, cwd: box.path(folder) }, { key, command: ["touch", "sent"], readback: "./sent" });
    await expect(runIn("p a", "one")).rejects.toMatchObject({ code: "gate_pending" });
    expect(box.ok(["gate", "list"]).gates[0].question).toContain("$ cd 'p a' && touch sent\n$ ./sent");
    box.ok(["gate", "approve", "g1"]);
    expect((await runIn("p a", "one")).ran).toBe(true);
    for (const folder of ["pb", "."])
      await expect(runIn(folder, "two")).rejects.toMatchObject({ code: "gate_pending" });
  });
});
