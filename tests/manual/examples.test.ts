// Examples are taken from the pages and run as they stand, with stand-ins for the reader's own programs.
import { expect, test } from "vitest";
import { VERSION } from "../../src/system/version.js";
import { projectIn } from "../support/library.js";
import { Sandbox } from "../support/sandbox.js";
import { blocksOf, example, textOf } from "./pages.js";

/** Runs a script in which every command has to succeed, but for `run` and `go`, whose 11 means that a person is asked. */
function follow(box: Sandbox, script: string): string {
  const strict = `set -eo pipefail
    loopx() { local code=0; command loopx "$@" || code=$?; [ $code = 0 ] || [[ "$1 $code" =~ ^(run|go)\\ 11$ ]] || exit $code; }`;
  const { status, stdout, stderr } = box.sh(`${strict}\n${script}`);
  expect(status, stdout + stderr).toBe(0);
  return stdout;
}

function standIn(box: Sandbox, path: string, script: string) {
  box.write(path, `#!/bin/sh\n${script}\n`, 0o755);
}

async function boxWithGoal() {
  const box = new Sandbox();
  const project = projectIn(box);
  await project.startGoal({ goalText: "Ship the export" });
  return { box, project };
}

test("the README installs the tarball of this version", () => {
  expect(example("README.md", "npm pack")).toContain(`./loopx-${VERSION}.tgz`);
});

test("the guide's night, begun as in the README, ends proved after an undo", async () => {
  const box = new Sandbox();
  standIn(box, "../bin/npm", "test -f fixed");
  standIn(
    box,
    "../bin/claude",
    `cat >/dev/null
    if [ "$LOOPX_TODO" = t2 ]; then touch fixed; elif [ ! -f fixed ]; then loopx todo add Fix --check "npm test" >&2; fi
    echo '{"type":"result","subtype":"success","is_error":false}'`,
  );
  box.write("package.json", '{ "scripts": { "test": "node --test" } }');
  box.commit();
  expect(example("docs/guide.md", "--detach")).toContain(example("README.md", "loopx go").trim());
  expect(follow(box, blocksOf("docs/guide.md").join(""))).toMatch(
    /b\/fixed.*t2 is open again.*counting the last look/s,
  );
  expect(box.git("ls-files")).toContain("fixed");
  expect((await projectIn(box).showGoal()).goal).toMatchObject({ status: "closed", verified: true });
});

test("the cron script takes a turn, and none until the next is due", () => {
  const box = new Sandbox();
  standIn(box, "check-health", `echo ran >> "$SCRATCH/ticks"; echo '{"up":true}'`);
  follow(box, example("docs/running.md", "--every 5m"));
  const tick = example("docs/running.md", "./check-health");
  follow(box, tick);
  expect(box.sh(tick).status).toBe(0);
  expect([box.tally("ticks"), box.decision()]).toEqual([1, "wait/not_due"]);
});

test("the monitor holds the release until CI passes for the commit", async () => {
  const { box, project } = await boxWithGoal();
  standIn(box, "ci-status", 'grep -qsx "$1" "$SCRATCH/green" && echo success || echo pending');
  box.commit();
  follow(box, example("docs/monitors.md", "monitor add"));
  expect((await project.shouldRun()).reason).toBe("monitor_pending");
  box.write("../green", `${box.git("rev-parse", "HEAD")}\n`);
  box.ok(["monitor", "poll", "ci"]);
  expect((await project.shouldRun()).todo?.text).toBe("Release");
});

test("the effect tags once, and the release waits for its approval", async () => {
  const { box, project } = await boxWithGoal();
  // git would refuse to make the tag a second time.
  follow(box, example("docs/effects.md", "git tag").repeat(2));
  expect(box.git("tag")).toBe("v1.2");
  follow(box, example("docs/effects.md", "todo add"));
  expect((await project.shouldRun()).reason).toBe("gate_pending");
});

test("the scope refuses a protected file and takes one inside it", async () => {
  const box = new Sandbox();
  follow(box, example("docs/scope.md", "--protect"));
  const project = projectIn(box);
  await project.claimTodo();
  box.write("src/lexer/cache.test.ts", "");
  await expect(project.updateTodo()).rejects.toMatchObject({ code: "out_of_scope" });
  follow(box, "mv src/lexer/cache.test.ts src/lexer/cache.ts; loopx todo update");
});

test("the review page's example shows a todo, takes it back and puts it back", async () => {
  const { box, project } = await boxWithGoal();
  await project.addTodo({ text: "Parse" });
  await project.claimTodo({ todoId: "t2" });
  box.write("parser.ts", "new\n");
  await project.completeTodo({ note: "Done" });
  expect(follow(box, example("docs/review.md", "loopx diff"))).toMatch(/\+new.*t2 is open again.*t2 is done again/s);
  expect(box.read("parser.ts")).toBe("new\n");
});

test("the graph prints as text, Mermaid and DOT", async () => {
  const { box } = await boxWithGoal();
  standIn(box, "../bin/dot", "cat");
  expect(follow(box, example("docs/review.md", "loopx graph"))).toMatch(/Ship the export.*flowchart.*Ship the export/s);
  expect(box.read("../work.svg")).toMatch(/digraph.*Ship the export/s);
});

test("the recovery table's commands bring back a deleted project and an earlier state", async () => {
  const box = new Sandbox();
  const row = (what: string) => {
    const line = textOf("docs/recovery.md")
      .split("\n")
      .find((text) => text.startsWith("|") && text.includes(what));
    return (
      line?.match(/`(loopx [^`]+)` \|$/)?.[1]?.replace("FILE", "../backup") ?? expect.fail(`No row says "${what}".`)
    );
  };
  box.goal();
  follow(box, `${row("a copy to keep")}; loopx todo add Later; git clean -fdxq; ${row("git clean")}`);
  expect(follow(box, "loopx todo list")).toContain("Later");
  follow(box, `${row("an earlier state")}; ${row("damaged_state")}`);
  expect(box.ok(["todo", "list"]).todos).toMatchObject([{ text: "Ship the export" }]);
});

test("importing twice adds no doubles", async () => {
  const box = new Sandbox();
  box.write("TODO.md", "- [ ] Write\n- [ ] Test\n");
  follow(box, example("docs/switching.md", "loopx import").replace("PATH", "TODO.md"));
  expect((await projectIn(box).listTodos()).todos.map(({ text }) => text)).toEqual(["Write", "Test"]);
});
