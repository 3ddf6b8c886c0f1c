import { expect, test } from "vitest";
import { Sandbox } from "../support/sandbox.js";

test("an undo leaves files alone that a rule outside the checkpoint ignored", () => {
  const box = new Sandbox();
  box.sh(
    "echo .env > .git/info/exclude; echo key > .env; mkdir -p .venv/lib; echo '*' > .venv/.gitignore; echo x > .venv/lib/x",
  );
  box.goal();
  box.ok(["todo", "claim"]);
  box.sh(": > .git/info/exclude; rm .venv/.gitignore; echo new > new");
  box.ok(["todo", "complete"]);
  expect(box.ok(["undo", "t1"]).undo).toMatchObject({ files: ["new"], left_alone: [".env", ".venv/lib/x"] });
  expect([box.read(".env"), box.read(".venv/lib/x")]).toEqual(["key\n", "x\n"]);
});

test("each undo of an undo turns the todo's status round", () => {
  const box = new Sandbox();
  box.goal();
  box.ok(["todo", "claim"]);
  box.write("new", "");
  box.ok(["todo", "complete"]);
  const statuses = ["t1", "undo-1", "undo-2", "undo-3"].map((id) => box.ok(["undo", id]).undo.todo_status);
  expect(statuses).toEqual(["open", "done", "open", "done"]);
});
