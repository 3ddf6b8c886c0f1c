// How diffs, undos and their figures reach a person, a pipe and a program.
import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { projectIn } from "../support/library.js";
import { Sandbox } from "../support/sandbox.js";
import { onTerminal } from "../support/terminal.js";

/** A project in which the todo "work" is done, by one turn that wrote these files. */
async function afterTurn(files: Record<string, string | Uint8Array>, goal = {}) {
  const box = new Sandbox();
  const project = projectIn(box);
  await project.startGoal({ goalText: "Ship", ...goal });
  const finish = async (id: string, written: typeof files) => {
    await project.addTodo({ text: `Do ${id}`, id });
    await project.claimTodo({ todoId: id });
    for (const [path, content] of Object.entries(written)) box.write(path, content);
    await project.completeTodo({ note: "Done" });
  };
  await finish("work", files);
  return { box, project, finish };
}

const ODD = "a\tb\r\n\u001b]0;title\u0007\u202e \r\nno end";

test("a piped diff is the exact patch, and names a private file beside it", async () => {
  const files = { odd: ODD, binary: new Uint8Array([0, 255, 1]), "secret/key": "hunter2\n" };
  const { box } = await afterTurn(files, { private: "secret/**" });
  const script = "git clone -q . ../copy && loopx diff | git -C ../copy apply && cmp binary ../copy/binary";
  const { status, stderr } = box.sh(script, { env: { FORCE_COLOR: "1" } });
  expect(status, stderr).toBe(0);
  expect(box.read("../copy/odd")).toBe(ODD);
  expect(stderr).toContain("not shown (private): secret/key");
  expect(box.run(["diff", "--stat"]).stdout).toBe(
    [
      " binary     | 0",
      " odd        | 3 +++",
      " secret/key | added, not shown (private)",
      " 3 files changed, 3 insertions(+)\n",
    ].join("\n"),
  );
});

test("on a terminal a diff is coloured, spells out control characters and goes through git's pager", async () => {
  const { box } = await afterTurn({ odd: ODD });
  box.git("config", "core.pager", "sed s/^/paged:/");
  const { raw, screen } = await onTerminal(box, "loopx diff");
  expect(screen).toContain("paged:+^[]0;title^G<U+202E> ^M");
  expect(raw).toContain("\u001b[32m+a\tb^M");
  const missing = await onTerminal(box, "loopx diff", [], { env: { NO_COLOR: "1", GIT_PAGER: "no-such-pager" } });
  expect(missing.raw).toContain("\n+no end");
  expect(missing.raw).not.toContain("\u001b");
  box.git("config", "pager.diff", "false");
  expect((await onTerminal(box, "loopx diff")).screen).toContain("\n+no end");
});

test("an undo says what it did to the files and the todo, and a dry run what it would do", async () => {
  const { box } = await afterTurn({ a: "1\n" });
  expect(box.run(["history"]).stdout).toContain("work turn-1");
  expect(box.run(["todo", "show", "work"]).stdout).toContain("loopx undo work");
  expect(box.run(["undo", "work", "--cancel", "--dry-run"]).stdout).toMatch(
    /Would take back work's changes to 1 file:\n {2}a\nwork would be cancelled\.\n$/,
  );
  expect(box.run(["undo", "work"]).stdout).toMatch(/^Took back .*\n {2}a\nwork is open again\.\n.*loopx undo undo-1/);
  expect(box.run(["undo", "undo-1"]).stdout).toMatch(/^Put back .*\n {2}a\nwork is done again\./);
});

test("the library shows and undoes a todo", async () => {
  const { box, project } = await afterTurn({ "README.md": "New\n" });
  expect(await project.diff({ id: "work", stat: true })).toEqual({
    files: [{ path: "README.md", kind: "changed", added: 1, removed: 1, hidden: null }],
    patch: null,
  });
  expect((await project.undo({ id: "work" })).undo).toMatchObject({ files: ["README.md"], todo_status: "open" });
  expect(box.read("README.md")).toBe("A scratch project.\n");
});

test("a report gives each todo's own lines, and null once its checkpoints are gone", async () => {
  const { box, project, finish } = await afterTurn({ a: "1\n2\n3\n", "secret/key": "x\n" }, { private: "secret/**" });
  await finish("more", { a: "1\n4\n" });
  const figures = async () =>
    (await project.report()).unverified.items.map((todo) => [todo.id, todo.lines_added, todo.lines_removed]);
  expect(await figures()).toEqual([
    ["more", 1, 2],
    ["work", 3, 0],
  ]);
  expect((await project.reviewPacket()).markdown).toMatch(/Do more.*\(\+1 −2 lines\)/);
  await project.undo({ id: "more" });
  expect((await project.report()).unfinished.items).toMatchObject([{ id: "more", lines_added: 0, lines_removed: 0 }]);
  rmSync(box.path(".loopx/checkpoints"), { recursive: true });
  expect(await figures()).toEqual([["work", null, null]]);
});

test("status and goal show name changes out of scope until their command has taken them back", async () => {
  const { box, project } = await afterTurn({ "src/a": "1\n" }, { scope: "src" });
  await project.addTodo({ text: "Stray", id: "stray" });
  await project.claimTodo();
  box.write("elsewhere", "1\n");
  await project.releaseTodo();
  for (const command of [["status"], ["goal", "show"]])
    expect(box.run(command).stdout).toMatch(/out of scope: elsewhere\n.*loopx undo stray --out-of-scope/);
  box.ok(["undo", "stray", "--out-of-scope"]);
  expect(box.run(["status"]).stdout).not.toContain("Changed out of scope");
});
