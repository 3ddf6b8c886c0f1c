import { cpSync, existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { REPO, Sandbox } from "../support/sandbox.js";

const SAMPLES = join(REPO, "fixtures/imports/python");
const STATE = ".codex/goals/tidy-export/ACTIVE_GOAL_STATE.md";
const REGISTRY = ".loopx/registry.json";
const RUNS = "../home/.codex/loopx/goals/tidy-export/runs";
const [GATE, PUBLISH] = ["todo_82ad3cefdc54", "todo_7ba39d9505f1"];

/** A sample, at the time that it was written. */
class Sample extends Sandbox {
  constructor(name = "v051-team") {
    super({ git: false });
    cpSync(join(SAMPLES, name, "project"), this.dir, { recursive: true });
    cpSync(join(SAMPLES, name, "runtime"), this.path("../home/.codex/loopx"), { recursive: true });
    this.edit(REGISTRY, /\/home\/dev/g, this.path("../elsewhere"));
    this.passTime(Date.parse("2026-12-25T11:00Z") - Date.now());
  }

  edit(file: string, from: string | RegExp, to: string) {
    expect(this.read(file)).toMatch(from);
    this.write(file, this.read(file).replace(from, to));
  }

  blockers(id: string): string[] {
    return this.ok(["todo", "why", id]).blockers.map(({ code }: { code: string }) => code);
  }

  gates(): { id: string; status: string; question: string; blocks: string[] }[] {
    return this.ok(["gate", "list", "--all"]).gates;
  }
}

test.each(["v042-basic", "v051-team"])("%s arrives whole, once, and is left as it was", (name) => {
  const box = new Sample(name);
  const [want] = JSON.parse(readFileSync(join(SAMPLES, name, "expected.json"), "utf8")).goals;
  const files = (readdirSync(box.scratch, { recursive: true }) as string[])
    .map((file) => join(box.scratch, file))
    .filter((file) => statSync(file).isFile());
  const before = files.map((file) => box.read(file));
  const wanted = want.todos.filter(({ role }: { role: string }) => role === "agent");

  const result = box.ok(["import"]);
  expect(result).toMatchObject({ goal_ids: [want.id], added: wanted.length, already_there: 0 });
  const journal = box.read(".loopx/journal.jsonl");
  expect(box.ok(["import"])).toMatchObject({ added: 0, already_there: wanted.length });
  expect(box.read(".loopx/journal.jsonl")).toBe(journal);
  expect(files.map((file) => box.read(file))).toEqual(before);

  const { goal, quota } = box.ok(["goal", "show"]);
  expect(goal).toMatchObject({ id: want.id, objective: want.objective, status: "active", scope: want.write_scope });
  expect(quota).toMatchObject({ allowed_slots: want.quota.allowed_slots, spent_slots: want.runs.net_slots });
  const { todos } = box.ok(["todo", "list", "--all"]);
  expect(todos).toHaveLength(wanted.length);
  for (const todo of wanted) {
    expect(todos.find(({ id }: { id: string }) => id === todo.id)).toMatchObject({
      text: todo.text,
      status: todo.status === "done" ? "done" : "open",
      priority: Number(todo.priority?.[1] ?? 2),
      after: todo.depends_on,
    });
    if (todo.monitor) expect(box.todo(todo.id).every_seconds).toBe(1800);
  }
  expect(box.gates()).toMatchObject(
    want.gates.map((gate: Record<string, string>) => ({
      id: gate.id,
      question: gate.question,
      status: gate.outcome === "approve" ? "approved" : "pending",
      blocks: gate.unblocks ? [gate.unblocks] : [],
    })),
  );
  const agents = box.ok(["agent", "list"]).agents.map(({ id }: { id: string }) => id);
  expect(agents.sort()).toEqual(want.agents);
  for (const todo of want.todos) {
    if (todo.task_class === "user_action") expect(result.skipped.join("\n")).toContain(todo.text);
  }
});

test("status and start-goal point to import, and one approval frees the gated todo", () => {
  const box = new Sample();
  expect(box.json(["status"]).body.error).toMatchObject({ code: "not_connected", hint: "loopx import" });
  expect(box.json(["start-goal", "--goal-text", "Other work"]).stderr).toContain("loopx import");
  box.ok(["import"]);
  expect(box.blockers(PUBLISH)).toEqual(["gate_pending"]);
  box.ok(["gate", "approve", GATE]);
  box.ok(["import"]);
  expect(box.blockers(PUBLISH)).toEqual([]);
});

test("a person's import keeps an approval; an agent's gains neither that nor quota", () => {
  for (const agent of [undefined, "builder"]) {
    const box = new Sample();
    box.edit(STATE, "status=open task_class=user_gate", "status=done decision_outcome=approve task_class=user_gate");
    const { skipped } = box.ok(["import"], { agent });
    expect(box.blockers(PUBLISH)).toEqual(agent ? ["gate_pending"] : []);
    expect(box.ok(["goal", "show"]).quota).toMatchObject({ allowed_slots: agent ? 100 : 720, spent_slots: 2 });
    expect(skipped.filter((line: string) => line.includes("only a person"))).toHaveLength(agent ? 2 : 0);
  }
});

test("refused, blocked and deferred work stays held, and a command waits for a person", () => {
  const box = new Sample();
  box.edit(STATE, "status=open task_class=user_gate", "status=done decision_outcome=reject task_class=user_gate");
  const more = ["a status=blocked", "b resume_when=pr_merged:#4 status=deferred", "c validation_command=make%20a+b"];
  box.edit(
    STATE,
    "## Next",
    `${more.map((line) => `- [ ] Work\n  <!-- loopx:todo todo_id=${line} -->\n`).join("")}## Next`,
  );
  box.ok(["import"]);
  const gates = box.gates();
  const asked = (id: string) => gates.find((gate) => gate.status === "pending" && gate.blocks.includes(id))?.question;
  expect(gates.find(({ id }) => id === GATE)?.status).toBe("rejected");
  expect(asked(PUBLISH)).toContain("was refused");
  expect(asked("a")).toContain("was blocked");
  expect(asked("b")).toContain("pr_merged:#4");
  expect(asked("c")).toContain("$ make a+b");
});

test("a void is taken off, a stopped goal is paused, and ids that two goals share stay apart", () => {
  const box = new Sample();
  const row = {
    generated_at: "2026-12-25T10:50:00+00:00",
    classification: "quota_slot_voided",
    json_path: "/x/v.json",
  };
  box.write(`${RUNS}/index.jsonl`, `${box.read(`${RUNS}/index.jsonl`)}${JSON.stringify(row)}\n`);
  const quota_event = { slots: 1, voided_run_generated_at: "2026-12-25T10:48:50+00:00" };
  box.write(`${RUNS}/v.json`, JSON.stringify({ quota_event }));
  const registry = JSON.parse(box.read(REGISTRY));
  registry.goals.push({ ...registry.goals[0], id: "twin", activation: { state: "stopped" } });
  box.write(REGISTRY, JSON.stringify(registry));
  expect(box.ok(["import"]).added).toBe(14);
  expect(box.ok(["import"])).toMatchObject({ added: 0, already_there: 14 });
  expect(box.ok(["status"]).goals).toMatchObject([
    { id: "tidy-export", status: "active", quota: { spent_slots: 1 } },
    { id: "twin", status: "paused", quota: { spent_slots: 0 } },
  ]);
  expect(box.todo("twin.todo_6bd8f48fc197").after).toEqual(["twin.todo_fe8581eee3c5"]);
});

test.each([
  ["todo_done:todo_fe8581eee3c5", "todo_done:gone", "waits for gone"],
  ["todo_done:todo_fe8581eee3c5", "todo_done:todo_6bd8f48fc197", "cycle"],
  ["todo_id=todo_6bd8f48fc197", `todo_id=${PUBLISH}`, "is used on line"],
])("a broken link names its line and imports nothing: %s as %s", (from, to, cause) => {
  const box = new Sample();
  box.edit(STATE, from, to);
  const line =
    box
      .read(STATE)
      .split("\n")
      .findIndex((text) => text.includes("Add a JSON example")) + 1;
  const { message } = box.json(["import"]).body.error;
  expect(message).toContain(`ACTIVE_GOAL_STATE.md:${line}: `);
  expect(message).toContain(cause);
  expect(existsSync(box.path(".loopx/journal.jsonl"))).toBe(false);
});
