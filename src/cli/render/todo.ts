import { STATES } from "../../dashboard/charts/labels.js";
import type { TodoClass } from "../../kernel/decision.js";
import { doubtsInBrief } from "../../kernel/proof/standing.js";
import { brief, count, duration, listed } from "../../kernel/words.js";
import type { TodoView } from "../../operations/views/todo.js";
import type { EvidenceView, TurnView } from "../../operations/views/turn.js";
import { testsInWords } from "../../operations/views/turn.js";
import { fields, lines, more, paragraphs, relative, section, table } from "../../terminal/layout.js";
import { style } from "../../terminal/style.js";

export const classWords = (name: TodoClass): string =>
  (name === "waiting" ? style.dim : style.yellow)(STATES[name].word);

export function stateOf(todo: TodoView): string {
  if (todo.verified && todo.flaky) return style.yellow("verified, flaky");
  if (todo.status === "done" && todo.doubts.length > 0) return style.yellow("in doubt");
  if (todo.status === "done") return todo.verified ? style.green("verified") : style.yellow("unverified");
  if (todo.status === "cancelled") return style.dim("cancelled");
  if (todo.status === "claimed") return style.cyan("claimed");
  return todo.class === null ? "ready" : classWords(todo.class);
}

export function todoList({ todos, remaining }: { todos: TodoView[]; remaining: number }, whenEmpty: string): string {
  const remark = (todo: TodoView): string => {
    const parts = [
      doubtsInBrief(todo.doubts),
      todo.awaits_merge && "not merged yet",
      todo.claimed_by && `by ${todo.claimed_by}`,
      todo.priority !== 2 && `priority ${todo.priority}`,
      todo.every_seconds && `${todo.kind === "monitor" ? "monitor, " : ""}every ${duration(todo.every_seconds * 1000)}`,
      todo.finished_at === null && todo.after.length > 0 && `after ${listed(todo.after, 3)}`,
      todo.reviews && `reviews ${todo.reviews}`,
    ].filter(Boolean);
    return parts.length > 0 ? style.dim(`  (${parts.join("; ")})`) : "";
  };
  const several = new Set(todos.map((todo) => todo.goal_id)).size > 1;
  const rows = todos.map((todo) => [
    todo.id,
    several ? style.dim(todo.goal_id) : "",
    stateOf(todo),
    brief(todo.text) + remark(todo),
  ]);
  return todos.length === 0 ? whenEmpty : lines(table(rows), more(remaining));
}

/** `withHashes` is for someone who asked for the evidence itself. */
export function evidenceLine(evidence: EvidenceView, withHashes = false): string {
  const { changed_files: files, changed_count: changed, check } = evidence;
  const names = files.slice(0, 3).join(", ") + (changed > 3 ? ` and ${changed - 3} more` : "");
  return [
    changed === 0 ? "no file changed" : `changed ${names}`,
    check &&
      `check ${check.outcome.replace("_", " ")}${check.flaky ? ", but is flaky" : ""}${check.passed || check.tests ? ` (${testsInWords(check.tests)})` : ""}`,
    ...evidence.files.map(
      (file) => `${file.path} (${count(file.size, "byte")}${withHashes ? `, sha256 ${file.sha256.slice(0, 12)}` : ""})`,
    ),
    evidence.text && brief(evidence.text),
    withHashes &&
      `revision ${evidence.revision.slice(0, 8)}${evidence.head ? ` on commit ${evidence.head.slice(0, 8)}` : ""}`,
  ]
    .filter(Boolean)
    .join("; ");
}

export function todoDetails(todo: TodoView): string {
  const { monitor } = todo;
  return fields({
    doubts: lines(todo.doubts.map(({ message }) => style.yellow(message))),
    "accepted by a person": lines(todo.accepted_doubts.map(({ message }) => message)),
    "reason given": todo.test_reason,
    "claimed by": todo.claimed_by,
    priority: todo.priority !== 2 && String(todo.priority),
    check: todo.check,
    after: todo.after,
    reviews: todo.reviews,
    approval:
      todo.needs_approval &&
      `${todo.needs_approval}${todo.pin_revision ? ", for the files as they are when it is approved" : ""}`,
    requires: todo.requires,
    workspace: todo.workspace,
    scope: todo.scope,
    probe: monitor?.command ?? monitor?.url ?? monitor?.file ?? monitor?.provider,
    until: monitor?.until,
    "fail on": monitor?.fail_on,
    deadline: monitor?.deadline && relative(monitor.deadline),
    "last saw": monitor?.last_output,
    every: todo.every_seconds && duration(todo.every_seconds * 1000),
    due: todo.due_at && relative(todo.due_at),
    notes: todo.notes.join("\n"),
    failure: todo.last_failure,
    answer: todo.answer,
    "tests changed": todo.tests_changed,
  });
}

export function renderTodo({ todo, turns }: { todo: TodoView; turns: TurnView[] }): string {
  const outcome = (turn: TurnView): string =>
    turn.progress === null ? turn.status : turn.progress ? "progress" : "no progress";
  const rows = turns.map((turn) => [
    turn.id,
    turn.agent_id,
    outcome(turn),
    turn.evidence ? evidenceLine(turn.evidence) : "",
  ]);
  return paragraphs(
    lines(`${style.bold(todo.id)}  ${stateOf(todo)}  ${todo.text}`, todoDetails(todo)),
    section("Turns", table(rows)),
    turns.some(({ evidence }) => evidence?.changed_count) &&
      style.dim(
        `"loopx diff ${todo.id}" shows its changes, and "loopx undo ${todo.id}" takes them back. Both also take a turn's id.`,
      ),
  );
}
