import { expect, test } from "vitest";
import { projectIn } from "../support/library.js";
import { HOUR, Sandbox } from "../support/sandbox.js";

test("status --at gives what status gave then, and judges leases by that time", () => {
  const box = new Sandbox();
  box.goal();
  const id = box.add("Write it");
  box.ok(["todo", "claim"], { agent: "a" });
  const then = box.ok(["status"]);
  box.passTime(3 * HOUR);
  box.ok(["todo", "cancel", id]);
  const journal = box.read(".loopx/journal.jsonl");
  expect(then).toMatchObject({ past: false, classes: { claimed: 1 } });
  expect(box.ok(["status", "--at", then.at])).toEqual({ ...then, past: true });
  expect(box.ok(["status", "--at", "1h"])).toMatchObject({ turns: [], runnable: [{ id }] });
  const { stdout } = box.run(["status", "--at", "1h"]);
  expect(stdout).toMatch(/^As it stood at /);
  expect(stdout).not.toContain("todo claim");
  expect(box.read(".loopx/journal.jsonl")).toBe(journal);
});

test("a time outside the project's life is refused, and the hint names its start", async () => {
  const box = new Sandbox();
  box.goal();
  const project = projectIn(box);
  for (const at of ["2999-01-01", "yesterday", "2026-02-30", ""])
    await expect(project.status({ at }), at).rejects.toMatchObject({ code: "usage" });
  const { hint } = box.fails(2, "usage", ["status", "--at", "1d"]);
  expect(await project.status({ at: hint.split(" ").at(-1) })).toMatchObject({ past: true });
});

test("commits from a clock that was a year ahead do not hide what came after them", () => {
  const box = new Sandbox({ git: false });
  box.goal();
  box.passTime(365 * 24 * HOUR);
  box.add("Under the wrong clock");
  box.passTime(-365 * 24 * HOUR + 2 * HOUR);
  box.add("Under the right clock");
  const then = box.ok(["status"]);
  box.passTime(2 * HOUR);
  expect(box.ok(["status", "--at", "1h"]).goals).toEqual(then.goals);
  expect(box.run(["status", "--at", "3h"]).stdout).not.toContain("clock");
});
