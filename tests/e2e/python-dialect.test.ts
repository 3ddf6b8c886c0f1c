import { expect, test } from "vitest";
import { TRANSLATIONS } from "../../src/cli/python-dialect/dialect.js";
import { readCommandLine } from "../../src/cli/words.js";
import { Sandbox } from "../support/sandbox.js";

function project() {
  const box = new Sandbox();
  const python = (line: string, status = 0) => {
    const result = box.sh(`loopx --format json ${line}`, { env: { LOOPX_TURN: "2030-01-01T00:00" } });
    expect(result.status, line + result.stdout + result.stderr).toBe(status);
    return { ...JSON.parse(result.stdout), stderr: result.stderr };
  };
  expect(python("connect --goal-id demo --objective Tidy --no-onboarding-scan").stderr).toContain("no effect");
  return { box, python };
}

test("a Python turn claims, completes, refreshes and spends", () => {
  const { python } = project();
  expect(python("register-agent --agent-id a --agent-id b --execute").registered_agents).toEqual(["a", "b"]);
  const { todo_id: id } = python('todo add --role agent --text "[P1] Write"');
  expect(python('todo add --text "[P1] Write"')).toMatchObject({ todo_id: id, already_exists: true });
  expect(python(`todo claim --todo-id ${id} --claimed-by a`).claimed_by).toBe("a");
  expect(python("quota should-run --agent-id a")).toMatchObject({ should_run: true, state: "eligible" });
  const done = python(
    `todo complete --todo-id ${id} --claimed-by a --evidence x --next-agent-todo Review --next-excluded-agent a`,
  );
  python("refresh-state --agent-id a --classification done");
  expect(python("quota spend-slot --agent-id a")).toMatchObject({ appended: false, dry_run: true });
  expect(python("quota spend-slot --agent-id a --execute").quota_event.after.spent_slots).toBe(1);
  const next = done.next_todos[0].todo_id;
  expect(python(`task-lease acquire --todo-id ${next} --owner a`, 3).error_code).toBe("self_review");
  expect(python(`todo complete --todo-id ${next} --claimed-by b --evidence x --no-follow-up`).no_followup).toBe(true);
});

test("the dialect is no way round a person, a check or the quota", () => {
  const { python } = project();
  const { todo_id: id } = python("todo add --text Ship --validation-command false");
  expect(python(`todo complete --todo-id ${id} --claimed-by a --evidence x`, 3).error_code).toBe("check_failed");
  const { todo_id: gate } = python(`todo add --role user --text May --unblocks-todo-id ${id}`);
  const approve = `todo complete --todo-id ${gate} --decision-outcome approve`;
  expect(python(`${approve} --claimed-by a`, 3).error_code).toBe("human_only");
  python(approve);
  python("configure-goal --quota-compute 0 --execute");
  expect(python("quota should-run --agent-id b")).toMatchObject({ should_run: false, state: "paused" });
  expect(python("configure-goal --quota-compute 1 --agent-id a --execute", 3).error_code).toBe("human_only");
});

test("its flags work without --format, and stay out of help", () => {
  const { box } = project();
  expect(box.run(["todo", "add", "--role", "agent", "--text", "Plain"]).stdout).toContain("text: Plain");
  expect(box.run(["todo", "add", "--format", "markdown", "--help"]).stdout).not.toContain("--role");
  expect(readCommandLine(["todo", "add", "Text", "--check", "true"]).python).toBe(false);
  const missed = TRANSLATIONS.flatMap(({ name, flags = [], idle = [] }) =>
    [...flags, ...idle].map((usage) => `${name} ${usage}`).filter((line) => !readCommandLine(line.split(" ")).python),
  );
  // These are too common to mark a line, and need another of the dialect's flags beside them.
  expect(missed.map((line) => line.replace(" <value>", ""))).toEqual([
    "connect --force",
    "todo add --status",
    "quota spend-slot --todo-id",
    "status --limit",
  ]);
});
