import { existsSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { keyOf, planFields } from "../../src/operations/plans/read.js";
import { HOUR, REPO, Sandbox } from "../support/sandbox.js";

const PLAN = `goal: Ship
quota: {slots: 3, deadline: 9d}
todos:
  - {id: 1, text: 2024, check: true, note: hello}
  - {id: b, text: B, after: [1], not_before: 2d}
monitors:
  - {id: m, text: M, file: out, every: 1m, deadline: 3d}
`;

function applied(plan = PLAN) {
  const box = new Sandbox();
  box.write("loopx.yaml", plan);
  box.ok(["apply"]);
  return box;
}

test("a second apply changes nothing, and an export gives the same plan elsewhere", () => {
  const box = applied();
  box.passTime(HOUR);
  expect(box.ok(["apply"]).changes).toEqual([]);
  box.ok(["todo", "complete", "1"]);
  const exported = box.run(["export"]).stdout;
  expect(exported).toContain('text: "2024"\n    status: done');
  expect(applied(exported).run(["export"]).stdout).toBe(exported);
  box.write("loopx.yaml", PLAN.replace("2024", "Other"));
  expect(box.ok(["apply"])).toMatchObject({ changes: [], skipped: ["1 is done, so it stays as it was."] });
});

test("edits are shown, left to a person where they must be, and pruned on request", () => {
  const box = applied();
  box.write("loopx.yaml", PLAN.replace("check: true", "check: make"));
  expect(box.run(["apply", "--dry-run"]).stdout).toContain("check: true → make");
  expect(box.fails(3, "human_only", ["apply"], { agent: "a" }).message).toMatch(/^loopx.yaml:4: /);
  box.write("loopx.yaml", "goal: Ship\ntodos:\n- {id: 1, text: A, after: b}\n- {id: b, text: B}\n");
  expect(box.ok(["apply"]).not_in_plan).toEqual(["m"]);
  box.ok(["apply", "--prune"]);
  expect(box.todo("m").status).toBe("cancelled");
});

test.each([
  ["- {id: b, text: B, chek: x}", /:4: unknown key "chek"/],
  ["- {id: b, text: B, priority: 9}", /:4: "priority" needs/],
  ["- {id: b, text: B, check-timeout: 5m}", /:4: "check-timeout" needs a "check"/],
  ["- {id: g1, text: B}", /:4: .*belongs to the gates/],
  ["- {id: a, text: B}", /:4: .*line 3/],
  ["- {id: b, text: B, after: c}", /:4: .*"c"/],
  ["- {id: b, text: B, after: b}", /:4: .*b → b/],
  ["- {id: b, text: B, check: ! grep x}", /:4: .*quotes/],
  ["<<<<<<< HEAD", /:4: .*conflict/],
  [`- [&x [x], &y [${"*x,".repeat(50)}], [${"*y,".repeat(50)}]]`, /:4: aliases/],
])("a broken plan names its line and leaves nothing (%#)", (line, cause) => {
  const box = new Sandbox({ git: false });
  box.write("loopx.yaml", `goal: G\ntodos:\n- {id: a, text: A}\n${line}\n`);
  expect(box.json(["apply"]).body.error.message).toMatch(cause);
  expect(existsSync(box.path(".loopx"))).toBe(false);
});

test("users' text stays text in a table and a checklist", () => {
  const box = applied("goal: G\ntodos:\n- {id: a, text: =2*3, check: true}\n");
  box.ok(["todo", "complete", "a", "--tokens", "7"]);
  expect(box.run(["export", "--csv"]).stdout).toMatch(/,a,'=2\*3,.*,1,7,,/);
  expect(box.run(["export", "--markdown"]).stdout).toBe("# G\n\n- [x] =2\\*3\n");
});

test("the published schema has exactly the keys that apply takes", () => {
  const schema = JSON.parse(readFileSync(`${REPO}/docs/loopx.schema.json`, "utf8"));
  const { quota, todos, monitors, ...goal } = schema.properties;
  const published = {
    goal,
    quota: quota.properties,
    todos: todos.items.properties,
    monitors: monitors.items.properties,
  };
  for (const [section, fields] of Object.entries(planFields())) {
    const keys = Object.keys(fields)
      .map(keyOf)
      .flatMap((key) => [key, key.replaceAll("-", "_")]);
    expect(new Set(Object.keys(published[section as "goal"]))).toEqual(new Set(keys));
  }
});

test("a plan may use the ids that loopx gives", () => {
  const box = new Sandbox();
  box.write("loopx.yaml", "goal: Ship\ntodos:\n  - { id: t1, text: Build }\n");
  box.ok(["apply"]);
  expect([box.todo("t1").text, box.add("Next")]).toEqual(["Build", "t2"]);
});

test("an issue's number is not taken for a comment", () => {
  const box = new Sandbox();
  box.write("loopx.yaml", "goal: Fix #7, hex is a string\n");
  expect(box.fails(2, "usage", ["apply"]).message).toMatch(/^loopx.yaml:1: YAML would drop "#7"/);
  box.write("loopx.yaml", 'goal: "Fix #7" #1 priority\ncheck: npm test # 2 minutes\n');
  box.ok(["apply"]);
  expect(box.ok(["goal", "show"]).goal).toMatchObject({ objective: "Fix #7", check: "npm test" });
});

test("what export writes, apply takes: an item with 1,001 parts, and a pin whose approval was removed", () => {
  const box = applied("goal: Ship\ntodos:\n  - {id: ship, text: Ship, needs-approval: publish, pin-revision: yes}\n");
  box.ok(["todo", "edit", "ship", "--needs-approval", "none"]);
  box.write("../big.md", `- [ ] Whole\n${Array.from({ length: 1001 }, (_, n) => `  - [ ] Part ${n}\n`).join("")}`);
  box.ok(["import", "../big.md", "--goal-id", "ship"]);
  const exported = box.run(["export"]).stdout;
  expect(exported.match(/^ {6}- /gm)).toHaveLength(1001);
  expect(applied(exported).run(["export"]).stdout).toBe(exported);
});
