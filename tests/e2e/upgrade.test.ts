// Projects that the first release left with work under way. scripts/make-upgrade-fixtures.ts wrote them.
import { cpSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { REPO, Sandbox } from "../support/sandbox.js";

const env = { NODE_OPTIONS: `--require "${join(REPO, "tests/support/frozen.cjs")}"`, TEST_NOW: "2026-01-05T09:01Z" };
const [person, builder] = [{ env }, { env, agent: "builder" }];

function opened(name: string) {
  const fixture = join(REPO, "fixtures/state/first-release", name);
  const box = new Sandbox({ git: false });
  rmSync(box.path("README.md"));
  const commits = join(fixture, "commits.txt");
  expect(box.sh(`git init -q -b main && git fast-import --quiet < "${commits}" && git reset -q`).status).toBe(0);
  cpSync(join(fixture, "workspace"), box.dir, { recursive: true });
  cpSync(join(fixture, "state"), box.path(".loopx"), { recursive: true });
  box.write(".loopx/.gitignore", "*\n");
  return box;
}

test("a turn that was open is written back with only its own files, and the pinned approval still holds", () => {
  const box = opened("mid-turn");
  expect(box.sh("test -x src/build.sh -a -x src/test.sh -a -x src/untracked.sh").status).toBe(0);
  const own = ["src/build.sh", "src/export.txt"];
  const { evidence, turn } = box.ok(["todo", "complete"], builder);
  expect(evidence.changed_files).toEqual(own);
  box.ok(["quota", "spend-slot"], builder);
  expect(box.ok(["diff", turn.id], person)).toMatchObject({ files: own.map((path) => ({ path })), patch: null });
  expect(box.fails(1, "checkpoint_missing", ["undo", "writer"], person).message).toContain("earlier release");

  expect(box.ok(["todo", "claim"], builder).todo.id).toBe("release");
  box.write("src/notes.txt", "Released\n");
  box.ok(["todo", "complete"], builder);
  expect(box.ok(["diff", "release"], person).patch).toContain("+Released");
  expect(box.ok(["goal", "close"], person).goal.status).toBe("closed");
  box.ok(["doctor", "--deep"], person);
});

test("that approval lapses once a file changes", () => {
  const box = opened("mid-turn");
  box.write("src/test.sh", "echo other\n");
  box.ok(["todo", "complete"], builder);
  box.ok(["quota", "spend-slot"], builder);
  box.fails(3, "gate_pending", ["todo", "claim", "release"], builder);
});

test("strays can be approved", () => {
  const box = opened("strays");
  box.ok(["quota", "spend-slot"], builder);
  box.ok(["gate", "approve", "g1"], person);
  box.ok(["todo", "claim", "writer"], builder);
  box.ok(["todo", "complete", "--note", "Done"], builder);
  expect(box.ok(["goal", "close"], person).goal.status).toBe("closed");
  expect(box.read("manual.txt")).toBe("Changed out of scope\n");
});

test("strays that are turned down hold their todo until they are put back by hand", () => {
  const box = opened("strays");
  box.ok(["quota", "spend-slot"], builder);
  box.ok(["gate", "answer", "g1", "Leave the manual alone"], person);
  box.ok(["todo", "claim", "writer"], builder);
  box.fails(3, "out_of_scope", ["todo", "complete", "--note", "Done"], builder);
  box.git("checkout", "--quiet", "manual.txt");
  box.ok(["todo", "complete", "--note", "Done"], builder);
  expect(box.ok(["goal", "close"], person).goal.status).toBe("closed");
});

test("an undo todo is done once its files are back, and not before", () => {
  const box = opened("undo-todo");
  box.ok(["quota", "spend-slot"], builder);
  expect(box.ok(["todo", "claim"], builder).todo.text).toContain("manual.txt");
  box.fails(3, "out_of_scope", ["todo", "complete", "--note", "Done"], builder);
  box.git("checkout", "--quiet", "manual.txt");
  expect(box.ok(["todo", "complete", "--note", "Done"], builder).todo.status).toBe("done");
  expect(box.ok(["goal", "close"], person).goal.status).toBe("closed");
  expect(existsSync(box.path("src/export.txt"))).toBe(true);
});
