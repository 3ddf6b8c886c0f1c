// What cannot be shown or undone names its cause, and no file changes.
import { expect, test } from "vitest";
import { MAX_KEPT_BYTES } from "../../src/system/checkpoints/take.js";
import { Sandbox } from "../support/sandbox.js";
import { stampsIn } from "./files.js";
import { prepared } from "./turn.js";

async function refused(dir: string, attempt: () => Promise<unknown>, code: string, cause: RegExp) {
  const stamps = stampsIn(dir);
  await expect(attempt()).rejects.toMatchObject({ code, message: expect.stringMatching(cause) });
  expect(stampsIn(dir)).toEqual(stamps);
}

test("an unknown id, and one that has been undone", async () => {
  const { dir, project, turn } = await prepared();
  await turn("echo new > a");
  await refused(dir, () => project.undo({ id: "t9" }), "unknown_id", /t9/);
  await refused(dir, () => project.diff({ id: "undo-1" }), "unknown_id", /undo-1/);
  await project.undo({ id: "t1" });
  await refused(dir, () => project.undo({ id: "t1" }), "usage", /no changes/);
});

const LOSSES = [
  ["their folder", "rm -rf .loopx/checkpoints"],
  ["their folder of objects", "rm -rf .loopx/checkpoints/objects"],
  ["every object", "rm -rf .loopx/checkpoints/objects/??"],
];
const OLD_CONTENT = "rm -f .loopx/checkpoints/objects/$(echo old | git hash-object --stdin | sed 's|..|&/|')";

test.each([...LOSSES, ["one file's content", OLD_CONTENT]])("checkpoints that have lost %s", async (_, loss) => {
  const { dir, project, sh, turn } = await prepared("echo old > a");
  await turn("echo new | tee a b");
  sh(loss as string);
  await refused(dir, () => project.undo({ id: "t1" }), "checkpoint_missing", /deleted/);
  await refused(dir, () => project.diff({ id: "t1" }), "checkpoint_missing", /deleted/);
  await project.addTodo({ text: "The next turn is kept again" });
  await turn("echo newer > b");
  await project.undo({ id: "t2" });
  expect(sh("cat b")).toBe("new\n");
});

test.each(LOSSES)("a turn whose checkpoints lose %s verifies nothing", async (_, loss) => {
  const { project, turn } = await prepared("echo mine > README.md");
  expect((await turn(`git checkout README.md; ${loss}`)).todo).toMatchObject({ status: "done", verified: false });
  expect((await project.closeGoal()).goal.verified).toBe(false);
});

test("a file that is too large to keep", async () => {
  const { dir, project, sh, turn } = await prepared();
  await turn(`echo new > a; dd if=/dev/null of=big bs=1 seek=${MAX_KEPT_BYTES + 1}`);
  expect((await project.diff({ id: "t1" })).files).toMatchObject([
    { hidden: null },
    { path: "big", hidden: "too_large" },
  ]);
  await refused(dir, () => project.undo({ id: "t1" }), "file_not_kept", /larger than 32 MB.*: big\./);
  sh("rm big");
  expect((await project.undo({ id: "t1" })).undo.files).toEqual(["a"]);
});

test("no room for the files of an undo, or for those of a checkpoint", async () => {
  const { box, dir, project, sh, turn } = await prepared("head -c 300000 /dev/urandom > a");
  await turn("echo new | tee a b");
  const withoutRoom = (command: string) => {
    const stamps = stampsIn(dir);
    // A limit on the size of files stands in for a full disk, which only root could set up.
    const { stdout } = box.sh(`trap '' XFSZ; ulimit -f 200; loopx --json ${command}`, {
      env: { XDG_CACHE_HOME: box.path("../cache") },
    });
    expect(JSON.parse(stdout).error).toMatchObject({
      code: "io_error",
      message: expect.stringMatching(/disk is full/),
    });
    expect(stampsIn(dir)).toEqual(stamps);
  };
  withoutRoom("undo t1");
  expect(box.todo("t1").status).toBe("done");
  await project.undo({ id: "t1" });
  sh("head -c 300000 /dev/urandom > c");
  withoutRoom("todo claim");
  await project.claimTodo();
});

test("git is not installed", () => {
  const box = new Sandbox();
  const noGit = { env: { PATH: box.path("../bin") } };
  box.ok(["start-goal", "--goal-text", "Ship", "--protect", "README.md"], noGit);
  box.ok(["todo", "claim"], noGit);
  box.write("README.md", "new");
  box.fails(3, "out_of_scope", ["todo", "update"], noGit);
  box.ok(["todo", "update", "--accept-scope"], noGit);
  expect(box.ok(["diff", "t1"], noGit)).toMatchObject({ files: [{ path: "README.md" }], patch: null });
  expect(box.json(["undo", "t1"], noGit).body.error).toMatchObject({
    code: "checkpoint_missing",
    message: expect.stringContaining("without git"),
  });
  expect(box.read("README.md")).toBe("new");
});
