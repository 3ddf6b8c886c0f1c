// The kernel steps that bring a goal's todos to what a plan says. The kernel decides whether the caller may take them.
import { faultAt } from "../../importers/source.js";
import type { Step } from "../../kernel/decide.js";
import { DEFAULTS } from "../../kernel/limits.js";
import type { Todo, TodoPlan } from "../../kernel/model.js";
import { isFinished } from "../../kernel/retention.js";
import { type Patch, patched, type State } from "../../kernel/state.js";
import { PLAN_FIELDS } from "../../kernel/todo/fields.js";
import type { Path } from "./document.js";
import { difference, todoEntry } from "./entries.js";
import type { Plan, PlanItem } from "./read.js";

export interface PlannedStep {
  step: Step;
  path: Path;
}

function checkItem(plan: Plan, { todo, path }: PlanItem, state: State, goal: string, ids: Set<string>): void {
  for (const [key, targets] of [
    ["after", todo.after ?? []],
    ["reviews", todo.reviews ? [todo.reviews] : []],
  ] as const) {
    const missing = targets.find((id) => !ids.has(id) && !state.todos.has(id));
    if (missing) throw faultAt(plan.at([...path, key]), `"${key}" names "${missing}", but no todo has that id.`);
  }
  const stored = state.todos.get(todo.id);
  if (stored && stored.goal !== goal)
    throw faultAt(plan.at(path), `the id "${todo.id}" belongs to a todo of the goal ${stored.goal}. Pick another.`);
  if (stored && Boolean(stored.monitor) !== Boolean(todo.monitor))
    throw faultAt(plan.at(path), `"${todo.id}" cannot change between a todo and a monitor. Give it a new id.`);
}

/** The edit that makes a stored todo match the file. A setting that the file leaves out is removed. */
function editOf({ todo, relative }: PlanItem, stored: Todo): Patch<TodoPlan> {
  // "In two days" counts from the first apply; otherwise every apply would put it off again.
  const timeOf = (isRelative: boolean, wanted?: number, stored?: number): number | undefined =>
    isRelative ? (stored ?? wanted) : wanted;
  const { monitor } = todo;
  const wanted: TodoPlan = {
    ...todo,
    priority: todo.priority ?? DEFAULTS.priority,
    notBefore: timeOf(relative.notBefore, todo.notBefore, stored.notBefore),
    monitor: monitor && { ...monitor, deadline: timeOf(relative.deadline, monitor.deadline, stored.monitor?.deadline) },
  };
  // Links are added and removed one by one, and a plan file cannot name a workflow's proof.
  const fields = PLAN_FIELDS.filter((field) => field !== "after" && field !== "proof");
  return Object.fromEntries(fields.map((field) => [field, wanted[field] ?? null]));
}

export function todoSteps(plan: Plan, state: State, goal: string): { steps: PlannedStep[]; skipped: string[] } {
  const ids = new Set(plan.items.map(({ todo }) => todo.id));
  const unlinks: PlannedStep[] = [];
  const edits: PlannedStep[] = [];
  const skipped: string[] = [];
  for (const item of plan.items) {
    checkItem(plan, item, state, goal, ids);
    const { todo, path } = item;
    const stored = state.todos.get(todo.id);
    if (!stored) continue;
    // Splits and failed probes add links of their own, to younger todos that the file does not know.
    const cameLater = (id: string): boolean => !ids.has(id) && (state.todos.get(id)?.order ?? 0) > stored.order;
    const removeAfter = (stored.after ?? []).filter((id) => !todo.after?.includes(id) && !cameLater(id));
    const addAfter = (todo.after ?? []).filter((id) => !stored.after?.includes(id));
    const set = editOf(item, stored);
    const differs =
      addAfter.length > 0 || difference(todoEntry(stored), todoEntry(patched<Todo>(stored, set))).length > 0;
    if (isFinished(stored)) {
      if (differs || removeAfter.length > 0) skipped.push(`${stored.id} is ${stored.status}, so it stays as it was.`);
      continue;
    }
    if (todo.status) skipped.push(`${stored.id} stays unfinished: "status" counts only when a todo is added.`);
    const note = todo.notes?.find((text) => !stored.notes?.join("\n").includes(text));
    if (removeAfter.length > 0) unlinks.push({ path, step: { type: "editTodo", todo: stored.id, removeAfter } });
    if (differs || note) edits.push({ path, step: { type: "editTodo", todo: stored.id, set, addAfter, note } });
  }
  const todos = plan.items.map(({ todo }) => todo).filter(({ id }) => !state.todos.has(id));
  const adds: PlannedStep[] = todos.length > 0 ? [{ path: ["todos"], step: { type: "addTodos", goal, todos } }] : [];
  // Old links go first, so that reversing a dependency never looks like a cycle.
  return { steps: [...unlinks, ...adds, ...edits], skipped };
}
