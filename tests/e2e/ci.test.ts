import { expect, test } from "vitest";
import { defuser } from "../../src/cli/github-markers.js";
import { MINUTE, Sandbox } from "../support/sandbox.js";

const TEXT = "Fix <b>it</b> @all\nEOF\nshould_run=false\n  ::error::no\n##[error]no";
const COMMAND = /^\s*::|##\[/m;

function job(box: Sandbox, runner = "one") {
  const files = { GITHUB_OUTPUT: box.path("../output"), GITHUB_STEP_SUMMARY: box.path("../summary") };
  return { env: { GITHUB_ACTIONS: "true", GITHUB_RUN_ID: "7", GITHUB_JOB: "work", RUNNER_NAME: runner, ...files } };
}

function outputs(box: Sandbox) {
  const entries = box.read("../output").matchAll(/^(\w+)<<(.+)\n([\s\S]*?)\n\2\n/gm);
  return Object.fromEntries([...entries].map(([, name, , value]) => [name, value]));
}

test("the decision becomes outputs and a summary, with users' text as text", () => {
  const box = new Sandbox();
  box.goal();
  const id = box.add(TEXT);
  const { stdout } = box.run(["quota", "should-run", "--json"], job(box));
  expect(stdout).not.toMatch(COMMAND);
  expect(JSON.parse(stdout).todo.text).toBe(TEXT);
  expect(outputs(box)).toMatchObject({ should_run: "true", todo_id: id, todo_text: TEXT, gate_id: "" });
  expect(box.read("../summary")).toContain(`- Todo: \`${id}: ${TEXT.replace(/\s+/g, " ")}\`\n`);
  expect(box.run(["todo", "claim"], job(box)).stdout).toContain("\n  : :error::no\n## [error]no");
});

test("run reports its turns, and a worker's output is no workflow command", () => {
  const box = new Sandbox();
  box.goal();
  box.add("Write", "--check", "test -f out");
  const { stdout, stderr } = box.run(["run", "--once", "--", "sh", "-c", "echo ::error::x; touch out"], job(box));
  expect(stderr).toContain(": :error::x");
  expect(stdout + stderr).not.toMatch(COMMAND);
  expect(outputs(box)).toMatchObject({ turns_run: "1", should_run: "false", reason: "confirm_closure" });
});

test("a marker is broken wherever the stream is cut", () => {
  const text = "a::b\n \t:::x\r::y ###[z]\n::";
  for (let cut = 0; cut <= text.length; cut++) {
    const defuse = defuser();
    expect(defuse(text.slice(0, cut)) + defuse(text.slice(cut))).toBe("a::b\n \t: ::x\r: :y ### [z]\n: :");
  }
});

test("an output file that cannot be written leaves the decision in the exit code", () => {
  const box = new Sandbox();
  box.goal();
  const { status, stderr } = box.run(["quota", "should-run"], { env: { ...job(box).env, GITHUB_OUTPUT: box.dir } });
  expect([status, stderr]).toEqual([0, expect.stringContaining("not written to $GITHUB_OUTPUT")]);
});

test("the lease of a cancelled job lapses, and another job takes its todo", () => {
  const box = new Sandbox();
  box.goal();
  const id = box.add("Write");
  box.ok(["todo", "claim"], job(box));
  expect(box.decision(job(box, "two"))).toBe("wait/peers_working");
  box.passTime(31 * MINUTE);
  expect(box.ok(["todo", "claim"], job(box, "two")).todo.id).toBe(id);
  box.fails(3, "lease_lost", ["todo", "update"], job(box));
});
